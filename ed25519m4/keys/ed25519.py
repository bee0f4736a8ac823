"""Ed25519 keys, with Ed25519ctx and Ed25519ph (RFC 8032)."""

from typing import NoReturn

from cryptography.hazmat.primitives.asymmetric import ed25519 as pyca
from cryptography.utils import Buffer

from ..backends import Backend
from ..backends.codes import CTX, PH, PH_DIGEST, PLAIN
from ..errors import InvalidValueError
from ..profiles import Profile
from .base import (
    DIGEST_BYTES,
    KEY_BYTES,
    KEYPAIR_BYTES,
    SIGNER_BYTES,
    VERIFIER_BYTES,
    PrivateKey,
    PublicKey,
)
from .buffers import SIGNATURE_BYTES, borrowed, frozen, signature_bytes, sized
from .streams import Signer, Verifier, check_signing, check_verdict
from .x25519 import X25519PrivateKey, X25519PublicKey

# As the general calls take it: the variant, the context, and the context's length.
_Variant = tuple[int, bytes, int]

_UNUSABLE_KEY = "the public key is not the canonical encoding of a point of prime order"


def _digest(digest: Buffer) -> bytes:
    return sized(digest, DIGEST_BYTES, "a SHA-512 digest")


def _variant(context: Buffer | None, prehashed: int | None = None) -> _Variant:
    """`prehashed` is PH or PH_DIGEST. Without it, a context selects Ed25519ctx."""
    if context is None:
        return prehashed or PLAIN, b"", 0
    value = frozen(context, "a context")
    return prehashed or CTX, value, len(value)


class Ed25519PublicKey(PublicKey, pyca.Ed25519PublicKey):
    """Any 32 bytes are a key, as in pyca/cryptography. Every way to verify refuses a weak one."""

    _role = "an Ed25519 public key"
    _kind = pyca.Ed25519PublicKey
    _to_pyca = pyca.Ed25519PublicKey.from_public_bytes
    _prepared: bytes | None = None  # an ed25519m4_prepared_key

    def verify(self, signature: Buffer, data: Buffer, *, context: Buffer | None = None) -> None:
        """Raises InvalidSignature unless the signature is valid. A context selects Ed25519ctx."""
        self._verify(signature, borrowed(data, "a message"), _variant(context))

    def verify_prehashed(self, signature: Buffer, digest: Buffer, *, context: Buffer = b"") -> None:
        """The same for Ed25519ph. `digest` is the SHA-512 of the message."""
        self._verify(signature, _digest(digest), _variant(context, PH_DIGEST))

    def verifier(
        self, signature: Buffer, *, context: Buffer | None = None, prehash: bool = False
    ) -> Verifier:
        """Starts to verify a message that arrives in pieces. `prehash` selects Ed25519ph."""
        return self._verifier(signature, _variant(context, PH if prehash else None))

    def _verifier(self, signature: Buffer, variant: _Variant) -> Verifier:
        state, signed = (
            bytearray(VERIFIER_BYTES),
            (signature_bytes(signature), self._bytes, *variant),
        )
        check_verdict(self._call("ed25519m4_verify_init_variant", state, *signed))
        return Verifier(self._call, state, self._prepared)

    def _verify(self, signature: Buffer, message: bytes | memoryview, variant: _Variant) -> None:
        if variant[0] == PLAIN:
            function = "ed25519m4_verify_prepared" if self._prepared else "ed25519m4_verify"
            key = self._prepared or self._bytes
            check_verdict(
                self._call(function, signature_bytes(signature), key, message, len(message))
            )
        else:
            verifier = self._verifier(signature, variant)
            verifier.update(message)
            verifier.verify()

    def check(self) -> None:
        """Raises ValueError unless this is a point of prime order, as every honest key is."""
        if self._call("ed25519m4_check_public_key", self._bytes):
            raise InvalidValueError(_UNUSABLE_KEY)

    def prepare(self) -> "Ed25519PublicKey":
        """An equal key with its own comb, which verifies faster. The key must pass `check`."""
        # Imported late, because no other call needs the reference.
        from ..tables import prepared_key_bytes

        self.check()
        key = Ed25519PublicKey(self._bytes, backend=self._backend)
        key._prepared = prepared_key_bytes(self._bytes)
        return key

    def to_x25519(self) -> X25519PublicKey:
        """The X25519 key that libsodium derives from this one. The key must pass `check`."""
        public = bytearray(KEY_BYTES)
        if self._call("ed25519m4_public_key_to_x25519", public, self._bytes):
            raise InvalidValueError(_UNUSABLE_KEY)
        return X25519PublicKey(public, backend=self._backend)


