"""The calls that take a message in pieces, as the reference computes them.

Like the C, they keep all their state in the caller's buffer, though in a layout of their own.
"""

import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, dataclass, replace

from ed25519m4.backends.codes import (
    CTX,
    ERROR_CONTEXT,
    ERROR_MESSAGE,
    ERROR_ORDER,
    ERROR_PUBLIC_KEY,
    PH,
    PH_DIGEST,
    PLAIN,
    VERIFIED,
)
from ed25519m4.backends.reference_kernels import ReferenceKernels
from ed25519m4.reference import comb, ed25519, keypair, protected, scalar, sha512

_HASH = struct.Struct("<8QQ128s")
_VERIFIER = struct.Struct(f"<{_HASH.size}s64s32sI4x{_HASH.size}s")
_VERDICT = struct.Struct(f"<{_HASH.size + 100}xI")  # what the last line skips
_SIGNER = struct.Struct(f"<B?I{_HASH.size}s{_HASH.size}s64s32s32s32s256p")
_FRESH_HASH = _HASH.pack(*sha512.INITIAL, 0, b"")


class Refusal(Exception):
    """The C library returns this code, and zeros in its outputs."""

    def __init__(self, code: int) -> None:
        self.code = code


def wipe(buffer: memoryview) -> None:
    buffer[:] = bytes(len(buffer))


def fill(out: memoryview, compute: Callable[[], bytes]) -> int:
    """Writes the result and then zeros, or only zeros after a Refusal. Returns the status."""
    try:
        out[:] = compute().ljust(len(out), b"\0")
    except Refusal as refusal:
        wipe(out)
        return refusal.code
    return 0


def opened(key: bytes) -> ed25519.KeyPair:
    try:
        return keypair.unpack(key)
    except ValueError:
        raise Refusal(ERROR_PUBLIC_KEY) from None


def dom_of(variant: int, context: bytes) -> bytes:
    if variant == PLAIN and not context:
        return b""
    with suppress(ValueError):
        if variant == CTX:
            return ed25519.dom_ctx(context)
        if variant in (PH, PH_DIGEST):
            return ed25519.dom_ph(context)
    raise Refusal(ERROR_CONTEXT)


def _updated(state: bytes, message: bytes) -> bytes:
    *chain, absorbed, block = _HASH.unpack(state)
    pending = block[: absorbed % sha512.BLOCK_BYTES] + message
    whole = len(pending) - len(pending) % sha512.BLOCK_BYTES
    for start in range(0, whole, sha512.BLOCK_BYTES):
        chain[:] = sha512.compress(chain, pending[start : start + sha512.BLOCK_BYTES])
    return _HASH.pack(*chain, (absorbed + len(message)) % 2**64, pending[whole:])


def _digest(state: bytes) -> bytes:
    *chain, absorbed, block = _HASH.unpack(state)
    rest = absorbed % sha512.BLOCK_BYTES
    return sha512.digest(block[:rest], chain, absorbed - rest)


def _scalar_of(state: bytes, variant: int, pieces: bytes) -> int:
    """Ends a nonce's or a challenge's hash. For Ed25519ph, the `pieces` have not entered it yet."""
    if variant == PH:
        state = _updated(state, _digest(pieces))
    elif variant == PH_DIGEST:
        *_, length, block = _HASH.unpack(pieces)
        if length != 64:
            raise Refusal(ERROR_MESSAGE)
        state = _updated(state, block[:64])
    return scalar.decode(_digest(state)) % scalar.L


@dataclass(frozen=True)
class _Signer:
    """It compares its two passes by their SHA-512, where the C has a faster checksum."""

    stage: int
    is_protected: bool
    variant: int
    hash: bytes
    pieces: bytes  # the SHA-512 state of this pass's pieces alone
    first_digest: bytes
    nonce: bytes
    commitment: bytes
    public_key: bytes
    context: bytes

    @classmethod
    def of(cls, state: memoryview) -> "_Signer":
        return cls(*_SIGNER.unpack_from(state))

    def __bytes__(self) -> bytes:
        return _SIGNER.pack(*astuple(self))

    def rewound(self) -> "_Signer":
        if self.stage != 1:
            raise Refusal(ERROR_ORDER)
        r = _scalar_of(self.hash, self.variant, self.pieces)
        R = bytes(comb.multiply_base(r))
        return replace(
            self,
            stage=2,
            hash=_updated(_FRESH_HASH, dom_of(self.variant, self.context) + R + self.public_key),
            pieces=_FRESH_HASH,
            first_digest=_digest(self.pieces),
            nonce=scalar.encode(r),
            commitment=R,
        )

    def signature(self, key: bytes) -> bytes:
        if self.stage == 1 and self.variant in (PH, PH_DIGEST) and not self.is_protected:
            return replace(self.rewound(), pieces=self.pieces).signature(key)
        if self.stage != 2:
            raise Refusal(ERROR_ORDER)
        k = _scalar_of(self.hash, self.variant, self.pieces)
        if _digest(self.pieces) != self.first_digest:
            raise Refusal(ERROR_MESSAGE)
        pair = opened(key)
        if pair.public_key != self.public_key:
            raise Refusal(ERROR_PUBLIC_KEY)
        S = (scalar.decode(self.nonce) + k * pair.scalar) % scalar.L
        return self.commitment + scalar.encode(S)


