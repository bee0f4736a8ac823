"""One round of the fuzzer notices the loss of a rule that no honest input depends on."""

import re

import pytest

from ed25519m4.build import Build
from ed25519m4.checks.fuzz import Campaign, fuzz

POINT, CHECKS = "src/curve/point.c", "src/curve/signature_checks.h"


def results(source, operation):
    """What the first mismatch got, and what was expected."""
    report = fuzz(Campaign(("unicorn",), Build(source=source), 0, (operation,)), rounds=1)
    return report.mismatches[operation].got, report.mismatches[operation].expected


def test_each_lost_rule_of_verification_is_named(planted, monkeypatch):
    monkeypatch.setattr("ed25519m4.checks.fuzz.shrink.SHRINK_SECONDS", 0)
    planted(POINT, "if (y->w[7] != scratch.w[7])", "if (0)")
    planted(POINT, "        if (!solves_equation(x, u, v))", "if (0)")
    planted(POINT, "em4_fe_add(&product, &product, &square);", "")
    planted(
        CHECKS,
        "em4_words_sub(difference, s, em4_order)",
        "~em4_words_sub(difference, em4_order, s)",
    )
    last_word_unread = "#define em4_bytes_differ(a, b, n) em4_bytes_differ(a, b, (n) - 4)\n"
    planted(CHECKS, "/* Whether R encodes", last_word_unread + "/* Whether R encodes")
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
        ("signer.c", "status |=", "", "starts with it"),
        (
            "signing.c",
            "if (em4_keypair_open(&pair, key)",
            "if (em4_keypair_open(&pair, key) > 0",
            "ends with it",
        ),
    ],
    ids=["init", "final"],
)
def test_a_signer_that_takes_a_damaged_key_pair(planted, monkeypatch, file, old, new, signer):
    monkeypatch.setattr("ed25519m4.checks.fuzz.shrink.SHRINK_SECONDS", 0)
    got, expected = results(planted(f"src/protocol/{file}", old, new)[0], "key_in_use")
    assert [name for name in got if got[name] != expected[name]] == [f"a signer that {signer}"]
