"""A protected call releases no result that a fault has taken off the curve."""

from dataclasses import replace

import pytest
from unicorn import UC_HOOK_CODE

from ed25519m4.backends.hooks import register_id
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import Build
from ed25519m4.calls.caller import OUT, Caller
from ed25519m4.checks.leakage.targets import PEER
from ed25519m4.profiles import PROFILES
from ed25519m4.reference import ed25519, keypair, x25519

ERROR_FAULT = -4  # as ed25519m4.h promises
SECRET, ENTROPY = bytes(range(32)), bytes(range(128))
KEY = keypair.pack(ed25519.keygen(SECRET), ENTROPY)


class Glitch:
    """Flips a bit of a kernel's output as the kernel returns. `bit` None leaves it alone."""

    def __init__(self, profile, kernel):
        self.bit, self._output, self._hooked = None, None, set()
        backend = UnicornBackend(Build(profile))
        # With a placement, every output starts as bytes that are not 0.
        self.call = Caller(backend, placement=2**64)
        entry = backend.image.symbols[kernel] - 1
        backend.machine.engine.hook_add(UC_HOOK_CODE, self._on_entry, begin=entry, end=entry)

    def _on_entry(self, engine, *_):
        self._output, back = (engine.reg_read(register_id(name)) & ~1 for name in ("r0", "lr"))
        if back not in self._hooked:
            self._hooked.add(back)
            engine.hook_add(UC_HOOK_CODE, self._on_return, begin=back, end=back)

    def _on_return(self, engine, *_):
        if self.bit is not None:
            address = self._output + self.bit // 8
            (byte,) = engine.mem_read(address, 1)
            engine.mem_write(address, bytes([byte ^ 1 << self.bit % 8]))


@pytest.mark.parametrize(
    ("profile", "kernel"),
    [
        *((profile, "em4_point_comb_protected") for profile in PROFILES.values()),
        (replace(PROFILES["paper"], ladder=True), "em4_ladder"),
    ],
    ids=[*PROFILES, "ladder"],
)
def test_keygen_and_signing_give_an_error_and_zeros(profile, kernel):
    glitch = Glitch(profile, kernel)
    keygen = ("ed25519m4_keygen_protected", OUT, OUT, SECRET, ENTROPY)
    sign = ("ed25519m4_sign_protected", OUT, KEY, b"message", 7, ENTROPY)
    assert glitch.call(*keygen) == [0, KEY, keypair.unpack(KEY).public_key]
    assert glitch.call(*sign)[0] == 0
    for glitch.bit in range(0, 4 * 256, 101):
        assert glitch.call(*keygen) == [ERROR_FAULT, bytes(len(KEY)), bytes(32)]
        assert glitch.call(*sign) == [ERROR_FAULT, bytes(64)]


def test_x25519_gives_an_error_and_zeros():
    glitch = Glitch(PROFILES["default"], "em4_ladder")
    exchange = ("ed25519m4_x25519_protected", OUT, SECRET, PEER, ENTROPY)
    assert glitch.call(*exchange) == [0, x25519.x25519(SECRET, PEER)]
    for glitch.bit in range(0, 4 * 256, 101):
        assert glitch.call(*exchange) == [ERROR_FAULT, bytes(32)]
