"""What a block of calls on keys would cost on a Cortex-M4, or does cost on a board."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..backends import Argument, Backend
from ..backends.costs import Cost, Measurement
from ..errors import Error
from .base import route


@contextmanager
def measure(chip: str | None = None) -> Iterator[Measurement]:
    """Measures the calls that this thread makes in the block, on keys of unicorn or of a board.

    With a chip, such as "stm32f407", unicorn's run from its flash; otherwise at zero wait states.
    A board counts its own cycles, which are never added to modelled ones.
    Keys on other backends are not counted. A block that measures nothing is an error.
    """
    # Imported late, because only a measurement needs the emulator.
    from ..backends.board import BoardBackend
    from ..backends.unicorn import UnicornBackend
    from ..meter import Meter
    from ..meter.chips import chip_named

    model = None if chip is None else chip_named(chip)
    measurement, onward = Measurement(), route.get()
    meters: dict[Backend, Meter] = {}

    def call(backend: Backend, function: str, args: tuple[Argument, ...]) -> int | None:
        if not isinstance(backend, UnicornBackend | BoardBackend):
            return onward(backend, function, args)
        is_counted = isinstance(backend, BoardBackend)
        if (is_counted and model) or any(x.counted != is_counted for x in measurement.calls[:1]):
            raise Error("a board's counts take no chip=, and no key of unicorn in the same block")
        if isinstance(backend, BoardBackend):
            with backend.lock:
                backend.require_counter()
                result = onward(backend, function, args)
                answer = backend.last
            if answer.wrapped:
                raise Error(f"{function} takes more cycles than SysTick can count")
            measurement.calls.append(Cost(function, answer.count, answer.stack, counted=True))
            return result
        # The meter is attached for one call at a time, so other threads' calls pass it by.
        with backend.lock:
            if backend not in meters:
                meters[backend] = Meter(backend.machine, model and model.running(backend.profile))
            meter = meters[backend]
            with backend.machine.observed(meter.observe, *meter.hooks):
                result = onward(backend, function, args)
            measurement.calls.append(meter.calls[-1])
        return result

    token = route.set(call)
    try:
        yield measurement
    finally:
        route.reset(token)
    if not measurement.calls:
        raise Error(
            'nothing was measured: the block must use a key with backend="unicorn", or a board'
        )
