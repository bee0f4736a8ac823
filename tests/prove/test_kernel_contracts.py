"""The prover takes each kernel's ranges and overlaps from the checking build's own contracts."""

import ctypes
from functools import cache
from itertools import product

import pytest

from ed25519m4.build import NATIVE, Build
from ed25519m4.build.program import Program, library_flags, library_sources
from ed25519m4.build.toolchain import host_toolchain
from ed25519m4.checks.prove.campaign import Outcome, Report, Subject, attempt
from ed25519m4.checks.prove.code import Code
from ed25519m4.checks.prove.contracts import accumulator_contracts
from ed25519m4.checks.prove.failure import NotProvedError
from ed25519m4.checks.prove.machine import Machine
from ed25519m4.checks.prove.numbers import Number
from ed25519m4.checks.prove.predicates import PREDICATES, Apart, Invertible, Range
from ed25519m4.checks.prove.routines import Places
from ed25519m4.checks.prove.wrappers import wrapper_sources
from ed25519m4.cli import main
from ed25519m4.errors import Error
from ed25519m4.reference.field import P

KERNELS, LIMBS = "src/kernels/kernel_contracts.c", "src/kernels/portable/limb_contracts.c"
subject_of = cache(Subject)


def edit(planted, routine, old, new):
    """Replaces the first `old` in the routine's contract."""
    file = LIMBS if "limbs" in routine else KERNELS
    text = (NATIVE / file).read_text()
    start = text.index(f" {routine}(")
    before = text[start : text.index(old, start, text.index("\n}\n", start))]
    return planted(file, before + old, before + new)[0]


def failure_with(planted, routine, old, new):
    """Of the routine's proof, on the same machine code and with the edited contract."""
    cpu = "cortex-m3" if "limbs" in routine else "cortex-m4"
    build = Build(source=edit(planted, routine, old, new), cpu=cpu)
    code = Code.of(subject_of(Build(cpu=cpu)).image, wrapper_sources(build))
    return attempt(code, build.profile, routine).failed


def test_the_command_proves_the_contract_of_its_source(planted, tmp_path, capsys):
    source = edit(planted, "em4_fe_freeze", "em4_is_frozen(out)", "em4_is_mask(out->w[0])")
    options = "--source", str(source), "--output", str(tmp_path), "--routines", "em4_fe_freeze"
    assert main(["prove", "--jobs", "1", *options]) == 1
    assert "the prover can read that it ensures em4_is_mask(out->w[0])" in capsys.readouterr().out


OUT = "em4_is_element(out)"


@pytest.mark.parametrize(
    ("routine", "old", "new", "claim"),
    [
        # It promises more.
        ("em4_fe_add", OUT, "em4_is_frozen(out)", "it ensures em4_is_frozen(out)"),
        ("em4_fe_add", OUT, f"{OUT} && em4_is_element(a)", "it ensures"),  # it may be out
        ("em4_fe_add", OUT, "em4_is_invertible(out)", "it ensures em4_is_invertible(out)"),
        ("em4_fe_add", OUT, "out->w[7] <= 0xffffffff", "the prover can read"),
        ("em4_fe_add", OUT, "sizeof *out == 31", "it ensures sizeof"),
        ("em4_polynomial_absorb", "5, 131));", "5, 130));", "it ensures em4_has_bits"),
        (
            "em4_odd_multiples_vartime",
            "em4_are_elements(table, table_bytes)",
            "em4_is_frozen(&table[1].z2)",
            "it ensures",
        ),
        # It allows more values.
        ("em4_fe_sub", " && em4_is_element(b)", "", "the result is right"),
        ("em4_fe_square", " && times >= 1", "", "its contract forbids times = 0"),
        ("em4_polynomial_absorb", "4, 124", "4, 128", "is right"),
        ("em4_limbs_scale", "1u << 17", "1u << 18", "the result is right"),
        ("em4_odd_multiples_vartime", "em4_is_affine_point", "EM4_ALL_ELEMENTS", "an affine point"),
        ("em4_point_comb", "words, bits)", "words, bits + 1)", "no more digits"),
        # It allows more overlap.
        ("em4_words_muladd", "x, 4 * count)", "x, 4 * count - 4)", "the result is right"),
        (
            "em4_words_muladd",
            "apart(sum, 4 * (count + 4), f",
            "same_or_apart(sum, 4 * (count + 4), f",
            None,
        ),
        ("em4_sha512_blocks", "round_constants, 8 * 80", "round_constants, 0", "the reference's"),
        ("em4_odd_multiples_vartime", " && EM4_APART(point, d)", "", "in line"),
        # It cannot be followed.
        ("em4_fe_sub", "em4_fe_sub, out, a, b", "em4_fe_sub, out, b, a", "passes on its arguments"),
        ("em4_fe_sub", "EM4_CALL", "a = b; EM4_CALL", f"can follow its contract at {KERNELS}:"),
        ("em4_fe_sub", "EM4_ENSURE", "EM4_REQUIRE", "on the right side of the call"),
        ("em4_fe_sub", "em4_fe_sub(", "em4_other(", "the checking build states its contract"),
        # What is still true is still proved.
        ("em4_fe_add", "em4_is_element(a)", "em4_is_mask(a->w[0])", None),
        ("em4_fe_add", OUT, "em4_has_bits(out->w, 8, 256) && sizeof *out == 32", None),
    ],
)
def test_an_edited_contract_changes_what_is_proved(planted, routine, old, new, claim):
    failed = failure_with(planted, routine, old, new)
    assert claim in (failed or "") if claim else failed is None


