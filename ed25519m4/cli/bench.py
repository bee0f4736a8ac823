"""`ed25519m4 bench`."""

import argparse
import json
import math
import re
import sys
from dataclasses import asdict, replace
from typing import Any

from ed25519m4 import bench
from ed25519m4.backends.board import BoardBackend
from ed25519m4.backends.unicorn import image_of
from ed25519m4.bench import board, search, sweep, text
from ed25519m4.bench.operations import MESSAGE_BYTES, OPERATIONS, SEED_HASH
from ed25519m4.bench.yardsticks import Targets, published_for, targets_for
from ed25519m4.build import Build
from ed25519m4.cli import EXIT_FAILED
from ed25519m4.cli.board import add_board_arguments, board_from, refuse_with_board
from ed25519m4.cli.options import add_build_arguments, build_from, parse_comb, stated_options
from ed25519m4.cli.plot_options import plot_output
from ed25519m4.errors import Error
from ed25519m4.image.description import description_of, has_function
from ed25519m4.meter import MODELS
from ed25519m4.meter.chips import CHIPS
from ed25519m4.prerequisites import require_extra
from ed25519m4.profiles import Profile

_MOST_SAMPLES = 10_000


def _size(word: str) -> int:
    match = re.fullmatch(r"(\d+) ?(?:(K)i?B?)?", word, re.IGNORECASE)
    if not match:
        raise argparse.ArgumentTypeError(f"expected bytes, such as 20000 or 32K, not {word!r}")
    return int(match[1]) * (1024 if match[2] else 1)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print every figure as JSON")
    clock = parser.add_mutually_exclusive_group()
    clock.add_argument(
        "--chip", type=str.lower, choices=CHIPS, help="run from this chip's flash at its full clock"
    )
    clock.add_argument(
        "--clock", type=float, metavar="MHZ", help="also show times, with no wait states"
    )
    parser.add_argument(
        "--functions",
        nargs="*",
        choices=OPERATIONS,
        metavar="OPERATION",
        help=f"show cycles and stalls by function, for all or some of: {', '.join(OPERATIONS)}",
    )
    parser.add_argument(
        "--samples", type=int, default=bench.SAMPLES, metavar="N", help="inputs to average over"
    )
    parser.add_argument("--seed", type=int, default=bench.SEED, metavar="N", help="of the inputs")

    group = parser.add_argument_group("sweep")
    group.add_argument(
        "--sweep",
        nargs="*",
        type=parse_comb,
        metavar="N,T,S",
        help="name the fastest of these combs; with none, of a spread of combs, or with --chip of "
        "profiles and options",
    )
    group.add_argument(
        "--flash-budget", type=_size, metavar="BYTES", help="the fastest must fit in this, e.g. 32K"
    )
    group.add_argument("--plot", metavar="FILE.png", help="plot cycles against flash")
    group.add_argument(
        "--force", action="store_true", help="replace a FILE that is no earlier plot"
    )
    add_board_arguments(parser)
    add_build_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if not 1 <= args.samples <= _MOST_SAMPLES:
        raise Error(f"--samples must be from 1 to {_MOST_SAMPLES:,}")
    if args.clock is not None and not 0 < args.clock < math.inf:
        raise Error("--clock must be a positive number of MHz")
    refuse_with_board(args, "clock", "functions", "sweep", "flash_budget", "plot")
    build = build_from(args)
    sweeping = args.sweep is not None or args.flash_budget is not None or args.plot is not None
    if sweeping and (args.clock or args.functions is not None):
        raise Error("--clock and --functions do not apply to a sweep")
    if sweeping and build.elf:
        raise Error("a sweep makes builds of its own, so it takes no --elf")
    if build.cpu not in MODELS and (sweeping or args.clock):
        raise Error(f"{build.cpu} has no timing model, so it has no times and no fastest build")
    try:
        with board_from(args, build) as backend:
            if backend:
                print(_counts(backend, args))
            else:
                print(_sweep(build, args) if sweeping else _report(build, args))
    except bench.WrongResultError as error:
        print(f"ed25519m4: {error}", file=sys.stderr)
        return EXIT_FAILED
    return 0


def _counts(backend: BoardBackend, args: argparse.Namespace) -> str:
    report = board.run(backend, args.samples, args.seed, CHIPS.get(args.chip))
    return json.dumps(asdict(report), indent=2) if args.json else board.text(report, str(backend))


