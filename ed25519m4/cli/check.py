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
from ed25519m4.cli.workers import add_worker_arguments, workers
from ed25519m4.image.description import PUBLIC_PREFIX
from ed25519m4.outputs import check_folder
from ed25519m4.progress import progress_bar

_CLAIMS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("elf", type=Path, metavar="FIRMWARE.elf", help="with its symbols")
    parser.add_argument("--cpu", choices=CPUS, help="by default the core that the image names")
    checks.add_cases_argument(parser)
    checks.add_seed_argument(parser)
    checks.add_report_arguments(parser, "a claim that fails")
    add_worker_arguments(parser)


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
    check_folder(args.output)
    build, rows = Build(cpu=args.cpu or "", elf=args.elf), list[Row]()
    reporter = checks.Reporter(args, build)
    reporter.begin("Checks", f"seed {args.seed}")
    with workers(args) as (executor, jobs), progress_bar(total=_CLAIMS, unit="claim") as bar:
        claims = Claims(build, executor, jobs, args.seed, args.output)
        with suppress(KeyboardInterrupt):
            for row in claims.rows(bar.set_description_str):
                rows.append(row)
                bar.update()
    results = {row.result for row in rows}
    described = [{**asdict(row), "result": row.result.value.lower()} for row in rows]
    return reporter.end(
        {"calls": claims.calls, "seed": args.seed, "claims": described},
        _text(claims.calls, rows),
        failed=Result.FAILED in results,
        interrupted=len(rows) < _CLAIMS,
        incomplete=Result.NOT_RUN in results,
    )
