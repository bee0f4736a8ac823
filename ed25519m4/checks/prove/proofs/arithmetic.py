"""The kernels that compute one formula of their inputs. Their ranges are in their contracts."""

from collections.abc import Callable
from inspect import signature

from ed25519m4.checks.prove.calls import Call
from ed25519m4.checks.prove.code import Code
from ed25519m4.checks.prove.contracts import HALF_PRODUCTS
from ed25519m4.checks.prove.failure import require
from ed25519m4.checks.prove.machine import Machine
from ed25519m4.checks.prove.numbers import Number, joined, unknown
from ed25519m4.checks.prove.routines import number_in, prove_contract, prove_value, stand_in_exactly
from ed25519m4.checks.prove.witnesses import with_witnesses
from ed25519m4.reference.field import P

# What `out` is mod p. A formula's parameters are named as in C, and all but `factor` are elements.
FIELD_KERNELS: dict[str, Callable[..., Number]] = {
    "em4_fe_add": lambda a, b: a + b,
    "em4_fe_sub": lambda a, b: a - b,
    "em4_fe_mul": lambda a, b: a * b,
    "em4_fe_freeze": lambda a: a,
}
# The arithmetic of armv7m/ and armv6m/.
LIMB_ROUTINES: dict[str, Callable[..., Number]] = {
    "em4_limbs_load": lambda a: a,
    "em4_limbs_store": lambda a: a,
    "em4_limbs_add": lambda a, b: a + b,
    "em4_limbs_sub": lambda a, b: a - b,
    "em4_limbs_mul": lambda a, b: a * b,
    "em4_limbs_square": lambda b: b * b,
    "em4_limbs_scale": lambda a, factor: a * factor,
}


def prove_half_product(code: Code, routine: str) -> None:
    require(code.limbs_from in HALF_PRODUCTS, f"the kernel set has a contract for {routine}")
    prove_contract(code, HALF_PRODUCTS[code.limbs_from][routine])


def prove_formula(code: Code, routine: str, formula: Callable[..., Number], **counts: int) -> None:
    machine = Machine(code)
    for callee in HALF_PRODUCTS.get(code.limbs_from, {}).values():
        stand_in_exactly(machine, callee)
    out, names = machine.allocate("out", 32, writable=True), signature(formula).parameters
    elements = {x: machine.allocate(x, 32) for x in names if x != "factor"}
    words = {x: unknown() for x in names if x not in elements}
    call = Call(machine, routine, out=out, **elements, **words, **counts)
    operands = [
        joined(call.any_number(elements[x])) if x in elements else call.any_word(x) for x in names
    ]
    # The fuzzer calls the operands a and b.
    with with_witnesses(dict(zip("ab", operands, strict=False))), call.run():
        prove_value(number_in(machine, out.read_words(8)), formula(*operands), P, "the result")


def prove_muladd(code: Code, count: int) -> None:
    machine = Machine(code)
    out = machine.allocate("sum", 4 * (count + 4), writable=True)
    x, factor = machine.allocate("x", 4 * count), machine.allocate("factor", 16)
    call = Call(machine, "em4_words_muladd", sum=out, x=x, count=count, factor=factor)
    inputs = {"total": (out, count), "x": (x, count), "factor": (factor, 4)}
    given = {name: joined(call.any_number(at, words=n)) for name, (at, n) in inputs.items()}
    with with_witnesses(given), call.run():
        got = number_in(machine, out.read_words(count + 4))
        prove_value(got, given["total"] + given["x"] * given["factor"], 0, "the result")
