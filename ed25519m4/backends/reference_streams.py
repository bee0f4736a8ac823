"""The calls that take a message in pieces, as the reference computes them.

A hash and a verifier keep their state in the caller's buffer, as the C does. A signer's buffer
holds only a name, under which the backend gathers the message.
"""

import hashlib
import os
import struct
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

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
from ed25519m4.reference import ed25519, keypair, protected, scalar, sha512

_HASH = struct.Struct("<8QQ128s")
_VERIFIER = struct.Struct(f"<{_HASH.size}s64s32sI4x{_HASH.size}s")
_VERDICT = struct.Struct(f"<{_HASH.size + 100}xI")  # what the last line skips
_NAME_BYTES = 16
_MOST_SIGNERS = 1 << 16  # at a time; beyond that, the oldest counts as abandoned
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


@dataclass
class _Signer:
    """Gathers each pass's message, so that the reference can sign it whole."""

    key: ed25519.KeyPair
    variant: int
    dom: bytes
    entropy: bytes | None
    passes: list[bytearray] = field(default_factory=lambda: [bytearray()])

    def text(self) -> bytes:
        """What is signed, by the last pass."""
        message = bytes(self.passes[-1])
        if self.variant == PH_DIGEST and len(message) != 64:
            raise Refusal(ERROR_MESSAGE)
        return hashlib.sha512(message).digest() if self.variant == PH else message

    def rewind(self) -> None:
        if len(self.passes) != 1:
            raise Refusal(ERROR_ORDER)
        self.text()
        self.passes.append(bytearray())

    def signature(self, key: bytes, options: protected.Options) -> bytes:
        if len(self.passes) == 1 and (self.entropy or self.variant not in (PH, PH_DIGEST)):
            raise Refusal(ERROR_ORDER)
        text = self.text()
        if self.passes[0] != self.passes[-1]:
            raise Refusal(ERROR_MESSAGE)
        if opened(key).public_key != self.key.public_key:
            raise Refusal(ERROR_PUBLIC_KEY)
        if self.entropy:
            return protected.sign(self.key, text, self.entropy, options, self.dom)
        return ed25519.sign(self.key, text, self.dom)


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

    @cached_property
    def _signers(self) -> dict[bytes, _Signer]:
        return {}

    def _take(self, signer: memoryview) -> _Signer:
        """Wipes the buffer, and gives the signer that it named."""
        state = self._signers.pop(bytes(signer[:_NAME_BYTES]), None)
        wipe(signer)
        if not state:
            raise Refusal(ERROR_ORDER)
        return state

    def _put(self, signer: memoryview, state: _Signer) -> int:
        signer[:_NAME_BYTES] = name = os.urandom(_NAME_BYTES)
        self._signers[name] = state
        if len(self._signers) > _MOST_SIGNERS:
            del self._signers[next(iter(self._signers))]
        return 0

    def ed25519m4_sign_init_protected(
        self,
        signer: memoryview,
        key: bytes,
        variant: int,
        context: bytes,
        size: int,
        entropy: bytes | None = None,
    ) -> int:
        wipe(signer)
        dom = dom_of(variant, context[:size])
        return self._put(signer, _Signer(opened(key), variant, dom, entropy))

    ed25519m4_sign_init = ed25519m4_sign_init_protected

    def ed25519m4_sign_update(self, signer: memoryview, message: bytes, length: int) -> None:
        if state := self._signers.get(bytes(signer[:_NAME_BYTES])):
            state.passes[-1] += message[:length]

    def ed25519m4_sign_rewind(self, signer: memoryview) -> int:
        (state := self._take(signer)).rewind()
        return self._put(signer, state)

    def ed25519m4_sign_final(self, signature: memoryview, signer: memoryview, key: bytes) -> int:
        return fill(signature, lambda: self._take(signer).signature(key, self.options))

    def ed25519m4_wipe_signer(self, signer: memoryview) -> None:
        with suppress(Refusal):
            self._take(signer)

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
