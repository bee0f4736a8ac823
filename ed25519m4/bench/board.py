"""Counts each operation's cycles on a board, and models the very same calls of the same code."""

import hashlib
import textwrap
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache, partial
from statistics import mean

from ed25519m4 import __version__
from ed25519m4.backends.board import BoardBackend, Replay
from ed25519m4.backends.board.batch import Answer, Request
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.bench import SAMPLES, SEED, WrongResultError
from ed25519m4.bench.operations import (
    KERNELS,
    MESSAGE_BYTES,
    OPERATIONS,
    Operation,
    with_message_of,
)
from ed25519m4.bench.text import table
from ed25519m4.build.toolchain import toolchain_of
from ed25519m4.errors import Error, NoRoomError
from ed25519m4.meter import MODELS, metered
from ed25519m4.meter.chips import Chip

LONG_MESSAGE_BYTES = 2048  # which a chip with 16 KB of RAM has room for

_Sample = list[tuple[Request, Answer]]


@dataclass(frozen=True)
class Counts:
    """`counted` and `modelled` are the means of `counts` and `models`, which have each sample.

    There is no count of a call that is too long for SysTick, and no model of some cores.
    """

    title: str
    counted: float | None
    modelled: float | None
    difference: float | None  # counted, less modelled
    stack: int
    counts: list[int]
    models: list[int]


@dataclass(frozen=True)
class Report:
    """One run. It names no path and no address, so that it can be passed on as it is."""

    timing: str
    version: str
    board: dict[str, object]
    cpu: str
    profile: str
    options: dict[str, object]
    compiler: str | None  # or else the image came linked, and has a hash
    optimization: str | None
    defines: tuple[str, ...]
    edited_source: bool
    elf_sha256: str | None
    chip: Chip | None
    samples: int
    seed: int
    message_bytes: int
    operations: dict[str, Counts]
    kernels: dict[str, Counts]
    too_large: list[str]  # for the RAM


def _sample(operation: Operation, label: str, backend: Replay) -> _Sample | None:
    """The calls that count, or None if their result is wrong."""
    case = operation.case(backend, label)
    first = backend.made
    return backend.answered()[first:] if case() else None


def run(
    board: BoardBackend, samples: int = SAMPLES, seed: int = SEED, chip: Chip | None = None
) -> Report:
    """`chip` is the model of its flash, which the caller has set up to match."""
    board.require_counter()
    build, too_large = board.build, list[str]()
    chip = chip and chip.running(build.profile)
    has_model = build.cpu == board.target.cpu and build.cpu in MODELS and not board.target.is_armv8
    emulator = lru_cache(maxsize=4)(partial(UnicornBackend, build))

    def model(request: Request, answer: Answer) -> int:
        backend = emulator(answer.image)
        with metered(backend.machine, chip) as meter:
            backend.call(request.function.name, *request.args)
        return meter.cycles

    def count(operation: Operation) -> Counts:
        jobs = (partial(_sample, operation, f"{seed} {number}") for number in range(samples))
        found = [sample for _, sample in sorted(board.together(jobs)) if sample]
        if len(found) < samples:
            raise WrongResultError.of(operation, seed)
        answers = [answer for sample in found for _, answer in sample]
        counts = [sum(answer.count for _, answer in sample) for sample in found]
        counts = [] if any(answer.wrapped for answer in answers) else counts
        models = [sum(model(*call) for call in sample) for sample in found if has_model]

        def average(values: Sequence[int]) -> float | None:
            digits = 1 if operation.units > 1 else None
            return round(mean(values) / operation.units, digits) if values else None

        difference = average([x - y for x, y in zip(counts, models, strict=False)])
        stack = max(answer.stack for answer in answers)
        figures = average(counts), average(models), difference, stack
        return Counts(operation.title, *figures, counts, models)

    def count_all(operations: dict[str, Operation]) -> dict[str, Counts]:
        counted = {}
        for name, operation in operations.items():
            try:
                if board.has(operation.function):
                    counted[name] = count(with_message_of(LONG_MESSAGE_BYTES, operation))
            except NoRoomError:
                too_large.append(name)
        return counted

    if not (operations := count_all(OPERATIONS)):
        if too_large:
            raise NoRoomError("too little RAM for any of the calls: try --profile small, or --elf")
        raise Error(f"the image has none of the calls to measure: {', '.join(OPERATIONS)}")
    # The model starts each call with empty caches, which would be most of a kernel's time.
    kernels = {} if chip else count_all(KERNELS)
    return Report(
        timing="counted",
        version=__version__,
        board=board.facts(),
        cpu=build.cpu,
        profile=build.profile.title,
        options=asdict(build.profile),
        compiler=None if build.elf else toolchain_of(build).version,
        optimization=None if build.elf else " ".join([build.level, *build.flags]),
        defines=build.defines,
        edited_source=build.source is not None,
        elf_sha256=hashlib.sha256(board.image.content).hexdigest() if build.elf else None,
        chip=chip,
        samples=samples,
        seed=seed,
        message_bytes=MESSAGE_BYTES,
        operations=operations,
        kernels=kernels,
        too_large=too_large,
    )


def _row(counts: Counts, has_model: bool) -> list[str]:
    counted = "too many to count" if counts.counted is None else f"{counts.counted:,}"
    model = [f"{counts.modelled:,}", "", ""] if has_model else []
    if counts.difference is not None and counts.modelled:
        model[1:] = f"{counts.difference:+,}", f"{counts.difference / counts.modelled:+.1%}"
    return [counts.title, counted, *model, f"{counts.stack:,}"]


def text(report: Report, board: str) -> str:
    """`board` says what the chip is, and in what state."""
    figures = [*report.operations.values(), *report.kernels.values()]
    has_model = figures[0].modelled is not None
    heading = ["", "Counted cycles", *["Modelled", "Difference", ""] * has_model, "Stack"]
    if not has_model:
        model = "There is no timing model of this build on this core."
    elif report.chip:
        model = f"The model has that flash, with {report.chip.wait_states} wait states."
    elif report.elf_sha256:
        model = "The model has no wait states, whatever the firmware has set."
    else:
        model = (
            "The model leaves out that code in RAM may share a bus with data: --elf avoids that."
        )
    built = ", ".join(filter(None, (report.compiler, report.optimization))) or "a linked image"
    left_out = f"Left out, for want of RAM: {', '.join(report.too_large)}."
    advice = " Try --profile small, or --elf." * (not report.elf_sha256)
    return "\n\n".join(
        [
            f"Profile {report.profile}; {built}\nA board's {board}.\n"
            f"Counted by the {report.board['counter']}, less {report.board['overhead']} cycles of "
            f"overhead; {report.message_bytes}-byte messages; the mean of {report.samples} inputs."
            f"\n{model}",
            table([heading, *(_row(x, has_model) for x in figures)], "<" + ">" * len(heading[1:])),
            *[textwrap.fill(left_out + advice, 100)] * bool(report.too_large),
            "Every result agrees with libsodium.",
        ]
    )
