"""Hooks for Unicorn that are written in C, and so hundreds of times faster than Python's.

A set of hooks is NAME.c and NAME.h in a subpackage. cffi reads the header, so it declares the state
and the hook functions without Unicorn's types: the engine is `void *`. Installing the package
compiles every such pair.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import chain, compress
from pathlib import Path
from typing import Any, NamedTuple

from cffi import FFI
from unicorn import Uc, UcError, arm_const
from unicorn.unicorn_py3.unicorn import uclib

from ed25519m4.backends.headers import plain_declarations
from ed25519m4.build.shared import hook_library
from ed25519m4.image import Region

_ffi: Any = FFI()
_ffi.cdef("""
    int uc_hook_add(void *engine, size_t *handle, int type, void *callback, void *state,
                    uint64_t begin, uint64_t end, ...);
    int uc_hook_del(void *engine, size_t handle);
""")
_unicorn = _ffi.dlopen(uclib._name)


@cache
def load_hooks(source: Path) -> tuple[Any, Any]:
    """cffi's `ffi` and `lib` for NAME.c."""
    ffi = FFI()
    for header in Path(__file__).with_name("code_map.h"), source.with_suffix(".h"):
        ffi.cdef(plain_declarations(header.read_text("utf-8")))
    return ffi, ffi.dlopen(str(hook_library(source)))


class CodeMap:
    """A `struct code_map` of code_map.h, for the code among some regions."""

    def __init__(self, ffi: Any, regions: Iterable[Region]) -> None:
        self._ranges = [range(x.start, x.start + len(x.data), 2) for x in regions if x.is_code]
        self.halfwords = sum(map(len, self._ranges))
        self._spans = ffi.new("struct span[]", [(x.start, 2 * len(x)) for x in self._ranges])
        self.struct = self._spans, len(self._ranges), self.halfwords

    def index(self, address: int) -> int:
        before = 0
        for addresses in self._ranges:
            if addresses.start <= address < addresses.stop:
                return before + (address - addresses.start) // 2
            before += len(addresses)
        return before

    def by_address(self, values: Sequence[int]) -> dict[int, int]:
        """Those of an array's entries that are not 0."""
        addresses = compress(chain.from_iterable(self._ranges), values)
        return dict(zip(addresses, filter(None, values), strict=False))


class Callbacks:
    """Python functions that hooks call. An exception cannot pass through C, so it waits here."""

    def __init__(self) -> None:
        self._errors: list[BaseException] = []

    def new(
        self, ffi: Any, kind: str, function: Callable[..., Any], on_error: int | None = None
    ) -> Any:
        errors = self._errors
        return ffi.callback(kind, function, on_error, lambda _, error, __: errors.append(error))

    def raise_any(self) -> None:
        if self._errors:
            error, *_ = self._errors
            self._errors.clear()
            raise error


class Hook(NamedTuple):
    """A C function, the UC_HOOK_* events that call it, and its last argument.

    `within` is the first and the last address to watch. Unicorn takes (1, 0) to mean all.
    """

    events: int
    function: Any
    state: Any
    within: tuple[int, int] = (1, 0)

    def add(self, engine: Uc) -> int:
        """Returns the handle for `remove_hook`. The state must live until then."""
        handle = _ffi.new("size_t *")
        status = _unicorn.uc_hook_add(
            _pointer(engine), handle, self.events, self.function, self.state, *self.within
        )
        if status:
            raise UcError(status)
        # Code that is already translated would not call the hook.
        engine.ctl_flush_tb()
        return int(handle[0])


def remove_hook(engine: Uc, handle: int) -> None:
    _unicorn.uc_hook_del(_pointer(engine), handle)
    engine.ctl_flush_tb()


def register_id(name: str | None) -> int:
    """Unicorn's number for a register, or 0 for none."""
    return getattr(arm_const, f"UC_ARM_REG_{name.upper()}") if name else 0


def _pointer(engine: Uc) -> Any:
    return _ffi.cast("void *", engine._uch.value)
