"""The calls of ed25519m4_group.h, as the reference computes them."""

from collections.abc import Callable
from typing import TypeVar

from ed25519m4.backends.codes import ERROR_DIFFERENT, ERROR_POINT, ERROR_SCALAR
from ed25519m4.backends.reference_kernels import comb_table, packed
from ed25519m4.backends.reference_streams import Refusal, fill
from ed25519m4.errors import ArgumentError
from ed25519m4.reference import comb
from ed25519m4.reference.edwards import Point
from ed25519m4.reference.field import Fe
from ed25519m4.reference.ristretto import RISTRETTO_IDENTITY, Ristretto
from ed25519m4.reference.scalar import L, Scalar, decode, encode
from ed25519m4.tables.standalone import shape_of_layout

_Result = TypeVar("_Result")


def unpacked(element: bytes) -> Point:
    """Raises a Refusal for all that the library refuses."""
    numbers = [decode(element[at : at + 32]) for at in range(0, 128, 32)]
    e, f, g, h = map(Fe, numbers)
    point = Point(e * f, g * h, f * g, e * h)
    _require(max(numbers) < 2**255 and point.is_on_curve())
    return point


def _require(condition: object) -> None:
    if not condition:
        raise Refusal(ERROR_POINT)


def _parsed(parse: Callable[..., _Result], *arguments: object) -> _Result:
    try:
        return parse(*arguments)
    except (ValueError, ArgumentError):
        raise Refusal(ERROR_POINT) from None


def _of_prime_order(point: Point) -> Point:
    _require(point.has_prime_order())
    return point


def _give(result: memoryview, compute: Callable[[], Point]) -> int:
    return fill(result, lambda: packed(compute()))


class ReferenceGroup:
    """A Refusal that leaves a method is its status."""

    def ed25519m4_scalar_reduce(self, result: memoryview, wide: bytes) -> None:
        result[:] = bytes(Scalar.from_uniform(wide))

    def ed25519m4_scalar_check_canonical(self, a: bytes) -> int:
        return 0 if decode(a) < L else ERROR_SCALAR

    def ed25519m4_scalar_add(self, result: memoryview, a: bytes, b: bytes) -> None:
        result[:] = encode((decode(a) + decode(b)) % L)

    def ed25519m4_scalar_sub(self, result: memoryview, a: bytes, b: bytes) -> None:
        result[:] = encode((decode(a) - decode(b)) % L)

    def ed25519m4_scalar_mul(self, result: memoryview, a: bytes, b: bytes) -> None:
        result[:] = encode(decode(a) * decode(b) % L)

    def ed25519m4_scalar_invert(self, result: memoryview, a: bytes) -> int:
        result[:] = bytes(Scalar(decode(a)).inverse_or_zero())
        return 0 if any(result) else ERROR_SCALAR

    def ed25519m4_point_decode(self, result: memoryview, encoding: bytes) -> int:
        return _give(result, lambda: _of_prime_order(_parsed(Point.from_bytes, encoding)))

    def ed25519m4_point_decode_any(self, result: memoryview, encoding: bytes) -> int:
        return _give(result, lambda: _parsed(Point.from_bytes, encoding))

    def ed25519m4_point_from_x25519(self, result: memoryview, key: bytes, sign: int) -> int:
        return _give(result, lambda: _parsed(Point.from_x25519, key, sign))

    def ed25519m4_point_encode(self, encoding: memoryview, p: bytes) -> int:
        return fill(encoding, lambda: bytes(unpacked(p)))

    def ed25519m4_point_add(self, result: memoryview, p: bytes, q: bytes) -> int:
        return _give(result, lambda: unpacked(p) + unpacked(q))

    def ed25519m4_point_sub(self, result: memoryview, p: bytes, q: bytes) -> int:
        return _give(result, lambda: unpacked(p) - unpacked(q))

    def ed25519m4_point_check_equal(self, p: bytes, q: bytes) -> int:
        return 0 if unpacked(p) == unpacked(q) else ERROR_DIFFERENT

    def ed25519m4_point_check_prime_order(self, p: bytes) -> int:
        return 0 if unpacked(p).has_prime_order() else ERROR_POINT

    def ed25519m4_point_check_not_small_order(self, p: bytes) -> int:
        return ERROR_POINT if unpacked(p).has_small_order() else 0

    def ed25519m4_point_mul_base(self, result: memoryview, a: bytes) -> None:
        result[:] = packed(comb.multiply_base(decode(a)))

    def ed25519m4_point_mul(self, result: memoryview, a: bytes, p: bytes) -> int:
        return _give(result, lambda: decode(a) * unpacked(p))

    def ed25519m4_point_mul_table(
        self, result: memoryview, a: bytes, table: bytes, layout: int
    ) -> int:
        def product() -> Point:
            shape, is_indexed = _parsed(shape_of_layout, layout)
            blocks = _parsed(lambda: comb_table(table, shape, indexed=is_indexed))
            return comb.multiply_digits(blocks, shape, comb.recode(decode(a) % L, shape))

        return _give(result, product)

    def ed25519m4_point_double_mul_vartime(
        self, result: memoryview, a: bytes, b: bytes, p: bytes
    ) -> int:
        return _give(result, lambda: Point.double_mul_vartime(decode(a), decode(b), unpacked(p)))

    def ed25519m4_ristretto_decode(self, result: memoryview, encoding: bytes) -> int:
        def point() -> Point:
            element = _parsed(Ristretto.from_bytes, encoding)
            _require(element != RISTRETTO_IDENTITY)
            return element.point

        return _give(result, point)

    def ed25519m4_ristretto_decode_any(self, result: memoryview, encoding: bytes) -> int:
        return _give(result, lambda: _parsed(Ristretto.from_bytes, encoding).point)

    def ed25519m4_ristretto_from_uniform(self, result: memoryview, wide: bytes) -> None:
        result[:] = packed(Ristretto.from_uniform(wide).point)

    def ed25519m4_ristretto_encode(self, encoding: memoryview, p: bytes) -> int:
        return fill(encoding, lambda: bytes(Ristretto(unpacked(p))))

    def ed25519m4_ristretto_check_equal(self, p: bytes, q: bytes) -> int:
        return 0 if Ristretto(unpacked(p)) == Ristretto(unpacked(q)) else ERROR_DIFFERENT

    # Any point of an element serves for these.
    ed25519m4_ristretto_add = ed25519m4_point_add
    ed25519m4_ristretto_sub = ed25519m4_point_sub
    ed25519m4_ristretto_mul_base = ed25519m4_point_mul_base
    ed25519m4_ristretto_mul = ed25519m4_point_mul
