"""Modelled Cortex-M4, M3 or M0+ cycles, and the deepest stack, of calls on an emulated core."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from unicorn import UC_HOOK_CODE, UC_HOOK_MEM_READ

from ed25519m4.backends.costs import Cost, Measurement, announce_rules
from ed25519m4.backends.hooks import Callbacks, CodeMap, Hook, load_hooks
from ed25519m4.backends.machine import ENTRY_SP, STACK, Machine
from ed25519m4.meter.chips import Chip
from ed25519m4.meter.cortex_m0plus import cortex_m0plus
from ed25519m4.meter.cortex_m3 import PRICES, cortex_m3
from ed25519m4.meter.timing import cortex_m4

MODELS = {"cortex-m4": cortex_m4, "cortex-m3": cortex_m3, "cortex-m0plus": cortex_m0plus}

_PAINT = b"\xc5"
_NO_LINE = 0xFFFF_FFFF


class Meter(Measurement):
    """The cost of every call that a machine made within `metered`.

    With a chip, the image lies in that chip's flash, and each call starts with empty caches.
    """

    def __init__(self, machine: Machine, chip: Chip | None = None) -> None:
        super().__init__()
        if chip:
            chip.check_core(machine.cpu)
        self.cpu = machine.cpu
        self._unmodelled = None if machine.cpu in MODELS else machine.cpu
        self._machine, self._chip = machine, chip
        self._ffi, self._library = ffi, library = load_hooks(Path(__file__).with_name("cycles.c"))
        self._code = CodeMap(ffi, machine.regions)
        stored = [region for region in machine.regions if region.in_flash]
        flash = range(stored[0].start, stored[-1].stop) if stored else range(0)
        price = MODELS.get(machine.cpu, cortex_m4)

        def decode(address: int, instruction: Any) -> None:
            instruction[0] = price(machine.encoding_at(address))

        self._callbacks = Callbacks()
        # A cffi struct does not keep alive what its members point to.
        self._members = {
            "code": self._code.struct,
            "flash_span": (flash.start, len(flash)),
            "instructions": ffi.new("struct instruction[]", self._code.halfwords + 1),
            **{
                name: ffi.new("uint64_t[]", self._code.halfwords + 1)
                for name in ("cycles_at", "runs_at", "stalls_at")
            },
            "prices": ffi.new("struct prices[]", PRICES),
            "decode": self._callbacks.new(ffi, "void(uint32_t, struct instruction *)", decode),
        }
        self._state = ffi.new("struct meter *", self._members)
        self.hooks = [Hook(UC_HOOK_CODE, library.meter_on_instruction, self._state)]
        if chip and flash:
            within = flash[0], flash[-1]
            self.hooks += [Hook(UC_HOOK_MEM_READ, library.meter_on_load, self._state, within)]

    def _reset_flash(self, chip: Chip) -> None:
        """Empties the caches."""
        # Kept, like the members above, for as long as the hook may use them.
        self._cache_lines = [
            self._ffi.new("uint32_t[]", x) for x in (chip.code_lines, chip.data_lines)
        ]
        code, data = ({"lines": lines, "capacity": len(lines)} for lines in self._cache_lines)
        cold = {
            "wait_states": chip.wait_states,
            "line_bytes": chip.line_bytes,
            "prefetches": chip.prefetch,
            "code": code,
            "data": data,
            "running_line": _NO_LINE,
            "prefetched_line": _NO_LINE,
        }
        self._state.flash = self._ffi.new("struct flash *", cold)[0]

    @property
    def elapsed(self) -> int:
        """The cycles so far of the call that is running."""
        return int(self._state.pipeline.cycles)

    def by_address(self) -> dict[int, int]:
        """The cycles of each instruction that ran, over all the calls."""
        announce_rules(self._unmodelled)
        return self._counted(self._state.cycles_at)

    def stalls_by_address(self) -> dict[int, int]:
        """The part of those cycles in which each instruction waited for flash."""
        return self._counted(self._state.stalls_at)

    def by_function(self) -> Counter[str]:
        """The cycles within each function, without its callees, over all the calls."""
        return self._totals(self.by_address())

    def instructions_by_function(self) -> Counter[str]:
        """The instructions that each function ran, over all the calls."""
        return self._totals(self._counted(self._state.runs_at))

    def stalls_by_function(self) -> Counter[str]:
        """The part of those cycles in which each function waited for flash."""
        return self._totals(self.stalls_by_address())

    def _counted(self, by_halfword: Any) -> dict[int, int]:
        return self._code.by_address(self._ffi.unpack(by_halfword, self._code.halfwords))

    def _totals(self, by_address: dict[int, int]) -> Counter[str]:
        totals: Counter[str] = Counter()
        for address, cycles in by_address.items():
            place = self._machine.image.function_at(address)
            totals[place[0] if place else "?"] += cycles
        return totals

    @contextmanager
    def observe(self, function: str) -> Iterator[None]:
        """Wraps one call. The stack is as deep as sp went, or as anything was written."""
        engine, size = self._machine.engine, ENTRY_SP - STACK
        engine.mem_write(STACK, _PAINT * size)
        self._state.pipeline = self._ffi.new("struct pipeline *", {"lowest_sp": ENTRY_SP})[0]
        if self._chip:
            self._reset_flash(self._chip)
        yield
        self._library.meter_finish(self._state)
        self._callbacks.raise_any()
        written = len(engine.mem_read(STACK, size).lstrip(_PAINT))
        pipeline = self._state.pipeline
        stack = max(ENTRY_SP - pipeline.lowest_sp, written + -written % 4)
        self.calls.append(
            Cost(
                function,
                pipeline.cycles,
                stack,
                pipeline.stalls,
                pipeline.instructions,
                self._unmodelled,
            )
        )


@contextmanager
def metered(machine: Machine, chip: Chip | None = None) -> Iterator[Meter]:
    """Measures the calls in a block: `with metered(backend.machine) as meter: ...`.

    Where threads share the backend, hold its `lock` around the block.
    """
    meter = Meter(machine, chip)
    with machine.observed(meter.observe, *meter.hooks):
        yield meter
