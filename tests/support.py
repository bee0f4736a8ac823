"""What the tests of several folders read and assert."""

import json
import re
from pathlib import Path

from ed25519m4.checks.fuzz import OPERATIONS, Campaign, fuzz
from ed25519m4.checks.leakage.calls import CALLS
from ed25519m4.checks.leakage.constant_time import check

CHECKOUT = Path(__file__).parents[1]
DOCS = CHECKOUT / "docs"
VECTORS = CHECKOUT / "vectors"


def vectors(file, section):
    """The cases in a section of a file of vectors/, with their hex as bytes."""
    document = json.loads((VECTORS / file).read_text())
    assert document["format"] == 1 and document[section]

    def decoded(field, value):
        is_hex = isinstance(value, str) and field not in ("name", "variant")
        return bytes.fromhex(value) if is_hex else value

    return [{field: decoded(field, x) for field, x in case.items()} for case in document[section]]


def code_blocks(page, language):
    """The examples of a page of docs/."""
    pattern = rf"^```{language}\n(.*?)^```"
    blocks = re.findall(pattern, (DOCS / page).read_text("utf-8"), re.DOTALL | re.MULTILINE)
    assert blocks
    return blocks


def assert_agrees(backends, build, rounds=1, seed=0, long=False):
    """Fuzzes every operation, with the long ones on request, and returns the report."""
    names = tuple(name for name, operation in OPERATIONS.items() if long or not operation.long)
    report = fuzz(Campaign(tuple(backends), build, seed, names), rounds=rounds)
    assert not report.mismatches, "\n".join(x.explain() for x in report.mismatches.values())
    assert report.comparisons.keys() == set(names)
    return report


def assert_no_leak(backend, calls=CALLS, count=4):
    """Runs the constant-time check, and returns its verdicts."""
    verdicts = check(backend, calls, count)
    leaks = [f"{verdict.call}: {leak}" for verdict in verdicts for leak in verdict.leaks]
    assert not leaks, "\n".join(leaks)
    return verdicts
