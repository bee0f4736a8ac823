"""What one Thumb instruction costs on a Cortex-M4, and which registers tie it to others."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from ed25519m4.image.decoder import CORE_REGISTERS, TABLE_BRANCHES, decode


class Role(IntEnum):
    """`enum role` of cycles.h."""

    COMPUTE = 0
    LOAD = 1
    STORE = 2
    OTHER = 3


class Price(NamedTuple):
    """`struct instruction` of cycles.h."""

    size: int
    role: Role
    cycles: int
    taken: int = 2
    conditions: int = 0
    results: int = 0
    address: int = 0
    factors: int = 0
    priced_as: int = 0
    left: int = 0
    right: int = 0
    ignores_alignment: bool = False


_BITS = {name: 1 << number for number, name in enumerate((*CORE_REGISTERS, "pc"))}
_MULTIPLY = re.compile(r"mul|ml[as]|umull|umlal|umaal|sm(ul|ua|us|la|ls|m)\w*")


def _mask(registers: Iterable[str | None]) -> int:
    return sum({_BITS.get(register or "", 0) for register in registers})


@cache
def cortex_m4(encoding: bytes) -> Price:
    """An undefined instruction is about to fault, so its price is moot."""
    instruction = decode(encoding)
    name, registers = instruction.name, instruction.registers
    plain = Price(instruction.size, Role.COMPUTE, cycles=1, results=_mask(instruction.written))
    if transfer := instruction.transfer:
        # A push or a pop waits for no address.
        address = () if name.endswith(("push", "pop")) else (transfer.base, transfer.index_register)
        plain = plain._replace(address=_mask(address))
        if name in TABLE_BRANCHES:
            return plain._replace(role=Role.OTHER, cycles=4)
        if transfer.is_strict:
            return plain._replace(role=Role.OTHER, cycles=1 + len(transfer.registers))
        if transfer.is_store:
            return plain._replace(role=Role.STORE, cycles=1 + bool(transfer.index_register))
        return plain._replace(role=Role.LOAD, cycles=2)
    if _MULTIPLY.fullmatch(name):
        return plain._replace(factors=_mask(instruction.read[:2]))
    if name == "b" and instruction.size == 2:
        # Even if it is not taken, a load relative to pc waits for it.
        return plain._replace(taken=1, results=_BITS["pc"])
    if instruction.distance is not None or (name, registers) == ("bx", ("lr",)):
        return plain._replace(taken=1)
    if instruction.block:
        return plain._replace(role=Role.OTHER, conditions=len(instruction.block))
    if name in ("sdiv", "udiv"):
        return plain._replace(cycles=12)
    if name == "vmov" and sum(register in _BITS for register in registers) == 2:
        return plain._replace(cycles=2)
    return plain
