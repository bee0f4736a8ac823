"""The protected comb reads the digits that the reference computes from the same entropy."""

from random import Random

import pytest
from unicorn import UC_HOOK_CODE

from ed25519m4.backends.hooks import register_id
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import Build
from ed25519m4.reference import ed25519, keypair, protected

RANDOM = Random(0)
ENTROPIES = [bytes(128), b"\xff" * 128, *(RANDOM.randbytes(128) for _ in range(8))]


@pytest.mark.parametrize(("defines", "multiplications"), [((), 1), (("ED25519M4_PORTABLE",), 2)])
def test_digits_of_the_nonce(defines, multiplications):
    backend, key = UnicornBackend(Build(defines=defines)), ed25519.keygen(bytes(32))
    engine, kernel = backend.machine.engine, backend.image.symbols["em4_point_comb_protected"] - 1
    digits = []

    def read_digits(*_):
        words = engine.mem_read(engine.reg_read(register_id("r2")), 56)
        digits.append(int.from_bytes(words, "little"))

    engine.hook_add(UC_HOOK_CODE, read_digits, begin=kernel, end=kernel)
    pair = keypair.pack(key)
    for entropy in ENTROPIES:
        assert backend.call("ed25519m4_sign_protected", bytearray(64), pair, None, 0, entropy) == 0
    expected = [protected.trace_sign(key, b"", x).commitment.blinded for x in ENTROPIES]
    assert digits == [x for x in expected for _ in range(multiplications)]
