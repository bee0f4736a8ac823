"""The internal functions of the native core, as the reference computes them.

Inputs that break a kernel's contract, such as a point off the curve, raise ArgumentError.
"""

import struct
from dataclasses import fields, replace
from functools import lru_cache

from ed25519m4.backends.reference_masking import ReferenceMasking
from ed25519m4.errors import ArgumentError
from ed25519m4.profiles import Profile
from ed25519m4.reference import (
    checksum,
    comb,
    divsteps,
    half_size,
    keypair,
    ladder,
    protected,
    sha512,
    tallies,
    wnaf,
)
from ed25519m4.reference.edwards import Point, d
from ed25519m4.reference.field import ONE, Fe, P
from ed25519m4.reference.scalar import L, clamp, decode, encode

STEP_DOUBLINGS, STEP_SUBTRACT, STEP_SOURCE, STEP_INDEX_SHIFT = 0x0F, 0x10, 0x60, 7
STEP_BASE, STEP_KEY_AFFINE, STEP_KEY_CACHED = 0x20, 0x40, 0x60
AFFINE_BYTES, CACHED_BYTES = 96, 128

_INVERSE_OF_D = ONE / d


def _elements(data: bytes | memoryview) -> list[Fe]:
    values = [decode(bytes(data[at : at + 32])) for at in range(0, len(data), 32)]
    if any(value > 2 * P for value in values):
        raise ArgumentError("a field element is above 2p")
    return [Fe(value) for value in values]


def _element(data: bytes | memoryview) -> Fe:
    return _elements(data[:32])[0]


def _on_curve(point: Point) -> Point:
    if not point.is_on_curve():
        raise ArgumentError("a point is not on the curve")
    return point


def _entry(table: bytes, index: int, size: int) -> Point:
    """An em4_affine_entry or an em4_cached_entry."""
    if len(table) < size * (index + 1):
        raise ArgumentError(f"the table has no entry {index}")
    total, difference, product, z2 = [*_elements(table[size * index :][:size]), ONE][:4]
    return _on_curve(Point(total - difference, total + difference, z2, product * _INVERSE_OF_D))


def packed(point: Point) -> bytes:
    """An em4_point, which is also what an ed25519m4_point and an ed25519m4_ristretto hold."""
    return b"".join(map(bytes, (point.X, point.Z, point.Z, point.Y)))


def _store_point(out: memoryview, point: Point) -> None:
    out[:] = packed(point)


