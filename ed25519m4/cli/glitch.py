"""`ed25519m4 glitch`: simulated faults, and what an attacker gains from them."""

import argparse
import shlex

from ed25519m4.checks.glitch.campaign import Campaign, glitch
from ed25519m4.checks.glitch.faults import KINDS, Fault
from ed25519m4.checks.glitch.report import Report
from ed25519m4.checks.glitch.rig import Ending
from ed25519m4.checks.glitch.subject import Subject
from ed25519m4.checks.glitch.targets import TARGETS
from ed25519m4.cli import checks
from ed25519m4.cli.options import add_build_arguments, build_from
from ed25519m4.cli.workers import add_worker_arguments, workers
from ed25519m4.errors import Error
from ed25519m4.image.lines import function_name, source_line
from ed25519m4.progress import progress_bar, timed_bar

_ENDINGS = {
    Ending.SAME: "ends as it does without the fault",
    Ending.CHANGED: "returns something else",
    Ending.ENTERED: "starts the image",
    Ending.CRASHED: "crashes",
    Ending.HUNG: "hangs",
}


def _add_campaign_arguments(parser: argparse.ArgumentParser) -> None:
    length = parser.add_mutually_exclusive_group()
    length.add_argument(
        "--seconds",
        type=float,
        default=Campaign.seconds,
        metavar="N",
        help="sample for about this long, rarely run code first; by default %(default)g",
    )
    length.add_argument(
        "--visits",
        type=int,
        metavar="N",
        help="fault every instruction at up to N of its visits, the first and the last among them",
    )
    kinds = "; ".join(f"{kind}: {meaning}" for kind, meaning in KINDS.items())
    for flag, name, choices, meaning in (
        ("--calls", "NAME", TARGETS, f"of {', '.join(TARGETS)}; by default the protected ones"),
        ("--faults", "KIND", KINDS, f"{kinds}; by default all"),
        ("--scenarios", "PATTERN", None, "only these inputs, such as the forgery no-challenge"),
        ("--functions", "PATTERN", None, "only code in these functions or files: 'src/hash/*'"),
    ):
        parser.add_argument(flag, metavar=name, choices=choices, help=meaning, **checks.SEVERAL)
    parser.add_argument("--replay", metavar="FINDING", help="run the one fault of a finding")
    checks.add_seed_argument(parser)
    checks.add_report_arguments(parser, "a fault that gains something")
    add_worker_arguments(parser)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _add_campaign_arguments(parser)
    add_build_arguments(parser)


def _build_words(args: argparse.Namespace) -> list[str]:
    """The build's options as they were typed: they are all that is not the campaign's."""
    parser = argparse.ArgumentParser()
    _add_campaign_arguments(parser)
    return parser.parse_known_args(args.words)[1]


def _replay(args: argparse.Namespace) -> int:
    if args.replay.count("/") != 2:
        raise Error(f"--replay takes CALL/SCENARIO/FAULT as a finding has it, not {args.replay!r}")
    call, scenario, text = args.replay.split("/")
    fault, build = Fault.parse(text), build_from(args)
    subject = Subject(build, call)
    outcome, gain = subject.replay(scenario, fault)
    facts = {
        "line": source_line(subject.image, fault.address),
        "function": function_name(subject.image, fault.address),
        "instruction": subject.image.instruction_at(fault.address).text(fault.address),
        "image": str(subject.image.path),
        "run": _ENDINGS[outcome.ending],
    }
    if outcome.ending == Ending.CHANGED:
        variables = subject.program.read(outcome)
        facts["status"] = f"{outcome.status:#010x}"
        facts |= {x: variables[x].hex() for x in subject.scenarios[scenario].outputs}
    lines = (f"{name:13}{value}" for name, value in {**facts, "gain": gain or "none"}.items())
    return checks.Reporter(args, build).end({**facts, "gain": gain}, lines, failed=bool(gain))


def _run_campaign(campaign: Campaign, args: argparse.Namespace) -> Report:
    with workers(args) as (executor, jobs):
        if not campaign.visits:
            with timed_bar(campaign.seconds) as show:

                def sampled(x: Report) -> None:
                    show(x.seconds, f"{x.total('faults'):,} faults, {x.total('gains'):,} gains")

                return glitch(campaign, executor, jobs=jobs, progress=sampled)
        with progress_bar(desc="building", unit="fault", unit_scale=True) as bar:

            def counted(x: Report) -> None:
                bar.total = x.total("planned")
                bar.set_description_str(f"{x.total('gains'):,} gains", refresh=False)
                bar.update(x.total("faults") - bar.n)

            return glitch(campaign, executor, jobs=jobs, progress=counted)


def run(args: argparse.Namespace) -> int:
    if args.replay is not None:
        return _replay(args)
    build = build_from(args)
    campaign = Campaign(
        build,
        tuple(dict.fromkeys(args.calls)),
        tuple(dict.fromkeys(args.faults or KINDS)),
        tuple(args.scenarios),
        tuple(args.functions),
        args.visits,
        args.seconds,
        args.seed,
    )
    report, build_words = _run_campaign(campaign, args), _build_words(args)

    def replay(example: str) -> str:
        return shlex.join(["ed25519m4", "glitch", *build_words, "--replay", example])

    reporter = checks.Reporter(args, build)
    reporter.begin("Simulated faults")
    settings = {"kinds": campaign.kinds, "visits": campaign.visits, "seed": campaign.seed}
    return reporter.end(
        settings | report.summary(replay),
        report.text(replay),
        failed=bool(report.total("gains")),
        interrupted=report.interrupted,
    )
