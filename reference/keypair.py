"""The bytes of an ed25519m4_keypair: each secret in two shares, the public key, and a checksum.

    40 bytes  scalar + mask        32 bytes  prefix xor mask       32 bytes  public key
    40 bytes  the scalar's mask    32 bytes  the prefix's mask     16 bytes  checksum

C programs must treat it as opaque: the layout may change in any release.
"""

import hashlib
import struct

from . import checksum
from .ed25519 import KeyPair
from .protected import randomness, xor
from .scalar import L, decode, encode

_FIELDS = struct.Struct("80s32s32s32s")
KEYPAIR_BYTES = _FIELDS.size + checksum.CHUNK_BYTES


def checksum_key(fields: bytes) -> int:
    """It is secret, so nobody can choose a change that passes: see keypair.h."""
    scalar_shares, masked_prefix, prefix_mask, _ = _FIELDS.unpack_from(fields)
    mixed = L ^ decode(scalar_shares[:16]) ^ decode(masked_prefix[16:]) ^ decode(prefix_mask[:16])
    return int(mixed % 2**checksum.KEY_BITS)


def _sealed(fields: bytes) -> bytes:
    # With zeros last, the key multiplies every field: a flipped bit cannot cancel one in the check.
    chunks = fields + bytes(checksum.CHUNK_BYTES)
    value = checksum.absorb(checksum.START, checksum_key(fields), chunks)
    return fields + (value % 2**128).to_bytes(checksum.CHUNK_BYTES, "little")


def shares(scalar: int, mask: int) -> bytes:
    """An em4_scalar_shares."""
    return (scalar + mask).to_bytes(40, "little") + mask.to_bytes(40, "little")


def unmasked(scalar_shares: bytes) -> int:
    return decode(scalar_shares[:40]) - decode(scalar_shares[40:])


def _packed(key: KeyPair, mask: int, prefix_mask: bytes) -> bytes:
    prefix_shares = xor(key.prefix, prefix_mask), prefix_mask
    return _sealed(_FIELDS.pack(shares(key.scalar, mask), *prefix_shares, key.public_key))


def pack(key: KeyPair, entropy: bytes | None = None) -> bytes:
    """The masks come from the entropy of a protected call. Without any, they are 0."""
    plain = _packed(key, 0, bytes(32))
    return plain if entropy is None else refreshed(plain, entropy)


def pack_imported(key: KeyPair) -> bytes:
    """A hash masks the prefix, so that no pattern in the secrets reaches the checksum's key."""
    return _packed(key, 0, hashlib.sha512(encode(key.scalar) + key.prefix).digest()[:32])


def refreshed(data: bytes, entropy: bytes) -> bytes:
    """The scalar gets a new mask. The prefix's new mask joins its old one."""
    key, drawn = unpack(data), randomness(entropy)
    return _packed(key, drawn.mask, xor(_FIELDS.unpack_from(data)[2], drawn.hedge))


def unpack(data: bytes) -> KeyPair:
    """Raises ValueError for a key pair that is damaged or wiped."""
    if len(data) != KEYPAIR_BYTES:
        raise ValueError(f"a key pair has {KEYPAIR_BYTES} bytes, not {len(data)}")
    if data != _sealed(data[: _FIELDS.size]):
        raise ValueError("the key pair is damaged or wiped")
    scalar_shares, *prefix_shares, public_key = _FIELDS.unpack_from(data)
    return KeyPair(unmasked(scalar_shares), xor(*prefix_shares), public_key)
