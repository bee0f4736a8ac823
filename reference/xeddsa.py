"""XEdDSA: Ed25519 signatures by an X25519 key pair, with the names of Signal's specification.

Verification ends in `ed25519.verify`, whose rules are stricter than the specification's: they also
refuse an S from l up, and an A or an R of small order. No honest signer makes those.
As in libsignal, the top bit of the signature is the sign bit of A.
"""

from . import comb, ed25519, scalar
from .field import Fe, P
from .scalar import L

RANDOM_BYTES = 64
_HASH_1 = scalar.encode(2**256 - 2)  # opens the nonce's hash, and no other


def calculate_key_pair(
    secret: bytes, multiply_base: ed25519.BaseMultiplier = comb.multiply_base
) -> tuple[bytes, int]:
    """The public key A, whose sign bit is 0, and its scalar a.

    As in Signal's own code, a is reduced only if it is negated. That shows only in the nonce.
    """
    k = scalar.clamp(secret)
    sign, y = divmod(scalar.decode(bytes(multiply_base(k))), 2**255)
    return scalar.encode(y), -k % L if sign else k


def sign(
    secret: bytes,
    message: bytes,
    random: bytes,
    multiply_base: ed25519.BaseMultiplier = comb.multiply_base,
) -> bytes:
    if len(random) != RANDOM_BYTES:
        raise ValueError(f"XEdDSA takes {RANDOM_BYTES} random bytes, not {len(random)}")
    A, a = calculate_key_pair(secret, multiply_base)
    r = scalar.from_hash(_HASH_1 + scalar.encode(a) + message + random)
    R = bytes(multiply_base(r))
    return R + scalar.encode((r + ed25519.challenge(R, A, message) * a) % L)


def convert_mont(u: Fe) -> bytes:
    """The Ed25519 public key with this u and the sign bit 0. It need not be on the curve."""
    return bytes((u - 1) * (u + 1).inverse_or_zero())


def verify(
    signature: bytes,
    public_key: bytes,
    message: bytes,
    equation: ed25519.Equation = ed25519.plain_equation,
) -> bool:
    if len(public_key) != 32 or scalar.decode(public_key) >= P:
        return False
    if len(signature) != 64:
        return False
    sign, S = divmod(scalar.decode(signature[32:]), 2**255)
    A = scalar.encode(scalar.decode(convert_mont(Fe.from_bytes(public_key))) + 2**255 * sign)
    return ed25519.verify(signature[:32] + scalar.encode(S), A, message, equation=equation)