def _started(key: bytes, variant: int, context: bytes, entropy: bytes | None) -> bytes:
    dom, pair = dom_of(variant, context), opened(key)
    opening = dom + pair.prefix
    if entropy:
        opening = protected.hedged_opening(pair.prefix, protected.randomness(entropy).hedge, dom)
    nonce_hash = _updated(_FRESH_HASH, opening)
    first_pass = (1, bool(entropy), variant, nonce_hash, _FRESH_HASH)
    return bytes(_Signer(*first_pass, b"", b"", b"", pair.public_key, context))


def finish_verifier(
    verifier: memoryview, judge: Callable[[bytes, bytes, bytes, bytes], int]
) -> int:
    """Wipes all but the verdict. `judge` takes R, S, the public key and k."""
    state, signature, public_key, variant, pieces = _VERIFIER.unpack_from(verifier)
    wipe(verifier)
    k = scalar.encode(_scalar_of(state, variant, pieces))
    status = judge(signature[:32], signature[32:], public_key, k)
    _VERDICT.pack_into(verifier, 0, 0 if status else VERIFIED)
    return status


def _take_verdict(verifier: memoryview) -> bool:
    (word,) = _VERDICT.unpack_from(verifier)
    verifier[_VERDICT.size - 4 : _VERDICT.size] = bytes(4)
    return bool(word == VERIFIED)


class ReferenceStreams(ReferenceKernels):
    """SHA-512, the signer, and the verifier up to its final call."""

    def ed25519m4_sha512(self, digest: memoryview, message: bytes, length: int) -> None:
        digest[:] = sha512.digest(message[:length])

    def ed25519m4_sha512_init(self, state: memoryview) -> None:
        state[:] = _FRESH_HASH

    def ed25519m4_sha512_update(self, state: memoryview, message: bytes, length: int) -> None:
        state[:] = _updated(bytes(state), message[:length])

    def ed25519m4_sha512_final(self, digest: memoryview, state: memoryview) -> None:
        result = _digest(bytes(state))
        wipe(state)
        digest[:] = result

    def ed25519m4_sign_init(
        self, signer: memoryview, key: bytes, variant: int, context: bytes, size: int
    ) -> int:
        return fill(signer, lambda: _started(key, variant, context[:size], None))

    def ed25519m4_sign_init_protected(
        self,
        signer: memoryview,
        key: bytes,
        variant: int,
        context: bytes,
        size: int,
        entropy: bytes,
    ) -> int:
        return fill(signer, lambda: _started(key, variant, context[:size], entropy))

    def ed25519m4_sign_update(self, signer: memoryview, message: bytes, length: int) -> None:
        state, piece = _Signer.of(signer), message[:length]
        if state.stage:
            state = replace(state, pieces=_updated(state.pieces, piece))
            if state.variant in (PLAIN, CTX):
                state = replace(state, hash=_updated(state.hash, piece))
            fill(signer, state.__bytes__)

    def ed25519m4_sign_rewind(self, signer: memoryview) -> int:
        return fill(signer, lambda: bytes(_Signer.of(signer).rewound()))

    def ed25519m4_sign_final(self, signature: memoryview, signer: memoryview, key: bytes) -> int:
        state = _Signer.of(signer)
        wipe(signer)
        return fill(signature, lambda: state.signature(key))

    def ed25519m4_wipe_signer(self, signer: memoryview) -> None:
        wipe(signer)

    def ed25519m4_verify_init(self, verifier: memoryview, signature: bytes, key: bytes) -> None:
        self.ed25519m4_verify_init_variant(verifier, signature, key, PLAIN, b"", 0)

    def ed25519m4_verify_init_variant(
        self, out: memoryview, signature: bytes, key: bytes, variant: int, context: bytes, size: int
    ) -> int:
        def start() -> bytes:
            state = _updated(_FRESH_HASH, dom_of(variant, context[:size]) + signature[:32] + key)
            return _VERIFIER.pack(state, signature, key, variant, _FRESH_HASH)

        return fill(out, start)

    def ed25519m4_verify_update(self, verifier: memoryview, message: bytes, length: int) -> None:
        state, signature, key, variant, pieces = _VERIFIER.unpack_from(verifier)
        if variant in (PH, PH_DIGEST):
            pieces = _updated(pieces, message[:length])
        else:
            state = _updated(state, message[:length])
        _VERIFIER.pack_into(verifier, 0, state, signature, key, variant, pieces)

    def ed25519m4_verdict_protected(self, first: memoryview, second: memoryview) -> int:
        return VERIFIED if all([_take_verdict(first), _take_verdict(second)]) else 0
