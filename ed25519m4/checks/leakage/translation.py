"""What each Thumb instruction does, as steps for power.c.

It covers the integer instructions that compilers and the kernels use. The first register that an
instruction reads goes on the first operand bus, the second on the second, and accumulators on the
other two. The lone operand of a move or a shift goes on the second, by way of the shifter.
"""

import re
from collections.abc import Callable
from functools import cache

from ed25519m4.checks.leakage.steps import Step, Steps, Word
from ed25519m4.image.decoder import (
    ALWAYS,
    BRANCHES,
    COMPARISONS,
    SHIFTS,
    SUMS,
    TABLE_BRANCHES,
    Instruction,
    decode,
)

_LOGIC: dict[str, Callable[[Word, Word], Word]] = {
    "and": lambda a, b: a & b,
    "tst": lambda a, b: a & b,
    "bic": lambda a, b: a & ~b,
    "orr": lambda a, b: a | b,
    "orn": lambda a, b: a | ~b,
    "eor": lambda a, b: a ^ b,
    "teq": lambda a, b: a ^ b,
    "mov": lambda a, b: b,
    "mvn": lambda a, b: ~b,
}
_UNARY = ("mov", "mvn", "rrx")
_TOP_BITS = 0x80808080


class UnknownInstructionError(Exception):
    """Its argument is the instruction's text."""


@cache
def translate(encoding: bytes, it_state: int = 0) -> list[Step]:
    return _Translation(decode(encoding, it_state)).steps


