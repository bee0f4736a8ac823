"""`ed25519m4 check`, on this library and on another behind an adapter."""

import json
import re
import shlex
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import pytest
from support import code_blocks

from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.calls.table import CALLS
from ed25519m4.checks import claims
from ed25519m4.checks.fuzz import Campaign, fuzz
from ed25519m4.checks.leakage import constant_time
from ed25519m4.cli import main
from ed25519m4.export import export
from ed25519m4.profiles import PROFILES

PASSED, FAILED, NOT_RUN, NONE = "passed", "failed", "could not run", "does not apply"


@pytest.fixture(autouse=True)
def smallest_budgets(monkeypatch, tmp_path):
    """One round of fuzzing, and a thread in place of processes."""
    for name, value in ("FUZZ_SECONDS", 1e-9), ("MOST_GLITCH_SECONDS", 1e-9), ("TRACES", 0):
        monkeypatch.setattr(claims, name, value)
    monkeypatch.setattr(claims, "FEWEST_TRACES", 128)
    monkeypatch.setattr("ed25519m4.checks.fuzz.shrink.SHRINK_SECONDS", 0)
    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(1) as pool:
        monkeypatch.setattr("ed25519m4.cli.check.workers", lambda args: nullcontext((pool, 1)))
        yield


def firmware(build, calls):
    return Firmware.of(build).link([f"ed25519m4_{call}" for call in calls.split()]).path


@pytest.fixture
def check(capsys):
    """The exit status, the result of each row, and the rows by their claims."""

    def run(elf):
        status = main(["check", str(elf), "--json"])
        rows = json.loads(capsys.readouterr().out)["claims"]
        return status, [row["result"] for row in rows], {row["claim"]: row for row in rows}

    return run


def test_firmware_that_only_verifies(capsys):
    assert main(["check", str(firmware(Build(PROFILES["small"]), "verify"))]) == 0
    heading, calls, *_, verdict = (printed := capsys.readouterr().out).splitlines()
    assert heading.endswith("small, cortex-m4, seed 0") and verdict == "passed"
    assert calls.startswith("Calls: verify")
    assert re.search(r"Correct +\| passed .*\n.*Proved +\| passed +\| (\d\d) of \1 proofs", printed)
    assert re.search(r"Power +\| does not apply.*\n.*Faults +\| does not apply", printed)


def test_a_missing_extra_is_no_pass_and_the_other_checks_run(check, monkeypatch):
    monkeypatch.setattr("ed25519m4.prerequisites.find_spec", lambda module: module != "z3")
    status, results, rows = check(firmware(Build(), "sign_protected refresh_keypair"))
    assert (status, results) == (2, [PASSED, NOT_RUN, PASSED, PASSED, PASSED])
    assert "pip install 'ed25519m4[prove]'" in rows["Proved"]["summary"]
    assert rows["Power"]["summary"] == "simulated traces: sign 128"
    assert "simulated faults in 4 calls" in rows["Faults"]["summary"]


def test_a_planted_fault_fails_each_claim_that_it_breaks(planted, check):
    entry = "BEGIN em4_sha512_blocks\n"
    fault = "ldrb r12, [r1]\n tst r12, #1\n bne 9f\n str r12, [r0]\n9:\n"
    source, line = planted("src/kernels/armv7em/sha512_blocks.S", entry, entry + fault)
    status, results, rows = check(firmware(Build(source=source), "sha512"))
    assert (status, results) == (1, [FAILED, FAILED, FAILED, NONE, NONE])
    assert line.partition(":")[0] in rows["Constant time"]["findings"][0]
    _, *replay = shlex.split(rows["Correct"]["findings"][0].split("Replay it with: ")[1])
    assert main(replay) == 1
    assert main([*replay, "--elf", str(firmware(Build(), "sha512"))]) == 0


def test_a_call_without_those_that_make_its_inputs_is_no_pass(check):
    status, _, rows = check(firmware(Build(), "sha512_init verdict_protected"))
    assert status == 2
    for row in rows["Correct"], rows["Faults"]:
        assert row["result"] == NOT_RUN and "ed25519m4_verdict_protected" in row["summary"]


def test_no_call_links_a_step_that_cannot_be_checked():
    """Or else firmware that makes just that call could never pass."""
    for call in (x for x in CALLS.values() if not x.usual.before):
        image = Firmware.of(Build()).link([call.function])
        for linked in (x for x in CALLS.values() if x.function in image.symbols):
            ways = map(linked.steps, linked.ways.values())
            assert any({*steps} <= image.symbols.keys() for steps in ways), (call.name, linked.name)


def test_protected_signing_without_a_refresh_is_no_pass(check, monkeypatch):
    for name in "_correct", "_proved", "_constant_time", "_faults":
        monkeypatch.setattr(claims.Claims, name, lambda self: (claims.Result.PASSED, "", []))
    status, _, rows = check(firmware(Build(), "sign_protected"))
    assert (status, rows["Power"]["result"]) == (2, NOT_RUN)
    assert "has no ed25519m4_refresh_keypair" in rows["Power"]["summary"]


