"""`ed25519m4 prove` proves what ships, and refuses what is wrong."""

import json
import re
import shlex
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

import pytest
from support import CHECKOUT, in_long_run

from ed25519m4.build import NATIVE, Build
from ed25519m4.build.toolchain import run_tool, toolchain_of
from ed25519m4.checks.fuzz import Campaign
from ed25519m4.checks.fuzz.mutants import choose_mutants, hunt, opened
from ed25519m4.checks.prove import contracts, solver
from ed25519m4.checks.prove.campaign import Subject, attempt, prove
from ed25519m4.checks.prove.code import Code
from ed25519m4.checks.prove.failure import NotProvedError
from ed25519m4.checks.prove.machine import Machine
from ed25519m4.checks.prove.mutants import coverage, refusal
from ed25519m4.checks.prove.plan import all_proofs
from ed25519m4.checks.prove.proofs import curve
from ed25519m4.checks.prove.proofs.divsteps import divstep
from ed25519m4.checks.prove.routines import prove_contract
from ed25519m4.cli import main
from ed25519m4.profiles import PROFILES
from ed25519m4.reference import divsteps
from ed25519m4.reference.comb import Shape
from ed25519m4.reference.field import Fe, P

DEFAULT = PROFILES["default"]
KERNELS = "src/kernels/armv7em/"
subject_of = cache(Subject)


def run(capsys, *words):
    status = main(["prove", "--jobs", "1", *map(str, words)])
    return status, capsys.readouterr()


def text_at(source, place):
    """Some assemblers name the line that uses a macro, and some the line within it."""
    file, line = place.split(":")
    return (source / file).read_text().splitlines()[int(line) - 1]


def report_of(build, *patterns):
    subject = subject_of(build)
    with ThreadPoolExecutor(1) as executor:
        return prove(subject, subject.proofs(patterns), executor)


def test_default_is_proved(capsys):
    status, output = run(capsys, "--json")
    document = json.loads(output.out)
    assert status == 0 and all(row["proved"] for row in document["proofs"])
    in_image = all_proofs(DEFAULT).keys() & subject_of(Build()).code.symbols.keys()
    assert {row["routine"] for row in document["proofs"]} == in_image

    # The notes name each routine that has a proof, and the manual says that none lacks one.
    notes = (CHECKOUT / "ed25519m4/checks/prove/README.md").read_text("utf-8")
    assert all(f"`{routine}`" in notes for routine in all_proofs(DEFAULT))
    assert not document["instructions_left_out"]


@pytest.mark.parametrize(
    ("build", "patterns"),
    [
        (Build(cpu="cortex-m3"), ["em4_limbs_*", "em4_guard_*"]),
        (Build(cpu="cortex-m0plus"), ["em4_limbs_*"]),
        *in_long_run(
            (
                Build(PROFILES["small"], compiler="clang", cpu="cortex-m23"),
                ["em4_limbs_*", "*wipe*"],
            )
        ),
        (Build(PROFILES["small"]), ["em4_accumulator_*", "em4_fe_*"]),
        (Build(PROFILES["cacheless"]), ["em4_fe_*", "em4_point_comb"]),
    ],
    ids=lambda x: f"{x.cpu}, {x.profile.name}" if isinstance(x, Build) else "",
)
def test_the_other_variants_of_the_field_are_proved(build, patterns):
    report = report_of(build, *patterns)
    assert len(report.proofs) > 8 and not report.failures


# ---- A carry that fuzzing misses ----

# Two words of the reduction, without UMAAL. The lowest word can carry twice, and the two carries
# together can overflow the low word of 38 t9, which is even. That needs one value of t9 in 2^31.
# The fault passes that carry on to t2, and no further, so t2 must be all ones as well.
TWO_UMAALS = "    umaal   r0, r3, r5, r9\n    umaal   r1, r3, r10, r9\n"
LONGHAND = """\
    str     r6, [sp]
    umull   r5, r6, r5, r9
    adds    r0, r0, r3
    mov     r3, #0
    adc     r3, r3, #0
    adds    r0, r0, r5
    umull   r10, r5, r10, r9
    {}
    mov     r3, #1
    umaal   r1, r6, r10, r3
    add     r3, r6, r5
    ldr     r6, [sp]
"""


