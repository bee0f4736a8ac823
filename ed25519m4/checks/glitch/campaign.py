"""Runs the faults of a campaign on an executor, and gathers what they gain."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from random import Random

from ed25519m4.backends.unicorn import image_of
from ed25519m4.build import Build
from ed25519m4.campaigns import kept, results
from ed25519m4.checks.glitch import plans
from ed25519m4.checks.glitch.faults import KINDS, Fault, Site
from ed25519m4.checks.glitch.report import CallReport, Report
from ed25519m4.checks.glitch.rig import Ending, Program, Rig
from ed25519m4.checks.glitch.scenario import Scenario
from ed25519m4.checks.glitch.subject import Subject
from ed25519m4.checks.glitch.targets import TARGETS, protected_targets
from ed25519m4.errors import Error

_BATCH = 2000  # faults; each batch costs three runs of the scout

_Batch = tuple[Program, Scenario, int, list[Fault]]


@dataclass(frozen=True)
class Campaign:
    """What to glitch. Without `visits` it samples, for up to `seconds`.

    `scenarios` and `within` are patterns as a shell has them, and choose everything if empty.
    `within` matches the name of an instruction's function, or its source file.
    """

    build: Build = field(default_factory=Build)
    calls: tuple[str, ...] = ()  # by default, all the protected ones that there are
    kinds: tuple[str, ...] = tuple(KINDS)
    scenarios: tuple[str, ...] = ()
    within: tuple[str, ...] = ()
    visits: int | None = None
    seconds: float = 60.0
    seed: int = 0

    def __post_init__(self) -> None:
        for what, names, known in ("call", self.calls, TARGETS), ("fault", self.kinds, KINDS):
            if unknown := [name for name in names if name not in known]:
                raise Error(f"there is no {what} {unknown[0]!r}: choose from {', '.join(known)}")
        if self.visits is not None and self.visits < 1:
            raise Error(f"a campaign takes 1 visit or more, not {self.visits}")
        if not self.seconds > 0:
            raise Error(f"a campaign takes more than 0 seconds, not {self.seconds:g}")


class _Patterns:
    """Remembers which have matched, since a mistyped one would make a campaign pass."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns, self._unmatched = patterns, dict.fromkeys(patterns)

    def match(self, *names: str) -> bool:
        matching = [x for x in self._patterns if any(fnmatchcase(name, x) for name in names)]
        for pattern in matching:
            self._unmatched.pop(pattern, None)
        return bool(matching) or not self._patterns

    def check(self, what: str) -> None:
        for pattern in self._unmatched:
            raise Error(f"{pattern!r} matches no {what}")


def _protected_calls(build: Build) -> tuple[str, ...]:
    examples = (name for name, target in TARGETS.items() if target.example and not build.elf)
    if not (calls := (*protected_targets(image_of(build)), *examples)):
        raise Error("the image has no protected call: name others with --calls")
    return calls


def _survey(campaign: Campaign) -> dict[Subject, list[tuple[Scenario, list[Site]]]]:
    """For each call: its scenarios, each with the places to fault."""
    scenarios, within = _Patterns(campaign.scenarios), _Patterns(campaign.within)
    surveys = {}
    for name in campaign.calls or _protected_calls(campaign.build):
        subject = Subject(campaign.build, name)
        chosen = [x for x in subject.scenarios.values() if scenarios.match(x.name)]
        surveys[subject] = subject.survey(chosen, campaign.kinds, within.match)
    scenarios.check("scenario of these calls")
    within.check("function or source file that these calls run")
    if not any(sites for survey in surveys.values() for _, sites in survey):
        raise Error("these scenarios, functions and kinds of fault leave no fault to try")
    return surveys


def _run_batch(
    program: Program, scenario: Scenario, most_bytes: int, faults: list[Fault]
) -> tuple[str, Counter[Ending], dict[Fault, str]]:
    rig = kept(program, lambda: Rig(program))
    rig.load(scenario.steps)
    outcomes = rig.inject(faults, most_bytes)
    endings = Counter(outcome.ending for outcome in outcomes.values())
    if endings[Ending.NOT_DUE]:
        raise Error(f"{scenario.name} took another path than when it was rehearsed")
    return scenario.name, endings, scenario.gains(rig, outcomes, most_bytes)


def _sampled_batch(seconds: float) -> int:
    """Sampling gives every scenario a batch, so a shorter campaign needs smaller ones."""
    return round(min(400, max(20, 7 * seconds)))


def _batches(
    campaign: Campaign, subject: Subject, scenario: Scenario, sites: list[Site]
) -> Iterator[_Batch]:
    random = Random(f"{campaign.seed} {scenario.name}")
    if campaign.visits:
        faults, size = plans.every_fault(sites, campaign.visits, random), _BATCH
    else:
        faults, size = plans.sampled_faults(sites, random), _sampled_batch(campaign.seconds)
    for batch in plans.batches(faults, size):
        yield subject.program, scenario, subject.most_bytes, batch


def _until(deadline: float, least: int, batches: Iterator[_Batch]) -> Iterator[_Batch]:
    for number, batch in enumerate(batches):
        if number >= least and time.monotonic() > deadline:
            return
        yield batch


def glitch(
    campaign: Campaign,
    executor: Executor,
    *,
    jobs: int = 1,
    progress: Callable[[Report], object] = lambda report: None,
) -> Report:
    """Runs a campaign to its end, or until Ctrl-C. The clock starts once the library is built."""
    report = Report()
    try:
        surveys = _survey(campaign)
        for subject, survey in surveys.items():
            most = campaign.visits or plans.SAMPLED_VISITS
            planned = sum(site.count(most) for _, sites in survey for site in sites)
            report.calls.append(CallReport(subject.name, planned))
        start = time.monotonic()
        for number, (subject, survey) in enumerate(surveys.items()):
            batches = plans.in_turn(_batches(campaign, subject, *x) for x in survey)
            if not campaign.visits:
                # The calls share the time that is left, and no scenario goes without a batch.
                share = (campaign.seconds - report.seconds) / (len(surveys) - number)
                batches = _until(time.monotonic() + share, len(survey), batches)
            with results(executor, jobs, _run_batch, batches) as finished:
                for scenario, endings, gains in finished:
                    report.calls[number].add(subject, scenario, endings, gains)
                    report.seconds = time.monotonic() - start
                    progress(report)
    except KeyboardInterrupt:
        report.interrupted = True
    return report
