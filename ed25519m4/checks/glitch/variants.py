"""The variants of Ed25519, as the general calls name them."""

import hashlib
from typing import NamedTuple

from ed25519m4.checks.glitch.scenario import counted
from ed25519m4.reference import ed25519

# After R and A, the first 64 bytes of a message are buffered, the next 128 are hashed where they
# lie, and the last 8 are buffered again. A streamed call gets three pieces: the head, the middle,
# and the tail.
MESSAGE_BYTES, HEAD_BYTES, TAIL_BYTES = 200, 40, 8


class Variant(NamedTuple):
    """`macro` is its name in C."""

    macro: str
    context: bytes = b""

    @property
    def message_bytes(self) -> int:
        return 64 if self.macro == DIGEST.macro else MESSAGE_BYTES

    @property
    def dom(self) -> bytes:
        """What every hash starts with."""
        if self.macro == PLAIN.macro:
            return b""
        return (ed25519.dom_ctx if self.macro == CTX.macro else ed25519.dom_ph)(self.context)

    def signed_text(self, message: bytes) -> bytes:
        """What the hashes take in place of the message."""
        return hashlib.sha512(message).digest() if self.macro == PH.macro else message

    def challenge(self, R: bytes, public_key: bytes, message: bytes) -> int:
        return ed25519.challenge(R, public_key, self.signed_text(message), self.dom)

    def inputs(self, message: bytes) -> dict[str, bytes]:
        return counted("message", message) | counted("context", self.context)


PLAIN = Variant("ED25519M4_PLAIN")
CTX = Variant("ED25519M4_CTX", b"the context")
PH = Variant("ED25519M4_PH", CTX.context)
DIGEST = Variant("ED25519M4_PH_DIGEST", CTX.context)
VARIANTS = {"plain": PLAIN, "ctx": CTX, "ph": PH, "digest": DIGEST}
