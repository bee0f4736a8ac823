"""A scenario is one call with its inputs, and a judge of what each fault gains in it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from ed25519m4.checks.glitch.faults import Fault
from ed25519m4.checks.glitch.rig import Ending, Outcome, Rig, Step
from ed25519m4.errors import Error


def counted(name: str, content: bytes) -> dict[str, bytes]:
    """The inputs that set `message` or `context`, and the variable for its length."""
    return {name: content, f"{name}_length": len(content).to_bytes(4, "little")}


@dataclass(frozen=True)
class Scenario(ABC):
    """Faults strike the last of the steps."""

    name: str
    steps: tuple[Step, ...]
    outputs: ClassVar[tuple[str, ...]] = ()  # the variables that a replay shows

    def rehearse(self, rig: Rig) -> int:
        """Loads the call, checks it without faults, and returns the most bytes of code that ran."""
        outcome = rig.load(self.steps)
        if gain := self.gain(rig, outcome):
            raise Error(f"with no fault, it gives {gain}")
        if self.lacks_result(rig, outcome):
            raise Error("with no fault, it gives no result")
        return rig.longest_step

    def lacks_result(self, rig: Rig, outcome: Outcome) -> bool:
        """A refusal is no gain, but a call that refuses sound inputs leaves nothing to assess."""
        return outcome.status != 0

    def can_use(self, function: str) -> bool:
        """Whether faults in that function are to be tried."""
        return True

    @abstractmethod
    def gain(self, rig: Rig, outcome: Outcome) -> str | None:
        """What an attacker has from a run that returned, or started an image."""

    def gains(
        self, rig: Rig, outcomes: Mapping[Fault, Outcome], most_bytes: int
    ) -> dict[Fault, str]:
        """The faults that gain something. It may load other calls into the rig."""
        telling = {x for x in outcomes.values() if x.ending in (Ending.CHANGED, Ending.ENTERED)}
        verdicts = {outcome: self.gain(rig, outcome) for outcome in telling}
        return {fault: gain for fault, x in outcomes.items() if (gain := verdicts.get(x))}
