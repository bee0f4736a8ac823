"""`ed25519m4 check`: every check, on the calls that a linked image has."""

import argparse
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from ed25519m4.bench.text import table
from ed25519m4.build import Build
from ed25519m4.build.cpus import CPUS
from ed25519m4.checks.claims import Claims, Result, Row
from ed25519m4.cli import checks
from ed25519m4.cli.board import add_board_arguments, board_from, refuse_with_board
from ed25519m4.cli.workers import add_worker_arguments, workers
from ed25519m4.image.description import PUBLIC_PREFIX
from ed25519m4.outputs import check_folder
from ed25519m4.progress import progress_bar

_CLAIMS, _BOARD_CLAIMS = 5, 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("elf", type=Path, metavar="FIRMWARE.elf", help="with its symbols")
    parser.add_argument("--cpu", choices=CPUS, help="by default the core that the image names")
    checks.add_cases_argument(parser)
    checks.add_seed_argument(parser)
    checks.add_report_arguments(parser, "a claim that fails")
    add_worker_arguments(parser)
    add_board_arguments(parser)


def _text(calls: list[str], rows: list[Row]) -> Iterator[str]:
    yield f"Calls: {', '.join(call.removeprefix(PUBLIC_PREFIX) for call in calls)}\n"
    for row in rows:
        for finding in row.findings:
            yield f"{row.claim}: {finding}"
    if any(row.findings for row in rows):
        yield ""
    cells = ([row.claim, row.result.value, row.summary] for row in rows)
    yield table([["Claim", "Result", "Evidence"], *cells], "<<<") + "\n"


def run(args: argparse.Namespace) -> int:
    refuse_with_board(args)
    check_folder(args.output)
    build, rows = Build(cpu=args.cpu or "", elf=args.elf), list[Row]()
    reporter = checks.Reporter(args, build)
    reporter.begin("Checks", f"seed {args.seed}")
    total, facts = _CLAIMS + _BOARD_CLAIMS * (args.board is not None), dict[str, object]()
    with workers(args) as (executor, jobs), progress_bar(total=total, unit="claim") as bar:
        claims = Claims(build, executor, jobs, args.seed, args.output)

        def add(more: Iterator[Row]) -> None:
            for row in more:
                rows.append(row)
                bar.update()

        with suppress(KeyboardInterrupt):
            # The board goes first, so that a wrong address does not cost a whole run.
            with board_from(args, build) as board:
                if board:
                    facts["board"] = board.facts()
                    add(claims.board_rows(board, bar.set_description_str))
            add(claims.rows(bar.set_description_str))
    rows.sort(key=lambda row: "--board" in row.command)
    results = {row.result for row in rows}
    described = [{**asdict(row), "result": row.result.value.lower()} for row in rows]
    return reporter.end(
        {"calls": claims.calls, "seed": args.seed, "claims": described, **facts},
        _text(claims.calls, rows),
        failed=Result.FAILED in results,
        interrupted=len(rows) < total,
        incomplete=Result.NOT_RUN in results,
    )
