"""What the commands of the checks share: options, a report's frame, exit statuses."""

import argparse
import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ed25519m4.build import Build
from ed25519m4.build.toolchain import toolchain_of
from ed25519m4.cli import EXIT_ERROR, EXIT_FAILED, EXIT_INTERRUPTED
from ed25519m4.errors import Error

if TYPE_CHECKING:
    from ed25519m4.checks.fuzz import Mismatch

# For an option that takes several values, at once or by being repeated.
SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}


def add_report_arguments(parser: argparse.ArgumentParser, failure: str) -> None:
    parser.epilog = (
        f"The exit status is 0 if the check passes, {EXIT_FAILED} for {failure}, {EXIT_ERROR} for "
        f"an error, and {EXIT_INTERRUPTED} after Ctrl-C with no failure so far."
    )
    parser.add_argument("--json", action="store_true", help="print the results as JSON")


def add_seed_argument(parser: argparse.ArgumentParser, default: int | None = 0) -> None:
    usual = "a random one" if default is None else default
    meaning = f"of all random choices; by default {usual}"
    parser.add_argument("--seed", type=int, default=default, metavar="N", help=meaning)


def add_cases_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output",
        type=Path,
        default=Path("fuzz-cases"),
        metavar="DIR",
        help="where to save the inputs that give wrong results; by default %(default)s",
    )


def require_above_zero(args: argparse.Namespace, *options: str) -> None:
    for option in options:
        if (limit := getattr(args, option)) is not None and not limit > 0:
            raise Error(f"--{option} must be above 0")


def save_case(mismatch: "Mismatch", folder: Path) -> dict[str, str]:
    """Saves it, and returns its explanation and the command that replays it."""
    return {"mismatch": mismatch.explain(), "replay": mismatch.replay_command(folder)}


def case_text(case: Mapping[str, str]) -> str:
    return f"{case['mismatch']}\nReplay it with: {case['replay']}"


class Reporter:
    """Prints a report: as JSON, or as a heading, the command's own lines and a verdict.

    A build that is not `emulated` runs on the host alone, and has no core or cross compiler.
    """

    def __init__(self, args: argparse.Namespace, build: Build, emulated: bool = True) -> None:
        self._json, self._profile = args.json, build.profile
        self._cpu = build.cpu if emulated else None
        self._elf, self._compiler = str(build.elf or ""), None
        if emulated and not build.elf:
            self._compiler = " ".join([toolchain_of(build).name, build.level, *build.flags])

    def begin(self, title: str, *settings: str) -> None:
        if not self._json:
            parts = self._elf, self._profile.title, self._cpu, self._compiler, *settings
            print(f"{title}: {', '.join(filter(None, parts))}", flush=True)

    def end(
        self,
        facts: Mapping[str, Any],
        lines: Iterable[str],
        *,
        failed: bool,
        interrupted: bool = False,
        incomplete: bool = False,
    ) -> int:
        """Prints the facts or the lines, and returns the exit status."""
        if failed:
            status, verdict = EXIT_FAILED, "FAILED"
        elif interrupted:
            status, verdict = EXIT_INTERRUPTED, "interrupted, with no failure so far"
        elif incomplete:
            status, verdict = EXIT_ERROR, "INCOMPLETE: a check could not run"
        else:
            status, verdict = 0, "passed"
        if self._json:
            build = {"profile": asdict(self._profile), "cpu": self._cpu, "compiler": self._compiler}
            outcome = {"elf": self._elf, "passed": not status, "interrupted": interrupted}
            print(json.dumps({**build, **outcome, **facts}, indent=2))
        else:
            print(*lines, verdict, sep="\n")
        return status
