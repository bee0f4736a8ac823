"""The field kernels, against Python's integers."""

from collections.abc import Callable
from operator import add, mul, sub

from ed25519m4.calls.caller import OUT, Caller
from ed25519m4.calls.draw import Draw, quotient
from ed25519m4.checks.fuzz.operations.base import MOST_COUNT, Inputs, Operation, Outputs, require
from ed25519m4.reference.field import P
from ed25519m4.reference.scalar import decode


def residue(data: bytes) -> int | str:
    """An em4_fe modulo p, if it is in range."""
    value = decode(data)
    return value % P if value <= 2 * P else f"{value:#x}, which is above 2p"


def _binary(
    name: str, apply: Callable[[int, int], int], partner: Callable[[Draw, int], int]
) -> Operation:
    def generate(draw: Draw) -> Inputs:
        a = draw.element()
        b = a if draw.chance(0.05) else partner(draw, a)
        return {"a": b, "b": a} if apply is mul and draw.chance(0.5) else {"a": a, "b": b}

    def run(call: Caller, a: int, b: int) -> Outputs:
        require(max(a, b) <= 2 * P)
        return {"out mod p": residue(*call(name, OUT, a, b, same=(1, 2)))}

    return Operation(
        name, 200, generate, run, lambda a, b: {"out mod p": apply(a, b) % P}, "integers"
    )


def _addend(draw: Draw, a: int) -> int:
    return draw.spelling(draw.element() - a) if draw.chance(0.5) else draw.element()


def _subtrahend(draw: Draw, a: int) -> int:
    return draw.spelling(a - draw.element()) if draw.chance(0.5) else draw.element()


def _square(call: Caller, a: int, times: int) -> Outputs:
    require(a <= 2 * P and 1 <= times <= MOST_COUNT)
    return {"out mod p": residue(*call("em4_fe_square", OUT, a, times, same=(1,)))}


def _freeze(call: Caller, a: int) -> Outputs:
    require(a <= 2 * P)
    return {"out": decode(*call("em4_fe_freeze", OUT, a, same=(1,)))}


def _invertible(draw: Draw) -> Inputs:
    a = draw.element()
    return {"a": draw.spelling(quotient(1, a)) if draw.chance(0.4) else a}


def _invert(call: Caller, a: int) -> Outputs:
    require(a <= 2 * P)
    return {"out mod p": residue(*call("em4_fe_invert_divsteps", OUT, a, same=(1,)))}


OPERATIONS = (
    _binary("em4_fe_add", add, _addend),
    _binary("em4_fe_sub", sub, _subtrahend),
    _binary("em4_fe_mul", mul, Draw.cofactor),
    Operation(
        "em4_fe_square",
        200,
        lambda draw: {"a": draw.root(), "times": draw.choice((1, 1, 1, 2, draw.randint(3, 260)))},
        _square,
        lambda a, times: {"out mod p": pow(a, pow(2, times, P - 1), P)},
        "integers",
    ),
    Operation(
        "em4_fe_freeze",
        100,
        lambda draw: {"a": draw.element()},
        _freeze,
        lambda a: {"out": a % P},
        "integers",
    ),
    Operation(
        "em4_fe_invert_divsteps",
        60,
        _invertible,
        _invert,
        lambda a: {"out mod p": quotient(1, a)},
        "integers",
    ),
)
