"""One round of the fuzzer notices a fault that changes no honest input's result on an emulator."""

import re

import pytest

from ed25519m4.build import Build
from ed25519m4.checks.fuzz import Campaign, fuzz

POINT, CHECKS = "src/curve/point.c", "src/curve/signature_checks.h"


@pytest.fixture(autouse=True)
def no_shrinking(monkeypatch):
    monkeypatch.setattr("ed25519m4.checks.fuzz.shrink.SHRINK_SECONDS", 0)


def results(source, operation, backend="unicorn"):
    """What the first mismatch got, and what was expected."""
    campaign = Campaign(
        (backend,), Build(source=source), 0, (operation,), checked=backend == "host"
    )
    report = fuzz(campaign, rounds=1)
    return report.mismatches[operation].got, report.mismatches[operation].expected


def test_each_lost_rule_of_verification_is_named(planted):
    planted(POINT, "if (y->w[7] != scratch.w[7])", "if (0)")
    planted(POINT, "        if (!solves_equation(x, u, v))", "if (0)")
    planted(POINT, "em4_fe_add(&product, &product, &square);", "")
    planted(
        CHECKS,
        "em4_words_sub(difference, s, em4_order)",
        "~em4_words_sub(difference, em4_order, s)",
    )
    last_word_unread = "#define em4_bytes_differ(a, b, n) em4_bytes_differ(a, b, (n) - 4)\n"
    comparison = "static inline uint32_t em4_is_commitment("
    planted(CHECKS, comparison, last_word_unread + comparison)
    source, _ = planted("src/protocol/xeddsa.c", "return is_canonical;", "return is_canonical | 1;")
    got, _ = results(source, "near_misses")
    misjudged = re.sub(r"bit 2[2-5]\d of R", "the last word of R", got["misjudged"])
    assert set(misjudged.split("; ")) == {
        *("y + p in A", "y + p in R", "no point in A", "order 8 in A", "order 8 in R"),
        *("S = l", "S = l, prepared", "the last word of R, prepared"),
        *("u + p, in XEdDSA", "bit 255 of u, in XEdDSA"),
    }


@pytest.mark.parametrize(
    ("file", "old", "new", "signer"),
    [
        ("signing.c", "int status = read_key(", "int status = 0 & read_key(", "starts with it"),
        (
            "signing.c",
            "if (em4_keypair_open(&pair, key)",
            "if (em4_keypair_open(&pair, key) > 0",
            "ends with it",
        ),
    ],
    ids=["init", "final"],
)
def test_a_signer_that_takes_a_damaged_key_pair(planted, file, old, new, signer):
    got, expected = results(planted(f"src/protocol/{file}", old, new)[0], "key_in_use")
    assert [name for name in got if got[name] != expected[name]] == [f"a signer that {signer}"]


def test_a_wrong_tally(planted):
    store = "    str     r5, [sp, #TALLY]"
    source, _ = planted("src/kernels/armv7em/ladder.S", store, f"adds r5, #1\n{store}")
    got, expected = results(source, "em4_ladder")
    assert [name for name in got if got[name] != expected[name]] == ["tally"]


def test_a_misaligned_ldrd(planted):
    """A chip traps it, and Unicorn by itself does not."""
    entry = "BEGIN em4_sha512_blocks\n"
    load = "push {r2, r3}\n ldrd r2, r3, [r1]\n pop {r2, r3}\n"
    source, _ = planted("src/kernels/armv7em/sha512_blocks.S", entry, entry + load)
    got, _ = results(source, "sha512")
    assert "`ldrd r2, r3, [r1]` has an unaligned address" in got["failure"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("EM4_PUBLIC(message_has_changed,", "0 & EM4_PUBLIC(message_has_changed,"),
        (
            "em4_keypair_checksum_key(",
            "\n#define PUBLIC(key, pair) em4_bytes_copy(key, (pair)->public_key, 16)\nPUBLIC(",
        ),
    ],
    ids=["no test", "a test under a public key"],
)
def test_a_changed_message_that_gets_signed(planted, old, new):
    got, _ = results(planted("src/protocol/signing.c", old, new)[0], "tampering")
    signers = "sign", "sign_ph", "sign_final"
    assert {f"a changed message in {x}" for x in signers} <= {*got["unnoticed"].split("; ")}


def test_an_overflow_of_an_array_on_the_stack(planted):
    line = "uint32_t window[4] = {0};"
    overflow = "uint8_t spare[5]; volatile uint8_t *volatile past = spare + 5; *past = 0;"
    source, _ = planted("src/kernels/portable/portable_muladd.c", line, line + overflow)
    got, _ = results(source, "em4_words_muladd", "host")
    assert re.search(r"em4_words_muladd.*: AddressSanitizer found a bad access", got["failure"])
