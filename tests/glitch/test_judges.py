"""Each judge on outcomes that are made up for it, and each forgery against the reference."""

from types import SimpleNamespace

import pytest
from nacl.bindings import crypto_scalarmult_ed25519_base_noclamp

from ed25519m4.checks.glitch.faults import Fault
from ed25519m4.checks.glitch.forgeries import OWNER, forgeries, with_bit
from ed25519m4.checks.glitch.nonces import signings
from ed25519m4.checks.glitch.releases import (
    ENTROPY,
    SEED,
    exchanges,
    key_generations,
    key_pair,
    stale,
)
from ed25519m4.checks.glitch.rig import Ending, Outcome
from ed25519m4.checks.glitch.variants import VARIANTS
from ed25519m4.image.decoder import decode
from ed25519m4.reference import ed25519, keypair, scalar
from ed25519m4.reference.edwards import BASE, decompress
from ed25519m4.reference.protected import xor
from ed25519m4.reference.scalar import L

FAULT = Fault(0x100, 1, "skip", number=1)
FAILURE = 2**32 - 4
# These stand-ins for a rig keep an outcome's variables as pairs of a name and its bytes.
PROGRAM = SimpleNamespace(
    read=lambda outcome: dict(outcome.variables),
    good_status=0,
    instruction_at=lambda address: decode(bytes.fromhex("10bd")),  # pop {r4, pc}
)


def returned(status=0, **variables):
    return Outcome(Ending.CHANGED, status, tuple(variables.items()))


def offered(step):
    length = int.from_bytes(step.inputs["message_length"], "little")
    return step.inputs["signature"], step.inputs["public_key"], step.inputs["message"][:length]


@pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)
def test_every_forgery_is_one(variant):
    family = list(forgeries(variant))
    assert len({forgery.name for forgery in family}) == len(family) > 15

    def is_valid(step):
        signature, key, message = offered(step)
        return ed25519.verify(signature, key, variant.signed_text(message), variant.dom)

    assert is_valid(family[0].genuine)
    for forgery in family:
        assert not is_valid(forgery.steps[-1]), forgery.name


def test_forgeries_pass_under_the_faults_that_they_are_made_for():
    family = {forgery.name: offered(forgery.steps[-1]) for forgery in forgeries()}

    def passes(name, k=None, R=None, message=None, times=1, sign=1):
        signature, key, text = family[name]
        hashed = (signature[:32] if R is None else R, key, text if message is None else message)
        k = ed25519.challenge(*hashed) if k is None else k
        difference = scalar.decode(signature[32:]) * BASE - decompress(signature[:32])
        return times * difference == times * (sign * k % (8 * L) * decompress(key))

    message = family["empty"][2]
    assert passes("no-challenge", k=0) and passes("unit-challenge", k=1)
    assert passes("r-left-out", R=b"") and passes("r-as-zeros", R=bytes(32))
    assert passes("large-s") and passes("small-order-r") and passes("small-order-a")
    assert passes("mixed-order-r", times=8) and passes("negated-a", sign=-1)
    assert passes("empty", message=b"") and passes("byte-shorter", message=message[:-1])
    assert passes("last-word", message=bytes(len(message)))
    assert all(key == OWNER.public_key for name, (_, key, _) in family.items() if name[-2:] != "-a")


HONEST, SMALL_ORDER, *_ = exchanges(refuses_twist=True)


@pytest.mark.parametrize(
    ("scenario", "status", "shared", "gain"),
    [
        (HONEST, 0, HONEST.shared, None),
        (HONEST, FAILURE, HONEST.shared, None),
        (HONEST, FAILURE, bytes(32), None),
        (HONEST, 0, bytes(32), "zeros with a success status"),
        (HONEST, 0, stale(32), "a stale output with a success status"),
        (HONEST, FAILURE, stale(32), "a stale output"),
        (HONEST, FAILURE, HONEST.shared[:31] + b"\0", "a wrong output"),
        (HONEST, FAILURE, bytes(27) + SEED[8:12] + b"\0", "a secret in an output"),
        (HONEST, int.from_bytes(SEED[4:8], "little"), bytes(32), "a secret in an output"),
        (HONEST, FAILURE, xor(SEED, ENTROPY[88:120]), "a secret in an output"),
        (SMALL_ORDER, FAILURE, bytes(32), None),
        (SMALL_ORDER, 0, bytes(32), None),
        (SMALL_ORDER, 0, HONEST.shared, "a wrong output"),
    ],
)
def test_what_a_call_may_release(scenario, status, shared, gain):
    assert scenario.gain(SimpleNamespace(program=PROGRAM), returned(status, shared=shared)) == gain


def test_a_key_pair_must_be_the_right_one_or_fail_its_checksum():
    scenario, rig = next(key_generations()), SimpleNamespace(program=PROGRAM)

    def gain(key):
        return scenario.gain(rig, returned(key=key, public_key=scenario.key.public_key))

    right, other = key_pair(SEED), key_pair(bytes(32))
    for harmless in right, bytes(len(right)), with_bit(other, 0):
        assert gain(harmless) is None
    assert gain(other) == "a wrong key pair that signs"


