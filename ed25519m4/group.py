"""The reference's points, scalars and ristretto255, with the library doing their arithmetic.

A protocol's source runs on either module. Here each operator is a call of ed25519m4_group.h, so
`measure` prices it. Python's own handling of the values is not constant time, and wipes nothing.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import ClassVar, TypeVar

from . import reference
from .backends import Argument, Backend
from .backends.codes import ERROR_DIFFERENT
from .backends.reference_kernels import packed
from .errors import InvalidValueError
from .keys.base import route, shared_backend
from .keys.buffers import borrowed, sized
from .profiles import Profile
from .reference import Fe, L
from .reference.scalar import COFACTOR, decode, encode

__all__ = [
    "BASE",
    "IDENTITY",
    "RISTRETTO_BASE",
    "RISTRETTO_IDENTITY",
    "Fe",
    "L",
    "Point",
    "Ristretto",
    "Scalar",
    "running_on",
]

_ELEMENT_BYTES = 128
_Self = TypeVar("_Self", bound="_Element")

_chosen: ContextVar[Backend | None] = ContextVar("backend", default=None)


@contextmanager
def running_on(backend: str | Backend, profile: str | Profile | None = None) -> Iterator[Backend]:
    """Runs this thread's arithmetic in the block there, and not on `host`.

    A value belongs to no backend, so it may be made on one and used on another.
    """
    opened = shared_backend(backend, profile)
    token = _chosen.set(opened)
    try:
        yield opened
    finally:
        _chosen.reset(token)


def _call(name: str, *args: Argument) -> int | None:
    backend = _chosen.get() or shared_backend("host", None)
    return route.get()(backend, f"ed25519m4_{name}", args)


def _output(
    size: int, name: str, *args: Argument, refusal: str = "the point is not on the curve"
) -> bytes:
    output = bytearray(size)
    if _call(name, output, *args):
        raise InvalidValueError(refusal)
    return bytes(output)


class Scalar(reference.Scalar):
    """An integer modulo l. Python converts it to and from integers, and compares it."""

    __slots__ = ()

    @classmethod
    def _of(cls, name: str, *args: Argument) -> Scalar:
        return cls(decode(_output(32, f"scalar_{name}", *args)))

    @classmethod
    def from_bytes(cls, data: bytes) -> Scalar:
        """Raises ValueError unless these are the 32 bytes of a number below l."""
        data = sized(data, 32, "a scalar")
        if _call("scalar_check_canonical", data):
            raise InvalidValueError("the encoding is not canonical: the scalar is not below l")
        return cls(decode(data))

    @classmethod
    def from_uniform(cls, data: bytes) -> Scalar:
        return cls._of("reduce", sized(data, 64, "the uniform input"))

    @classmethod
    def from_hash(cls, data: bytes) -> Scalar:
        message = borrowed(data, "a message")
        return cls.from_uniform(_output(64, "sha512", message, len(message)))

    @classmethod
    def random(cls) -> Scalar:
        return cls.from_uniform(os.urandom(64)) or cls.random()

    def _with(self, name: str, other: object) -> Scalar:
        n = self._integer(other)
        return NotImplemented if n is None else self._of(name, bytes(self), encode(n % L))

    def __add__(self, other: reference.Scalar | int) -> Scalar:
        return self._with("add", other)

    def __sub__(self, other: reference.Scalar | int) -> Scalar:
        return self._with("sub", other)

    def __mul__(self, other: reference.Scalar | int) -> Scalar:
        return self._with("mul", other)

    __rmul__ = __mul__

    def __rsub__(self, other: reference.Scalar | int) -> Scalar:
        n = self._integer(other)
        return NotImplemented if n is None else Scalar(n) - self

    def __neg__(self) -> Scalar:
        return 0 - self

    def __pow__(self, exponent: int) -> Scalar:
        if not isinstance(exponent, int):
            return NotImplemented
        if exponent < 0:
            return self.inverse() ** -exponent
        power = self if exponent else Scalar(1)
        for bit in f"{exponent:b}"[1:]:
            power = power * power * self if bit == "1" else power * power
        return power

    def inverse_or_zero(self) -> Scalar:
        return self._of("invert", bytes(self)) if self else self


def _factor(k: int | reference.Scalar) -> bytes:
    """The curve has 8l points, so this has the same multiples as k for a point of any order."""
    return encode(int(k) % (COFACTOR * L))


class _Element:
    """Immutable. It holds the C struct, whose bytes are the same on every backend."""

    __slots__ = ("_struct",)
    _prefix: ClassVar[str]

    def __init__(self, struct: bytes) -> None:
        self._struct = sized(struct, _ELEMENT_BYTES, "the library's struct")

    @classmethod
    def _of(cls: type[_Self], name: str, *args: Argument, **refusal: str) -> _Self:
        return cls(_output(_ELEMENT_BYTES, f"{cls._prefix}_{name}", *args, **refusal))

    @classmethod
    def from_bytes(cls: type[_Self], data: bytes) -> _Self:
        """Raises ValueError unless this is a canonical encoding. Any order will do."""
        refusal = f"this is the canonical encoding of no {cls.__name__}"
        return cls._of("decode_any", sized(data, 32, "an encoding"), refusal=refusal)

    def __bytes__(self) -> bytes:
        return _output(32, f"{self._prefix}_encode", self._struct)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        status = _call(f"{self._prefix}_check_equal", self._struct, other._struct)
        if status not in (0, ERROR_DIFFERENT):
            raise InvalidValueError("the point is not on the curve")
        return status == 0

    def __hash__(self) -> int:
        return hash(bytes(self))

    def __add__(self: _Self, other: _Self) -> _Self:
        if not isinstance(other, type(self)):
            return NotImplemented
        return self._of("add", self._struct, other._struct)

    def __sub__(self: _Self, other: _Self) -> _Self:
        if not isinstance(other, type(self)):
            return NotImplemented
        return self._of("sub", self._struct, other._struct)

    def __neg__(self: _Self) -> _Self:
        return self._of("sub", IDENTITY._struct, self._struct)

    def __mul__(self: _Self, k: int | reference.Scalar) -> _Self:
        if not isinstance(k, int | reference.Scalar):
            return NotImplemented
        if self._struct is BASE._struct:
            return self._of("mul_base", _factor(k))
        return self._of("mul", _factor(k), self._struct)

    __rmul__ = __mul__


class Point(_Element):
    """A point of the Edwards curve, of any order."""

    __slots__ = ()
    _prefix = "point"

    @classmethod
    def from_affine(cls, x: Fe, y: Fe) -> Point:
        """Raises ValueError unless this is on the curve."""
        point = reference.Point.from_affine(x, y)
        if not point.is_on_curve():
            raise InvalidValueError("the point is not on the curve")
        return cls(packed(point))

    @classmethod
    def from_x25519(cls, key: bytes, sign: int) -> Point:
        """The point of order l that has this X25519 key, and `sign` for the parity of its x."""
        if sign not in (0, 1):
            raise InvalidValueError("the sign must be 0 or 1")
        refusal = "the key is not below p, or has no point of order l"
        return cls._of("from_x25519", sized(key, 32, "an X25519 key"), int(sign), refusal=refusal)

    @classmethod
    def double_mul_vartime(
        cls, a: int | reference.Scalar, b: int | reference.Scalar, Q: Point
    ) -> Point:
        """[a]B + [b]Q, where all three are public."""
        if not isinstance(Q, Point):
            raise TypeError(f"Q must be a Point of this module, not {type(Q).__name__}")
        return cls._of("double_mul_vartime", _factor(a), _factor(b), Q._struct)

    def affine(self) -> tuple[Fe, Fe]:
        """The library gives out no coordinates, so the reference finds them from the encoding."""
        return reference.Point.from_bytes(bytes(self)).affine()

    @property
    def x(self) -> Fe:
        return self.affine()[0]

    @property
    def y(self) -> Fe:
        return self.affine()[1]

    def double(self, times: int = 1) -> Point:
        """[2^times] of this point."""
        point = self
        for _ in range(times):
            point += point
        return point

    def has_prime_order(self) -> bool:
        return not _call("point_check_prime_order", self._struct)

    def has_small_order(self) -> bool:
        return bool(_call("point_check_not_small_order", self._struct))


class Ristretto(_Element):
    """An element of ristretto255."""

    __slots__ = ()
    _prefix = "ristretto"

    @classmethod
    def from_uniform(cls, data: bytes) -> Ristretto:
        """The element that RFC 9496 derives from 64 uniform bytes."""
        return cls._of("from_uniform", sized(data, 64, "the uniform input"))


BASE, IDENTITY = Point(packed(reference.BASE)), Point(packed(reference.IDENTITY))
RISTRETTO_BASE, RISTRETTO_IDENTITY = Ristretto(BASE._struct), Ristretto(IDENTITY._struct)
