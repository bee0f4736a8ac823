"""The countermeasures change every intermediate value, and no result."""

import hashlib
from collections import Counter
from itertools import product

import pytest
from nacl import bindings as sodium

from ed25519m4.reference import comb, ed25519, protected, x25519
from ed25519m4.reference.edwards import BASE, Point
from ed25519m4.reference.field import ONE
from ed25519m4.reference.scalar import L, encode

SEED = bytes(range(32))
KEY = ed25519.keygen(SEED)
FRESH = [hashlib.shake_128(bytes([n])).digest(128) for n in range(2)]
ENTROPIES = [bytes(128), b"\xff" * 128, *FRESH]
OPTIONS = [
    protected.Options(ladder=ladder, blinding=blinding, randomization=randomization)
    for ladder, blinding, randomization in product((False, True), repeat=3)
] + [protected.Options(blinded_comb=(4, 4, 24), blinding_bits=20)]


@pytest.mark.parametrize("options", OPTIONS)
def test_results_are_right_for_any_entropy(options):
    peer = x25519.public_key(b"\7" * 32)
    for entropy in ENTROPIES:
        assert protected.keygen(SEED, entropy, options) == KEY
        signature = protected.sign(KEY, b"message", entropy, options)
        assert sodium.crypto_sign_open(signature + b"message", KEY.public_key) == b"message"
        shared = protected.x25519(SEED, peer, entropy, options)
        assert shared == sodium.crypto_scalarmult(SEED, peer)


@pytest.mark.parametrize("ladder", [False, True])
def test_the_largest_factor_fits_with_the_largest_scalars(ladder):
    drawn = protected.randomness(b"\xff" * 128)
    assert drawn.factor == 2**132 - 32
    for e in (0, L - 1, 2**255 - 2, 2**255 - 1):
        result = protected.multiply_base(e, drawn, protected.Options(ladder=ladder))
        assert result.blinded.bit_length() == result.bits == 384
        assert result.point == e * BASE
    k, bits = protected.blinded_x25519_scalar(b"\xff" * 32, drawn)
    assert k.bit_length() == bits == 387


def test_each_byte_of_the_entropy_has_one_job_at_a_time():
    drawn, jobs = vars(protected.randomness(FRESH[0])), Counter()
    for at in range(len(FRESH[0])):
        other = bytearray(FRESH[0])
        other[at] ^= 0xFF
        changed = [x for x, y in vars(protected.randomness(bytes(other))).items() if y != drawn[x]]
        # The helpers share bytes only with the values that they never meet: see curve/README.md.
        assert len(changed) <= 1 or set(changed) in ({"helpers", "scale"}, {"helpers", "factor"})
        jobs.update(changed)
    assert jobs == {"hedge": 32, "scale": 32, "factor": 17, "parity": 1, "mask": 40, "helpers": 40}


@pytest.mark.parametrize(
    ("start", "changed"),
    [(0, {"nonce", "blinded", "Z"}), (32, {"Z"}), (64, {"blinded", "Z"}), (88, {"share"})],
)
def test_each_part_of_the_entropy_has_its_own_job(start, changed):
    def values(entropy):
        trace = protected.trace_sign(KEY, b"", entropy)
        return {
            ("nonce", trace.nonce),
            ("blinded", trace.commitment.blinded),
            ("Z", trace.commitment.point.Z),
            ("share", trace.share),
        }

    other = bytearray(FRESH[0])
    other[start + 1] ^= 1
    assert {name for name, _ in values(FRESH[0]) - values(bytes(other))} == changed


def test_repeated_entropy_never_repeats_a_nonce():
    for entropy in ENTROPIES:
        assert protected.sign(KEY, b"a", entropy)[:32] != protected.sign(KEY, b"b", entropy)[:32]


@pytest.mark.parametrize(("u", "cause"), [(2, "twist"), (0, "small order"), (1, "small order")])
def test_x25519_refuses_weak_peers(u, cause):
    with pytest.raises(ValueError, match=cause):
        protected.x25519(SEED, encode(u), FRESH[0])


def test_a_damaged_table_gives_a_fault_and_no_signature(monkeypatch):
    table = comb.base_table(comb.Shape(12, 4, 8))
    damaged = [[Point(Q.X + ONE, Q.Y, Q.Z, Q.T) for Q in table[0]], *table[1:]]
    monkeypatch.setattr(comb, "base_table", lambda shape: damaged)
    with pytest.raises(protected.FaultError):
        protected.sign(KEY, b"", FRESH[0])


def test_short_entropy_is_refused():
    with pytest.raises(ValueError, match="128 bytes"):
        protected.keygen(SEED, bytes(127))
