"""Measures the library on an emulated core, and checks every result on the way."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace

from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.bench.operations import KERNELS, OPERATIONS, Operation
from ed25519m4.build import DEFAULT_CPU, Build
from ed25519m4.build.cpus import CPUS
from ed25519m4.build.firmware import Firmware
from ed25519m4.errors import Error
from ed25519m4.meter import MODELS, metered
from ed25519m4.meter.chips import Chip

SAMPLES = 16
SEED = 0
_NEAREST_CORE = "cortex-m33"

# What a device that signs, verifies and agrees on keys links.
COMMON_CALLS = ("keygen", "sign", "verify", "x25519", "x25519_public")


class WrongResultError(Error):
    """An operation disagreed with its oracle, so its cost means nothing."""

    @classmethod
    def of(cls, operation: Operation, seed: int) -> "WrongResultError":
        return cls(
            f"{operation.function} gave a wrong result with seed {seed}: "
            "`ed25519m4 fuzz` can find the cause"
        )


@dataclass(frozen=True)
class Figures:
    """Modelled cycles are the mean over the samples. Stack is their deepest, in bytes.

    On a core with no timing model, `cycles` and `by_function` count instructions. `flash` takes a
    link of the operation alone, so it is None for an image that came linked. `stalls` are the
    cycles that went in waiting for a chip's flash.
    """

    cycles: float
    stack: int
    flash: int | None = None
    by_function: dict[str, float] = field(default_factory=dict, compare=False)
    stalls: float = 0
    stalls_by_function: dict[str, float] = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Report:
    """One run. `flash` is that of COMMON_CALLS together, or all that a linked image has.

    No chip means zero wait states.
    """

    options: dict[str, object]
    compiler: str
    optimization: str
    samples: int
    seed: int
    operations: dict[str, Figures]
    kernels: dict[str, Figures]
    flash: int
    cpu: str = DEFAULT_CPU
    chip: Chip | None = None


def measure(
    backend: UnicornBackend,
    operation: Operation,
    samples: int = SAMPLES,
    seed: int = SEED,
    chip: Chip | None = None,
) -> Figures:
    """Runs the operation on seeded random inputs. `flash_of` gives its flash."""
    labels = (f"{seed} {number}" for number in range(1 if operation.units > 1 else samples))
    cases = [operation.case(backend, label) for label in labels]
    with metered(backend.machine, chip and chip.running(backend.profile)) as meter:
        if not all(case() for case in cases):
            raise WrongResultError.of(operation, seed)

    def mean(count: int) -> float:
        return round(count / len(cases) / operation.units, 1 if operation.units > 1 else None)

    by_function = meter.by_function() if meter.cpu in MODELS else meter.instructions_by_function()
    return Figures(
        cycles=mean(sum(call.count for call in meter.calls)),
        stack=meter.stack,
        by_function={name: mean(count) for name, count in by_function.most_common()},
        stalls=mean(meter.stalls),
        stalls_by_function={name: mean(x) for name, x in meter.stalls_by_function().most_common()},
    )


def flash_of(firmware: Firmware, names: Iterable[str] = COMMON_CALLS) -> int:
    """The bytes that a program which calls these operations links, with memcpy and memset."""
    return firmware.link([(OPERATIONS | KERNELS)[name].function for name in names]).flash


def emulated(build: Build) -> Build:
    """The build, or for a core that Unicorn lacks, the nearest whose code that core also runs."""
    return build if build.elf or CPUS[build.cpu].unicorn else replace(build, cpu=_NEAREST_CORE)


def run(build: Build, samples: int = SAMPLES, seed: int = SEED, chip: Chip | None = None) -> Report:
    """Measures every operation and field kernel that the image has."""
    if chip:
        chip.check_core(build.cpu)
    firmware = None if build.elf else Firmware.of(build)
    with UnicornBackend(emulated(build)) as backend:

        def measure_all(operations: dict[str, Operation]) -> dict[str, Figures]:
            return {
                name: replace(
                    measure(backend, operation, samples, seed, chip),
                    flash=flash_of(firmware, [name]) if firmware else None,
                )
                for name, operation in operations.items()
                if backend.has(operation.function)
            }

        if not (operations := measure_all(OPERATIONS)):
            raise Error(f"the image has none of the calls to measure: {', '.join(OPERATIONS)}")
        return Report(
            options=asdict(build.profile),
            compiler=firmware.toolchain.version if firmware else str(build.elf),
            optimization=" ".join([build.level, *build.flags]) if firmware else "",
            samples=samples,
            seed=seed,
            operations=operations,
            kernels=measure_all(KERNELS),
            flash=flash_of(firmware) if firmware else backend.image.flash,
            cpu=build.cpu,
            chip=chip and chip.running(build.profile),
        )
