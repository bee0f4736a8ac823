"""Figures to measure against: what others published from real chips, and this project's targets."""

from dataclasses import dataclass, replace

from ed25519m4.bench.operations import OPERATIONS
from ed25519m4.build import DEFAULT_CPU
from ed25519m4.meter.chips import Chip
from ed25519m4.profiles import Profile

KB = 1024

# Cycles by operation, and by who measured them.
Published = dict[str, dict[str, int]]

# Cycles on a Cortex-M4 at zero wait states. Owens et al. give them in Tables III and V, where the
# columns for squaring and multiplication are exchanged.
PUBLISHED: Published = {
    "keygen": {"Owens et al.": 200_511},
    "sign": {"Owens et al.": 239_322},
    "verify": {"Owens et al.": 715_981},
    "x25519": {"Lenngren": 548_873, "Lenngren, FPU": 476_275, "de Groot": 1_816_351},
    "keygen_protected": {"Owens et al.": 377_175},
    "sign_protected": {"Owens et al.": 416_041},
    "add": {"Owens et al.": 44, "de Groot": 73},
    "subtract": {"Owens et al.": 44, "de Groot": 77},
    "multiply": {"Owens et al.": 151, "de Groot": 631},
    "square": {"Owens et al.": 111, "de Groot": 563},
    "square_chained": {"Owens et al.": 111},
    "invert": {"Owens et al.": 30_665, "de Groot": 151_997},
}

# The figures for an M3 are those of de Groot's thesis, which also quotes the M0 code of Düll et al.
# Pornin measured his on a SAM D20.
PUBLISHED_BY_CPU: dict[str, Published] = {
    "cortex-m4": PUBLISHED,
    "cortex-m3": {
        "x25519": {"de Groot, not constant time": 2_661_659, "Düll et al., on an M0": 3_589_850},
        "multiply": {"de Groot, not constant time": 1048, "Düll et al., on an M0": 1469},
    },
    "cortex-m0plus": {
        "x25519": {"Pornin": 3_229_950, "Düll et al., on an M0": 3_589_850},
        "multiply": {"Düll et al., on an M0": 1469},
    },
}

# Table V of Owens et al., at 168 MHz.
_PUBLISHED_BY_CHIP: dict[str, Published] = {
    "STM32F407": {
        "keygen": {"Owens et al.": 213_721},
        "sign": {"Owens et al.": 254_426},
        "verify": {"Owens et al.": 767_180},
        "keygen_protected": {"Owens et al.": 397_592},
        "sign_protected": {"Owens et al.": 438_230},
    }
}


@dataclass(frozen=True)
class Targets:
    """Upper bounds by operation. The flash of the common calls together is under "common"."""

    cycles: dict[str, int]
    stack: dict[str, int]
    flash: dict[str, int]


_STACK = {"keygen": 1152, "sign": 1152, "verify": 2048, "x25519": 512}
_PROTECTED_STACK = {name: 3072 for name in OPERATIONS if name.endswith("_protected")}

# At zero wait states.
_TARGETS = {
    "default": Targets(
        cycles={
            "keygen": 135_000,
            "sign": 157_000,
            "verify": 350_000,
            "verify_prepared": 145_000,
            "x25519": 410_000,
            "x25519_public": 126_000,
            "xeddsa_sign": 290_000,
            "xeddsa_verify": 370_000,
            "keygen_protected": 415_000,
            "sign_protected": 312_000,
            "verify_protected": 720_000,
            "x25519_protected": 700_000,
            "sha512": 66,
            "sign_long": 150,
            "point_mul": 400_000,
            "point_mul_table": 125_000,
        },
        stack=_STACK | _PROTECTED_STACK | {"point_mul": 1600},
        flash={"common": 37 * KB, "verify": 20 * KB},
    ),
    "cacheless": Targets(
        cycles={
            "keygen": 82_000,
            "sign": 104_000,
            "verify": 345_000,
            "verify_prepared": 145_000,
            "x25519": 405_000,
            "x25519_public": 72_000,
            "keygen_protected": 312_000,
            "sign_protected": 212_000,
            "x25519_protected": 700_000,
            "sha512": 66,
            "sign_long": 150,
        },
        stack=_STACK | _PROTECTED_STACK,
        flash={"common": 52 * KB},
    ),
    "paper": Targets(
        cycles={
            "keygen": 107_000,
            "sign": 129_000,
            "verify": 460_000,
            "keygen_protected": 377_000,
            "sign_protected": 290_000,
        },
        stack={},
        flash={"common": 21 * KB},
    ),
    "small": Targets(
        cycles={
            "keygen": 315_000,
            "sign": 350_000,
            "verify": 600_000,
            "x25519": 490_000,
            "sha512": 100,
        },
        stack=_STACK | {"verify": 1400},
        flash={"common": 19 * KB // 2, "verify": 5400, "verify_protected": 5900},
    ),
}

_TARGETS_BY_CPU = {
    "cortex-m4": _TARGETS,
    "cortex-m3": {"default": Targets(cycles={"x25519": 2_250_000}, stack={}, flash={})},
    "cortex-m0plus": {
        "default": Targets(
            cycles={
                "keygen": 900_000,
                "sign": 980_000,
                "verify": 2_950_000,
                "x25519": 3_229_000,
                "sha512": 125,
            },
            stack={"sign": 1400, "verify": 2048, "x25519": 700},
            flash={"common": 44 * KB},
        ),
        "small": Targets(cycles={"verify": 8_000_000}, stack={}, flash={"verify": 7 * KB}),
    },
}

# From a chip's flash. The targets for stack and flash are the same on every chip.
_CYCLES_BY_CHIP = {
    "STM32F407": {
        "default": {
            "keygen": 146_000,
            "sign": 168_000,
            "verify": 350_000,
            "x25519": 410_000,
            "x25519_public": 135_000,
            "sha512": 65,
        },
        "cacheless": {"keygen": 91_000, "sign": 118_000, "verify": 358_000, "x25519": 410_000},
        "cacheless with --ram-table": {"keygen": 87_000, "sign": 112_000},
    }
}


def targets_for(profile: Profile, cpu: str = DEFAULT_CPU, chip: Chip | None = None) -> Targets:
    """They go by the profile's title, so most changes of an option leave none."""
    targets = _TARGETS_BY_CPU.get(cpu, {}).get(profile.title, Targets({}, {}, {}))
    if chip:
        return replace(targets, cycles=_CYCLES_BY_CHIP.get(chip.name, {}).get(profile.title, {}))
    return targets


def published_for(cpu: str, chip: Chip | None = None) -> Published:
    """What others measured under the same conditions."""
    return _PUBLISHED_BY_CHIP.get(chip.name, {}) if chip else PUBLISHED_BY_CPU.get(cpu, {})