def test_contracts_that_are_missing_or_unreadable_are_an_error(planted):
    source = edit(planted, "em4_fe_add", "EM4_CALL", "int x = 1 ?: 2; EM4_CALL")
    with pytest.raises(Error, match=f"cannot read the contracts: {KERNELS}:"):
        wrapper_sources(Build(source=source))
    (source / KERNELS).unlink()
    with pytest.raises(Error, match=f"has no {KERNELS}"):
        wrapper_sources(Build(source=source))


# ---- The predicates mean in Python what they do in C ----


@pytest.fixture(scope="module")
def predicates_in_c():
    build = Build().checked()
    files = {x: y for x, y in library_sources(build).items() if x.endswith(".h") or x in UNITS}
    # The address of each gives a symbol also to one that is inline.
    pointers = "".join(f"void *const {x}_pointer = {x};" for x in PREDICATES)
    files["pointers.c"] = (
        f'#include "src/em4_compiler.h"\n#include "src/em4_contracts.h"\n{pointers}'.encode()
    )
    path = Program(host_toolchain(), files, library_flags(build)).link(".so", ["-shared"])
    library = ctypes.CDLL(str(path))
    function = ctypes.CFUNCTYPE(ctypes.c_int)
    return {x: function(ctypes.c_void_p.in_dll(library, f"{x}_pointer").value) for x in PREDICATES}


UNITS = ("src/contracts.c", "src/tables/scalar_constants.c")
BOUNDS = sorted({x + d for x in (1, P, 2 * P, 2**124, 2**131, 2**256 - 2) for d in (-1, 0, 1)})
SPANS = [
    (Number.of(a), m, Number.of(b), n)
    for a, b, m, n in product((0, 1, 3, 4, 5), (0, 4), (1, 4), (1, 4))
]
START = Number.of(0)
ARGUMENTS = {
    "em4_has_bits": [(START, 4, 124), (START, 5, 131), (START, 8, 256), (START, 4, 131)],
    "em4_are_elements": [(START, 32), (START, 96), (START, 128)],
    "em4_are_apart": SPANS,
    "em4_are_same_or_apart": SPANS,
}


def is_true(fact, memory):
    def number(address, words):
        return int.from_bytes(memory[address.constant :][: 4 * words], "little")

    match fact:
        case Range(address, words, most, least):
            return least <= number(address, words) <= most
        case Invertible(address):
            return number(address, 8) % P != 0
        case Apart(spans, or_same):
            one, other = (range(x.constant, x.constant + size) for x, size in spans)
            return not {*one} & {*other} or (or_same and one.start == other.start)


@pytest.mark.parametrize("name", PREDICATES)
def test_a_predicate_agrees_with_its_c_at_every_bound(predicates_in_c, name):
    answers = set()
    for member, value, arguments in product(range(4), BOUNDS, ARGUMENTS.get(name, [(START,)])):
        memory = b"".join((value if i == member else 1).to_bytes(32, "little") for i in range(4))
        buffer = ctypes.create_string_buffer(memory)
        start = ctypes.addressof(buffer)
        words = (start + x.constant if isinstance(x, Number) else x for x in arguments)
        answer = bool(predicates_in_c[name](*map(ctypes.c_size_t, words)))
        assert answer == all(is_true(fact, memory) for fact in PREDICATES[name](*arguments))
        answers.add(answer)
    assert answers == {False, True}


# ---- What a proof relies on ----


def test_a_routine_s_operands_may_not_be_the_same_object():
    contract = next(x for x in accumulator_contracts(Build().profile) if "r9" in x.extents)
    machine = Machine(subject_of(Build()).code, stack_bytes=48)
    out, b = machine.allocate("out", 32, writable=True), machine.allocate("b", 32)
    machine["r9"], machine["r11"] = out.origin, b.origin
    Places(machine, contract)
    out.may_be.append(b)
    with pytest.raises(NotProvedError, match="do not overlap"):
        Places(machine, contract)


def test_a_kernel_is_not_proved_if_the_run_was_stopped_before_its_routines():
    *routines, kernel = proofs = subject_of(Build()).proofs(["em4_ladder"])
    outcomes = {x.routine: Outcome(x.routine, 0, frozenset()) for x in proofs}
    assert Report(proofs, outcomes).is_proved(kernel)
    del outcomes[routines[0].routine]
    assert not Report(proofs, outcomes, interrupted=True).is_proved(kernel)
