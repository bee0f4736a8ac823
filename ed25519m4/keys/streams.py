"""Signing and verifying a message that arrives in pieces, in constant memory."""

from collections.abc import Callable
from threading import Lock
from typing import NoReturn

from cryptography.exceptions import AlreadyFinalized, InvalidSignature
from cryptography.utils import Buffer

from ..backends import codes
from ..errors import Error, InvalidValueError
from .buffers import SIGNATURE_BYTES, borrowed

_PIECE_BYTES = 1 << 20  # well within what an emulator takes in one call

_CAUSES = {
    codes.ERROR_PUBLIC_KEY: "the key was damaged in memory",
    codes.ERROR_CONTEXT: "a context has 1 to 255 bytes, or for Ed25519ph 0 to 255",
    codes.ERROR_MESSAGE: "the message changed between signing's two passes",
    codes.ERROR_ORDER: "a signer takes the message twice, with one rewind() in between",
}


def check_signing(status: int | None) -> None:
    if status:
        is_bad_value = status in (codes.ERROR_CONTEXT, codes.ERROR_MESSAGE)
        raise (InvalidValueError if is_bad_value else Error)(_CAUSES[status])


def check_verdict(status: int | None) -> None:
    if status == codes.ERROR_CONTEXT:
        raise InvalidValueError(_CAUSES[status])
    if status != 0:
        raise InvalidSignature


class _Stream:
    """`state` has had its init call, and `key` is what the final call takes."""

    _update: str

    def __init__(
        self, call: Callable[..., int | None], state: bytearray, key: bytes | None
    ) -> None:
        self._call, self._key = call, key
        self._state: bytearray | None = state
        # Calls release the GIL, and two at once on one state could overrun its block.
        self._lock = Lock()

    def update(self, data: Buffer) -> None:
        """Takes the next piece of the message."""
        whole = memoryview(borrowed(data, "a message"))
        with self._lock:
            state = self._open_state()
            for start in range(0, len(whole), _PIECE_BYTES):
                piece = whole[start : start + _PIECE_BYTES]
                self._call(self._update, state, piece, len(piece))

    def __reduce__(self) -> NoReturn:
        """Stops `copy`, `deepcopy` and `pickle`.

        A copy would either share this state or duplicate it, and a signer's holds its nonce.
        """
        raise TypeError(f"cannot copy or pickle a {type(self).__name__.lower()}: start another")

    def _open_state(self) -> bytearray:
        if self._state is None:
            raise AlreadyFinalized(f"this {type(self).__name__.lower()} has finished")
        return self._state

    def _last_state(self) -> bytearray:
        with self._lock:
            state, self._state = self._open_state(), None
        return state


class Verifier(_Stream):
    """Checks one signature: `update` with each piece, then `verify`."""

    _update = "ed25519m4_verify_update"

    def verify(self) -> None:
        """Raises InvalidSignature unless the signature is valid for all the pieces."""
        state = self._last_state()
        if self._key:
            check_verdict(self._call("ed25519m4_verify_final_prepared", state, self._key))
        else:
            check_verdict(self._call("ed25519m4_verify_final", state))


class Signer(_Stream):
    """Makes one signature: `update` with each piece, `rewind`, all the pieces again, then `sign`.

    Ed25519ph needs no second pass, unless the key is protected.
    """

    _update = "ed25519m4_sign_update"

    def rewind(self) -> None:
        """Ends the first pass."""
        with self._lock:
            check_signing(self._call("ed25519m4_sign_rewind", self._open_state()))

    def sign(self) -> bytes:
        """The 64-byte signature. Raises ValueError if the two passes saw different bytes."""
        signature = bytearray(SIGNATURE_BYTES)
        check_signing(self._call("ed25519m4_sign_final", signature, self._last_state(), self._key))
        return bytes(signature)