class Ed25519PrivateKey(PrivateKey, pyca.Ed25519PrivateKey):
    """A key for signing. Its 32 bytes are the seed."""

    _role = "an Ed25519 private key"
    _to_pyca = pyca.Ed25519PrivateKey.from_private_bytes

    @staticmethod
    def from_expanded_bytes(
        data: Buffer,
        *,
        backend: str | Backend = "host",
        profile: str | Profile | None = None,
        protected: bool = False,
    ) -> "Ed25519PrivateKey":
        """The key with this scalar, which is not clamped again, and this prefix: 64 bytes."""
        return ExpandedEd25519PrivateKey(
            data, backend=backend, profile=profile, protected=protected
        )

    def _expand(self) -> None:
        pair, public = bytearray(KEYPAIR_BYTES), bytearray(KEY_BYTES)
        if self._protected:
            self._call_protected("ed25519m4_keygen_protected", pair, public, self._bytes)
        else:
            self._call("ed25519m4_keygen", pair, public, self._bytes)
        self._pair, self._public = bytes(pair), bytes(public)

    def public_key(self) -> Ed25519PublicKey:
        """The public key, which has the same backend."""
        return Ed25519PublicKey(self._public, backend=self._backend)

    def sign(self, data: Buffer, *, context: Buffer | None = None) -> bytes:
        """The 64-byte signature. A context selects Ed25519ctx."""
        return self._sign(frozen(data, "a message"), _variant(context))

    def sign_prehashed(self, digest: Buffer, *, context: Buffer = b"") -> bytes:
        """The Ed25519ph signature. `digest` is the SHA-512 of the message."""
        return self._sign(_digest(digest), _variant(context, PH_DIGEST))

    def signer(self, *, context: Buffer | None = None, prehash: bool = False) -> Signer:
        """Starts to sign a message that arrives in pieces. `prehash` selects Ed25519ph."""
        return self._signer(_variant(context, PH if prehash else None))

    def to_x25519(self) -> X25519PrivateKey:
        """The X25519 key that libsodium derives from this one. It is protected if this one is."""
        secret = bytearray(KEY_BYTES)
        if self._call("ed25519m4_secret_key_to_x25519", secret, self._pair):
            raise InvalidValueError("no X25519 secret has this key's public key")
        return X25519PrivateKey(secret, backend=self._backend, protected=self._protected)

    def _refreshed_pair(self) -> bytes:
        """Each thread refreshes a copy of its own. Every copy stands for the same key."""
        pair = bytearray(self._pair)
        check_signing(self._call_protected("ed25519m4_refresh_keypair", pair))
        self._pair = refreshed = bytes(pair)
        return refreshed

    def _signer(self, variant: _Variant) -> Signer:
        state = bytearray(SIGNER_BYTES)
        if self._protected:
            pair = self._refreshed_pair()
            status = self._call_protected("ed25519m4_sign_init_protected", state, pair, *variant)
        else:
            pair = self._pair
            status = self._call("ed25519m4_sign_init", state, pair, *variant)
        check_signing(status)
        return Signer(self._call, state, pair)

    def _sign(self, message: bytes, variant: _Variant) -> bytes:
        signature, whole = bytearray(SIGNATURE_BYTES), (message, len(message))
        if self._backend.name == "host" and not self._protected:
            # `bytes` cannot change, so the passes need no checksum. An emulator keeps it, as it
            # shows what firmware pays.
            status = self._call("em4_sign_immutable", signature, self._pair, *variant, *whole)
        elif variant[0] != PLAIN:
            signer = self._signer(variant)
            signer.update(message)
            signer.rewind()
            signer.update(message)
            return signer.sign()
        elif self._protected:
            pair = self._refreshed_pair()
            status = self._call_protected("ed25519m4_sign_protected", signature, pair, *whole)
        else:
            status = self._call("ed25519m4_sign", signature, self._pair, *whole)
        check_signing(status)
        return bytes(signature)


class ExpandedEd25519PrivateKey(Ed25519PrivateKey):
    """What `from_expanded_bytes` makes. Its 64 bytes are a scalar and a prefix."""

    _role = "an expanded Ed25519 key"
    _size = 2 * KEY_BYTES

    def _expand(self) -> None:
        first, last = self._bytes[:KEY_BYTES], self._bytes[KEY_BYTES:]
        if self._to_pyca(first).public_key().public_bytes_raw() == last:
            raise InvalidValueError(
                "these 64 bytes are a seed and its public key, as libsodium keeps them: "
                "pass the first 32 to from_private_bytes"
            )
        if self._to_pyca(last).public_key().public_bytes_raw() == first:
            raise InvalidValueError(
                "these 64 bytes are a public key and its seed: "
                "pass the last 32 to from_private_bytes"
            )
        pair, public = bytearray(KEYPAIR_BYTES), bytearray(KEY_BYTES)
        if self._call("ed25519m4_import_expanded", pair, public, self._bytes):
            raise InvalidValueError(
                "the expanded key's scalar is 0 modulo l, "
                "or its prefix is zeros, its public key or otherwise weak"
            )
        self._pair, self._public = bytes(pair), bytes(public)

    def private_bytes_raw(self) -> NoReturn:
        """Every format that pyca/cryptography writes holds the seed."""
        raise InvalidValueError("an expanded key has no seed, so it cannot be saved in this form")
