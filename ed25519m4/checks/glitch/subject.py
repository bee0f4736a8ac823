"""A target as it is built: its program, its scenarios, and where each instruction came from."""

from collections.abc import Callable, Collection, Iterable
from functools import cache

from ed25519m4.backends.unicorn import image_of
from ed25519m4.build import Build
from ed25519m4.checks.glitch import driver
from ed25519m4.checks.glitch.faults import KINDS, Fault, Site, Way, ways_at
from ed25519m4.checks.glitch.rig import Outcome, Rig
from ed25519m4.checks.glitch.scenario import Scenario
from ed25519m4.checks.glitch.targets import TARGETS
from ed25519m4.errors import Error, MissingCallError
from ed25519m4.image.lines import function_name, source_line

# A faulted run has hung once it has executed this many times the code of the longest call.
_PATIENCE = 2


class Subject:
    """`most_bytes` is how much code a faulted run may execute."""

    def __init__(self, build: Build, name: str) -> None:
        if name not in TARGETS:
            raise Error(f"there is no call {name!r}: choose from {', '.join(TARGETS)}")
        self.name, target = name, TARGETS[name]
        if target.example and build.elf:
            raise Error(f"{name} is built from source, so it takes no --elf")
        if not target.example and (missing := target.missing_from(image_of(build))):
            raise MissingCallError(f"the image has no {missing[0]}, which {name} calls")
        self.image, self.program = driver.program_of(build, target)
        self.scenarios = {scenario.name: scenario for scenario in target.scenarios()}
        rig, longest = Rig(self.program), 0
        self._visits: dict[str, dict[int, int]] = {}
        for scenario in self.scenarios.values():
            try:
                longest = max(longest, scenario.rehearse(rig))
            except Error as error:
                raise type(error)(f"{name}/{scenario.name}: {error}") from None
            self._visits[scenario.name] = rig.visits()
        # One bound serves all scenarios: a fault can turn an early refusal into a whole run.
        self.most_bytes = _PATIENCE * longest

    def survey(
        self,
        scenarios: Iterable[Scenario],
        kinds: Collection[str],
        is_chosen: Callable[[str, str], bool],
    ) -> list[tuple[Scenario, list[Site]]]:
        """Each scenario, with the instructions to fault.

        `is_chosen` is asked about each instruction's function and source file.
        """
        file = cache(lambda address: source_line(self.image, address).rpartition(":")[0])
        function = cache(lambda address: function_name(self.image, address))

        @cache
        def ways(address: int) -> list[Way]:
            # What lies outside the image stands for the user's code, or for a boot ROM.
            if function(address) in ("?", *driver.BOARD_FUNCTIONS):
                return []
            if not is_chosen(function(address), file(address)):
                return []
            return ways_at(self.image, address, kinds)

        survey = []
        for scenario in scenarios:
            visits = self._visits[scenario.name]
            chosen = (at for at in visits if ways(at) and scenario.can_use(function(at)))
            survey.append((scenario, [Site(at, visits[at], ways(at)) for at in chosen]))
        return survey

    def replay(self, scenario_name: str, fault: Fault) -> tuple[Outcome, str | None]:
        """How the run with one fault ends, and what it gains."""
        if not (scenario := self.scenarios.get(scenario_name)):
            known = ", ".join(self.scenarios)
            raise Error(f"{self.name} has no scenario {scenario_name!r}: choose from {known}")
        if self._visits[scenario_name].get(fault.address, 0) < fault.visit or not any(
            way.allows(fault) for way in ways_at(self.image, fault.address, KINDS)
        ):
            raise Error(f"{fault} cannot happen in this build: use the options that found it")
        rig = Rig(self.program)
        rig.load(scenario.steps)
        outcomes = rig.inject([fault], self.most_bytes, stop_early=False)
        return outcomes[fault], scenario.gains(rig, outcomes, self.most_bytes).get(fault)
