"""What the tests of several folders read and assert."""

import json
import os
import re
from pathlib import Path

from ed25519m4.checks.fuzz import OPERATIONS, Campaign, fuzz
from ed25519m4.checks.leakage.constant_time import check

CHECKOUT = Path(__file__).parents[1]
DOCS = CHECKOUT / "docs"
VECTORS = CHECKOUT / "vectors"


def in_long_run(*cases):
    """Further cases of a matrix, which only `tests/run -s every_build` has."""
    return cases if "ED25519M4_EVERY_BUILD" in os.environ else ()


def only_in_long_run(test):
    """The same for a whole test, which tries a further build, core or option."""
    return test if in_long_run(test) else None


def snapshot(folder="."):
    """The content of each file by its relative path, and False for each folder."""
    paths = Path(folder).rglob("*")
    return {x.relative_to(folder).as_posix(): x.is_file() and x.read_bytes() for x in paths}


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
    """Fuzzes all that the backends run, the long operations on request, and returns the report."""
    names = tuple(name for name, operation in OPERATIONS.items() if long or not operation.long)
    report = fuzz(Campaign(tuple(backends), build, seed, names), rounds=rounds)
    assert not report.mismatches, "\n".join(x.explain() for x in report.mismatches.values())
    runnable = {name for name in names if {*backends} & {*OPERATIONS[name].backends}}
    assert report.comparisons.keys() == runnable
    return report


def assert_no_leak(backend, calls=None, count=None):
    """Checks the calls, or all with secrets, for constant time, and returns the verdicts."""
    verdicts = check(backend, calls, count)
    assert verdicts
    leaks = [f"{verdict.call}: {leak}" for verdict in verdicts for leak in verdict.leaks]
    assert not leaks, "\n".join(leaks)
    return verdicts
