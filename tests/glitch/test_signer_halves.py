"""A fault in a protected signer's init lasts through both passes, so those cannot show it."""

import struct
from itertools import permutations

import pytest

from ed25519m4.backends.codes import CTX, PH, PH_DIGEST
from ed25519m4.calls.caller import OUT, Caller

FIRST_PASS = struct.pack("<I", 0x1F5A93C6)  # starts each half, and the variant follows it
MESSAGE = bytes(range(64))  # as long as a digest, so that every variant takes it


def signature_after(backend, variant, half=0, changed_to=None):
    call = Caller(backend)
    key, _ = call("ed25519m4_keygen", OUT, OUT, bytes(32))
    _, signer = call("ed25519m4_sign_init_protected", OUT, key, variant, b"c", 1, bytes(128))
    signer = bytearray(signer)
    signer[(signer.index, signer.rindex)[half](FIRST_PASS) + 4] = changed_to or variant
    backend.call("ed25519m4_sign_update", signer, MESSAGE, len(MESSAGE))
    backend.call("ed25519m4_sign_rewind", signer)
    backend.call("ed25519m4_sign_update", signer, MESSAGE, len(MESSAGE))
    backend.call("ed25519m4_sign_final", signature := bytearray(b"\xa5" * 64), signer, key)
    return signature


@pytest.mark.parametrize(("variant", "other"), [*permutations((CTX, PH, PH_DIGEST), 2)])
@pytest.mark.parametrize("half", [0, 1])
def test_halves_with_two_variants_sign_nothing(backends, half, variant, other):
    assert signature_after(backends("unicorn"), variant) != bytes(64)
    assert signature_after(backends("unicorn"), variant, half, other) == bytes(64)
