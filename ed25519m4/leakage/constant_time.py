"""Runs a built library on many secrets, and reports whatever differs between the runs.

Instruction flow, data addresses, the operands of variable-time instructions and modelled cycles
must be the same in each. So must everything that a call leaves on the stack, in variables and in
the registers. On a chip, each instruction must also wait for flash equally long.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ed25519m4.backends.machine import ENTRY_SP, STACK, STATIC, Machine
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.errors import Error
from ed25519m4.leakage.calls import CALLS, OTHER_SIGNERS, REFUSALS, Maker, arguments, secrets
from ed25519m4.leakage.hiding import MULTIPLYING, omissions
from ed25519m4.leakage.lockstep import Difference, Lockstep
from ed25519m4.listing.effects import CORE_REGISTERS, FPU_REGISTERS
from ed25519m4.listing.lines import function_name, source_line
from ed25519m4.listing.thumb import register_id
from ed25519m4.meter import Meter, metered
from ed25519m4.meter.chips import Chip

DEFAULT_SECRETS = 16
MOST_SECRETS = 1000

_MEANINGS = {
    Difference.FLOW: ("branch", "the instruction flow depends on a secret"),
    Difference.ADDRESS: ("address", "a data address depends on a secret"),
    Difference.OPERAND: ("operand", "a secret reaches a variable-time instruction"),
}
# Unicorn's CPSR holds the flags: NZCV, Q and GE.
_REGISTERS = (*CORE_REGISTERS, "cpsr", *FPU_REGISTERS, "fpscr")


@dataclass(frozen=True)
class Leak:
    """`kind` is branch, address, operand, stall, cycles, stack, variable, register or unhidden.

    `line` is `file:number`.
    """

    kind: str
    description: str
    function: str | None = None
    line: str | None = None

    def __str__(self) -> str:
        return (f"{self.line} ({self.function}): " if self.line else "") + self.description


@dataclass(frozen=True)
class Verdict:
    """On one call. `table_reads` counts the instructions that index a comb's table by a secret."""

    call: str
    cycles: int
    table_reads: int
    leaks: tuple[Leak, ...]


@dataclass(frozen=True)
class _Remains:
    """What a call leaves behind."""

    stack: bytes
    variables: dict[str, bytes]
    registers: tuple[int, ...]

    @classmethod
    def of(cls, machine: Machine) -> "_Remains":
        engine, image = machine.engine, machine.image
        variables = {
            name: bytes(engine.mem_read(address, image.sizes[name]))
            for name, address in image.symbols.items()
            if address >= STATIC and image.sizes[name]
        }
        registers = engine.reg_read_batch(list(map(register_id, _REGISTERS)))
        return cls(bytes(engine.mem_read(STACK, ENTRY_SP - STACK)), variables, registers)


def _located(machine: Machine, address: int, kind: str, description: str) -> Leak:
    image = machine.image
    return Leak(kind, description, function_name(image, address), source_line(image, address))


def _residue(machine: Machine, lockstep: Lockstep, remains: list[_Remains]) -> Iterator[Leak]:
    if len(stacks := {after.stack for after in remains}) > 1:
        places = range(0, ENTRY_SP - STACK, 4)
        words = [STACK + at for at in places if len({stack[at : at + 4] for stack in stacks}) > 1]
        for writer, count in Counter(map(lockstep.writer_of, words)).items():
            description = f"{4 * count} bytes that depend on a secret stay on the stack"
            yield _located(machine, writer, "stack", description)
    for name in remains[0].variables:
        if len({after.variables[name] for after in remains}) > 1:
            yield Leak("variable", f"a value that depends on a secret stays in the variable {name}")
    for name, *values in zip(_REGISTERS, *(after.registers for after in remains), strict=True):
        if len(set(values)) > 1:
            place = "the flags" if name == "cpsr" else name
            yield Leak("register", f"a value that depends on a secret stays in {place}")


def _uneven_stalls(machine: Machine, first: dict[int, int], meter: Meter) -> Iterator[Leak]:
    """The instructions whose waits over all the calls are not those of the first, repeated."""
    for address, total in meter.stalls_by_address().items():
        if total != first.get(address, 0) * len(meter.calls):
            yield _located(machine, address, "stall", "a wait for flash depends on a secret")


def _compare_runs(
    backend: UnicornBackend,
    call: str,
    count: int,
    seed: int,
    chip: Chip | None,
    make: Maker = arguments,
    refused: str | None = None,
) -> Verdict:
    """`refused` names what is wrong with the arguments, if the call must refuse them."""
    machine, remains = backend.machine, []
    first, *runs = (make(backend, call, x) for x in (*secrets(1, seed), *secrets(count, seed)))
    with metered(machine, chip) as meter:
        # A call that took another way out would pass without running the code in question.
        if bool(status := backend.call(call, *first)) != bool(refused):
            given = refused or "sound arguments"
            raise Error(f"{call} returned {status} for {given}: mend that first, with `fuzz`")
        first_stalls = meter.stalls_by_address()
        lockstep = Lockstep(machine.image, meter, backend.profile.indexed_lookup)
        with machine.observed(lockstep.observe, lockstep.hook):
            for run in runs:
                backend.call(call, *run)
                remains.append(_Remains.of(machine))

    differences = list(lockstep.differences())
    leaks = [_located(machine, at, *_MEANINGS[how]) for at, how in differences if how in _MEANINGS]
    # After a leak of those kinds, stalls differ far from its cause.
    if not leaks:
        leaks += _uneven_stalls(machine, first_stalls, meter)
    least, *_, most = sorted(cost.cycles for cost in meter.calls)
    if least != most:
        leaks.append(Leak("cycles", f"the call takes from {least:,} to {most:,} modelled cycles"))
    leaks += _residue(machine, lockstep, remains)
    table_reads = sum(how == Difference.TABLE for _, how in differences)
    return Verdict(call, most, table_reads, tuple(dict.fromkeys(leaks)))


def _check_call(
    backend: UnicornBackend, call: str, count: int, seed: int, chip: Chip | None
) -> Verdict:
    verdict = _compare_runs(backend, call, count, seed, chip)
    if verdict.leaks:
        return verdict  # its other ways would repeat them
    ways = [
        *((f"for {kind}", make, None) for kind, make in OTHER_SIGNERS.get(call, {}).items()),
        *((f"when it refuses {x}", make, x) for x, make in REFUSALS.get(call, {}).items()),
    ]
    fewer = max(2, count // 2)
    leaks = [
        replace(leak, description=f"{leak.description}, {when}")
        for when, make, refused in ways
        for leak in _compare_runs(backend, call, fewer, seed, chip, make, refused).leaks
    ]
    if call in MULTIPLYING:
        leaks += (Leak("unhidden", omission) for omission in omissions(backend, call, seed))
    return replace(verdict, leaks=tuple(leaks))


def check(
    backend: UnicornBackend,
    calls: Iterable[str] = CALLS,
    count: int = DEFAULT_SECRETS,
    seed: int = 0,
    chip: Chip | None = None,
) -> list[Verdict]:
    """Runs each of the calls on `count` secrets, from the flash of the chip just as it is given."""
    if not 2 <= count <= MOST_SECRETS:
        raise Error(f"it takes 2 secrets or more, up to {MOST_SECRETS:,}, and not {count:,}")
    with backend.lock:
        return [_check_call(backend, call, count, seed, chip) for call in calls]
