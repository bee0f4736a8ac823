"""`ed25519m4 leakage`: the constant-time check, or a simulated power analysis."""

import argparse
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ed25519m4.backends.board import BoardBackend
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.bench.text import conditions, unit
from ed25519m4.checks.leakage import constant_time, counts
from ed25519m4.checks.leakage.targets import ATTACKED, TARGETS
from ed25519m4.cli import checks
from ed25519m4.cli.board import add_board_arguments, board_from, refuse_with_board
from ed25519m4.cli.options import add_build_arguments, build_from
from ed25519m4.cli.plot_options import plot_output
from ed25519m4.cli.workers import add_worker_arguments, workers
from ed25519m4.errors import Error
from ed25519m4.meter import MODELS
from ed25519m4.meter.chips import CHIPS
from ed25519m4.prerequisites import require_extra
from ed25519m4.progress import progress_bar

if TYPE_CHECKING:
    from ed25519m4.checks.leakage.campaign import Campaign

_POWER_OPTIONS = ("traces", "noise")
_TVLA_OPTIONS = ("jobs", "cluster", "plot", "export")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    checks.add_seed_argument(parser)
    checks.add_report_arguments(parser, "a leak")
    parser.add_argument(
        "--chip", type=str.lower, choices=CHIPS, help="also compare the waits for this chip's flash"
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--secrets",
        type=int,
        metavar="N",
        help="also compare the cycles of each call over this many secrets",
    )
    mode.add_argument(
        "--tvla",
        choices=TARGETS,
        help="run a t-test on simulated power traces of this protected call, from entry to return",
    )
    mode.add_argument(
        "--attack",
        choices=ATTACKED,
        help="try to recover the private key from simulated power traces of this call",
    )
    power = parser.add_argument_group("with --tvla or --attack")
    power.add_argument("--traces", type=int, metavar="N", help="in all; by default 10000")
    power.add_argument(
        "--noise", type=float, metavar="SIGMA", help="Gaussian noise in bits; by default 0"
    )
    tvla = parser.add_argument_group("with --tvla")
    tvla.add_argument("--plot", metavar="FILE", help="write a PNG of t against time")
    tvla.add_argument("--export", type=Path, metavar="DIR", help="write the traces as .npy files")
    tvla.add_argument(
        "--force", action="store_true", help="replace traces, or a FILE that is not an earlier plot"
    )
    add_worker_arguments(parser)
    add_board_arguments(parser)
    add_build_arguments(parser)


def _refuse(args: argparse.Namespace, options: tuple[str, ...], needed: str) -> None:
    for option in options:
        if getattr(args, option) is not None:
            raise Error(f"--{option} needs {needed}")


def _compare_counts(args: argparse.Namespace, board: BoardBackend) -> int:
    secrets = counts.SECRETS if args.secrets is None else args.secrets
    verdicts, interrupted = list[counts.Verdict](), True
    reporter = checks.Reporter(args, board.build)
    reporter.begin("Constant-time check", f"on a board's {board}", f"{secrets:,} secrets")
    with suppress(KeyboardInterrupt):
        verdicts.extend(progress_bar(counts.verdicts(board, secrets, args.seed), unit=" calls"))
        interrupted = False
    results = {verdict.result for verdict in verdicts}
    return reporter.end(
        {"board": board.facts(), "seed": args.seed, "calls": [*map(asdict, verdicts)]},
        [f"Cycles counted by the {board.probe.counter}.", *map(str, verdicts)],
        failed=counts.LEAKS in results,
        interrupted=interrupted,
        incomplete=results != {counts.OK},
    )