def usual(prefix, message):
    return scalar.from_hash(prefix + message)


class Signer:
    """A rig whose one fault makes the nonce `faulty(prefix, message)`."""

    program = PROGRAM

    def __init__(self, faulty):
        self.faulty = faulty

    def signed(self, nonce_of):
        r = nonce_of(self.key.prefix, self.message) % L
        R = crypto_scalarmult_ed25519_base_noclamp(scalar.encode(r))
        S = (r + ed25519.challenge(R, self.key.public_key, self.message) * self.key.scalar) % L
        return returned(signature=R + scalar.encode(S))

    def load(self, steps):
        self.key, self.message = keypair.unpack(steps[0].inputs["key"]), steps[0].inputs["message"]
        self.fault_free = self.signed(usual)
        return self.fault_free

    def inject(self, faults, most_bytes):
        return dict.fromkeys(faults, self.signed(self.faulty))


WORD, RELATED = "a nonce with a known word", "a nonce that shares a word with the usual one"
KEYLESS, REPEATED = "a nonce without most of the prefix", "one nonce for two messages"
FAULTY_NONCES = {
    "as usual": (usual, None),
    "other entropy": (lambda p, m: usual(p, m + b"other"), None),
    "a word of the prefix lost": (lambda p, m: usual(p[4:], m), None),
    "a word of zeros": (lambda p, m: usual(m, p) & ~(0xFFFF_FFFF << 64), WORD),
    "a word of ones": (lambda p, m: usual(m, p) | 0xFFFF_FFFF, WORD),
    "short": (lambda p, m: usual(m, p) >> 100, WORD),
    "one bit changed": (lambda p, m: usual(p, m) ^ 1 << 70, RELATED),
    "a short sum added": (lambda p, m: usual(p, m) - 3**120, RELATED),
    "no prefix": (lambda p, m: usual(b"", m), KEYLESS),
    "its first word only": (lambda p, m: usual(p[:4], m), KEYLESS),
    "its last word only": (lambda p, m: usual(p[28:], m), KEYLESS),
    "no message": (lambda p, m: usual(p, b""), REPEATED),
    "a byte of it lost": (lambda p, m: usual(p, m[:3] + m[4:]), REPEATED),
    "a bit of it changed": (lambda p, m: usual(p, bytes([m[0] ^ 1]) + m[1:]), REPEATED),
}


@pytest.mark.parametrize(("faulty", "gain"), FAULTY_NONCES.values(), ids=FAULTY_NONCES)
def test_a_valid_signature_is_judged_by_its_nonce(faulty, gain):
    scenario, rig = next(signings()), Signer(faulty)
    rig.load(scenario.steps)
    assert scenario.gains(rig, rig.inject([FAULT], 0), 0).get(FAULT) == gain


def test_an_invalid_signature_is_a_wrong_output():
    scenario, rig = next(signings()), Signer(usual)
    good = PROGRAM.read(rig.load(scenario.steps))["signature"]
    large_s = good[:32] + scalar.encode(scalar.decode(good[32:]) + L)
    for signature in good[:32] + bytes(32), bytes(32) + good[32:], large_s:
        assert scenario.gain(rig, returned(signature=signature)) == "a wrong output"
    prefix = ed25519.keygen(SEED).prefix
    assert scenario.gain(rig, returned(signature=good[:32] + prefix)) == "a secret in an output"


@pytest.mark.parametrize(
    ("result", "shared", "has_strayed", "is_gain"),
    [
        ("sp", bytes(32), False, False),
        ("sp", stale(32), False, True),
        ("sp", b"\1" * 32, False, True),
        ("sp", b"\1" * 32, True, False),
        ("r4", bytes(32), False, True),
        ("r4", b"\1" * 32, True, True),
    ],
)
def test_only_a_wrong_return_excuses_a_status_or_the_callers_work(
    result, shared, has_strayed, is_gain
):
    fault = Fault(FAULT.address, 1, "zero", result)
    outcome = returned(0, shared=shared)._replace(has_strayed=has_strayed)
    assert bool(HONEST.gains(SimpleNamespace(program=PROGRAM), {fault: outcome}, 0)) == is_gain


def test_a_message_that_a_fault_turns_into_the_signed_one_is_no_forgery():
    (forgery,) = (x for x in forgeries() if x.name == "middle-word")
    rig, forged = SimpleNamespace(program=PROGRAM), forgery.steps[-1].inputs
    signed = forged | {"message": bytes(len(forged["message"]))}
    assert not forgery.gain(rig, returned(**signed))
    assert forgery.gain(rig, returned(**forged))
    assert forgery.gain(rig, returned(**signed | {"public_key": bytes(32)}))
