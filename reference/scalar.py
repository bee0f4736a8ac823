"""Scalars, which act on the base point modulo its order l.

The algorithms take plain integers, because a clamped or blinded scalar must not be reduced.
`Scalar` is for a protocol's own arithmetic.
"""

from __future__ import annotations

import hashlib
import os

from .residue import Residue

L = 2**252 + 27742317777372353535851937790883648493
COFACTOR = 8


def decode(data: bytes) -> int:
    return int.from_bytes(data, "little")


def encode(scalar: int) -> bytes:
    return scalar.to_bytes(32, "little")


def clamp(data: bytes) -> int:
    """The secret scalar of both RFCs: a multiple of 8, from 2^254 up to below 2^255."""
    if len(data) != 32:
        raise ValueError(f"a secret has 32 bytes, not {len(data)}")
    return decode(data) & (2**254 - COFACTOR) | 2**254


def from_hash(data: bytes) -> int:
    """SHA-512 of the data, modulo l."""
    return decode(hashlib.sha512(data).digest()) % L


class Scalar(Residue):
    """An integer modulo l. It multiplies a point as `value` does."""

    __slots__ = ()
    MODULUS = L

    @classmethod
    def from_bytes(cls, data: bytes) -> Scalar:
        """Raises ValueError unless these are the 32 bytes of a number below l."""
        if len(data) != 32:
            raise ValueError(f"a scalar has 32 bytes, not {len(data)}")
        if decode(data) >= L:
            raise ValueError("the encoding is not canonical: the scalar is not below l")
        return cls(decode(data))

    @classmethod
    def from_uniform(cls, data: bytes) -> Scalar:
        """64 bytes modulo l, such as the digest of a hash other than SHA-512."""
        if len(data) != 64:
            raise ValueError(f"it takes 64 uniform bytes, not {len(data)}")
        return cls(decode(data))

    @classmethod
    def from_hash(cls, data: bytes) -> Scalar:
        return cls(from_hash(data))

    @classmethod
    def random(cls) -> Scalar:
        """Not 0, and uniform but for a bias of 2^-259."""
        return cls(1 + decode(os.urandom(64)) % (L - 1))