def test_a_rare_carry_is_refused_with_a_counterexample_that_replays(planted, tmp_path, capsys):
    faulty = LONGHAND.format("adcs r10, r10, r3; adc r2, r2, #0")
    source, _ = planted(KERNELS + "product.inc", TWO_UMAALS, faulty)
    options = "--source", source, "--output", tmp_path / "cases", "--routines", "em4_fe_mul"
    status, output = run(capsys, *options)
    assert status == 1 and output.out.endswith("FAILED\n")
    blame = r"em4_fe_mul +NOT PROVED at (\S+): that the result is right mod p"
    assert re.search("REDUCE|adc|umaal", text_at(source, re.search(blame, output.out)[1]))
    assert "A counterexample for em4_fe_mul, from the solver" in output.out

    _, *replay = shlex.split(re.search("Replay it with: (.*)", output.out)[1])
    assert main(replay) == 1
    assert main([*replay, "--source", str(NATIVE)]) == 0


def test_the_same_code_with_its_carry_is_proved(planted):
    mended = LONGHAND.format("adcs r10, r10, r3; adc r5, r5, #0")
    source, _ = planted(KERNELS + "product.inc", TWO_UMAALS, mended)
    assert not report_of(Build(source=source), "em4_fe_mul", "em4_fe_square").failures


def test_a_formula_is_not_proved_without_its_routines(planted, tmp_path, capsys):
    old = "umaal   r3, r4, r1"
    source, line = planted(KERNELS + "multiply.S", old, f"adds r3, r4; movs r4, #0; {old}")
    options = "--source", source, "--output", tmp_path, "--routines", "em4_odd_*", "--json"
    status, output = run(capsys, *options)
    rows = {row["routine"]: row for row in json.loads(output.out)["proofs"]}
    kernel, routine = rows["em4_odd_multiples_vartime"], rows["em4_accumulator_multiply"]
    assert status == 1 and not kernel["proved"] and "failed" not in kernel
    assert kernel["unproved_callees"] == [routine["routine"], routine["routine"] + "_again"]
    assert routine["line"] == line
    assert routine["counterexample"]["found_by"] == "one round of the fuzzer"


# ---- Each kind of claim can fail ----


def with_instruction(routine, pattern, encoding):
    """The default code, with the routine's first instruction that matches replaced."""
    subject = subject_of(Build())
    start, listed = subject.code.symbols[routine], subject.image.instruction_at
    at = next(x for x in subject.assembly if x >= start and re.search(pattern, listed(x).text()))
    new = bytes.fromhex(encoding)
    assert len(new) == listed(at).size
    return subject.code.patched(at, new)


@pytest.mark.parametrize(
    ("routine", "pattern", "encoding", "claim"),
    [
        ("em4_accumulator_add", "umaal", "b0fbf1f0", "the prover knows the instruction `udiv"),
        ("em4_accumulator_add", "umaal", "e1fb6200", "a form that the prover knows"),  # r0, r0
        ("em4_accumulator_add", r"\[r11, #0x1c", "dbf820e0", "within the frame or an operand"),
        ("em4_accumulator_add", r"\[r11, #0x1c", "cbf81ce0", "it does not write to [r11]"),
        ("em4_accumulator_add", r"\[r11, #0x1c", "4df804ec", "within the frame"),  # below sp
        ("em4_accumulator_add", r"\[r11, #0x1c", "c0f80000", "within the frame or an operand"),
        ("em4_accumulator_add", r"\[r11, #0x1c", "cdf82000", "it keeps [sp + 32]"),
        ("em4_accumulator_add", "umaal", "1ffac2f9", "no reserved bit is set"),  # of uxth
        ("em4_accumulator_add", "umaal", "3de90300", "no load moves sp down"),  # ldmdb sp!
        ("em4_accumulator_add", r"add(\.w)? r7", "0bf1040b", "it keeps r11"),
        ("em4_accumulator_add", "umaal", "80fa40f8", "it keeps GE0"),  # uadd8
        ("em4_accumulator_subtract", r"sbc(\.w)? r8", "00d200bf", "depends on the data"),  # bhs
        ("em4_accumulator_subtract", "bx lr", "0047", "it returns to its caller"),
    ],
)
def test_what_the_prover_cannot_follow_is_not_proved(routine, pattern, encoding, claim):
    assert claim in attempt(with_instruction(routine, pattern, encoding), DEFAULT, routine).failed


