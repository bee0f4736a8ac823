"""The constant-time check catches each kind of leak, and names its line."""

import json
import re

import pytest

from ed25519m4.backends.declarations import declarations
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import COMPILERS, Build
from ed25519m4.checks.leakage.calls import CALLS
from ed25519m4.checks.leakage.constant_time import check
from ed25519m4.cli import main
from ed25519m4.errors import Error
from ed25519m4.profiles import PROFILES

CLAMP = "scalar[0] &= ~7u;"
BRANCH = 'if (scalar[3] & 4) { __asm__ volatile("nop; nop; nop; nop; nop"); }' + CLAMP
INDEX = "(void)((const volatile uint32_t *)em4_order)[scalar[3] & 7];" + CLAMP
DIVISION = "volatile uint32_t quotient = scalar[3] / (scalar[4] | 1);" + CLAMP


def leaks_of(source, profile="default", compiler=None, call="ed25519m4_x25519_public"):
    (verdict,) = check(UnicornBackend(Build(PROFILES[profile], source, compiler)), [call], 6)
    return verdict.leaks


def test_every_call_with_a_secret_is_checked():
    public = {name for name in declarations(None).functions if name.startswith("ed25519m4_")}
    assert {name for name in public - set(CALLS) if not re.search("verify|verdict", name)} == {
        "ed25519m4_check_public_key",
        "ed25519m4_public_key_to_x25519",
        "ed25519m4_sha512_init",
    }


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    ("fault", "kinds"),
    [(BRANCH, ["branch", "cycles"]), (INDEX, ["address"]), (DIVISION, ["operand"])],
    ids=["branch", "index", "division"],
)
def test_timing_leak(planted, fault, kinds, compiler):
    source, line = planted("src/arithmetic/scalar.c", CLAMP, fault)
    leaks = leaks_of(source, compiler=compiler)
    assert [leak.kind for leak in leaks] == kinds
    assert (leaks[0].line, leaks[0].function) == (line, "em4_scalar_clamp")


def test_indexed_lookup_excuses_only_the_comb_tables(planted):
    source, line = planted("src/arithmetic/scalar.c", CLAMP, INDEX)
    assert [(leak.kind, leak.line) for leak in leaks_of(source, "paper")] == [("address", line)]


def test_scanned_lookup_excuses_no_table(planted):
    source, line = planted(
        "src/arithmetic/scalar.c", CLAMP, INDEX.replace("em4_order", "em4_comb_table")
    )
    assert [(leak.kind, leak.line) for leak in leaks_of(source)] == [("address", line)]


def test_missing_wipe(planted):
    source, _ = planted("src/protocol/exchange.c", "em4_wipe_frames(EM4_X25519_PUBLIC_FRAMES);", "")
    leaks = leaks_of(source)
    assert {leak.kind for leak in leaks} == {"stack", "register"}
    assert any(
        leak.line.startswith("src/kernels/armv7em/") for leak in leaks if leak.kind == "stack"
    )


def test_a_refusal_that_skips_the_wipe(planted):
    """Whoever sends a peer of small order chooses this path."""
    wipe = "em4_wipe_frames(EM4_X25519_FRAMES);"
    source, _ = planted("src/protocol/exchange.c", wipe, f"if (!status) {wipe}")
    leaks = leaks_of(source, call="ed25519m4_x25519")
    assert "stack" in {leak.kind for leak in leaks}
    assert all("when it refuses a peer of small order" in str(leak) for leak in leaks)


SIGNER, SIGN_WIPE = "src/protocol/signer.c", "em4_wipe_frames(EM4_SIGN_FRAMES);"


@pytest.mark.parametrize(
    ("call", "file", "old", "new", "when"),
    [
        (
            "sign_update",
            SIGNER,
            "em4_sha512_absorb(&state->prehash, message, length);",
            'if (message[0] & 1) __asm__ volatile("nop");',
            "for a signer of Ed25519ph",
        ),
        (
            "sign_rewind",
            SIGNER,
            "em4_wipe_frames(frames);",
            "if (frames != EM4_SIGN_FRAMES) em4_wipe_frames(frames);",
            "for a plain signer",
        ),
        (
            "import_expanded",
            "src/protocol/import_expanded.c",
            SIGN_WIPE,
            f"if (!status) {SIGN_WIPE}",
            "when it refuses a prefix of zeros",
        ),
    ],
    ids=["update", "rewind", "import"],
)
def test_a_leak_on_another_way_through_a_call(planted, call, file, old, new, when):
    source, _ = planted(file, old, new)
    leaks = leaks_of(source, call=f"ed25519m4_{call}")
    assert leaks and all(when in str(leak) for leak in leaks)