def _unscanned(table: bytes, group: int) -> bytes:
    """The entries of a scanned table, by the sums that em4_tables.h describes."""
    rows = list(struct.iter_unpack(f"<{group}I", table))
    words = [
        sum(row[m] for m in range(group) if m & index == m) % 2**32
        for first in range(0, len(rows), AFFINE_BYTES // 4)
        for index in range(group)
        for row in rows[first : first + AFFINE_BYTES // 4]
    ]
    return struct.pack(f"<{len(words)}I", *words)


@lru_cache(maxsize=32)
def comb_table(data: bytes, shape: comb.Shape, *, indexed: bool) -> comb.Table:
    """The points of a table in memory."""
    size = shape.entries // shape.blocks
    entries = data if indexed else _unscanned(data[: AFFINE_BYTES * shape.entries], min(8, size))
    return [
        [_entry(entries, block * size + index, AFFINE_BYTES) for index in range(size)]
        for block in range(shape.blocks)
    ]


def protected_shape(profile: Profile) -> comb.Shape:
    """The comb of em4_point_comb_protected."""
    return comb.Shape(*(profile.blinded_comb if profile.blinding else profile.comb))


class ReferenceKernels(ReferenceMasking):
    """The functions of kernels.h, scalar.h, split.h, blinding.h and shares.h."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self.options = protected.Options(
            **{field.name: getattr(profile, field.name) for field in fields(protected.Options)}
        )

    def em4_fe_add(self, out: memoryview, a: bytes, b: bytes) -> None:
        out[:] = bytes(_element(a) + _element(b))

    def em4_fe_sub(self, out: memoryview, a: bytes, b: bytes) -> None:
        out[:] = bytes(_element(a) - _element(b))

    def em4_fe_mul(self, out: memoryview, a: bytes, b: bytes) -> None:
        out[:] = bytes(_element(a) * _element(b))

    def em4_fe_square(self, out: memoryview, a: bytes, times: int) -> None:
        out[:] = bytes(_element(a).square(times))

    def em4_fe_freeze(self, out: memoryview, a: bytes) -> None:
        out[:] = bytes(_element(a))

    def em4_fe_invert_divsteps(self, out: memoryview, a: bytes) -> None:
        out[:] = bytes(divsteps.invert(_element(a)))

    def em4_point_walk_vartime(
        self, point: memoryview, steps: bytes, count: int, base_table: bytes, key_table: bytes
    ) -> None:
        sources = {
            STEP_BASE: (base_table, AFFINE_BYTES),
            STEP_KEY_AFFINE: (key_table, AFFINE_BYTES),
            STEP_KEY_CACHED: (key_table, CACHED_BYTES),
        }
        e, f, g, h = _elements(point)
        total = _on_curve(Point(e * f, g * h, f * g, e * h))
        for step in struct.unpack_from(f"<{count}H", steps):
            total = total.double(step & STEP_DOUBLINGS)
            if step & STEP_SOURCE:
                table, size = sources[step & STEP_SOURCE]
                entry = _entry(table, step >> STEP_INDEX_SHIFT, size)
                total += -entry if step & STEP_SUBTRACT else entry
        _store_point(point, total)

    def em4_odd_multiples_vartime(self, table: memoryview, point: memoryview, _d: bytes) -> None:
        x, _, _, y = _elements(point)
        entries = wnaf.odd_multiples(_on_curve(Point(x, y, ONE, x * y)), self._profile.key_width)
        cached = [(q.Y + q.X, q.Y - q.X, (d + d) * q.T, q.Z + q.Z) for q in entries]
        table[: CACHED_BYTES * len(cached)] = b"".join(bytes(part) for q in cached for part in q)

    def _comb(self, table: bytes, digits: bytes, shape: comb.Shape, scale: Fe | None) -> Point:
        points = comb_table(table, shape, indexed=self._profile.indexed_lookup)
        return comb.multiply_digits(points, shape, decode(digits), scale)

    def em4_point_comb(self, out: memoryview, table: bytes, digits: bytes) -> None:
        _store_point(out, self._comb(table, digits, comb.Shape(*self._profile.comb), None))

    def em4_point_comb_protected(
        self, out: memoryview, table: bytes, digits: bytes, scale: bytes
    ) -> int:
        factor = _element(scale) if self._profile.randomization else None
        shape = protected_shape(self._profile)
        point = self._comb(table, digits, shape, factor)
        # Dividing f and h by Z keeps fg at Z, so that a caller can see what the scale did to it.
        coordinates = (point.X, ONE, point.Z, point.Y / _on_curve(point).Z)
        out[:] = b"".join(map(bytes, coordinates))
        points = comb_table(table, shape, indexed=self._profile.indexed_lookup)
        return tallies.of_comb(points, shape, decode(digits))

    def _ladder(self, out: memoryview, k: int, u: Fe, bits: int, scale: Fe) -> int:
        first, second = ladder.multiply(k, u, bits, scale)
        out[:] = b"".join(map(bytes, first + second))
        return tallies.of_ladder(k, bits)

    def em4_ladder(self, out: memoryview, start: bytes, k: bytes, bits: int) -> int:
        u, scale = _elements(start)
        return self._ladder(out, decode(k), u, bits, scale)

    def em4_words_muladd(self, total: memoryview, x: bytes, count: int, factor: bytes) -> None:
        size = 4 * count
        result = decode(bytes(total[:size])) + decode(x[:size]) * decode(factor)
        total[: size + 16] = result.to_bytes(size + 16, "little")

    def em4_sha512_blocks(
        self, state: memoryview, blocks: bytes, count: int, constants: bytes
    ) -> None:
        chain, size = struct.unpack("<8Q", state), sha512.BLOCK_BYTES
        rounds = struct.unpack("<80Q", constants)
        for start in range(0, count * size, size):
            chain = sha512.compress(chain, blocks[start : start + size], rounds)
        state[:] = struct.pack("<8Q", *chain)

    def em4_wipe_stack(self, size: int) -> None:
        """Python has no stack to wipe."""

    def em4_scalar_reduce(self, out: memoryview, wide: memoryview) -> None:
        out[:] = encode(decode(bytes(wide)) % L)

    def em4_scalar_muladd(self, out: memoryview, a: bytes, b: bytes, c: bytes) -> None:
        out[:] = encode((decode(a) * decode(b) + decode(c)) % L)

    def em4_scalar_recode(self, out: memoryview, scalar: bytes, offset: bytes) -> None:
        twice = decode(scalar) + decode(offset)
        out[:] = encode((twice + twice % 2 * L) // 2)

    def em4_scalar_clamp(self, scalar: memoryview) -> None:
        scalar[:] = encode(clamp(bytes(scalar)))

    def em4_split_vartime(self, rho: memoryview, delta: memoryview, k: bytes) -> int:
        remainder, cofactor = half_size.split(decode(k))
        rho[:], delta[:] = encode(remainder), abs(cofactor).to_bytes(16, "little")
        return int(cofactor < 0)

    def em4_blinding_lambda(self, out: memoryview, entropy: bytes) -> None:
        out[:] = bytes(protected.randomness(entropy, self.options).scale)

    def em4_blind_scalar(
        self, out: memoryview, scalar: bytes, cofactor_bits: int, entropy: bytes
    ) -> None:
        factor = protected.randomness(entropy, replace(self.options, blinding=True)).factor
        out[:] = (keypair.unmasked(scalar) + (factor * L << cofactor_bits)).to_bytes(64, "little")

    def em4_ladder_scalar(
        self, out: memoryview, scalar: bytes, cofactor_bits: int, entropy: bytes
    ) -> int:
        factor = protected.randomness(entropy, self.options).factor
        out[:] = (keypair.unmasked(scalar) + (factor * L << cofactor_bits)).to_bytes(64, "little")
        bits = protected.BLINDED_BITS + cofactor_bits if self.options.blinding else 255
        return bits + 1  # a leading 0

    def em4_ladder_protected(
        self, out: memoryview, u: bytes, scalar: bytes, cofactor_bits: int, entropy: bytes
    ) -> int:
        k = memoryview(bytearray(64))
        bits = self.em4_ladder_scalar(k, scalar, cofactor_bits, entropy)
        scale = protected.randomness(entropy, self.options).scale
        return self._ladder(out, decode(bytes(k)), _element(u), bits, scale)

    def em4_shares_of_bare(self, out: memoryview, scalar: bytes) -> None:
        out[:] = keypair.shares(decode(scalar), 0)

    def em4_shares_unmask(self, out: memoryview, shares: bytes) -> None:
        out[:] = encode(keypair.unmasked(shares))

    def em4_shares_refresh(self, shares: memoryview, entropy: bytes) -> None:
        mask = protected.randomness(entropy).mask
        shares[:] = keypair.shares(keypair.unmasked(bytes(shares)), mask)

    def em4_response_in_shares(
        self, out: memoryview, challenge: bytes, shares: bytes, nonce: bytes, entropy: bytes
    ) -> None:
        """The masks cancel, so the entropy does not show in the result."""
        self.em4_scalar_muladd(out, challenge, encode(keypair.unmasked(shares)), nonce)

    def em4_polynomial_absorb(self, polynomial: memoryview, chunks: bytes, count: int) -> None:
        value, key = decode(bytes(polynomial[:20])), decode(bytes(polynomial[20:]))
        value = checksum.absorb(value, key, chunks[: count * checksum.CHUNK_BYTES])
        polynomial[:20] = value.to_bytes(20, "little")
