"""The most cycles and stack of each public call, for the tables of docs/c-reference.md."""

from contextlib import ExitStack
from functools import partial

from ed25519m4.backends.codes import CTX, PLAIN
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.bench.text import table
from ed25519m4.build import Build
from ed25519m4.calls.caller import Caller
from ed25519m4.calls.entry import declared, run_function
from ed25519m4.calls.table import CALLS
from ed25519m4.calls.values import arbitrary
from ed25519m4.image.description import PUBLIC_PREFIX as PREFIX
from ed25519m4.meter import metered
from ed25519m4.profiles import PROFILES
from tools.figures import hostile

BLOCK = 128
# No message of up to one block needs more compressions than one of these.
LENGTHS = (BLOCK - 1, BLOCK)
CONTEXT_BYTES = 255
KEY_SAMPLES = 16  # for the calls whose path depends on a public key
EQUATIONS = {"equation": "em4_verify_reduced", "prepared equation": "em4_verify_reduced_prepared"}


def _samples(call, way):
    """The values for each run of one way. A call that takes a variant gets one with a context."""
    is_general = any(x.name == "variant" for y in call.steps(way) for x in declared(y).parameters)
    variant = way.given.get("variant", CTX if is_general else PLAIN)
    context = bytes(0 if variant == PLAIN else CONTEXT_BYTES)
    for number, length in enumerate([0] * KEY_SAMPLES if "public_key" in call.name else LENGTHS):
        label = f"{call.name} {number}"
        message = arbitrary(label, length)
        yield call.values(label, way, variant=variant, context=context, message=message, cuts=[])


class WorstCases:
    """A verifying call pays for the slowest equation, in place of each that it solved itself."""

    def __init__(self, backend, meter):
        self._backend, self._meter, self._solved = backend, meter, []
        self.figures = {x: hostile.slowest(backend, meter, "prepared" in x) for x in EQUATIONS}

    def note_equation(self, kind, *addresses):
        parameters = declared(EQUATIONS[kind]).parameters
        read, sizes = self._backend.machine.engine.mem_read, (x.least * x.size for x in parameters)
        self._solved.append((kind, [*map(bytes, map(read, addresses, sizes))]))

    def _cost(self, call, values):
        self._solved = []
        outputs = run_function(Caller(self._backend), call.function, values)
        assert outputs.get("status", call.success) == call.success, call.name
        cost, more_cycles, more_stack = self._meter.calls[-1], 0, 0
        for kind, arguments in [*self._solved]:
            self._backend.call(EQUATIONS[kind], *arguments)
            own, slowest = self._meter.calls[-1], self.figures[kind]
            more_cycles += slowest["cycles"] - own.cycles
            more_stack = max(more_stack, slowest["stack"] - own.stack)
        return {"cycles": cost.cycles + more_cycles, "stack": cost.stack + more_stack}

    def add(self, call, way):
        """A step of a protected signer has a row apart from that of a plain one."""
        row = call.function + ", protected" * ("_protected" in way.before)
        for values in _samples(call, way):
            call.prepare(Caller(self._backend), values, way)
            # The second update finds a block that is partly filled.
            for _ in range(2 if call.name.endswith("_update") else 1):
                most = self.figures.setdefault(row, {})
                for key, figure in self._cost(call, values).items():
                    most[key] = max(most.get(key, 0), figure)


def measure(profile):
    """Figures by the name of a call, in the header's order, or of a form of the equation."""
    with ExitStack() as stack:
        backend = stack.enter_context(UnicornBackend(Build(PROFILES[profile], compiler="gcc")))
        worst = WorstCases(backend, stack.enter_context(metered(backend.machine)))
        for kind, name in EQUATIONS.items():
            stack.enter_context(backend.machine.watching(name, partial(worst.note_equation, kind)))
        order = [*backend.declarations.functions]
        for call in sorted(CALLS.values(), key=lambda call: order.index(call.function)):
            for way in call.ways.values():
                if way.status is None:
                    worst.add(call, way)
        return worst.figures


def calls_table(recorded):
    """Each cell has cycles, and then stack."""
    rows = [[f"`{PREFIX}`: cycles; stack", *(f"`{profile}`" for profile in recorded)]]
    for name in (x for x in recorded["default"] if x.startswith(PREFIX)):
        cells = ("{cycles:,}; {stack:,}".format(**figures[name]) for figures in recorded.values())
        call, comma, kind = name.removeprefix(PREFIX).partition(",")
        rows.append([f"`{call}`{comma}{kind}", *cells])
    return table(rows, "<" + ">" * len(recorded))


def hostile_table(recorded):
    """Whole calls: the envelope stands in for the equation's share of the measured maximum."""
    rows = [["Modelled cycles", *(f"`{profile}`" for profile in recorded)]]
    for kind, call in zip(EQUATIONS, ("verify", "verify_prepared"), strict=True):
        cells = (
            f"{x[PREFIX + call]['cycles'] - x[kind]['cycles'] + x[kind]['envelope']:,}"
            for x in recorded.values()
        )
        rows.append([f"`{call}`, envelope", *cells])
    return table(rows, "<" + ">" * len(recorded))
