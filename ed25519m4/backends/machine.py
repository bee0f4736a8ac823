"""A Cortex-M core in Unicorn, which calls the functions of one image by the AAPCS."""

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from itertools import pairwise
from pathlib import Path

import unicorn
from unicorn import arm_const

from ed25519m4.backends.boot_rom import with_boot_rom
from ed25519m4.backends.emulated import ARENA_BYTES, HANG_SECONDS
from ed25519m4.backends.hooks import Callbacks, Hook, load_hooks, remove_hook
from ed25519m4.build import DEFAULT_CPU
from ed25519m4.build.cpus import CPUS
from ed25519m4.errors import ContractError, EmulationError, Error
from ed25519m4.image import Image, Region
from ed25519m4.image.decoder import encoding_at
from ed25519m4.image.description import description_of

# The workbench's own memory lies where no chip that we know of has any, so that an image may be
# linked for any address. Unmapped memory lies around each region, so that an overrun is a crash.
RESERVED = range(0x3C00_0000, 0x4000_0000)
RETURN = 0x3C00_0000
STACK, STACK_SIZE = 0x3D00_0000, 1 << 16
ARENA = 0x3E00_0000
UNSTEADY = 0x3F80_0000  # free for memory whose reads are under a check's control
CCR = 0xE000_ED14  # the core's Configuration and Control Register
ENTRY_SP = STACK + STACK_SIZE - 64  # arguments after the fourth lie above it

_PAGE = 0x400
_CALLER_FRAME = bytes(range(0x80, 0x80 + STACK + STACK_SIZE - ENTRY_SP))
_ARGUMENTS = [arm_const.UC_ARM_REG_R0 + number for number in range(4)]

# Called with a function's name. The context that it returns is entered around the call.
Observer = Callable[[str], AbstractContextManager[object]]


def new_engine(cpu: str) -> unicorn.Uc:
    """A core with no memory yet."""
    if not (nearest := CPUS[cpu].unicorn):
        raise Error(f"Unicorn lacks instructions of {cpu}: use the qemu-system backend")
    # With UC_MODE_MCLASS, Unicorn ignores the model and gives a Cortex-M33.
    engine = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
    model = nearest.upper().replace("-", "_")
    engine.ctl_set_cpu_model(getattr(arm_const, f"UC_CPU_ARM_{model}"))
    return engine


def memory_of(image: Image) -> list[Region]:
    """The image's regions, as a call finds them."""
    for region in image.regions:
        if region.start < RESERVED.stop and region.stop > RESERVED.start:
            raise Error(f"{image.path} uses {region.start:#x}, where the workbench keeps its stack")
    regions = with_boot_rom(image, RETURN + _PAGE)
    if not description_of(image).profile.ram_table:
        return regions
    # A library with its combs in RAM asks the core whether a data cache is on.
    return [*regions, Region(CCR, 4, bytes(4), is_writable=False, is_code=False, in_flash=False)]


