"""The fuzzer's parts: each is shown to reach what it claims, and to notice a planted fault."""

import re
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import pytest
from support import code_blocks

from ed25519m4.backends import Backend
from ed25519m4.backends.declarations import declarations
from ed25519m4.backends.frame import _address
from ed25519m4.build import Build
from ed25519m4.calls.caller import OUT, Caller, StrayWriteError
from ed25519m4.checks.fuzz import OPERATIONS, Campaign, fuzz, mutants
from ed25519m4.checks.fuzz.cases import generate
from ed25519m4.checks.fuzz.coverage import coverage
from ed25519m4.checks.fuzz.session import Session
from ed25519m4.checks.trace import Tracer
from ed25519m4.errors import Error
from ed25519m4.profiles import PROFILES

DEFAULT = PROFILES["default"]
SHORT = tuple(name for name, operation in OPERATIONS.items() if not operation.long)


class Spy(Backend):
    def __init__(self, act):
        super().__init__(DEFAULT)
        self.name, self.act = "spy", act

    def call(self, function, *args):
        return self.act(function, *args)


def test_every_declared_function_is_fuzzed(backends):
    called = set()

    def record(function, *args):
        called.add(function)
        return backends("host").call(function, *args)

    for name in SHORT:
        for case in generate(name, DEFAULT, 0, 10):
            OPERATIONS[name].run(Caller(Spy(record)), **case.inputs)
    assert called == declarations().functions.keys()


def test_a_seed_fixes_the_cases():
    campaign = Campaign(operations=("em4_fe_mul", "verify"))
    assert list(campaign.cases(1)) == list(campaign.cases(1))
    assert list(campaign.cases(1)) != list(campaign.cases(2))
    assert list(campaign.cases(1)) != list(replace(campaign, seed=1).cases(1))


@pytest.mark.parametrize(
    "name", [x for x in SHORT if re.search("verify(?!_init|_update)|public_key$", x)]
)
def test_cases_get_both_verdicts(backends, name):
    verdicts = Counter(
        OPERATIONS[name].run(Caller(backends("host")), **case.inputs)["status"] == 0
        for case in generate(name, DEFAULT, 0, 100)
    )
    assert min(verdicts[True], verdicts[False]) >= 10


def test_buffers_are_misaligned_overlapping_and_null():
    alignments, shifts, empties = set(), set(), set()

    def look(function, digest, message, length):
        alignments.add(_address(digest) % 8)
        if length:
            shifts.add(_address(digest) - _address(message))
        else:
            empties.add(message is None)

    for case in generate("sha512", DEFAULT, 0, 3000):
        for message in b"", b"abc":
            Caller(Spy(look), case.placement)("ed25519m4_sha512", OUT, message, len(message))
    assert alignments == set(range(8))
    assert shifts > set(range(-63, 3))
    assert empties == {True, False}


def test_a_signer_overlaps_no_other_argument():
    def look(function, signer, key, *rest):
        assert not -len(key) < _address(key) - _address(signer) < len(signer)

    for case in generate("sign_init", DEFAULT, 0, 50):
        OPERATIONS["sign_init"].run(
            Caller(Spy(lambda *x: look(*x) or 0), case.placement), **case.inputs
        )


@pytest.mark.parametrize("offset", [-1, 64])
def test_a_write_beside_an_output_is_noticed(offset):
    def overrun(function, digest, message, length):
        digest.obj[_address(digest) - _address(digest.obj) + offset] ^= 1

    with pytest.raises(StrayWriteError, match="ed25519m4_sha512 wrote to byte"):
        Caller(Spy(overrun), 12345)("ed25519m4_sha512", OUT, b"", 0)


def test_coverage_names_what_did_not_run(backends):
    backend = backends("unicorn")
    tracer = Tracer(backend.machine)

    def square(times):
        with tracer.tracing():
            Caller(backend)("em4_fe_square", OUT, 3, times)
        return coverage(backend.image, tracer)

    once, twice = square(1), square(2)
    assert 0 < len(once.instructions_missed) < once.instructions
    assert "sha512" in str(once)
    assert not twice.complete
    (loop,) = once.directions_missed - twice.directions_missed
    assert loop.endswith("(never taken)")


@pytest.fixture
def starting_with(planted):
    """A library whose em4_words_muladd starts with the given assembly."""

    def build(code):
        entry = "BEGIN em4_words_muladd\n"
        return Build(source=planted("src/kernels/armv7em/muladd.S", entry, f"{entry}{code}\n")[0])

    return build


