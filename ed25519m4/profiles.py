"""The library's options, and the profiles: named sets of their values.

Each option is declared here and nowhere else. Its flag follows from the declaration at once, and
`python -m ed25519m4.tables` writes its checks in C, its Kconfig entry and its row in the manual.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, cast

from .errors import Error, InvalidValueError
from .options import Comb as Comb
from .options import Option, Value, option

ENTRY_BYTES = 96
MAX_TABLE_BYTES = 256 * 1024
COMB_DIGITS = range(253, 513)
BLINDED_COMB_DIGITS = range(384, 513)
CHIPS_WITHOUT_DATA_CACHE = (
    "Of the common Cortex-M4 chips, only the nRF52 has no data cache in front of its flash. The "
    "STM32F4, L4 and G4, the SAMD51, the Kinetis K and the nRF5340 have one, and Zephyr turns the "
    "STM32's on without CONFIG_DCACHE."
)


def comb_bytes(comb: Comb) -> int:
    """The flash that a comb's entries take."""
    blocks, teeth, _ = comb
    return ENTRY_BYTES * blocks << (teeth - 1)


def check_comb(comb: Comb, allowed_digits: range = COMB_DIGITS, role: str = "comb") -> None:
    """Refuses a shape that cannot cover a scalar, or whose table is too large."""
    blocks, teeth, spacing = comb
    name = f"{role} {blocks},{teeth},{spacing}"
    if min(comb) < 1:
        raise Error(f"{name}: blocks, teeth and spacing must each be at least 1")
    digits = blocks * teeth * spacing
    if digits not in allowed_digits:
        raise Error(
            f"{name} covers {digits} bits of a scalar: N*T*S must be from {allowed_digits[0]} "
            f"to {allowed_digits[-1]}"
        )
    if comb_bytes(comb) > MAX_TABLE_BYTES:
        raise Error(
            f"{name} needs {blocks} x 2^{teeth - 1} entries of {ENTRY_BYTES} bytes, and the limit "
            f"is {MAX_TABLE_BYTES:,} bytes: use fewer teeth or blocks"
        )


@dataclass(frozen=True)
class Profile:
    """A value for every option. `name` is that of the profile from which it started."""

    name: str
    comb: Comb = option(  # noqa: RUF009 (it is a field)
        (16, 4, 4),
        "The blocks, teeth and spacing of the comb for keygen, signing and X25519 public keys",
        allowed=COMB_DIGITS,
        shapes_tables=True,
    )
    blinded_comb: Comb = option(  # noqa: RUF009
        (12, 4, 8),
        "The shape of the comb for a blinded scalar",
        allowed=BLINDED_COMB_DIGITS,
        shapes_tables=True,
    )
    ladder: bool = option(
        False,
        "Use the Montgomery ladder in place of both combs",
        "It is slower, and links no comb table.",
    )
    indexed_lookup: bool = option(
        False,
        "Read only the comb entry that is needed, which is unsafe behind a data cache",
        "Otherwise every entry of a block is read.",
        shapes_tables=True,
    )
    ram_table: bool = option(
        False,
        "Keep the combs in RAM, which a Cortex-M4 does not cache",
        "Indexed lookup is then safe behind a flash's data cache.",
        shapes_tables=True,
    )
    no_data_cache: bool = option(
        False,
        "State that no data cache lies before the combs, as indexed lookup requires",
        CHIPS_WITHOUT_DATA_CACHE,
        off_flag="--data-cache",
        kconfig_depends="!DCACHE",
        # One Zephyr module serves many boards, so each board's configuration must say it.
        kconfig_inherits=False,
    )
    fpu_registers: bool = option(
        False,
        "Keep intermediate values in FPU registers",
        "It needs an FPU, and an RTOS that saves them. Under Zephyr, call the library from threads "
        "only: its interrupt handlers may not use the FPU.",
        kconfig_depends="FPU && (FPU_SHARING || !MULTITHREADING)",
    )
    half_size_scalars: bool = option(
        True,
        "Verify with half the doublings and a second table",
        "The verdicts are the same.",
        shapes_tables=True,
    )
    base_width: int = option(
        7,
        "Verification's w-NAF width for the base point",
        "One more doubles a table in flash.",
        allowed=range(2, 10),
        shapes_tables=True,
    )
    key_width: int = option(
        4,
        "Verification's w-NAF width for the public key",
        "One more doubles a table on the stack.",
        allowed=range(2, 7),
    )
    divsteps: bool = option(True, "Invert by divsteps", "Faster and larger than Fermat's chain.")
    compact: bool = option(False, "Prefer small code to fast code")
    blinding: bool = option(True, "Blind the scalar in the protected calls", protects=True)
    blinding_bits: int = option(
        132,
        "The length of the blinding factor",
        "A shorter one leaves bits of the scalar bare.",
        allowed=range(1, 133),
        protects=True,
    )
    randomization: bool = option(
        True, "Randomize the coordinates in the protected calls", protects=True
    )
    unsafe_weak_protection: bool = option(
        False,
        "Let firmware have weakened protected calls, which may leak the key",
        "It is for experiments on a board.",
    )

    def __post_init__(self) -> None:
        for name, declared in OPTIONS.items():
            value = declared.checked(getattr(self, name))
            object.__setattr__(self, name, value)
            if isinstance(value, tuple):
                check_comb(value, declared.allowed, name.replace("_", " "))

    @property
    def values(self) -> dict[str, Value]:
        """By the option's name."""
        return {name: getattr(self, name) for name in OPTIONS}

    def macros(self, *options: str) -> dict[str, int]:
        """The C macros of the named options, or of all."""
        return {
            macro: number
            for name in options or OPTIONS
            for macro, number in OPTIONS[name].macros(getattr(self, name)).items()
        }

    @property
    def indexes_flash(self) -> bool:
        """Whether secrets choose addresses in flash, so that its data cache must be off."""
        return self.indexed_lookup and not self.ram_table

    def with_options(self, **values: Any) -> "Profile":
        """A statement about a data cache is about one memory, so moving the combs withdraws it."""
        if values.get("ram_table", self.ram_table) != self.ram_table:
            values.setdefault("no_data_cache", False)
        return replace(self, **values)

    def with_macros(self, macros: Mapping[str, int]) -> "Profile":
        """This profile, with the options that some of its macros are changed to give."""
        values: dict[str, Any] = {}
        for name, declared in OPTIONS.items():
            if macros.keys() & self.macros(name):
                numbers = [macros.get(macro, own) for macro, own in self.macros(name).items()]
                values[name] = numbers if declared.is_comb else numbers[0]
        return self.with_options(**values)

    def differences(self, other: "Profile") -> list[str]:
        """The names of the options that have another value there."""
        return [name for name, value in self.values.items() if value != getattr(other, name)]

    def words(self, *options: str) -> str:
        """The flags that give the named options their values."""
        return " ".join(OPTIONS[name].words(getattr(self, name)) for name in options)

    @property
    def changes(self) -> str:
        """The flags that make this of the profile from which it started."""
        start = PROFILES.get(self.name, self)
        changed = self.differences(start.with_options(ram_table=self.ram_table))
        changed += ["ram_table"] * (self.ram_table != start.ram_table)
        return self.words(*changed) if changed else ""

    @property
    def title(self) -> str:
        """For reports: `small`, or `small with --ladder` once an option is changed."""
        return f"{self.name} with {self.changes}" if self.changes else self.name

    @property
    def weakened(self) -> list[str]:
        """The options that give the protected calls less than their full protection."""
        return [name for name in self.differences(_DEFAULT) if OPTIONS[name].protects]


