"""The one decoder of Thumb instructions: their operands, their effects and their flags.

Capstone gives the name and the operands. Its lists of the registers and flags that an instruction
uses have gaps, so those follow from rules here, which the tests compare with Unicorn.
"""

import re
import threading
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

CORE_REGISTERS = (*(f"r{number}" for number in range(13)), "sp", "lr")
FPU_REGISTERS = tuple(f"s{number}" for number in range(32))
FLAGS = ("N", "Z", "C", "V", "Q", "GE")
# In Arm's order: an odd condition is the opposite of the one before it.
CONDITIONS = ("eq", "ne", "hs", "lo", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le")
ALWAYS = len(CONDITIONS)
SHIFTS = ("lsl", "lsr", "asr", "ror", "rrx")
SUMS = ("add", "cmn", "adc", "sub", "cmp", "sbc", "rsb")
COMPARISONS = ("cmp", "cmn", "tst", "teq")
BRANCHES = ("b", "bl", "bx", "blx", "cbz", "cbnz")
TABLE_BRANCHES = ("tbb", "tbh")
EXCLUSIVE_STORES = ("strex", "stlex")  # their first operand takes a status
PRELOADS = ("pld", "pldw", "pli")
# Their first two operands take a product of 64 bits.
WIDE_PRODUCT = re.compile(r"umull|umlal|umaal|smull|smlal\w*|smlsld\w*")

_ALIASES = {"sb": "r9", "sl": "r10", "fp": "r11", "ip": "r12"}
_TESTED_FLAGS = ("Z", "C", "N", "V", "CZ", "NV", "NVZ", "")
_OPERAND = re.compile(r"\[.*?\]!?|\{.*?\}|[^,\s][^,]*")
_TRANSFER = re.compile(r"v?(?:push|pop|(?:ldm|stm)(?:ia|db)?|(?:ld|st)[ral]\w*)|tb[bh]")
_COPY_OF_FPU_FLAGS = bytes.fromhex("f1ee10fa")  # vmrs APSR_nzcv, fpscr
_BINARY = ("and", "bic", "orr", "orn", "eor", "mul", *SUMS, *SHIFTS[:-1])
_KEEPS_SOME = re.compile(r"movt|bf[ic]|vn?ml[as]|vfn?m[as]|vcvt[bt]")
_SETS_GE = re.compile(r"[su](?:(?:add|sub)(?:8|16)|asx|sax)")
_MAY_SET_Q = re.compile(r"qd?(?:add|sub)|[su]sat\w*|sm(?:la[btw][bt]|l[as]dx?|uadx?)")

_threads = threading.local()


class Transfer(NamedTuple):
    """Moves `width` bytes a register, from base + (index_register << shift) + offset upwards.

    Afterwards it adds `step` to the base.
    """

    is_store: bool
    registers: tuple[str, ...]
    width: int
    base: str
    index_register: str | None = None
    shift: int = 0
    offset: int = 0
    step: int = 0
    is_strict: bool = False  # it faults at an unaligned address, whatever the core


@dataclass(frozen=True)
class Instruction:
    """Registers go by their numbers, as in r9, and a branch's number is its distance."""

    encoding: bytes
    name: str = ""  # without a suffix for flags, width or a condition; empty if it is undefined
    mnemonic: str = ""  # as it is written outside an IT block, less any `.w`
    operands: tuple[str, ...] = ()  # as they are written
    registers: tuple[str, ...] = ()  # those among the operands, and two for each double
    numbers: tuple[int, ...] = ()
    shift: tuple[str, int] | None = None  # of the last register
    transfer: Transfer | None = None
    read: tuple[str, ...] = ()
    written: tuple[str, ...] = ()  # without pc
    writes_pc: bool = False
    flags_read: tuple[str, ...] = ()  # as data, and not for its condition
    flags_written: tuple[str, ...] = ()
    flags_maybe_written: tuple[str, ...] = ()
    condition: int = ALWAYS  # its own, or that of its place in an IT block
    block: tuple[int, ...] = ()  # of an IT: the condition of each instruction that it covers

    @property
    def size(self) -> int:
        return len(self.encoding)

    @property
    def flags_tested(self) -> tuple[str, ...]:
        """Those that decide whether it runs, or for an IT whether its block does."""
        return tuple(_TESTED_FLAGS[(self.block[0] if self.block else self.condition) // 2])

    @property
    def distance(self) -> int | None:
        """How far a branch goes, if it always goes to the same place."""
        return self.numbers[0] if self.name in BRANCHES and self.numbers else None

    def text(self, address: int = 0) -> str:
        operands = self.operands
        if self.distance is not None:
            operands = (*operands[:-1], f"#{(address + self.distance) % 2**32:#x}")
        return f"{self.mnemonic} {', '.join(operands)}".strip() or f"0x{self.encoding[::-1].hex()}"


def register_name(name: str) -> str:
    return _ALIASES.get(name, name)


def encoding_at(code: bytes, offset: int) -> bytes:
    """The two or four bytes of the instruction there."""
    is_wide = code[offset + 1 : offset + 2] >= b"\xe8"
    return code[offset : offset + (4 if is_wide else 2)]


def it_states(encoding: bytes) -> list[int]:
    """For an IT, the core's IT state at each instruction of its block. Any other gives none.

    The state starts as the IT's low byte. Its top four bits are the condition, and its low five
    move up by one after each instruction.
    """
    states, state = [], encoding[0] if encoding[1:] == b"\xbf" else 0
    while state & 0xF:
        states.append(state)
        state = state & 0xE0 | state << 1 & 0x1F
    return states


def _disassemble(encoding: bytes) -> Any:
    if not hasattr(_threads, "capstone"):
        # Imported late, because the host's library needs no decoder.
        import capstone

        mode = capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS | capstone.CS_MODE_V8
        _threads.capstone = capstone.Cs(capstone.CS_ARCH_ARM, mode)
        _threads.capstone.detail = True
    return next(_threads.capstone.disasm(encoding, 0, 1), None)


def _named(decoded: Any, number: int) -> tuple[str, ...]:
    name = register_name(decoded.reg_name(number) or "")
    if re.fullmatch(r"d\d+", name):
        return FPU_REGISTERS[2 * int(name[1:]) :][:2]
    return (name,) if name in (*CORE_REGISTERS, *FPU_REGISTERS, "pc") else ()


def _transfer(decoded: Any, name: str, registers: tuple[str, ...], memory: Any) -> Transfer:
    is_store = name.lstrip("v").startswith(("st", "push"))
    if memory is None:
        uses_stack = name.endswith(("push", "pop"))
        base, *moved = ("sp", *registers) if uses_stack else registers
        offset = -4 * len(moved) if name.endswith(("push", "db")) else 0
        step = (offset or 4 * len(moved)) * bool(uses_stack or "!" in decoded.op_str)
        return Transfer(is_store, tuple(moved), 4, base, None, 0, offset, step, is_strict=True)
    (base,), index = _named(decoded, memory.mem.base), _named(decoded, memory.mem.index)
    width = {"b": 1, "h": 2}.get(name.removesuffix("t")[-1], 4)
    offset, step = memory.mem.disp, memory.mem.disp * ("!" in decoded.op_str)
    if "], #" in decoded.op_str:
        offset, step = 0, int(decoded.op_str.rpartition("#")[2], 0)
    data = ("pc",) if name in TABLE_BRANCHES else registers[name.startswith(EXCLUSIVE_STORES) :]
    shift = 1 if name == "tbh" else memory.shift.value
    is_strict = len(data) > 1 or name.startswith("v")
    by = index[0] if index else None
    return Transfer(is_store, data, width, base, by, shift, offset, step, is_strict)


def _data_flow(
    name: str, registers: tuple[str, ...], operands: tuple[str, ...], transfer: Transfer | None
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The registers that are read, and those that are written."""
    if transfer:
        address = (transfer.base, *filter(None, [transfer.index_register]))
        moved = (transfer.base,) * bool(transfer.step)
        if transfer.is_store:
            return address + transfer.registers, moved + registers[
                : name.startswith(EXCLUSIVE_STORES)
            ]
        return address, transfer.registers + moved
    if name in BRANCHES:
        return registers, ("pc", "lr") if name in ("bl", "blx") else ("pc",)
    if name in (*COMPARISONS, *PRELOADS, "msr", "vmsr", "vcmp", "vcmpe"):
        return registers, ()
    count = 2 if WIDE_PRODUCT.fullmatch(name) or re.match(r"d\d", "".join(operands[:1])) else 1
    if name == "vmov" and len(registers) == 4:
        count = 2
    keeps_some = (
        _KEEPS_SOME.fullmatch(name)
        or (name in _BINARY and len(operands) == 2)
        or (WIDE_PRODUCT.fullmatch(name) and not name.endswith("mull"))
        or "[" in "".join(operands[:1])
    )
    return registers[count:] + registers[:count] * bool(keeps_some), registers[:count]


def _flags(
    name: str, operands: tuple[str, ...], encoding: bytes, sets_flags: bool, is_shifted: bool
) -> tuple[tuple[str, ...], ...]:
    """The flags that are read, that are written, and that may be written."""
    if name == "mrs":
        return FLAGS * (operands[1].lower() not in ("control", "ipsr")), (), ()
    if encoding == _COPY_OF_FPU_FLAGS:
        return (), FLAGS[:4], ()
    if name == "msr":
        fields = operands[0].lower().partition("psr_")[2]
        return (), FLAGS[:5] * ("nzcvq" in fields) + FLAGS[5:] * ("g" in fields), ()
    uses_carry = name in ("adc", "sbc", "rrx") or "rrx" in operands
    read = ("C",) * uses_carry + ("GE",) * (name == "sel")
    if not sets_flags:
        return read, ("GE",) * bool(_SETS_GE.fullmatch(name)), ("Q",) * bool(_MAY_SET_Q.match(name))
    if name in SUMS:
        return read, FLAGS[:4], ()
    is_number = operands[-1].startswith("#")
    if name in SHIFTS[:-1] and not is_number:
        return read, FLAGS[:2], ("C",)  # a shift by 0 keeps it
    # A constant that is not a repeated byte is encoded as a rotation, which sets the carry too.
    is_rotated = is_number and len(encoding) == 4 and (encoding[1] & 4 or encoding[3] & 64)
    return read, FLAGS[: 3 if is_shifted or is_rotated or name in SHIFTS else 2], ()


@cache
def decode(encoding: bytes, it_state: int = 0) -> Instruction:
    """`it_state` is for an instruction in an IT block: see `it_states`."""
    # Capstone never sees an IT, after which it would take whatever came next for its block.
    if block := tuple(state >> 4 for state in it_states(encoding)):
        mnemonic = "i" + "".join("t" if x == block[0] else "e" for x in block)
        return Instruction(
            encoding, "it", mnemonic, ((*CONDITIONS, "al", "")[block[0]],), block=block
        )
    if (decoded := _disassemble(encoding)) is None:
        return Instruction(encoding)
    from capstone import arm_const as arm

    name, mnemonic = decoded.insn_name().replace("movs", "mov"), decoded.mnemonic.removesuffix(".w")
    text = re.sub(r"\b(sb|sl|fp|ip)\b", lambda alias: _ALIASES[alias[0]], decoded.op_str)
    operands, parts = tuple(_OPERAND.findall(text)), decoded.operands
    registers = tuple(y for x in parts if x.type == arm.ARM_OP_REG for y in _named(decoded, x.reg))
    numbers = tuple((x.imm + 2**31) % 2**32 - 2**31 for x in parts if x.type == arm.ARM_OP_IMM)
    transfer = shift = None
    if _TRANSFER.fullmatch(name):
        memory = next((x for x in parts if x.type == arm.ARM_OP_MEM), None)
        transfer = _transfer(decoded, name, registers, memory)
    elif name in PRELOADS:
        registers = _named(decoded, parts[0].mem.base) + _named(decoded, parts[0].mem.index)
    elif parts and parts[-1].shift.type and operands[-1][:3] in SHIFTS:
        shift = operands[-1][:3], parts[-1].shift.value

    read, written = _data_flow(name, registers, operands, transfer)
    # In an IT block, the 16-bit forms set no flags.
    has_s = mnemonic == name + "s" and not (it_state and len(encoding) == 2)
    flags = _flags(name, operands, encoding, has_s or name in COMPARISONS, bool(shift))
    condition = it_state >> 4 if it_state else ALWAYS
    if name == "b" and mnemonic[1:] in CONDITIONS:
        condition = CONDITIONS.index(mnemonic[1:])
    return Instruction(
        *(encoding, name, mnemonic, operands, registers, numbers, shift, transfer, read),
        written=tuple(x for x in written if x != "pc"),
        writes_pc="pc" in written,
        flags_read=flags[0],
        flags_written=flags[1],
        flags_maybe_written=flags[2],
        condition=condition,
    )