def test_a_multiple_load_of_one_register_needs_alignment():
    machine = Machine(Code({0: bytes.fromhex("02c87047")}, {"load": 0}))  # ldm r0!, {r1}; bx lr
    with pytest.raises(NotProvedError, match="multiple accesses are aligned"):
        machine.call("load", machine.allocate("bytes", 4, alignment=1).origin)


def test_a_routine_may_not_lay_its_caller_s_frame_open_to_interrupts(planted):
    entry = "LABEL em4_apply_matrix\n"
    source, _ = planted(KERNELS + "invert.S", entry, f"{entry}add sp, #8; sub sp, #8\n")
    (failure,) = report_of(Build(source=source), "em4_apply_matrix").failures
    assert "only its own word of the frame" in failure.failed


def test_a_kernel_that_starts_with_a_nop_or_is_written_as_data_keeps_its_proof(planted):
    planted(KERNELS + "muladd.S", "BEGIN em4_words_muladd\n", "BEGIN em4_words_muladd\nnop\n")
    entry, returns = "BEGIN em4_polynomial_absorb\n", ".short 0x4770"
    source, _ = planted(KERNELS + "polynomial.S", entry, f"{entry}{returns}\nLABEL em4_dead_code\n")
    routines = [{x.routine for x in subject_of(Build(source=y)).proofs()} for y in (source, None)]
    assert routines[0] == routines[1]
    assert report_of(Build(source=source), "em4_polynomial_absorb").failures


MULADD_IN_C = """
void em4_words_muladd(unsigned *sum, const unsigned *x, unsigned count, const unsigned *factor) {
    sum[0] += x[0] * factor[0];
}
"""


def test_a_kernel_that_a_compiler_wrote_keeps_its_proof(tmp_path, capsys):
    """Its lines are those of a C file, and it has none of the marks of our assembly."""
    source = shutil.copytree(NATIVE, tmp_path / "library")
    (draft := tmp_path / "muladd.c").write_text(MULADD_IN_C)
    compiler = toolchain_of(Build()).compiler
    run_tool([*compiler, "-O2", "-g", "-S", draft, "-o", source / KERNELS / "muladd.S"])
    assert "em4_words_muladd" in (x.routine for x in Subject(Build(source=source)).proofs())
    status, output = run(capsys, "--source", source, "--output", tmp_path, "--routines", "*muladd")
    assert status == 1 and re.search("em4_words_muladd +NOT PROVED", output.out)


def test_the_kernels_that_are_left_to_c_are_named(capsys):
    status, output = run(capsys, "--profile", "small", "--routines", "em4_fe_add")
    assert status == 0 and "In C, and so not proved: em4_odd_multiples_vartime\n" in output.out


@pytest.mark.parametrize(
    ("file", "kernel", "pointer"),
    [
        ("walk.S", "em4_point_walk_vartime", "mov r12, r3"),
        ("walk.S", "em4_point_walk_vartime", "ldr r12, [sp]"),
        ("comb.S", "em4_point_comb_protected", "mov r12, r3"),
    ],
    ids=["base_table", "key_table", "lambda"],
)
def test_a_pointer_that_is_not_used_may_be_null(planted, file, kernel, pointer):
    """The planted kernel does nothing if it is, and is otherwise right."""
    gives_up = f"{pointer}; cmp r12, #0; bne 9f; bx lr; 9:"
    entry = "BEGIN \\name\n" if file == "comb.S" else f"BEGIN {kernel}\n"
    source, _ = planted(KERNELS + file, entry, f"{entry}{gives_up}\n")
    build = Build(replace(DEFAULT, randomization=False), source)
    assert "depends on the data" in attempt(Subject(build).code, build.profile, kernel).failed


def test_a_proof_that_runs_out_of_time_or_effort_fails(monkeypatch):
    code = subject_of(Build()).code
    assert "in the time" in attempt(code, DEFAULT, "em4_ladder", seconds=0.05).failed
    monkeypatch.setattr(solver, "EFFORT", dict.fromkeys(solver.EFFORT, 1))
    monkeypatch.setattr(solver, "_is_unsatisfiable", solver._is_unsatisfiable.__wrapped__)
    assert attempt(code, DEFAULT, "em4_fe_sub").failed


