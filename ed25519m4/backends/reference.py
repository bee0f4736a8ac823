"""The Python reference behind the C interface. It is not constant time."""

import struct
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from ed25519m4.backends.base import Argument, Backend
from ed25519m4.backends.codes import (
    CTX,
    ERROR_ENTROPY,
    ERROR_PUBLIC_KEY,
    ERROR_SIGNATURE,
    PH_DIGEST,
    PLAIN,
    VERIFIED,
)
from ed25519m4.backends.declarations import SEGMENT, Parameter, declarations
from ed25519m4.backends.reference_group import ReferenceGroup
from ed25519m4.backends.reference_kernels import comb_table
from ed25519m4.backends.reference_streams import (
    ReferenceStreams,
    Refusal,
    dom_of,
    fill,
    finish_verifier,
    opened,
    wipe,
)
from ed25519m4.profiles import Profile
from ed25519m4.reference import (
    comb,
    ed25519,
    half_size,
    keypair,
    prepared,
    protected,
    scalar,
    x25519,
    xeddsa,
    y_recovery,
)
from ed25519m4.tables.prepared import LAYOUT

_Result = TypeVar("_Result")
_PREPARED_HEAD = struct.Struct("<I32s")


class ReferenceBackend(Backend):
    """Copies every input before the call, so that outputs may overlap them."""

    name = "reference"

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._declarations = declarations()
        self._functions = _Library(profile)

    def call(self, function: str, *args: Argument) -> int | None:
        parameters = self._declarations.checked(function, args).parameters
        values = [_convert(*pair) for pair in zip(parameters, args, strict=True)]
        try:
            if any(
                x.name == "entropy" and y is None for x, y in zip(parameters, args, strict=True)
            ):
                _refuse_null_entropy(function, values)
            result: int | None = getattr(self._functions, function)(*values)
        except Refusal as refusal:
            return refusal.code
        return result


def _convert(parameter: Parameter, value: Any) -> object:
    if not parameter.pointer:
        return value
    if parameter.type == SEGMENT:
        return [bytes(part) for part in value or ()]
    size = parameter.least * parameter.size or None
    view = memoryview(b"" if value is None else value).cast("B")[:size]
    return view if parameter.writable else bytes(view)


def _refuse_null_entropy(function: str, values: list[object]) -> None:
    for output in values if "refresh" not in function else ():
        if isinstance(output, memoryview):
            wipe(output)
    raise Refusal(ERROR_ENTROPY)


def _verdict(valid: bool) -> int:
    return 0 if valid else ERROR_SIGNATURE


def _unless_unusable(compute: Callable[..., _Result], *arguments: object) -> _Result:
    try:
        return compute(*arguments)
    except ValueError:
        raise Refusal(ERROR_PUBLIC_KEY) from None


def _fill_x25519(out: memoryview, compute: Callable[[bytes], bytes], key: bytes) -> int:
    """What comes of an X25519 key. The C refuses zeros in or out, and each ValueError here."""

    def checked() -> bytes:
        with suppress(ValueError):
            if any(key) and any(u := compute(key)):
                return u
        raise Refusal(ERROR_PUBLIC_KEY)

    return fill(out, checked)