OPTIONS = {
    field.name: Option(field.name, cast(Value, field.default), **field.metadata)
    for field in fields(Profile)
    if field.metadata
}

# These describe the system that the library is built for, so no profile has them, and no flag.
# Each is a macro of 0 or 1, which -D sets.
BUILD_SWITCHES = (
    Option(
        "portable",
        False,
        "Use the C kernels on every core",
        "They are slower, and leave alone r9, which the assembly borrows.",
        may_be_blank=True,
    ),
    Option(
        "r9_reserved",
        False,
        "State that interrupts rely on r9",
        "The assembly then refuses to compile.",
        may_be_blank=True,
        in_kconfig=False,
    ),
    Option(
        "long_multiply",
        False,
        "State that the core's long multiplies take constant time",
        "It is 1 by default on a Cortex-M with DSP and on a 64-bit host.",
        in_kconfig=False,
    ),
    Option(
        "checked",
        False,
        "Assert the stated ranges and aliasing of the internal functions",
        "It is for the fuzzer, and does not take constant time.",
        in_kconfig=False,
    ),
)

_DEFAULT = Profile("default")
_CACHELESS = replace(
    _DEFAULT,
    name="cacheless",
    comb=(2, 8, 16),
    blinded_comb=(2, 8, 24),
    indexed_lookup=True,
    no_data_cache=True,
    fpu_registers=True,
)
_PAPER = replace(
    _CACHELESS,
    name="paper",
    comb=(3, 5, 17),
    blinded_comb=(4, 4, 24),
    half_size_scalars=False,
    base_width=5,
    key_width=5,
)
_SMALL = replace(
    _DEFAULT,
    name="small",
    comb=(1, 3, 85),
    blinded_comb=(1, 3, 128),
    half_size_scalars=False,
    base_width=3,
    divsteps=False,
    compact=True,
)

PROFILES = {profile.name: profile for profile in (_DEFAULT, _SMALL, _CACHELESS, _PAPER)}


def profile_named(profile: str | Profile) -> Profile:
    """For the calls that take a profile or its name."""
    if isinstance(profile, Profile):
        return profile
    if not isinstance(profile, str):
        raise TypeError(f"profile must be a name or a Profile, not {type(profile).__name__}")
    if profile not in PROFILES:
        raise InvalidValueError(
            f"there is no profile {profile!r}: choose from {', '.join(PROFILES)}"
        )
    return PROFILES[profile]


def nearest_profile(profile: Profile) -> Profile:
    """The same options, under the name of the profile that they are most like."""
    nearest = min(PROFILES.values(), key=lambda other: len(profile.differences(other)))
    return replace(profile, name=nearest.name)
