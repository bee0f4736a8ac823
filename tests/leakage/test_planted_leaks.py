"""The constant-time check catches each kind of leak, and names its line."""

import json
import re

import pytest

from ed25519m4.backends.declarations import declarations
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import NATIVE, Build
from ed25519m4.calls.entry import declared
from ed25519m4.checks.leakage.constant_time import SECRET_CALLS, Checker, check
from ed25519m4.cli import main
from ed25519m4.errors import Error
from ed25519m4.image.lines import source_line

ON_THE_STACK = "4 bytes that depend on a secret stay on the stack"


def leaks_of(backend, call="x25519_public"):
    (verdict,) = check(backend, [f"ed25519m4_{call}"])
    return verdict.leaks


def test_every_call_with_a_secret_is_checked():
    public = {name for name in declarations(None).functions if name.startswith("ed25519m4_")}
    assert {
        x for x in public - set(SECRET_CALLS) if not re.search("verify|verdict|vartime", x)
    } == {
        "ed25519m4_check_public_key",
        "ed25519m4_public_key_to_x25519",
        "ed25519m4_sha512_init",
    }


def test_every_input_is_secret_unless_it_is_listed_here():
    public = {
        "peer",
        "context",
        "table",
        "signer",
        "state",
    }  # the last two bring marks of their own
    for function, call in SECRET_CALLS.items():
        inputs = {x.name for x in declared(function).parameters if x.pointer and not x.writable}
        assert inputs - public <= set(call.secrets.split()), function


@pytest.mark.parametrize(
    ("wrapper", "profile", "kind"),
    [
        ("branch", "default", "branch"),
        ("indexing", "default", "address"),
        ("indexing", "paper", "address"),
        ("indexing_the_comb", "default", "address"),
        ("division", "default", "operand"),
        ("preloading", "default", "operand"),
        ("too_public", "default", "public"),
        ("past_the_variables", "default", "variable"),
        ("below_the_wipe", "default", "stack"),
    ],
)
def test_a_leak_is_named_by_its_line(wrapped, wrapper, profile, kind):
    backend, line = wrapped("x25519_public", wrapper, profile)
    assert [(x.kind, x.line, x.function) for x in leaks_of(backend)] == [(kind, line, wrapper)]


def test_indexed_lookup_excuses_the_table_of_the_comb(wrapped):
    assert leaks_of(wrapped("x25519_public", "indexing_the_comb", "paper")[0]) == ()


def test_a_users_indexed_table_is_not_excused(planted):
    skip = "if (group == 1 && misfit) { continue; } const uint32_t mask ="
    source, line = planted("src/group/table_multiples.c", "const uint32_t mask =", skip)
    leaks = leaks_of(UnicornBackend(Build(source=source)), "point_mul_table")
    assert ("branch", line) in {(x.kind, x.line) for x in leaks}


def test_a_branch_that_one_nonce_in_65536_takes(planted, capsys):
    reduced = "EM4_ENSURE(em4_is_below_order(out));"
    rare = 'if ((uint16_t)out[0] == 0x1234) { __asm__ volatile("nop; nop; nop; nop; nop"); }'
    source, line = planted("src/arithmetic/scalar.c", reduced, rare + reduced)
    assert main(["leakage", "--source", str(source)]) == 1
    leak = f"{line} (em4_scalar_reduce): the instruction flow depends on a secret"
    assert re.search(rf"ed25519m4_sign .* LEAKS\n +{re.escape(leak)}", capsys.readouterr().out)


@pytest.mark.parametrize(
    ("call", "wrapper", "when"),
    [
        ("sign_final", "for_a_damaged_key", "when it refuses a damaged key pair"),
        ("sha512", "for_unaligned_input", "for buffers that are misaligned and overlap"),
    ],
)
def test_a_secret_that_only_one_way_leaves(wrapped, call, wrapper, when):
    backend, line = wrapped(call, wrapper)
    leaks = list(map(str, leaks_of(backend, call)))
    assert leaks == [f"{line} ({wrapper}): {ON_THE_STACK}, {when}"]


def test_a_secret_in_the_place_of_an_argument(wrapped):
    leaks = leaks_of(wrapped("sign_protected", "over_an_argument")[0], "sign_protected")
    assert [(x.function, x.description) for x in leaks] == [("over_an_argument", ON_THE_STACK)]