def test_secret_in_a_variable(planted):
    fault = "static volatile uint32_t spy; spy = scalar[3]; (void)spy;"
    source, _ = planted("src/arithmetic/scalar.c", CLAMP, fault + CLAMP)
    (leak,) = leaks_of(source)
    assert leak.kind == "variable" and "spy" in leak.description


@pytest.mark.parametrize(
    ("call", "file", "old", "new", "missing"),
    [
        (
            "keygen_protected",
            "src/curve/fixed_base_comb.c",
            "em4_blinding_lambda(&lambda, entropy);",
            "em4_bytes_clear(&lambda, 32); lambda.w[0] = 1;",
            ["lambda"],
        ),
        (
            "x25519_protected",
            "src/curve/blinding.c",
            "em4_blinding_lambda(&start.lambda, entropy);",
            "em4_bytes_clear(&start.lambda, 32); start.lambda.w[0] = 1;",
            ["lambda"],
        ),
        (
            "sign_protected",
            "src/protocol/sign_protected.c",
            "em4_shares_of_bare(&runs[0].nonce_shares",
            "static const uint8_t zeros[128]; entropy = zeros;"
            "em4_shares_of_bare(&runs[0].nonce_shares",
            ["factor", "lambda"],
        ),
    ],
    ids=["comb", "ladder", "nonce"],
)
def test_a_lost_countermeasure_that_changes_no_result(planted, call, file, old, new, missing):
    source, _ = planted(file, old, new)
    leaks = leaks_of(source, call=f"ed25519m4_{call}")
    assert [re.search(r"by the (\w+) in the entropy", str(leak))[1] for leak in leaks] == missing


def test_a_call_that_refuses_everything_does_not_pass(planted):
    old = "sizeof copy->check) ? ED25519M4_ERROR"
    source, _ = planted("src/protocol/keypair.c", old, old.replace(") ?", ") + 1 ?"))
    with pytest.raises(Error, match="ed25519m4_sign returned -2 for sound arguments"):
        leaks_of(source, call="ed25519m4_sign")


def test_secret_below_the_wipe(planted):
    store = '__asm__ volatile("sub r12, sp, #2048; str %0, [r12]" : : "r"(scalar[3]) : "r12");'
    source, line = planted("src/arithmetic/scalar.c", CLAMP, store + CLAMP)
    assert list(map(str, leaks_of(source))) == [
        f"{line} (em4_scalar_clamp): 4 bytes that depend on a secret stay on the stack"
    ]


@pytest.mark.parametrize(
    ("instruction", "place"),
    [("mov r12, %0", "r12"), ("vmov s9, %0", "s9"), ("msr APSR_g, %0", "the flags")],
)
def test_secret_in_a_register(planted, instruction, place):
    wipe = "em4_wipe_frames(EM4_X25519_PUBLIC_FRAMES);"
    fault = f'__asm__ volatile("{instruction}; movs %0, #0" : "+l"(word));'
    source, _ = planted(
        "src/protocol/exchange.c", wipe, f"{wipe} uint32_t word = secret[3] << 16; {fault}"
    )
    descriptions = [leak.description for leak in leaks_of(source, "paper")]
    assert f"a value that depends on a secret stays in {place}" in descriptions


def test_command_passes_the_library(capsys):
    assert main(["leakage", "--profile", "paper", "--secrets", "3", "--json"]) == 0
    summary = json.loads(capsys.readouterr().out)
    assert summary["passed"]
    assert [entry["call"] for entry in summary["calls"]] == list(CALLS)


def test_command_fails_on_a_leak(planted, capsys):
    source, line = planted("src/arithmetic/scalar.c", CLAMP, BRANCH)
    assert main(["leakage", "--source", str(source), "--secrets", "3"]) == 1
    assert f"{line} (em4_scalar_clamp): the instruction flow" in capsys.readouterr().out


@pytest.mark.parametrize("count", ["1", "1000000000"])
def test_command_refuses_too_few_or_too_many_secrets(capsys, count):
    assert main(["leakage", "--secrets", count]) == 2
    assert "2 secrets or more" in capsys.readouterr().err
