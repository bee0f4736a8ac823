"""The flash interfaces of real chips, as data. docs/backends.md gives the source of each row."""

from dataclasses import dataclass, replace

from ed25519m4.errors import Error
from ed25519m4.profiles import Profile


@dataclass(frozen=True)
class Chip:
    """A Cortex-M4 at its full clock. Each cache holds a number of the flash's lines."""

    name: str
    megahertz: int
    wait_states: int
    line_bytes: int
    code_lines: int
    data_lines: int
    prefetch: bool

    def check_core(self, cpu: str) -> None:
        if cpu != "cortex-m4":
            raise Error(f"the {self.name} is a Cortex-M4, and this build is for {cpu}")

    def running(self, profile: Profile) -> "Chip":
        """The chip as it must be set up for a profile: to index flash, the data cache is off."""
        return replace(self, data_lines=0) if profile.indexes_flash else self

    def latched(self) -> "Chip":
        """With the last line that was read, which a flash is said to keep without its cache.

        No measurement confirms that, so benchmarks do not count on it. A check for leaks must.
        """
        return replace(self, data_lines=self.data_lines or 1)

    def __str__(self) -> str:
        return f"{self.name} at {self.megahertz} MHz"


CHIPS = {
    chip.name.lower(): chip
    for chip in (
        Chip("STM32F407", 168, 5, line_bytes=16, code_lines=64, data_lines=8, prefetch=True),
        Chip("STM32L476", 80, 4, line_bytes=8, code_lines=128, data_lines=32, prefetch=False),
    )
}


def chip_named(name: str) -> Chip:
    """A chip of CHIPS, in either case."""
    if name.lower() not in CHIPS:
        raise Error(f"there is no model of the chip {name!r}: choose from {', '.join(CHIPS)}")
    return CHIPS[name.lower()]
