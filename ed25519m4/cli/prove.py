"""`ed25519m4 prove`: proofs of the assembly, on the machine code of the built image."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ed25519m4.cli import checks
from ed25519m4.cli.options import add_build_arguments, build_from
from ed25519m4.cli.workers import add_worker_arguments, workers
from ed25519m4.outputs import check_folder
from ed25519m4.prerequisites import require_extra
from ed25519m4.progress import progress_bar

if TYPE_CHECKING:
    from ed25519m4.checks.prove.campaign import Report, Subject

_SECONDS = 300.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--routines",
        metavar="PATTERN",
        help="only these, and the routines whose contracts they rely on: 'em4_fe_*'",
        **checks.SEVERAL,
    )
    parser.add_argument(
        "--timeout",
        type=float,
        default=_SECONDS,
        metavar="N",
        help="processor seconds after which a routine counts as not proved; by default %(default)g",
    )
    checks.add_cases_argument(parser)
    checks.add_report_arguments(parser, "a claim that is not proved")
    add_worker_arguments(parser)
    add_build_arguments(parser)


def _rows(subject: "Subject", report: "Report", folder: Path) -> list[dict[str, Any]]:
    """The facts about each proof. Saves the counterexamples."""
    from ed25519m4.checks.prove.counterexamples import counterexamples

    found, rows = {} if report.interrupted else counterexamples(subject, report), []
    for proof in report.proofs:
        outcome = report.outcomes.get(proof.routine)
        row = {"routine": proof.routine, "claim": proof.claim, "proved": report.is_proved(proof)}
        if outcome:
            row |= {"seconds": round(outcome.seconds, 2), "unproved_callees": report.unmet(proof)}
        if outcome and outcome.failed:
            row |= {"failed": outcome.failed, "line": subject.line(outcome.address)}
        if example := found.get(proof.routine):
            case = checks.save_case(example.mismatch, folder)
            row["counterexample"] = {"found_by": example.found_by, **case}
        rows.append(row)
    return rows


def _row_text(row: dict[str, Any]) -> str:
    if row["proved"]:
        verdict = f"proved: {row['claim']}"
    elif "failed" in row:
        verdict = f"NOT PROVED at {row['line']}: that {row['failed']}"
    elif "seconds" in row:
        verdict = f"NOT PROVED: it relies on {', '.join(row['unproved_callees'])}"
    else:
        verdict = "not tried"
    return f"{row['routine']:36}{verdict}"


def run(args: argparse.Namespace) -> int:
    require_extra("prove")
    checks.require_above_zero(args, "timeout")
    from ed25519m4.checks.prove.campaign import Subject, prove

    check_folder(args.output)
    build = build_from(args)
    subject = Subject(build)
    proofs = subject.proofs(args.routines)
    with workers(args) as (executor, jobs), progress_bar(total=len(proofs), unit="proof") as bar:
        report = prove(subject, proofs, executor, jobs, args.timeout, bar.update)
    rows, left_out = _rows(subject, report, args.output), report.unvisited(subject)
    total = len(subject.assembly)
    covered, proved = total - sum(left_out.values()), sum(row["proved"] for row in rows)

    def text() -> Iterator[str]:
        yield from map(_row_text, rows)
        for row in rows:
            if example := row.get("counterexample"):
                yield f"\nA counterexample for {row['routine']}, from {example['found_by']}:"
                yield checks.case_text(example)
        share = f"{covered:,} of the assembly's {total:,} instructions"
        yield f"\n{proved} of {len(rows)} proofs hold, and they run {share}."
        if subject.in_c:
            yield f"In C, and so not proved: {', '.join(subject.in_c)}"
        if left_out and proved == len(rows) and not args.routines:
            yield "No proof runs these: " + ", ".join(f"{n} of {x}" for x, n in left_out.items())

    reporter = checks.Reporter(args, build)
    reporter.begin("Proofs of the assembly")
    facts = {
        "instructions": total,
        "instructions_left_out": left_out,
        "in_c": subject.in_c,
        "proofs": rows,
    }
    return reporter.end(facts, text(), failed=bool(report.failures), interrupted=report.interrupted)
