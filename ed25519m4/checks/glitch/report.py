"""What a campaign has found, gathered by line of source."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from ed25519m4.checks.glitch.faults import Fault
from ed25519m4.checks.glitch.rig import Ending
from ed25519m4.checks.glitch.subject import Subject
from ed25519m4.image.lines import function_name, source_line


@dataclass
class Finding:
    """The faults at one line of source that have the same gain. `example` replays the simplest."""

    line: str
    function: str
    gain: str
    example: str = ""
    instruction: str = ""
    faults: int = 0
    addresses: set[int] = field(default_factory=set)
    kinds: set[str] = field(default_factory=set)
    scenarios: set[str] = field(default_factory=set)


@dataclass
class CallReport:
    """`planned` is how many faults there are to try."""

    call: str
    planned: int
    endings: Counter[Ending] = field(default_factory=Counter)
    findings: dict[tuple[str, str], Finding] = field(default_factory=dict)

    def add(
        self, subject: Subject, scenario: str, endings: Counter[Ending], gains: Mapping[Fault, str]
    ) -> None:
        self.endings += endings
        for fault, gain in gains.items():
            line = source_line(subject.image, fault.address)
            function = function_name(subject.image, fault.address)
            finding = self.findings.setdefault((line, gain), Finding(line, function, gain))
            if not finding.example or (fault.kind == "skip" and "skip" not in finding.kinds):
                finding.example = f"{self.call}/{scenario}/{fault}"
                finding.instruction = subject.image.instruction_at(fault.address).text(
                    fault.address
                )
            finding.faults += 1
            finding.addresses.add(fault.address)
            finding.kinds.add(fault.kind)
            finding.scenarios.add(scenario)

    def counts(self) -> dict[str, int]:
        return {
            "faults": self.endings.total(),
            "planned": self.planned,
            "crashes": self.endings[Ending.CRASHED],
            "hangs": self.endings[Ending.HUNG],
            "gains": sum(finding.faults for finding in self.findings.values()),
        }

    def places(self) -> dict[str, int]:
        """How many instructions give each gain."""
        addresses: dict[str, set[int]] = {}
        for finding in self.findings.values():
            addresses.setdefault(finding.gain, set()).update(finding.addresses)
        return {gain: len(addresses[gain]) for gain in sorted(addresses)}

    def in_source_order(self) -> list[Finding]:
        def place(finding: Finding) -> tuple[str, int, str]:
            file, _, number = finding.line.rpartition(":")
            return (file, int(number), finding.gain) if file else (number, 0, finding.gain)

        return sorted(self.findings.values(), key=place)


@dataclass
class Report:
    calls: list[CallReport] = field(default_factory=list)
    seconds: float = 0.0
    interrupted: bool = False

    def total(self, count: str) -> int:
        """The sum of one of the calls' counts."""
        return sum(call.counts()[count] for call in self.calls)

    def summary(self, replay: Callable[[str], str]) -> dict[str, Any]:
        """For JSON. `replay` makes a command of a finding's example."""

        def described(finding: Finding) -> dict[str, Any]:
            fields = {k: sorted(x) if isinstance(x, set) else x for k, x in vars(finding).items()}
            return fields | {"replay": replay(finding.example)}

        calls = [
            {"call": x.call, **x.counts(), "places": x.places()}
            | {"findings": list(map(described, x.in_source_order()))}
            for x in self.calls
        ]
        return {"seconds": round(self.seconds, 1), "calls": calls}

    def text(self, replay: Callable[[str], str]) -> Iterator[str]:
        for call in self.calls:
            for x in call.in_source_order():
                yield f"{call.call}: {x.line} ({x.function}): {x.gain}"
                kinds, scenarios = ", ".join(sorted(x.kinds)), ", ".join(sorted(x.scenarios))
                yield f"    faults: {x.faults:,} ({kinds}); in {scenarios}; e.g. at {x.instruction}"
                yield f"    {replay(x.example)}"
        if self.total("gains"):
            yield ""
        columns = "faults", "planned", "crashes", "hangs", "gains"
        yield f"{'call':28}" + "".join(f"{name:>12}" for name in columns)
        for call in self.calls:
            yield f"{call.call:28}" + "".join(f"{call.counts()[x]:>12,}" for x in columns)
            for gain, count in call.places().items():
                yield f"    {gain}: at {count:,} instruction{'s' * (count != 1)}"
        faults = self.total("faults")
        rate = f", {faults / self.seconds:,.0f} a second" if self.seconds else ""
        yield f"{faults:,} simulated faults in {self.seconds:.1f} s{rate}."