def _report(build: Build, args: argparse.Namespace) -> str:
    chip = CHIPS.get(args.chip)
    report = bench.run(build, args.samples, args.seed, chip)
    targets, published = targets_for(build.profile, build.cpu, chip), published_for(build.cpu, chip)
    if build.elf:
        targets = Targets({}, {}, {})  # they are for the workbench's own builds
    clock = chip.megahertz if chip else args.clock
    if args.json:
        document = {"timing": "modelled" if build.cpu in MODELS else None, **asdict(report)}
        for figures in (*document["operations"].values(), *document["kernels"].values()):
            if build.cpu not in MODELS:
                figures["instructions"] = figures.pop("cycles")
        if clock:
            for figures in document["operations"].values():
                figures["microseconds"] = figures["cycles"] / clock
        return json.dumps(document | {"targets": asdict(targets), "published": published}, indent=2)
    profiled = [] if args.functions is None else args.functions or report.operations
    if missing := [name for name in profiled if name not in report.operations]:
        raise Error(f"the image has no {OPERATIONS[missing[0]].function}")
    comparisons = [text.comparison_table(report.operations, published)] if published else []
    if published and report.kernels and not chip:
        # A kernel that is called once with empty caches says nothing about its cost in a loop.
        comparisons += [
            "Field kernels, as whole calls from memory to memory:",
            text.comparison_table(report.kernels, published),
        ]
    built, image = (report.compiler, report.optimization), image_of(bench.emulated(build))
    hashes_seed = has_function(image, SEED_HASH) or not description_of(image).is_ours
    return "\n\n".join(
        [
            f"Profile {build.profile.title}; {', '.join(filter(None, built))}\n"
            f"{text.conditions(build.cpu, report.chip)}; {MESSAGE_BYTES}-byte messages; "
            f"the mean of {report.samples} inputs.\n"
            f"Sign {'includes' if hashes_seed else 'leaves out'} hashing the seed. "
            "Stack and flash are bytes.",
            text.operations_table(report, targets if targets.cycles else None, clock),
            *comparisons,
            *(
                text.profile_table(OPERATIONS[x].title, report.operations[x], build.cpu)
                for x in profiled
            ),
            "Every result agrees with libsodium.",
        ]
    )


def _points(build: Build, args: argparse.Namespace) -> list[sweep.Point]:
    """The builds of a sweep: combs, unless there is a chip to find a profile for."""
    # Imported late, because it takes a fifth of the time to start.
    from ed25519m4.progress import progress_bar

    with progress_bar(unit=" builds") as progress:

        def measure(profile: Profile) -> sweep.Point:
            progress.update()
            return sweep.measure_point(build, profile, args.seed, CHIPS.get(args.chip))

        if args.sweep or not args.chip:
            combs = args.sweep or sweep.candidate_combs(build.profile)
            profiles = [replace(build.profile, comb=comb, ladder=False) for comb in combs]
            progress.reset(len(profiles))
            return list(map(measure, profiles))
        given = stated_options(args, build)
        starts = [build.profile]
        if not args.profile and not build.source:
            starts = search.starting_profiles(given)
        return [x for y in starts for x in search.search(y, measure, args.flash_budget, given)]


def _sweep(build: Build, args: argparse.Namespace) -> str:
    if plot := plot_output(args):
        require_extra("leakage")
    chip, points = CHIPS.get(args.chip), _points(build, args)
    title = text.conditions(build.cpu, chip)
    if plot:
        plot.write(sweep.png(points, args.flash_budget, title))
    best = sweep.fastest(points, args.flash_budget)
    if args.json:
        document: dict[str, Any] = {"timing": "modelled", "chip": chip and asdict(chip)}
        document |= {"combs": [*map(_entry, points)], "fastest": _entry(best[0])}
        indexed = best[-1].profile.indexes_flash
        document["fastest_with_data_cache_off"] = _entry(best[-1]) if indexed else None
        return json.dumps(document, indent=2)
    within = "" if args.flash_budget is None else f" within {args.flash_budget:,} bytes"
    return "\n\n".join(
        [
            f"{title}. Flash is that of these calls together.",
            text.sweep_table(sorted(points, key=lambda point: point.flash)),
            "\n".join(f"Fastest{within}{text.needs(x.profile)}: {x.flags}" for x in best),
        ]
    )


def _entry(point: sweep.Point) -> dict[str, Any]:
    return {
        "flags": point.flags,
        "comb": point.profile.comb,
        "data_cache_must_be_off": point.profile.indexes_flash,
        **point.cycles,
        "flash": point.flash,
    }
