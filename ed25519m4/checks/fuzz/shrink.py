"""Simplifies a failing case for as long as it keeps failing."""

import time
from collections.abc import Iterator
from dataclasses import replace

from ed25519m4.checks.fuzz.cases import ANY_LENGTH, UNFIT, Case, Mismatch
from ed25519m4.checks.fuzz.operations.base import Value
from ed25519m4.checks.fuzz.session import Session

SHRINK_SECONDS = 10.0


def _smaller_numbers(number: int) -> Iterator[int]:
    """Clears ever shorter runs of bits."""
    for width in 1 << number.bit_length().bit_length(), 128, 32, 8, 1:
        if number.bit_length() <= 512 * width:
            for shift in reversed(range(0, number.bit_length(), width)):
                if run := number & ((1 << width) - 1 << shift):
                    yield number ^ run
    if number > 1:
        yield 1


def _simpler(name: str, value: Value) -> Iterator[Value]:
    if isinstance(value, int):
        yield from _smaller_numbers(value)
    elif isinstance(value, bytes):
        if name in ANY_LENGTH and value:
            yield from (b"", value[: len(value) // 2], value[:-128], value[:-1])
        for number in _smaller_numbers(int.from_bytes(value, "little")):
            yield number.to_bytes(len(value), "little")
    else:
        for index, item in enumerate(value):
            yield value[:index] + value[index + 1 :]
            for number in _smaller_numbers(item) if item < 2**16 else ():
                yield [*value[:index], number, *value[index + 1 :]]


def shrink(session: Session, mismatch: Mismatch) -> Mismatch:
    """`session` has the mismatch's backend alone."""
    deadline = time.monotonic() + SHRINK_SECONDS

    def failing(case: Case) -> Mismatch | None:
        try:
            return session.mismatch([case]) if time.monotonic() < deadline else None
        except UNFIT:
            return None

    def improved(case: Case, name: str) -> Mismatch | None:
        values = _simpler(name, case.inputs[name])
        cases = (replace(case, inputs={**case.inputs, name: value}) for value in values)
        return next(filter(None, map(failing, cases)), None)

    mismatch = failing(replace(mismatch.case, placement=0)) or mismatch
    before = None
    while mismatch is not before:
        before = mismatch
        for name in before.case.inputs:
            while better := improved(mismatch.case, name):
                mismatch = better
    return mismatch
