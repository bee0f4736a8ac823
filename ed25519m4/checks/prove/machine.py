"""Follows the code from a routine's entry to its return, on unknown data.

There is one path: a branch that depends on the data ends the proof, unless the proof decides it.
Counts are given as constants.
"""

import re
from collections.abc import Callable, Iterable
from functools import cache

from ed25519m4.checks.prove.arithmetic import WORD
from ed25519m4.checks.prove.code import Code, decode
from ed25519m4.checks.prove.failure import NotProvedError, current_address, require
from ed25519m4.checks.prove.numbers import Number
from ed25519m4.checks.prove.semantics import action_of, immediate
from ed25519m4.checks.prove.state import State
from ed25519m4.image.decoder import CORE_REGISTERS, FPU_REGISTERS

# What the procedure call standard has a function keep.
CALLEE_SAVED = (*(f"r{n}" for n in range(4, 12)), "sp", *FPU_REGISTERS[16:])
RETURNED = -1
_MOST_INSTRUCTIONS = 1_000_000

_TESTS: dict[tuple[str, str], Callable[[Callable[[str], int]], object]] = {
    ("eq", "ne"): lambda flag: flag("Z"),
    ("hs", "lo"): lambda flag: flag("C"),
    ("mi", "pl"): lambda flag: flag("N"),
    ("hi", "ls"): lambda flag: flag("C") and not flag("Z"),
    ("ge", "lt"): lambda flag: flag("N") == flag("V"),
    ("gt", "le"): lambda flag: flag("N") == flag("V") and not flag("Z"),
}
CONDITIONS = {name: (test, name == pair[0]) for pair, test in _TESTS.items() for name in pair}
_CONTROL = re.compile(f"it[te]*|cbn?z|b(l|l?x|{'|'.join(CONDITIONS)})?")
_LANDING_PAD = bytes.fromhex("aff30f80")  # BTI, which only marks where a jump may land
_PUBLIC = "no branch or condition depends on the data"
_action = cache(lambda encoding, in_it_block: action_of(decode(encoding), in_it_block))


class Machine(State):
    """`stand_ins` are functions that run in place of the routine at an address.

    `on_repeat` runs whenever a conditional branch goes backwards, and so ends a pass of a loop.
    `decide`, if it is set, gives the value to assume for a flag that depends on the data.
    """

    def __init__(self, code: Code, stack_bytes: int = 0) -> None:
        super().__init__(stack_bytes)
        self.code = code
        self.stand_ins: dict[int, Callable[[], None]] = {}
        self.on_repeat: Callable[[], None] = lambda: None
        self.decide: Callable[[Number], int] | None = None
        self._caller = self["lr"].key()
        self._guards: list[bool] = []  # for the rest of an IT block: whether each is a "then"
        self._condition = ""

    def address_of(self, routine: str) -> int:
        require(routine in self.code.symbols, f"the image has {routine}")
        return self.code.symbols[routine]

    def call(self, routine: str, *arguments: Number | int) -> None:
        """Runs a routine until it returns, by the procedure call standard."""
        for i, argument in enumerate(arguments[:4]):
            self[f"r{i}"] = argument
        self.stack.fill(map(Number.of, arguments[4:]))
        self.run_keeping(CALLEE_SAVED, self.address_of(routine))

    def run_keeping(self, registers: Iterable[str], address: int, until: int = RETURNED) -> None:
        before = {register: self[register].key() for register in registers}
        self.run(address, until)
        for register, key in before.items():
            require(self[register].key() == key, f"it keeps {register}")

    def run(self, address: int, until: int = RETURNED) -> None:
        start = address
        for _ in range(_MOST_INSTRUCTIONS):
            if address == until:
                require(not self._guards, "no IT block is left open")
                current_address.set(start)  # what is claimed next concerns all of this code
                return
            if address in self.stand_ins:
                require(not self._guards, "no IT block is left open")
                destination = self._destination(self["lr"])
                self.stand_ins[address]()
                address = destination
            else:
                address = self.step(address)
        raise NotProvedError("it returns")

    def _holds(self, condition: str) -> bool:
        require(condition in CONDITIONS, f"the prover knows the condition {condition}")
        test, expected = CONDITIONS[condition]
        return bool(test(self._flag)) == expected

    def _flag(self, name: str) -> int:
        if self.decide and self[name].terms:
            return self.decide(self[name])
        return self.known(name, _PUBLIC)

    def _destination(self, value: Number) -> int:
        terms, address = key = value.key()
        if key == self._caller:
            return RETURNED
        require(not terms and address % 2, "it returns to its caller")
        return address - 1

    def step(self, address: int) -> int:
        """Runs one instruction, and gives the address of the next."""
        encoding = self.code.fetch(address)
        current_address.set(address)
        if encoding == _LANDING_PAD and not self._guards:
            return address + len(encoding)
        instruction = decode(encoding)
        name, following = instruction.mnemonic, address + instruction.size
        is_guarded = bool(self._guards)
        is_control = _CONTROL.fullmatch(name)
        if is_guarded:
            require(not is_control and not instruction.writes_pc, "no IT block branches")
            if self._holds(self._condition) != self._guards.pop(0):
                return following
        # A linker's veneer finds its destination among the code, or at a distance from itself.
        if name in ("add", "mov") and instruction.operands == ("r12", "pc"):
            self["r12"] = address + 4 + (self["r12"] if name == "add" else 0)
            return following
        if (transfer := instruction.transfer) and transfer.base == "pc" and name == "ldr":
            word = self.code.word_at((address + 4 & ~3) + transfer.offset)
            if instruction.writes_pc:
                return self._destination(Number.of(word))
            self[transfer.registers[0]] = word
            return following
        if not is_control:
            loaded = _action(encoding, is_guarded)(self)
            return following if loaded is None else self._destination(loaded)

        *tested, operand = instruction.operands
        if block := instruction.block:
            self._condition, self._guards = operand, [each == block[0] for each in block]
            return following
        if name in ("bx", "blx"):
            require(operand in CORE_REGISTERS and operand != "sp", "it returns to its caller")
            destination = self._destination(self[operand])
            if name == "blx":
                self["lr"] = following + 1
            return destination
        destination = (address + immediate(operand)) % WORD  # a backward distance wraps
        if tested:
            value = self.words.unsigned(self[tested[0]])
            require(value.low or not value.high, _PUBLIC)
            return destination if (name == "cbz") == (value.high == 0) else following
        if name == "bl":
            self["lr"] = following + 1
        elif name != "b":
            if not self._holds(name[1:]):
                return following
            if destination <= address:
                self.on_repeat()
        return destination