def test_one_round_reaches_the_only_way_that_an_image_has():
    calls = "verify_init_variant verify_update verify_final verdict_protected"
    build = Build(elf=firmware(Build(), calls))
    for seed in range(4):
        campaign = Campaign(("unicorn",), build, seed, ("verdict_protected",))
        assert fuzz(campaign, rounds=1).comparisons["verdict_protected"] == 2


def test_a_lone_streamed_verifier_that_accepts_forgeries_is_found(planted):
    entry = "BEGIN em4_words_muladd\n"
    lax = "BEGIN lax\n movs r0, #0\n bx lr\nEND lax\n"
    source, _ = planted("src/kernels/armv7em/muladd.S", entry, lax + entry)
    roots = ["ed25519m4_verify_init_variant", "ed25519m4_verify_update", "lax"]
    image = Firmware.of(Build(source=source)).link(roots, layout="ed25519m4_verify_final = lax;\n")
    campaign = Campaign(("unicorn",), Build(elf=image.path), 0, ("verify_final",))
    assert fuzz(campaign, rounds=4).mismatches["verify_final"].got == {"status": 0}


# ---- Another library ----

# It has Monocypher's interface, and breaks the rules that are only ours: it leaves secrets on the
# stack, has its own key pair and errors, and refuses no X25519 input. It also needs its variables.
THEIR_HEADER = """\
void crypto_ed25519_key_pair(uint8_t *key, uint8_t *public_key, uint8_t *seed);
void crypto_ed25519_sign(uint8_t *signature, const uint8_t *key, const uint8_t *text, size_t n);
int crypto_ed25519_check(const uint8_t *sig, const uint8_t *key, const uint8_t *text, size_t n);
void crypto_x25519(uint8_t *shared, const uint8_t *secret, const uint8_t *peer);
"""
THEIR_SOURCE = """\
#include <string.h>
#include "their.h"
volatile int calls = 1, ignored;
void crypto_ed25519_key_pair(uint8_t *key, uint8_t *public_key, uint8_t *seed) {
    their_keypair pair;
    their_keygen(&pair, public_key, memcpy(key, seed, 32));
}
void crypto_ed25519_sign(uint8_t *signature, const uint8_t *key, const uint8_t *text, size_t n) {
    their_keypair pair;
    their_keygen(&pair, signature, key);
    ignored = their_sign(signature, &pair, text, n); /* FAULT */
}
int crypto_ed25519_check(const uint8_t *sig, const uint8_t *key, const uint8_t *text, size_t n) {
    calls++;
    return 7 * their_verify(sig, key, text, n);
}
void crypto_x25519(uint8_t *shared, const uint8_t *secret, const uint8_t *peer) {
    ignored = their_x25519(shared, secret, peer);
}
"""


@pytest.fixture(scope="module")
def their_core(tmp_path_factory):
    """Our own code under other names: a header, and an object file."""
    folder = tmp_path_factory.mktemp("core")
    export(folder / "ours", PROFILES["small"], amalgamated=True)
    for path in folder.glob("ours/ed25519m4*.[chS]"):
        text = re.sub(r"\bem4_(?!public)", "inner_", path.read_text()).replace("ed25519m4", "their")
        (folder / path.name.replace("ed25519m4", "their")).write_text(text)
    command = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -Os -r their.c their_kernels.S -o core.o"
    subprocess.run(command.split(), cwd=folder, check=True)
    return folder


def follow_the_page(their_core, fault=""):
    """Builds theirs.elf, and returns the page's commands that use it."""
    Path("theirs").mkdir()
    Path("theirs/monocypher-ed25519.h").write_text(THEIR_HEADER)
    Path("theirs/monocypher.c").write_text(THEIR_SOURCE.replace("/* FAULT */", fault))
    Path("adapter.c").write_text(*code_blocks("checking.md", "c"))
    script = code_blocks("checking.md", "sh")[-1].replace("\\\n", "")
    exporting, linking, *uses = script.splitlines()
    assert main(exporting.split()[1:]) == 0
    subprocess.run(f"{linking} -I{their_core} {their_core}/core.o", shell=True, check=True)
    return [command.split()[1:] for command in uses]


def test_the_adapter_in_the_docs(their_core, capsys, check):
    bench, (_, elf) = follow_the_page(their_core)
    assert main([*bench, "--samples=1"]) == 0
    assert "Profile another library" in capsys.readouterr().out
    assert check(elf)[:2] == (0, [PASSED, NONE, PASSED, NONE, NONE])


def test_another_library_s_wrong_result_and_branch_on_its_key(their_core):
    follow_the_page(their_core, "if (key[0] & 1) calls++; signature[0] ^= n == 0;")
    build = Build(elf=Path("theirs.elf"))
    assert fuzz(Campaign(("unicorn",), build, 0, ("sign",)), rounds=1).mismatches
    (verdict,) = constant_time.check(UnicornBackend(build), ["ed25519m4_sign"])
    assert {(x.kind, x.function) for x in verdict.leaks} == {("branch", "crypto_ed25519_sign")}