def _check_constant_time(args: argparse.Namespace) -> int:
    _refuse(args, _POWER_OPTIONS, "--tvla or --attack")
    build = build_from(args)
    with board_from(args, build) as board:
        if board:
            return _compare_counts(args, board)
    chip = CHIPS[args.chip].running(build.profile) if args.chip else None
    backend, verdicts = UnicornBackend(build), list[constant_time.Verdict]()
    checker = constant_time.Checker(backend, args.secrets, args.seed, chip)
    if not (calls := constant_time.calls_of(backend)):
        raise Error("no call of the image takes a secret, so there is nothing to check")
    with suppress(KeyboardInterrupt):
        verdicts.extend(checker.verdicts(calls))
    public, unreached = checker.public_values(), checker.unreached()

    def text() -> Iterator[str]:
        if chip or build.cpu not in MODELS:
            yield f"{conditions(build.cpu, chip)}."
        for verdict in verdicts:
            clean = "ok, but for reads of the comb's table" if verdict.table_reads else "ok"
            count = f"{verdict.cycles or verdict.instructions:>11,} {unit(build.cpu).lower()}"
            yield f"{verdict.call:32}{count}  {'LEAKS' if verdict.leaks else clean}"
            yield from (f"    {leak}" for leak in verdict.leaks)
        if public:
            yield "\nValues that come from a secret, and are public on purpose:"
            yield from (f"    {name}, in {', '.join(places)}" for name, places in public.items())
        if unreached:
            yield "\nInstructions that no run reached, and that are therefore not checked:"
            for function, addresses in unreached.items():
                yield f"    {len(addresses):,} of {function}, from {addresses[0]:#x}"

    reporter = checks.Reporter(args, build)
    reporter.begin("Constant-time check")
    facts = {
        "cycles_model": build.cpu if build.cpu in MODELS else None,
        "chip": chip and asdict(chip),
        "calls": [*map(asdict, verdicts)],
        "public_values": public,
        "unreached": unreached,
    }
    failed = any(verdict.leaks for verdict in verdicts)
    return reporter.end(facts, text(), failed=failed, interrupted=len(verdicts) < len(calls))


def _begin_report(args: argparse.Namespace, plan: "Campaign", traces: int) -> checks.Reporter:
    if args.tvla:
        title = f"Simulated TVLA of {TARGETS[args.tvla].call}"
    else:
        title = f"Simulated correlation attack on ed25519m4_{args.attack}"
    reporter = checks.Reporter(args, plan.build)
    reporter.begin(title, f"{traces:,} traces", f"noise {plan.noise:g}", f"seed {plan.seed}")
    return reporter


def _report_no_traces(args: argparse.Namespace, plan: "Campaign") -> int:
    return _begin_report(args, plan, 0).end({"traces": 0}, (), failed=False, interrupted=True)


def _assess_power(args: argparse.Namespace, plan: "Campaign") -> int:
    from ed25519m4.checks.leakage import campaign, plots, report

    plot = plot_output(args)
    assess = partial(campaign.assess, export=args.export, force=args.force, partial_result=True)
    try:
        with workers(args) as (pool, jobs), progress_bar(total=plan.traces, unit="trace") as bar:
            result = assess(plan, pool, jobs=jobs, progress=bar.update)
    except KeyboardInterrupt:
        return _report_no_traces(args, plan)
    status = _begin_report(args, plan, result.traces).end(
        report.summary(plan, result),
        report.text(result),
        failed=not result.passed,
        interrupted=result.interrupted,
    )
    if plot and not result.interrupted:
        plot.write(plots.png({f"{result.target.call}, {plan.traces:,} traces": result}))
    return status


def _attack(args: argparse.Namespace, plan: "Campaign") -> int:
    from ed25519m4.checks.leakage import attack, report

    try:
        with progress_bar(total=plan.traces, unit="trace") as bar:
            outcome = attack.attack(plan, f"ed25519m4_{args.attack}", bar.update)
    except KeyboardInterrupt:
        return _report_no_traces(args, plan)
    return _begin_report(args, plan, outcome.traces).end(
        report.attack_summary(plan, outcome),
        report.attack_text(outcome),
        failed=outcome.scalar is not None,
        interrupted=outcome.traces < plan.traces,
    )


def _analyse_power(args: argparse.Namespace) -> int:
    mode = "--tvla" if args.tvla else "--attack"
    if args.chip:
        raise Error(f"--chip does not apply to {mode}, whose traces have no wait states")
    require_extra("leakage")
    from ed25519m4.checks.leakage import campaign

    given = {x: value for x in (*_POWER_OPTIONS, "seed") if (value := getattr(args, x)) is not None}
    plan = campaign.Campaign(args.tvla or "sign", build_from(args), **given)
    return _assess_power(args, plan) if args.tvla else _attack(args, plan)


def run(args: argparse.Namespace) -> int:
    refuse_with_board(args, "tvla", "attack")
    if not args.tvla:
        _refuse(args, _TVLA_OPTIONS, "--tvla")
    return _analyse_power(args) if args.tvla or args.attack else _check_constant_time(args)