class _Library(ReferenceStreams, ReferenceGroup):
    """The functions of ed25519m4.h, equation.h and immutable.h."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self._multiply_base: ed25519.BaseMultiplier = (
            y_recovery.multiply_base
            if profile.ladder
            else partial(comb.multiply_base, shape=comb.Shape(*profile.comb))
        )
        self._equation: ed25519.Equation = (
            half_size.equation if profile.half_size_scalars else ed25519.plain_equation
        )

    def _sign(
        self,
        out: memoryview,
        key: bytes,
        message: bytes,
        variant: int = PLAIN,
        context: bytes = b"",
    ) -> int:
        def sign() -> bytes:
            dom = dom_of(variant, context)
            return ed25519.sign(opened(key), message, dom, self._multiply_base)

        return fill(out, sign)

    def _verify(self, signature: bytes, public_key: bytes, message: bytes, dom: bytes = b"") -> int:
        return _verdict(ed25519.verify(signature, public_key, message, dom, self._equation))

    def ed25519m4_keygen(self, key: memoryview, public_key: memoryview, seed: bytes) -> None:
        pair = ed25519.keygen(seed, self._multiply_base)
        key[:], public_key[:] = keypair.pack(pair), pair.public_key

    def ed25519m4_import_expanded(
        self, key: memoryview, public_key: memoryview, expanded: bytes
    ) -> int:
        wipe(key)
        wipe(public_key)
        pair = _unless_unusable(ed25519.import_expanded, expanded, self._multiply_base)
        key[:], public_key[:] = keypair.pack_imported(pair), pair.public_key
        return 0

    def ed25519m4_wipe_keypair(self, key: memoryview) -> None:
        wipe(key)

    def ed25519m4_sign(self, out: memoryview, key: bytes, message: bytes, length: int) -> int:
        return self._sign(out, key, message[:length])

    def ed25519m4_sign_segments(
        self, out: memoryview, key: bytes, segments: list[bytes], count: int
    ) -> int:
        return self._sign(out, key, b"".join(segments[:count]))

    def em4_sign_immutable(
        self,
        out: memoryview,
        key: bytes,
        variant: int,
        context: bytes,
        size: int,
        message: bytes,
        length: int,
    ) -> int:
        return self._sign(out, key, message[:length], variant, context[:size])

    def ed25519m4_verify(self, signature: bytes, key: bytes, message: bytes, length: int) -> int:
        return self._verify(signature, key, message[:length])

    def ed25519m4_check_public_key(self, public_key: bytes) -> int:
        return self.ed25519m4_public_key_to_x25519(memoryview(bytearray(32)), public_key)

    def ed25519m4_verify_prepared(
        self, signature: bytes, key: bytes, message: bytes, length: int
    ) -> int:
        layout, public_key = _PREPARED_HEAD.unpack_from(key)
        if layout != LAYOUT:
            return ERROR_PUBLIC_KEY
        table = comb_table(key[_PREPARED_HEAD.size :], prepared.SHAPE, indexed=True)
        decoded = prepared.PreparedKey(public_key, table)
        return _verdict(prepared.verify(signature, decoded, message[:length]))

    def em4_verify_reduced(
        self, commitment: bytes, response: bytes, public_key: bytes, k: bytes
    ) -> int:
        """Always by the plain equation, which the half-size one must agree with."""
        return _verdict(
            ed25519.verify(
                commitment + response,
                public_key,
                b"",
                equation=lambda S, R, _, A: ed25519.plain_equation(S, R, scalar.decode(k), A),
            )
        )

    def em4_verify_reduced_prepared(
        self, commitment: bytes, response: bytes, key: bytes, k: bytes
    ) -> int:
        layout, public_key = _PREPARED_HEAD.unpack_from(key)
        if layout != LAYOUT:
            return ERROR_PUBLIC_KEY
        return self.em4_verify_reduced(commitment, response, public_key, k)

    def ed25519m4_verify_final(self, verifier: memoryview) -> int:
        return finish_verifier(verifier, self.em4_verify_reduced)

    def ed25519m4_verify_final_prepared(self, verifier: memoryview, key: bytes) -> int:
        def judge(commitment: bytes, response: bytes, public_key: bytes, k: bytes) -> int:
            if public_key != _PREPARED_HEAD.unpack_from(key)[1]:
                return ERROR_PUBLIC_KEY
            return self.em4_verify_reduced_prepared(commitment, response, key, k)

        return finish_verifier(verifier, judge)

    def ed25519m4_verify_protected(
        self, signature: bytes, key: bytes, message: bytes, length: int
    ) -> int:
        return 0 if self._verify(signature, key, message[:length]) else VERIFIED

    def ed25519m4_sign_ctx(
        self, out: memoryview, key: bytes, message: bytes, length: int, context: bytes, size: int
    ) -> int:
        return self._sign(out, key, message[:length], CTX, context[:size])

    def ed25519m4_verify_ctx(
        self, signature: bytes, key: bytes, message: bytes, length: int, context: bytes, size: int
    ) -> int:
        return self._verify(signature, key, message[:length], dom_of(CTX, context[:size]))

    def ed25519m4_sign_ph(
        self, out: memoryview, key: bytes, digest: bytes, context: bytes, size: int
    ) -> int:
        return self._sign(out, key, digest, PH_DIGEST, context[:size])

    def ed25519m4_verify_ph(
        self, signature: bytes, key: bytes, digest: bytes, context: bytes, size: int
    ) -> int:
        return self._verify(signature, key, digest, dom_of(PH_DIGEST, context[:size]))

    def ed25519m4_x25519_public(self, out: memoryview, secret: bytes) -> int:
        return _fill_x25519(
            out, partial(x25519.public_key, multiply_base=self._multiply_base), secret
        )

    def ed25519m4_x25519(self, out: memoryview, secret: bytes, peer: bytes) -> int:
        return _fill_x25519(out, partial(x25519.x25519, peer=peer), secret)

    def ed25519m4_secret_key_to_x25519(self, out: memoryview, key: bytes) -> int:
        return fill(out, lambda: _unless_unusable(x25519.secret_from_ed25519, opened(key)))

    def ed25519m4_public_key_to_x25519(self, out: memoryview, public_key: bytes) -> int:
        return _fill_x25519(out, x25519.public_key_from_ed25519, public_key)

    def ed25519m4_xeddsa_sign(
        self, out: memoryview, secret: bytes, message: bytes, length: int, random: bytes
    ) -> int:
        return _fill_x25519(
            out, lambda k: xeddsa.sign(k, message[:length], random, self._multiply_base), secret
        )

    def ed25519m4_xeddsa_verify(
        self, signature: bytes, key: bytes, message: bytes, length: int
    ) -> int:
        return _verdict(xeddsa.verify(signature, key, message[:length], self._equation))

    def ed25519m4_keygen_protected(
        self, key: memoryview, public_key: memoryview, seed: bytes, entropy: bytes
    ) -> int:
        pair = protected.keygen(seed, entropy, self.options)
        key[:], public_key[:] = keypair.pack(pair, entropy), pair.public_key
        return 0

    def ed25519m4_refresh_keypair(self, key: memoryview, entropy: bytes) -> int:
        key[:] = _unless_unusable(keypair.refreshed, bytes(key), entropy)
        return 0

    def ed25519m4_sign_protected(
        self, out: memoryview, key: bytes, message: bytes, length: int, entropy: bytes
    ) -> int:
        return fill(
            out, lambda: protected.sign(opened(key), message[:length], entropy, self.options)
        )

    def ed25519m4_x25519_protected(
        self, out: memoryview, secret: bytes, peer: bytes, entropy: bytes
    ) -> int:
        exchange = partial(protected.x25519, peer=peer, entropy=entropy, options=self.options)
        return _fill_x25519(out, exchange, secret)
