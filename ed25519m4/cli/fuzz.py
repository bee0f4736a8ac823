"""`ed25519m4 fuzz`."""

import argparse
import math
import secrets
import sys
import textwrap
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from ed25519m4.backends import BACKENDS
from ed25519m4.backends.board import BoardBackend
from ed25519m4.build import Build
from ed25519m4.checks.fuzz import OPERATIONS, Campaign, Report, fuzz, replay, sodium_release
from ed25519m4.checks.fuzz.cases import load, with_code
from ed25519m4.cli import checks
from ed25519m4.cli.board import add_board_arguments, board_from, refuse_with_board
from ed25519m4.cli.options import add_build_arguments, build_from, note_other_options
from ed25519m4.cli.workers import add_worker_arguments, workers
from ed25519m4.outputs import check_folder
from ed25519m4.progress import timed_bar

_SECONDS = 10.0
_NOT_EMULATED = {"reference", "host"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--seconds", type=float, metavar="N", help=f"by default {_SECONDS:g}; inf runs until Ctrl-C"
    )
    parser.add_argument("--rounds", type=int, metavar="N", help="stop after this many rounds")
    parser.add_argument(
        "--backend",
        choices=BACKENDS,
        metavar="NAME",
        help=f"of {', '.join(BACKENDS)}; by default {' and '.join(Campaign.backends)}",
        **checks.SEVERAL,
    )
    parser.add_argument(
        "--operation",
        choices=OPERATIONS,
        metavar="NAME",
        help=f"by default all of: {', '.join(OPERATIONS)}",
        **checks.SEVERAL,
    )
    parser.add_argument(
        "--replay",
        type=Path,
        metavar="FILE",
        help="run a saved case on its own backend and build; only --source, --elf, --board, "
        "--ram and --json apply",
    )
    checks.add_cases_argument(parser)
    checks.add_seed_argument(parser, default=None)
    checks.add_report_arguments(parser, "a mismatch")
    add_worker_arguments(parser, default="1")
    add_board_arguments(parser)
    add_build_arguments(parser)


def _replay(args: argparse.Namespace) -> int:
    _, backend, saved = load(args.replay)
    build = with_code(saved, args.source, args.elf)
    note_other_options(build)
    with board_from(args, build) as board:
        mismatch = replay(args.replay, args.source, args.elf, board)
    explanation = mismatch.explain() if mismatch else None
    emulated = board is not None or backend not in _NOT_EMULATED
    reporter = checks.Reporter(args, board.build if board else build, emulated)
    lines = [explanation or "The case now agrees with its oracle."]
    return reporter.end({"mismatch": explanation}, lines, failed=bool(mismatch))


def _fuzz(campaign: Campaign, args: argparse.Namespace) -> Report:
    seconds = args.seconds or (math.inf if args.rounds else _SECONDS)
    pool = nullcontext((None, 1)) if campaign.board else workers(args, default=1)
    with pool as (executor, jobs), timed_bar(seconds) as show:

        def progress(report: Report) -> None:
            doing = "; shrinking a mismatch" if report.mismatches else ""
            show(report.seconds, f"{report.comparisons.total():,} comparisons{doing}")

        limits: dict[str, Any] = {"seconds": seconds, "rounds": args.rounds}
        return fuzz(campaign, **limits, executor=executor, jobs=jobs, progress=progress)


def _text(report: Report, cases: list[dict[str, str]], is_linked: bool) -> Iterator[str]:
    for name, count in report.comparisons.items():
        yield f"{name:<30}{count:>12,}"
    yield f"{report.comparisons.total():,} comparisons in {report.seconds:.1f} s."
    if left_out := sorted(report.too_large - report.comparisons.keys()):
        yield textwrap.fill(f"Left out, for want of RAM: {', '.join(left_out)}.", 100)
    if report.coverage and report.coverage.instructions and not cases:
        # A user's image has code that none of its calls need.
        yield report.coverage.summary if is_linked else str(report.coverage)
    for case in cases:
        yield f"\n{checks.case_text(case)}"


def _campaign(args: argparse.Namespace, build: Build, board: BoardBackend | None) -> Campaign:
    seed = secrets.randbits(32) if args.seed is None else args.seed
    operations = tuple(dict.fromkeys(args.operation or OPERATIONS))
    if board:
        return Campaign.on(board, seed, operations)
    backends = args.backend or (["unicorn"] if args.elf else Campaign.backends)
    return Campaign(tuple(dict.fromkeys(backends)), build, seed, operations, checked=True)


def run(args: argparse.Namespace) -> int:
    refuse_with_board(args, "backend", "jobs", "cluster")
    if args.replay:
        return _replay(args)
    checks.require_above_zero(args, "seconds", "rounds")
    check_folder(args.output)
    build = build_from(args)
    with board_from(args, build) as board:
        return _report(_campaign(args, build, board), args)


def _report(campaign: Campaign, args: argparse.Namespace) -> int:
    emulated = bool({*campaign.backends} - _NOT_EMULATED)
    reporter = checks.Reporter(args, campaign.build, emulated)
    place = f"a board's {campaign.board}" if campaign.board else " and ".join(campaign.backends)
    reporter.begin("Fuzzing", f"on {place}", f"seed {campaign.seed}")
    if not sodium_release.is_installed():
        print(sodium_release.notice(), file=sys.stderr if args.json else sys.stdout, flush=True)
    report = _fuzz(campaign, args)

    cases = [checks.save_case(mismatch, args.output) for mismatch in report.mismatches.values()]
    coverage = report.coverage and {
        name: sorted(x) if isinstance(x, frozenset) else x
        for name, x in vars(report.coverage).items()
    }
    facts = {
        "backends": campaign.backends,
        "seed": campaign.seed,
        "seconds": round(report.seconds, 1),
        "comparisons": report.comparisons,
        "coverage": coverage,
        "mismatches": cases,
    }
    if campaign.board:
        facts |= {"board": campaign.board.facts(), "too_large": sorted(report.too_large)}
    lines = _text(report, cases, bool(args.elf))
    return reporter.end(facts, lines, failed=bool(cases), interrupted=report.interrupted)
