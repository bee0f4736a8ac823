"""What is known about one public call, and how to run it from that."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from ed25519m4.backends.declarations import Function, Parameter, declarations
from ed25519m4.calls.caller import OUT, Caller
from ed25519m4.calls.draw import Draw
from ed25519m4.calls.group_values import meaning
from ed25519m4.calls.values import Values
from ed25519m4.image.description import PUBLIC_PREFIX

Value = int | bytes | list[int]
Inputs = Mapping[str, Value]
Outputs = Mapping[str, Value | str]

# What these hold between two calls is the library's own affair.
STATES = ("signer", "verifier", "first", "second", "state")


@dataclass(frozen=True)
class Way:
    """One path through a call.

    The calls `before` it run first, and `given` values take the place of the usual ones. Those in
    `last` do so for the call itself. It must return `status`, if that is not its success.
    """

    before: str = ""
    given: Mapping[str, Any] = field(default_factory=dict)
    last: Mapping[str, Callable[[Values], Any]] = field(default_factory=dict)
    status: int | None = None


@dataclass(frozen=True)
class Call:
    """An entry of the table. The header gives its parameters, and values.py their sound values."""

    name: str  # without the prefix
    title: str = ""  # of its row in `bench`, if it has one
    secrets: str = ""  # the parameters that the time must not depend on
    success: int = 0
    # The first way is the usual one. Each other is named by words that can end a sentence.
    ways: Mapping[str, Way] = field(default_factory=lambda: {"": Way()})

    # For the fuzzer: the names of the inputs to draw or a function that draws them, and how many
    # cases a round has.
    inputs: str | Callable[[Draw], Inputs] = "seed message entropy"
    cases: int = 2
    # The right outputs by libsodium. Where it is missing or gives None, the reference decides.
    oracle: Callable[[Values], Outputs | None] | None = None
    # For outputs that libsodium cannot make: whether it accepts them.
    accepts: Callable[[Values], bool] | None = None
    # Whether the RFCs alone settle the outputs, so that any library must give them.
    is_standard: Callable[[Values], bool] = lambda values: True

    tvla: str = ""  # its name for `leakage --tvla`
    judge: str = ""  # which of glitch/targets.py's judges it has
    overlaps: str = ""  # the inputs that `glitch` also lays its last output over

    @property
    def function(self) -> str:
        return PUBLIC_PREFIX + self.name

    @property
    def usual(self) -> Way:
        return next(iter(self.ways.values()))

    @property
    def parameter_names(self) -> list[str]:
        return [parameter.name for parameter in declared(self.function).parameters]

    def protected_way(self, ways: Mapping[str, Way] | None = None) -> Way | None:
        """The first of these ways, or of all, on which it gives a result that TVLA assesses."""
        for way in (self.ways if ways is None else ways).values() if self.tvla else ():
            if way.status is None and any(x.endswith("_protected") for x in self.steps(way)):
                return way
        return None

    def steps(self, way: Way) -> list[str]:
        """The C functions that run."""
        return [PUBLIC_PREFIX + name for name in (*way.before.split(), self.name)]

    def values(self, label: str = "", way: Way | None = None, /, **given: Any) -> Values:
        return Values(label, **{**(way or self.usual).given, **given})

    def prepare(self, caller: Caller, values: Values, way: Way | None = None) -> None:
        """Runs all that comes before the call."""
        way = way or self.usual
        steps = self.steps(way)
        if not caller.backend.is_ours and any(map(_reads_key_pair, steps)):
            run_function(caller, f"{PUBLIC_PREFIX}keygen", values)  # it has a layout of its own
        for function in steps[:-1]:
            run_function(caller, function, values)
        values.update({name: change(values) for name, change in way.last.items()})

    def run(self, caller: Caller, values: Values, way: Way | None = None) -> dict[str, Any]:
        """Its `status` unless it is void, and its outputs by their names."""
        self.prepare(caller, values, way)
        return run_function(caller, self.function, values)


def declared(function: str) -> Function:
    return _DECLARED.functions[function]


def value_name(parameter: Parameter) -> str:
    return "prepared_key" if parameter.type == "ed25519m4_prepared_key" else parameter.name


def is_output(function: str, parameter: Parameter) -> bool:
    """Whether the call only writes it. It also reads a struct, unless it is one that fills it."""
    fills = any(word in function for word in ("keygen", "import", "init", "point", "ristretto"))
    return parameter.pointer and parameter.writable and (fills or parameter.size == 1)


def _reads_key_pair(function: str) -> bool:
    parameters = declared(function).parameters
    return any(x.type == "ed25519m4_keypair" and not is_output(function, x) for x in parameters)


def run_function(caller: Caller, function: str, values: Values) -> dict[str, Any]:
    """Calls it with the values, and puts its outputs among them."""
    parameters = declared(function).parameters
    given = (OUT if is_output(function, x) else values[value_name(x)] for x in parameters)
    names = ["status"] * (declared(function).returns != "void")
    names += [x.name for x in parameters if x.pointer and x.writable]
    outputs = dict(zip(names, caller(function, *given), strict=True))
    values.update(outputs)
    kinds = {x.name: x.type for x in parameters}
    return {x: meaning(kinds.get(x, ""), y) for x, y in outputs.items() if x not in STATES}


_DECLARED = declarations()
