"""`ed25519m4 fpga`."""

import argparse
import json
import secrets
from typing import TYPE_CHECKING

from ed25519m4.cli import EXIT_FAILED
from ed25519m4.errors import Error
from ed25519m4.files import STANDARD
from ed25519m4.fpga import ADDER_NAMES, CORES
from ed25519m4.outputs import Output
from ed25519m4.prerequisites import require_extra
from ed25519m4.progress import progress_bar

# What needs Amaranth is imported where it is used, so that --help is quick and needs no extra.
if TYPE_CHECKING:
    from ed25519m4.fpga.core import Core


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    parsers = []
    for name, action, summary in (
        ("verilog", _verilog, "write a core as one Verilog file"),
        ("report", _report, "simulate and synthesize a core, and compare it with the paper's"),
        ("fuzz", _fuzz, "compare a simulated core with libsodium and the reference"),
    ):
        each = actions.add_parser(name, help=summary, description=summary)
        each.set_defaults(action=action, axi=False)
        each.add_argument("core", choices=CORES, metavar="CORE", help=", ".join(CORES))
        each.add_argument(
            "--protected",
            action="store_true",
            help="randomize, blind and scramble, with entropy from outside",
        )
        each.add_argument(
            "--adder", choices=ADDER_NAMES, default=ADDER_NAMES[0], help="by default %(default)s"
        )
        parsers.append(each)

    verilog, measure, campaign = parsers
    for each in verilog, measure:
        each.add_argument("--axi", action="store_true", help="wrap it as an AXI4-Lite slave")
    verilog.add_argument(
        "-o", "--output", default=STANDARD, metavar="FILE", help="by default standard output"
    )
    verilog.add_argument(
        "--force", action="store_true", help="replace a FILE that is not one of these cores"
    )
    measure.add_argument("--json", action="store_true", help="print JSON")
    measure.add_argument("--ecp5", action="store_true", help="also route `light` for an ECP5")
    campaign.add_argument(
        "--cases", type=int, default=200, metavar="N", help="by default %(default)s"
    )
    campaign.add_argument("--seed", type=int, metavar="N", help="by default a random one")


def run(args: argparse.Namespace) -> int:
    require_extra("fpga")
    from ed25519m4.fpga.core import Core

    return int(args.action(Core(args.core, args.protected, args.axi, args.adder), args))


def _verilog(core: "Core", args: argparse.Namespace) -> int:
    from ed25519m4.fpga.core import VERILOG_MARK

    output = Output(args.output, force=args.force, mark=VERILOG_MARK)
    output.write(core.verilog().encode())
    return 0


def _report(core: "Core", args: argparse.Namespace) -> int:
    from ed25519m4.fpga.report import as_text, report

    with progress_bar(bar_format="Simulating and synthesizing ..."):
        figures = report(core, args.ecp5)
    print(json.dumps(figures, indent=1) if args.json else as_text(figures))
    return 0


def _fuzz(core: "Core", args: argparse.Namespace) -> int:
    from ed25519m4.fpga.fuzz import fuzz

    if args.cases < 1:
        raise Error("--cases must be above 0")
    seed = secrets.randbits(32) if args.seed is None else args.seed
    print(f"Fuzzing {core.module}, with seed {seed}.", flush=True)
    outcome = fuzz(core, seed, args.cases, lambda x: progress_bar(x, total=args.cases))
    if outcome.mismatch:
        print(f"Mismatch: {outcome.mismatch}.")
        return EXIT_FAILED
    print(f"No mismatch in {args.cases:,} cases, of {outcome.cycles:,} simulated cycles each.")
    return 0
