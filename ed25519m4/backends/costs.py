"""What calls cost. The keys and the meter share this, so it loads no emulator."""

import warnings
from dataclasses import dataclass


def announce_rules(unmodelled: str | None) -> None:
    """Warns whoever asks for the cycles of a core that has no timing model."""
    if unmodelled:
        message = f"{unmodelled} has no timing model: these cycles follow the Cortex-M4's rules"
        warnings.warn(message, stacklevel=3)


@dataclass(frozen=True, repr=False)
class Cost:
    """What one call took. `stack` is in bytes, below the caller's stack pointer.

    `stalls` are those of the cycles that were spent waiting for a chip's flash. `unmodelled` names
    the core, if it has no timing model. Cycles that are `counted` come from a board, and no model.
    """

    function: str
    _cycles: int
    stack: int
    stalls: int = 0
    instructions: int = 0
    unmodelled: str | None = None
    counted: bool = False

    @property
    def cycles(self) -> int:
        announce_rules(self.unmodelled)
        return self._cycles

    @property
    def count(self) -> int:
        """The cycles where there is a timing model, and otherwise the instructions."""
        return self.instructions if self.unmodelled else self._cycles

    def __repr__(self) -> str:
        return f"<{self.function}: {_summary([self])}>"


def _summary(costs: list[Cost]) -> str:
    if any(cost.unmodelled for cost in costs):
        time = f"{sum(cost.instructions for cost in costs):,} instructions"
    else:
        kind = "counted" if any(cost.counted for cost in costs) else "modelled"
        time = f"{sum(cost.cycles for cost in costs):,} {kind} cycles"
    return f"{time}, {max((cost.stack for cost in costs), default=0):,} bytes of stack"


class Measurement:
    """`calls` has the `function`, `cycles` and `stack` of each call into the library, in order."""

    def __init__(self) -> None:
        self.calls: list[Cost] = []

    @property
    def cycles(self) -> int:
        """The cycles of all the calls: modelled, or counted by a board."""
        return sum(call.cycles for call in self.calls)

    @property
    def instructions(self) -> int:
        """The instructions that they ran."""
        return sum(call.instructions for call in self.calls)

    @property
    def stalls(self) -> int:
        """Those of the cycles that were spent waiting for a chip's flash."""
        return sum(call.stalls for call in self.calls)

    @property
    def stack(self) -> int:
        """The bytes of stack that the deepest call used."""
        return max((call.stack for call in self.calls), default=0)

    def __repr__(self) -> str:
        return f"<{_summary(self.calls)}>"