def map_regions(engine: unicorn.Uc, regions: Sequence[Region], may_write: bool = True) -> None:
    """Regions may share a page, which then allows what either does."""
    pages = [range(x.start // _PAGE, -(-x.stop // _PAGE)) for x in regions]
    for first, end in pairwise(sorted({edge for x in pages for edge in (x.start, x.stop)})):
        if owners := [x for x, own in zip(regions, pages, strict=True) if first in own]:
            access = unicorn.UC_PROT_READ
            access |= unicorn.UC_PROT_EXEC * any(x.is_code for x in owners)
            access |= unicorn.UC_PROT_WRITE * any(x.is_writable and may_write for x in owners)
            engine.mem_map(first * _PAGE, (end - first) * _PAGE, access)
    for region in regions:
        if region.data:
            engine.mem_write(region.start, region.data)


class Machine:
    """Every call is checked to preserve r4-r11, s16-s31, sp and its caller's frame."""

    def __init__(self, image: Image, cpu: str = DEFAULT_CPU) -> None:
        self.image, self.cpu = image, cpu
        self.engine = new_engine(cpu)
        self.regions = memory_of(image)
        own = [(STACK, STACK_SIZE, b"", True, False), (ARENA, ARENA_BYTES, b"", True, False)]
        own.append((RETURN, _PAGE, b"", False, True))
        map_regions(self.engine, [*self.regions, *(Region(*x, in_flash=False) for x in own)])

        names = [f"r{number}" for number in range(4, 12)]
        names += [f"s{number}" for number in range(16, 32) if CPUS[cpu].fpu]
        self._preserved = {name: 0x5AFE_0000 + 0x101 * index for index, name in enumerate(names)}
        self._preserved["sp"] = ENTRY_SP
        self._preserved_ids = [
            getattr(arm_const, f"UC_ARM_REG_{name.upper()}") for name in self._preserved
        ]
        self.engine.reg_write_batch(
            [
                *zip(self._preserved_ids, self._preserved.values(), strict=True),
                (arm_const.UC_ARM_REG_LR, RETURN | 1),
            ]
        )
        # Each call starts from this state, so none sees what an earlier one left in a register.
        self._entry_state = self.engine.context_save()

        ffi, library = load_hooks(Path(__file__).with_name("watchdog.c"))
        # Python handles Ctrl-C only while it runs, so the watchdog calls it now and then.
        self._callbacks = Callbacks()
        self._is_interrupted = self._callbacks.new(ffi, "int(void)", lambda: 0, on_error=1)
        self._watchdog = ffi.new("struct watchdog *", {"is_interrupted": self._is_interrupted})
        Hook(unicorn.UC_HOOK_BLOCK, library.watchdog_on_block, self._watchdog).add(self.engine)
        self._observers: list[Observer] = []

    def encoding_at(self, address: int) -> bytes:
        """The instruction that lies there now."""
        first = bytes(self.engine.mem_read(address, 2))
        return bytes(self.engine.mem_read(address, len(encoding_at(first + bytes(2), 0))))

    @contextmanager
    def watching(self, function: str, action: Callable[..., object]) -> Iterator[None]:
        """Within the block, the action gets r0 to r3 at each entry to a function, if it exists."""
        entry = self.image.symbols.get(function, RETURN) & ~1
        hook = self.engine.hook_add(
            unicorn.UC_HOOK_CODE,
            lambda engine, *_: action(*engine.reg_read_batch(_ARGUMENTS)),
            begin=entry,
            end=entry,
        )
        self.engine.ctl_flush_tb()  # code that is already translated would not call the hook
        try:
            yield
        finally:
            self.engine.hook_del(hook)
            self.engine.ctl_flush_tb()

    @contextmanager
    def observed(self, observer: Observer, *hooks: Hook) -> Iterator[None]:
        """Within the block, the hooks run and the observer wraps each call."""
        with ExitStack() as undo:
            for hook in hooks:
                undo.callback(remove_hook, self.engine, hook.add(self.engine))
            self._observers.append(observer)
            undo.callback(self._observers.remove, observer)
            yield

    def call(self, function: str, words: Sequence[int] = (), timeout: float = HANG_SECONDS) -> int:
        """Returns r0. `timeout` is in seconds."""
        self.engine.context_restore(self._entry_state)
        for register, word in zip(_ARGUMENTS, words, strict=False):
            self.engine.reg_write(register, word)
        stacked = words[len(_ARGUMENTS) :]
        frame = _CALLER_FRAME[4 * len(stacked) :]
        self.engine.mem_write(ENTRY_SP, struct.pack(f"<{len(stacked)}I", *stacked) + frame)
        self._watchdog.seconds_left, self._watchdog.last_look = timeout, 0
        with ExitStack() as observing:
            for observer in self._observers:
                observing.enter_context(observer(function))
            try:
                self.engine.emu_start(self.image.symbols[function], RETURN)
            except unicorn.UcError as error:
                self._check_contracts()
                raise EmulationError(f"{function} crashed at {self._where()}: {error}") from None
            self._callbacks.raise_any()
            result = self._result(function, timeout)
            if self.engine.mem_read(ENTRY_SP + 4 * len(stacked), len(frame)) != frame:
                raise EmulationError(f"{function} wrote to its caller's frame")
            return result

    def _check_contracts(self) -> None:
        """The checking build traps in one function, whose arguments say what went wrong."""
        place = self.image.function_at(self.engine.reg_read(arm_const.UC_ARM_REG_PC))
        if place and place[0] == "em4_contract_broken":
            strings = map(self.image.string_at, self.engine.reg_read_batch(_ARGUMENTS[:2]))
            raise ContractError(*strings) from None

    def _result(self, function: str, timeout: float) -> int:
        pc, r0, *after = self.engine.reg_read_batch(
            [arm_const.UC_ARM_REG_PC, arm_const.UC_ARM_REG_R0, *self._preserved_ids]
        )
        if pc != RETURN:
            how = f"hung for {timeout:g} s" if self._watchdog.seconds_left < 0 else "stopped"
            raise EmulationError(f"{function} {how} at {self._where()}")
        pairs = zip(self._preserved.items(), after, strict=True)
        if changed := [name for (name, before), now in pairs if now != before]:
            raise EmulationError(f"{function} did not preserve {', '.join(changed)}")
        return int(r0)

    def _where(self) -> str:
        return self.image.describe(self.engine.reg_read(arm_const.UC_ARM_REG_PC))