class _Translation(Steps):
    def __init__(self, instruction: Instruction) -> None:
        super().__init__()
        self.instruction, self.name = instruction, instruction.name
        self.registers, self.numbers = instruction.registers, instruction.numbers
        self.sets_flags = "Z" in instruction.flags_written
        if instruction.condition != ALWAYS:
            self.add("GO_IF", None, self._holds(instruction.condition ^ 1), value=instruction.size)
        if self.name in (*BRANCHES, *TABLE_BRANCHES):
            self._branch()
        elif instruction.transfer:
            self._transfer()
        elif self.name in (*_LOGIC, *SUMS, *SHIFTS):
            self._data_processing()
        elif self.name in ("msr", "mrs", "adr", "it", "hint", "nop"):
            self._special()
        else:
            self._other()
        self.add("GO", None, value=instruction.size)

    def _read(self, register: str) -> Word:
        if register != "pc":
            return self[register]
        return self.here(4) & ~3 if self.instruction.transfer or self.numbers else self.here(4)

    def _write(self, register: str, value: Word | int) -> None:
        if register == "pc":
            self.add("GO_THERE", None, value)
        else:
            self.add("WRITE", self[register], value)

    def _on_buses(self, *registers: str | None) -> None:
        self.add("OPERANDS", None, *(self[x] if x and x != "pc" else 0 for x in registers))

    def _holds(self, condition: int) -> Word:
        """1 or 0."""
        n, z, c, v = (self[flag] for flag in "NZCV")
        tests: list[Callable[[], Word]] = [
            z.is_zero,
            lambda: c,
            lambda: n >> 31,
            lambda: v >> 31,
            lambda: c & ~z.is_zero(),
            lambda: ~(n ^ v) >> 31,
            lambda: ~(n ^ v) >> 31 & ~z.is_zero(),
        ]
        return tests[condition // 2]() ^ condition % 2

    def _transfer(self) -> None:
        transfer = self.instruction.transfer
        assert transfer
        self._on_buses(transfer.base, transfer.index_register)
        # A copy, because a load may overwrite its own base.
        start = self._read(transfer.base) + (
            self[transfer.index_register] << transfer.shift if transfer.index_register else 0
        )
        self.add("ADDRESS", None, start)
        kind, target = "STORE" if transfer.is_store else "LOAD", self.scratch()
        for number, register in enumerate(transfer.registers):
            word = target if register == "pc" else self[register]
            offset = transfer.offset + 4 * number
            self.transfer(kind, word, offset, transfer.width, self.name.startswith("ldrs"))
        if transfer.step:
            self._write(transfer.base, start + transfer.step)
        if "pc" in transfer.registers:
            self._write("pc", target)

    def _shift(self, kind: str, value: Word, bits: Word | int, sets_carry: bool) -> Word:
        if kind == "rrx":
            result = value >> 1 | self["C"] << 31
            if sets_carry:
                self.set_flag("C", value & 1)
            return result
        shift = {
            "lsl": value.__lshift__,
            "lsr": value.__rshift__,
            "asr": value.shifted_signed,
            "ror": value.rotated,
        }[kind]
        if sets_carry:
            nearly = shift(bits + -1)
            last_out = nearly >> 31 if kind == "lsl" else nearly & 1
            self.set_flag("C", self.word(bits).is_zero().select(self["C"], last_out))
        return shift(bits)

    def _last_operand(self, sets_carry: bool = False) -> Word:
        """A number, or a register after its shift."""
        instruction = self.instruction
        if instruction.operands[-1].startswith("#"):
            if sets_carry and "C" in instruction.flags_written:
                self.set_flag("C", self.numbers[-1] >> 31 & 1)
            return self.word(self.numbers[-1])
        value = self._read(self.registers[-1])
        if instruction.shift:
            return self._shift(instruction.shift[0], value, instruction.shift[1], sets_carry)
        return value

    def _data_processing(self) -> None:
        name, registers = self.name, self.registers
        operands = len(self.instruction.operands) - bool(self.instruction.shift)
        # A short form such as `adds r0, r1` reads its destination.
        sources = registers[operands == 3 or name in _UNARY :]
        is_lone = name in _UNARY or (name in SHIFTS and len(sources) == 1)
        self._on_buses(*[None] * is_lone, *sources)
        first = self._read(sources[0]) if sources else self["zero"]
        if name in _LOGIC:
            result = _LOGIC[name](first, self._last_operand(self.sets_flags))
        elif name in SUMS:
            result = self._sum(first, self._last_operand())
        else:
            bits = self.numbers[0] if self.numbers else self[sources[-1]] & 0xFF
            result = self._shift(name, first, bits, self.sets_flags)
        self._finish(result, None if name in COMPARISONS else registers[0])

    def _sum(self, a: Word, b: Word) -> Word:
        is_subtraction = self.name in ("sub", "cmp", "sbc", "rsb")
        if is_subtraction:
            a, b = (~a, b) if self.name == "rsb" else (a, ~b)
        carry = self["C"] if self.name in ("adc", "sbc") else int(is_subtraction)
        total = self.compute("SUM", a, b, carry)
        if self.sets_flags:
            carries = (a ^ b).select(~total, a)
            self.add("SHIFT_RIGHT", self["C"], carries, 31)
            self.add("AND", self["V"], a ^ total, b ^ total)
        return total

    def _finish(self, result: Word, register: str | None) -> None:
        if self.sets_flags:
            self.set_flag("N", result)
            self.set_flag("Z", result)
        if register:
            self._write(register, result)

    def _branch(self) -> None:
        name, registers = self.name, self.registers
        self._on_buses(*registers)
        if table := self.instruction.transfer:
            # Unlike other loads, it does not round pc down to a word.
            base = self.here(4) if table.base == "pc" else self[table.base]
            self.add("ADDRESS", None, base + self[table.index_register or ""] * table.width)
            self.transfer("LOAD", halfwords := self.scratch(), 0, table.width, False)
            self._write("pc", halfwords * 2 + self.here(4))
            return
        target = self.numbers[0] if self.numbers else self._read(registers[0]) | 0
        if name in ("bl", "blx"):
            self._write("lr", self.here(self.instruction.size + 1))
        if isinstance(target, Word):
            self._write("pc", target)
        elif name in ("cbz", "cbnz"):
            self.add("GO_IF", None, self[registers[0]].is_zero() ^ (name == "cbnz"), value=target)
        else:
            self.add("GO", None, value=target)

    def _special(self) -> None:
        name, registers, text = self.name, self.registers, ", ".join(self.instruction.operands)
        self._on_buses(*registers[: name == "msr"])
        if name == "adr":
            self._write(registers[0], self._read("pc") + self.numbers[0])
        elif name == "msr" and text.startswith("apsr_nzcvq"):
            value = self[registers[0]]
            self.set_flag("N", value)
            self.set_flag("Z", ~value & 1 << 30)
            self.set_flag("C", value >> 29 & 1)
            self.set_flag("V", value << 3)
            if text.startswith("apsr_nzcvqg"):
                self.set_flag("GE", ((value >> 16 & 15) * 0x204081 & 0x01010101) * 0xFF)
        elif name == "mrs" and text.endswith("apsr"):
            # Clang keeps a carry in this way. Q is not simulated, and reads as 0.
            n, z, c, v = (self._holds(condition) for condition in (4, 0, 2, 6))
            greater = (self["GE"] & 0x08040201) * 0x01010101 >> 24
            self._write(registers[0], n << 31 | z << 30 | c << 29 | v << 28 | greater << 16)
        elif name == "mrs" and text.endswith(("control", "ipsr")):
            self._write(registers[0], self[registers[0]] & 0)  # a privileged thread
        elif name in ("msr", "mrs"):
            raise UnknownInstructionError(f"{name} {text}")

    def _other(self) -> None:
        """Instructions that write their first one or two registers, and set no carry."""
        name, registers = self.name, self.registers
        count = len(registers) // 2 if name == "vmov" else len(self.instruction.written)
        keeps_some = name in ("umlal", "smlal", "umaal", "bfi", "bfc", "movt")
        sources = registers[count:] + registers[:count] * keeps_some
        self._on_buses(*[None] * (len(sources) == 1), *sources)
        for register, result in zip(registers, self._results([self[x] for x in sources])):  # noqa: B905
            self._finish(result, register)

    def _results(self, x: list[Word]) -> list[Word] | tuple[Word, Word]:
        name, numbers = self.name, self.numbers
        if extension := re.fullmatch(r"([us])xt(a?)([bh])", name):
            part = self._last_operand().field(0, 8 if extension[3] == "b" else 16, name[0] == "s")
            return [x[0] + part if extension[2] else part]
        if halves := re.fullmatch(r"sm(?:ul|la)([bt])([bt])", name):
            a, b = (x[n].field(16 * (halves[n + 1] == "t"), 16, True) for n in range(2))
            return [self.compute("PRODUCT", a, b, *x[2:])]
        match name:
            case "vmov" if x and not self.instruction.mnemonic.endswith("f64"):
                return x
            case "mul" | "mla":
                return [self.compute("PRODUCT", *x)]
            case "mls":
                return [x[2] - x[0] * x[1]]
            case "umull" | "umaal":
                return self.wide_product(*x)
            case "umlal" | "smull" | "smlal" | "smmul":
                low, high = self.wide_product(*x[:3])
                if name != "umlal":
                    high -= (x[0].shifted_signed(31) & x[1]) + (x[1].shifted_signed(31) & x[0])
                return [high] if name == "smmul" else (low, high + x[3] if x[3:] else high)
            case "udiv":
                return [self.compute("DIVIDE", *x)]
            case "clz":
                return [self.compute("LEADING_ZEROS", *x)]
            case "movt":
                return [x[0] & 0xFFFF | numbers[0] << 16]
            case "ubfx" | "sbfx":
                return [x[0].field(numbers[0], numbers[1], name == "sbfx")]
            case "bfi" | "bfc":
                field = self.word(2 ** numbers[1] - 1 << numbers[0])
                return [field.select(x[0] << numbers[0] if name == "bfi" else 0, x[-1])]
            case "pkhbt" | "pkhtb":
                kept = self.word(0xFFFF if name == "pkhbt" else 0xFFFF0000)
                return [kept.select(x[0], self._last_operand())]
            case "rev" | "rev16" | "rbit":
                value = x[0]
                for bits in {"rev16": (8,), "rev": (8, 16), "rbit": (1, 2, 4, 8, 16)}[name]:
                    lower = self.word((2**32 - 1) // (2**bits + 1))
                    value = lower.select(value >> bits, value << bits)
                return [value]
            case "sel":
                return [self["GE"].select(x[0], x[1])]
            case "uadd8" | "usub8":
                a, b, carry = (x[0], x[1], 0) if name == "uadd8" else (x[0], ~x[1], 0x01010101)
                total = self.compute("SUM", a & ~_TOP_BITS, b & ~_TOP_BITS, carry)
                total ^= (a ^ b) & _TOP_BITS
                self.set_flag("GE", (((a ^ b).select(~total, a) & _TOP_BITS) >> 7) * 0xFF)
                return [total]
        raise UnknownInstructionError(self.instruction.text())