def contract_of(routine):
    return next(x for x in contracts.accumulator_contracts(DEFAULT) if x.routine == routine)


def test_a_range_is_proved_to_the_unit():
    code, subtract = subject_of(Build()).code, contract_of("em4_accumulator_subtract")
    narrower = subtract.results[0]._replace(most=contracts.ELEMENT - 1)
    with pytest.raises(NotProvedError, match="the result is at most"):
        prove_contract(code, replace(subtract, results=(narrower,)))
    wider = {**subtract.operands, "b": subtract.operands["b"]._replace(most=contracts.ELEMENT + 1)}
    with pytest.raises(NotProvedError, match="the result is right"):
        prove_contract(code, replace(subtract, operands=wider))


@pytest.mark.parametrize(
    ("change", "claim"),
    [
        (lambda x: {"results": (x.results[0]._replace(most=contracts.ANY),)}, "in line|at most 2p"),
        (lambda x: {"clobbers": x.clobbers + contracts.registers("GE0")}, "in line"),
        (lambda x: {"operands": {"a": x.operands["a"]._replace(most=contracts.FROZEN)}}, "below p"),
    ],
    ids=["a wider result", "a flag that is lost", "a narrower operand"],
)
def test_a_formula_assumes_no_more_than_the_contracts_say(monkeypatch, change, claim):
    square = contract_of("em4_accumulator_square")
    others = [x for x in contracts.accumulator_contracts(DEFAULT) if x.routine != square.routine]
    weaker = [*others, replace(square, **change(square))]
    monkeypatch.setattr(curve, "accumulator_contracts", lambda profile: weaker)
    with pytest.raises(NotProvedError, match=claim):
        curve.prove_ladder(subject_of(Build()).code, DEFAULT, 2)


def test_a_half_batch_with_less_margin_is_refused(planted):
    source, _ = planted(KERNELS + "invert.S", "#1 << 14", "#1 << 13")
    (failure,) = report_of(Build(source=source), "em4_half_batch").failures
    assert failure.failed == "it unpacks the matrix"


@pytest.mark.parametrize("steps", [1, 15, 100, 600])
def test_the_divstep_that_is_proved_is_the_reference_s(steps):
    a = 3**160
    zeta, f, g, d, e = -1, P, a, 0, 1
    for _ in range(steps):
        case = g % 2, zeta < 0
        (zeta, f, g), (_, d, e) = divstep(*case, zeta, f, g), divstep(*case, zeta, d, e)
        f, g = f // 2, g // 2
    assert Fe(f * d) / Fe(2**steps) == divsteps.invert(Fe(a), steps)


def test_a_comb_of_another_shape_is_refused():
    blocks, teeth, spacing = DEFAULT.comb
    with pytest.raises(NotProvedError):
        curve.prove_comb(
            subject_of(Build()).code, DEFAULT, Shape(2 * blocks, teeth, spacing // 2), False
        )


def test_mutants_that_change_a_result_are_refused():
    """A sample from the quick proofs. `tests/run -s proof_mutants` takes them from all."""
    build = Build()
    covered = coverage(subject_of(build), "em4_fe_*", "em4_words_*", "em4_poly*", "em4_odd_*")
    visited = frozenset().union(*covered.values())
    everywhere = choose_mutants(opened(build)[1], 300, 0)
    mutants = [x for x in everywhere if x.address in visited][:30]
    proved = [x for x in mutants if not refusal(build, covered, x)]
    assert len(mutants) == 30 and len(proved) <= 4
    assert all(hunt(Campaign(("unicorn",), build, 0), 0.5, x) is None for x in proved)


def test_a_missing_solver_is_named(capsys, monkeypatch):
    monkeypatch.setattr("ed25519m4.prerequisites.find_spec", lambda name: None)
    status, output = run(capsys)
    assert status == 2 and "pip install 'ed25519m4[prove]'" in output.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--routines", "em4_fe_mult"], "no routine with a proof matches 'em4_fe_mult'"),
        (["--timeout", "0"], "--timeout must be above 0"),
        (["-D", "ED25519M4_CHECKED"], "prove it without ED25519M4_CHECKED"),
    ],
)
def test_nothing_to_prove_is_an_error(capsys, words, message):
    status, output = run(capsys, *words)
    assert status == 2 and message in output.err and not output.out