@pytest.mark.parametrize(
    ("wrapper", "places"),
    [
        ("in_a_variable", ["the variable spy"]),
        ("in_the_fpu", ["s15"]),
        ("after_the_wipe", ["r12", "the flags"]),
    ],
)
def test_a_secret_that_stays_elsewhere(wrapped, wrapper, places):
    leaks = leaks_of(wrapped("x25519_public", wrapper, "paper")[0])
    assert list(map(str, leaks)) == [
        f"a value that depends on a secret stays in {place}" for place in places
    ]


def test_a_public_value_may_be_branched_on_and_is_listed(wrapped):
    checker = Checker(wrapped("x25519_public", "public_on_purpose")[0])
    (verdict,) = checker.verdicts(["ed25519m4_x25519_public"])
    assert verdict.leaks == ()
    assert checker.public_values()["a_planted_bit"] == ["public_on_purpose"]
    assert "message_has_changed" not in checker.public_values()


@pytest.mark.parametrize(
    ("calls", "wrapper"),
    [
        ("sha512", "for_a_rare_length"),
        ("sha512", "behind_a_jump_table"),
        ("sign_update sign_final", "in_an_earlier_step"),
    ],
)
def test_what_was_not_checked_is_listed(wrapped, calls, wrapper):
    backend, line = wrapped(calls.split()[0], wrapper)
    checker = Checker(backend)
    assert not any(x.leaks for x in checker.verdicts(f"ed25519m4_{x}" for x in calls.split()))
    assert line in {source_line(backend.image, x) for x in checker.unreached()[wrapper]}


def test_the_key_pair_of_another_library_is_secret(wrapped):
    """Its own key generation makes it, in a run that comes before the call."""
    backend, _ = wrapped("sign", "branch")  # it takes the key pair for its secret
    backend.is_ours = False
    assert "branch" in {leak.kind for leak in leaks_of(backend, "sign")}


@pytest.mark.parametrize(
    ("call", "file", "name"),
    [
        ("keygen_protected", "src/curve/fixed_base_comb.c", "lambda"),
        ("x25519_protected", "src/curve/blinding.c", "start.lambda"),
    ],
)
def test_a_lambda_of_1_changes_no_result_and_is_caught(planted, call, file, name):
    one = f"em4_bytes_clear(&{name}, 32); {name}.w[0] = 1;"
    source, _ = planted(file, f"em4_blinding_lambda(&{name}, entropy);", one)
    (leak,) = leaks_of(UnicornBackend(Build(source=source)), call)
    assert "by the lambda in the entropy" in str(leak)


def test_so_is_a_nonce_that_is_not_blinded(wrapped):
    leaks = leaks_of(wrapped("sign_protected", "ignoring_the_entropy")[0], "sign_protected")
    missing = [re.search(r"by the (\w+) in the entropy", str(leak))[1] for leak in leaks]
    assert missing == ["factor", "lambda"]


def test_a_call_that_refuses_everything_does_not_pass(wrapped):
    with pytest.raises(Error, match="x25519_public returned -2 for sound arguments"):
        leaks_of(wrapped("x25519_public", "refusing_everything")[0])


def test_command_passes_the_library_and_lists_what_that_rests_on(capsys):
    assert main(["leakage", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert [entry["call"] for entry in summary["calls"]] == list(SECRET_CALLS)
    sources = "".join(path.read_text() for path in NATIVE.glob("src/*/*.*"))
    named = set(re.findall(r"(?:EM4_PUBLIC\(\s*|\$t\.em4_public\.)(\w+)", sources))
    assert summary["public_values"].keys() == named - {"table_is_sound"}  # for a comb in RAM
    assert summary["unreached"]  # no run has a fault, so none refuses one
    assert not {"em4_ladder", "em4_point_comb", "em4_sha512_masked"} & summary["unreached"].keys()


@pytest.mark.parametrize("count", ["1", "1000000000"])
def test_command_refuses_too_few_or_too_many_secrets(capsys, count):
    assert main(["leakage", "--secrets", count]) == 2
    assert "2 secrets or more" in capsys.readouterr().err