def test_coverage_follows_conditional_instructions(starting_with):
    build = starting_with("cmp r2, #1\n ite eq\n moveq r12, #1\n movne r12, #2")
    with Session(["unicorn"], build) as session:

        def missed(count):
            with session.tracer.tracing():
                Caller(session.unicorn)("em4_words_muladd", bytes(24), bytes(8), count, 0)
            every = coverage(session.unicorn.image, session.tracer).directions_missed
            return sorted(x.split(" (")[1] for x in every if "muladd.S" in x and ": mov" in x)

        assert missed(1) == ["never executed)", "never skipped)"]
        assert missed(2) == []


@pytest.mark.parametrize(
    ("code", "failure"),
    [
        ("movs r5, #0", "did not preserve r5"),
        ("udf #0", "crashed at"),
        ("str r0, [sp, #4]", "wrote to its caller's frame"),
    ],
)
def test_a_broken_convention_is_a_mismatch(starting_with, code, failure):
    report = fuzz(Campaign(("unicorn",), starting_with(code), 0, ("em4_words_muladd",)), rounds=1)
    assert failure in report.mismatches["em4_words_muladd"].got["failure"]


def test_a_mismatch_that_needs_overlap_keeps_its_placement(planted):
    line = "em4_limbs_load(&x, a);\n    do"
    source, _ = planted("src/kernels/portable/portable_field.c", line, f"out->w[7] = 0;\n{line}")
    report = fuzz(Campaign(("host",), Build(source=source), 0, ("em4_fe_square",)), rounds=1)
    mismatch = report.mismatches["em4_fe_square"]
    assert mismatch.case.inputs["a"].bit_count() == mismatch.case.inputs["times"] == 1
    assert "where the buffers lie" in mismatch.explain()


def test_a_countermeasure_that_does_nothing_is_a_mismatch(planted):
    source, _ = planted("src/kernels/portable/portable_comb.c", "if (lambda)", "if (0)")
    name = "em4_point_comb_protected"
    report = fuzz(Campaign(("host",), Build(source=source), 0, (name,)), rounds=1)
    mismatch = report.mismatches[name]
    assert mismatch.got["x"] == mismatch.expected["x"]
    assert "lambda" in mismatch.explain()


def test_mutants_are_found():
    campaign = Campaign(("unicorn",), operations=SHORT)
    with Session(campaign.backends, campaign.build) as session:
        backend = session.backends["unicorn"]
        backend.timeout = 1
        chosen = mutants.choose_mutants(backend, 6, seed=0)
        assert len({mutant.kind for mutant in chosen}) == 3
        cases, found = list(campaign.cases(0)), 0
        for mutant in chosen:
            with mutants.planted(backend, mutant):
                found += session.mismatch(cases) is not None
        assert found >= 4  # a mutant may be harmless
        assert session.mismatch(cases) is None


def test_any_executor_runs_the_same_rounds():
    campaign = Campaign(("host",), operations=("sign", "em4_fe_mul"))
    with ProcessPoolExecutor(2, get_context("spawn")) as executor:
        report = fuzz(campaign, rounds=5, executor=executor, jobs=2)
    assert report.comparisons == fuzz(campaign, rounds=5).comparisons
    assert report.comparisons["sign"] == 5 * OPERATIONS["sign"].cases


def test_an_interrupt_keeps_the_mismatch(planted):
    def interrupt(report):
        raise KeyboardInterrupt

    source, _ = planted("src/kernels/portable/portable_ladder.c", "121665", "121666")
    report = fuzz(Campaign(("host",), Build(source=source)), progress=interrupt)
    assert report.interrupted
    assert list(report.mismatches) == ["em4_ladder"]


def test_a_campaign_that_would_compare_nothing_is_refused():
    with pytest.raises(Error, match="needs a backend"):
        Campaign(())
    with pytest.raises(Error, match="1 job or more"):
        fuzz(Campaign(), rounds=1, jobs=0)
    with pytest.raises(Error, match="no operation 'multiply'"):
        Campaign(operations=("multiply",))


def test_the_example_in_the_docs():
    (example,) = code_blocks("fuzzing.md", "python")
    names = {}
    exec(example, names)
    assert names["report"].comparisons["verify"] > 0


def test_a_campaign_that_compares_nothing_does_not_pass():
    with pytest.raises(Error, match="nothing was compared"):
        fuzz(Campaign(("reference",), operations=("em4_ladder",)), rounds=1)
