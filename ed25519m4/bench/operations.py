"""What is measured: the calls that have a title in the table of calls, and the field's kernels."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from random import Random

from ed25519m4.backends import Backend
from ed25519m4.calls.caller import OUT, Caller
from ed25519m4.calls.entry import Call, run_function
from ed25519m4.calls.table import CALLS
from ed25519m4.calls.values import MESSAGE_BYTES as MESSAGE_BYTES
from ed25519m4.calls.values import arbitrary
from ed25519m4.image.description import PUBLIC_PREFIX
from ed25519m4.reference.field import P
from ed25519m4.reference.scalar import decode

LONG_MESSAGE_BYTES = 1 << 16
SQUARINGS = 100
SEED_HASH = "ed25519m4_sha512"

# It makes the calls that count, and returns whether their results are right.
Case = Callable[[], bool]


@dataclass(frozen=True)
class Operation:
    """`case` prepares one sample from a label. Cycles are divided by `units`.

    An operation of many units is long, and is run once.
    """

    title: str
    function: str
    case: Callable[[Backend, str], Case]
    units: int = 1


def _case(call: Call, backend: Backend, label: str, length: int = MESSAGE_BYTES) -> Case:
    caller, message = Caller(backend), arbitrary(label, length)
    values = call.values(label, message=message)
    expected = call.oracle and call.oracle(call.values(label, message=message))
    call.prepare(caller, values)
    # A verifier that accepts everything would otherwise pass.
    is_strict = True
    if "signature" in call.parameter_names and not call.secrets:
        forged = call.values(label, signature=values["signature"], message=message[::-1])
        is_strict = call.run(caller, forged)["status"] != call.success
    # Other libraries hash the seed in every signature. Our key pair holds that hash.
    hashes_seed = "key" in call.secrets.split() and backend.is_ours and backend.has(SEED_HASH)

    def run() -> bool:
        if hashes_seed:
            caller(SEED_HASH, OUT, values["seed"], 32)
        outputs = run_function(caller, call.function, values)
        wanted = {
            name: x for name, x in (expected or {}).items() if backend.is_ours or name != "key"
        }
        return (
            is_strict
            and outputs.get("status", 0) == call.success
            and outputs.items() >= wanted.items()
            and (not call.accepts or call.accepts(values))
        )

    return run


def _of_call(call: Call, title: str = "", is_long: bool = False) -> Operation:
    case = partial(_case, call, length=LONG_MESSAGE_BYTES if is_long else MESSAGE_BYTES)
    return Operation(title or call.title, call.function, case, LONG_MESSAGE_BYTES if is_long else 1)


def with_message_of(length: int, operation: Operation) -> Operation:
    """An operation on a long message becomes a whole call on that many bytes."""
    if operation.units != LONG_MESSAGE_BYTES:
        return operation
    title = f"{operation.title.partition(',')[0]}, {length:,} bytes"
    call = CALLS[operation.function.removeprefix(PUBLIC_PREFIX)]
    return Operation(title, call.function, partial(_case, call, length=length))


def _of_kernel(
    title: str, function: str, formula: Callable[..., int], operands: int, *counts: int
) -> Operation:
    """libsodium does not expose its field, so Python's integers are the oracle."""

    def case(backend: Backend, label: str) -> Case:
        random = Random(label)
        inputs = [random.randrange(1, P) for _ in range(operands)]
        call = partial(Caller(backend), function, OUT, *inputs, *counts)
        return lambda: (decode(*call()) - formula(*inputs)) % P == 0

    return Operation(title, function, case, *counts)


OPERATIONS = {
    **{x.name: _of_call(x, is_long=x.name == "sha512") for x in CALLS.values() if x.title},
    "sign_long": _of_call(CALLS["sign"], "Sign, a byte of a long message", is_long=True),
}

KERNELS = {
    "add": _of_kernel("Add", "em4_fe_add", operator.add, 2),
    "subtract": _of_kernel("Subtract", "em4_fe_sub", operator.sub, 2),
    "multiply": _of_kernel("Multiply", "em4_fe_mul", operator.mul, 2),
    "square": _of_kernel("Square", "em4_fe_square", lambda a: a * a, 1, 1),
    "square_chained": _of_kernel(
        f"Square, each of {SQUARINGS}",
        "em4_fe_square",
        lambda a: pow(a, 2**SQUARINGS, P),
        1,
        SQUARINGS,
    ),
    "invert": _of_kernel(
        "Invert, by divsteps", "em4_fe_invert_divsteps", lambda a: pow(a, -1, P), 1
    ),
}
