"""The library's functions as its headers declare them, and the checks that follow from that."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from cffi import FFI, CDefError, FFIError

from ed25519m4.backends.base import Argument, Buffer
from ed25519m4.backends.headers import plain_declarations
from ed25519m4.build import NATIVE
from ed25519m4.errors import ArgumentError, BuildError
from ed25519m4.files import as_text

HEADERS = (
    "include/ed25519m4.h",
    "include/ed25519m4_group.h",
    "src/kernels/kernels.h",
    "src/arithmetic/scalar.h",
    "src/arithmetic/split.h",
    "src/curve/shares.h",
    "src/curve/blinding.h",
    "src/curve/conversions.h",
    "src/curve/equation.h",
)
_HOST_HEADER = "harness/immutable.h"
SEGMENT = "ed25519m4_segment"

_PROTOTYPE = re.compile(r"^(\w+)\s(\w+)\(([^()]*)\);", re.MULTILINE)
_PARAMETER = re.compile(r"(const )?(\w+) (\*)?(\w+)(\[\w*\])?")


@dataclass(frozen=True)
class Parameter:
    """One parameter. The fields after `type` describe what a pointer points to."""

    name: str
    type: str
    pointer: bool
    writable: bool
    size: int  # of one element
    least: int  # elements that it must have
    counted: bool  # whether the next parameter says how many it has


@dataclass(frozen=True)
class Function:
    """One declaration."""

    name: str
    returns: str
    parameters: tuple[Parameter, ...]

    def check(self, args: Sequence[Argument]) -> None:
        """Refuses arguments of the wrong kind, and buffers that the call would overrun."""
        if len(args) != len(self.parameters):
            raise ArgumentError(
                f"{self.name} takes {len(self.parameters)} arguments, not {len(args)}"
            )
        for index, parameter in enumerate(self.parameters):
            count = args[index + 1] if parameter.counted else None
            elements = count if isinstance(count, int) else parameter.least
            if problem := self._problem(parameter, args[index], elements):
                raise ArgumentError(f"{self.name}: {parameter.name} {problem}")

    def _problem(self, parameter: Parameter, value: Argument, elements: int) -> str | None:
        if not parameter.pointer:
            fits = isinstance(value, int) and 0 <= value < 1 << 8 * parameter.size
            return None if fits else f"must be an int that fits {parameter.type}"
        if value is None:
            # A kernel may ignore a pointer, such as a table that no step names.
            # The protected calls refuse null entropy themselves.
            may_be_null = self.name.startswith("em4_") or parameter.name == "entropy"
            return "must not be null" if elements and not may_be_null else None
        if parameter.type == SEGMENT:
            if not isinstance(value, list | tuple) or not all(isinstance(x, Buffer) for x in value):
                return "must be a list of buffers"
            return f"has {len(value)} entries, not {elements}" if len(value) < elements else None
        if not isinstance(value, Buffer):
            return "must be bytes, a bytearray or a memoryview"
        view = memoryview(value)
        if not view.c_contiguous:
            return "must be contiguous"
        if parameter.writable and view.readonly:
            return "must be writable"
        needed = elements * parameter.size
        return f"needs {needed} bytes, and has {view.nbytes}" if view.nbytes < needed else None


@dataclass(frozen=True)
class Declarations:
    """Both headers, as read by cffi."""

    ffi: FFI
    functions: Mapping[str, Function]

    def checked(self, name: str, args: Sequence[Argument]) -> Function:
        """The function of that name, once it has accepted the arguments."""
        function = self.functions.get(name)
        if function is None:
            raise ArgumentError(f"the headers declare no function {name}")
        function.check(args)
        return function


def declarations(source: Path | None = None) -> Declarations:
    """The declarations of the library, or of an edited copy."""
    # An amalgamation has no internal headers, so those of the installed library describe it.
    root = source if source and Path(source, HEADERS[0]).exists() else NATIVE
    # Nor has an export the host's own.
    host_root = root if Path(root, _HOST_HEADER).exists() else NATIVE
    paths = [*(Path(root, name) for name in HEADERS), Path(host_root, _HOST_HEADER)]
    return _parse("\n".join(as_text(path.read_bytes()) for path in paths))


@cache
def _parse(headers: str) -> Declarations:
    text = plain_declarations(headers)
    ffi = FFI()
    try:
        ffi.cdef(text)
    except (CDefError, FFIError) as error:
        raise BuildError(f"cannot read the headers: {str(error).splitlines()[0]}") from error
    # cffi's types forget const and the lengths of array parameters, so those come from the text.
    functions = {
        name: Function(name, returns, _parameters(ffi, listed))
        for returns, name, listed in _PROTOTYPE.findall(text)
    }
    return Declarations(ffi, functions)


def _parameters(ffi: FFI, listed: str) -> tuple[Parameter, ...]:
    found = _PARAMETER.findall(" ".join(listed.split()))
    parameters = []
    for index, (const, written, star, name, length) in enumerate(found):
        kind = "uint32_t" if written == "void" else written  # a table of either kind of entry
        before_size = any(after[1:3] == ("size_t", "") for after in found[index + 1 : index + 2])
        if length:
            least = 0 if length == "[]" else ffi.sizeof(f"char{length}")
        else:
            least = int(ffi.typeof(kind).kind in ("struct", "union") and kind != SEGMENT)
        parameters.append(
            Parameter(
                name=name,
                type=kind,
                pointer=bool(star or length),
                writable=not const,
                size=ffi.sizeof(kind),
                least=least,
                counted=bool(star) and not least and before_size,
            )
        )
    return tuple(parameters)
