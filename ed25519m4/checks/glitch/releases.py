"""Judges what a call that holds a secret releases: the right result or zeros, and nothing else."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from ed25519m4.calls import signatures
from ed25519m4.calls.values import arbitrary
from ed25519m4.checks.glitch.faults import Fault, steers_a_return
from ed25519m4.checks.glitch.rig import Ending, Outcome, Rig, Step
from ed25519m4.checks.glitch.scenario import Scenario
from ed25519m4.reference import ed25519, keypair, scalar, x25519
from ed25519m4.reference.field import Fe
from ed25519m4.reference.protected import ENTROPY_BYTES, randomness, xor

SEED, ENTROPY = arbitrary("seed"), arbitrary("entropy", ENTROPY_BYTES)
# What a fault does in the first steps depends on the blinded scalar's top bits. These are others.
_OTHER_ENTROPY = bytes(byte ^ 0xFF for byte in ENTROPY)
STALE_BYTE = 0xA5
_ANY_ERROR = 0xFFFF_FFFF
_ZEROS = "zeros with a success status"

# A secret may not show in any of these variables, whether or not the call should write to it.
_PUBLIC = ("signature", "public_key", "message", "context", "shared", "peer")


def stale(length: int) -> bytes:
    """What an output holds before the call. Write it before the inputs, which may overlap it."""
    return bytes([STALE_BYTE]) * length


@cache
def key_pair(seed: bytes) -> bytes:
    return signatures.key_pair(seed, arbitrary("keygen", ENTROPY_BYTES))


def secrets_of(key: ed25519.KeyPair) -> tuple[bytes, ...]:
    return scalar.encode(key.scalar), scalar.encode(key.scalar % scalar.L), key.prefix


def _seed_as_kept(entropy: bytes) -> tuple[bytes, ...]:
    """SEED, and its copies under a mask, which hide nothing from one who knows the entropy."""
    drawn = randomness(entropy)
    return SEED, xor(SEED, drawn.hedge), xor(SEED, scalar.encode(drawn.mask % 2**256))


def judge_release(
    rig: Rig, outcome: Outcome, right: Mapping[str, bytes | None], secrets: Iterable[bytes]
) -> str | None:
    """`right` has each output's right value, or None where only zeros will do."""
    variables = rig.program.read(outcome)
    shown = [outcome.status.to_bytes(4, "little"), *(variables.get(x, b"") for x in _PUBLIC)]
    words = (secret[at : at + 4] for secret in secrets for at in range(0, len(secret), 4))
    if any(word in content for word in words for content in shown):
        return "a secret in an output"
    for name, expected in right.items():
        output = variables[name]
        if output == stale(len(output)):
            return "a stale output" + " with a success status" * (outcome.status == 0)
        if any(output) and output != expected:
            return "a wrong output"
        if not any(output) and outcome.status == 0:
            return _ZEROS
    return None


class Release(Scenario):
    """A call that holds a secret, and returns a status."""

    def gains(
        self, rig: Rig, outcomes: Mapping[Fault, Outcome], most_bytes: int
    ) -> dict[Fault, str]:
        """A wrong return can end the call from any depth, with whatever r0 held as its status. So
        its outputs are judged as if they had come with an error. If it lands in the middle of the
        caller's code, the library does not answer for what that code does next.
        """
        judged = dict(outcomes)
        for fault, outcome in outcomes.items():
            if outcome.ending == Ending.CHANGED and steers_a_return(
                rig.program.instruction_at(fault.address), fault.result
            ):
                judged[fault] = outcome._replace(status=outcome.status or _ANY_ERROR)
                if outcome.has_strayed:
                    judged[fault] = Outcome(Ending.CRASHED)
        return super().gains(rig, judged, most_bytes)


@dataclass(frozen=True)
class Exchange(Release):
    """`shared` is None for a peer that must be refused."""

    shared: bytes | None
    outputs = ("shared",)

    def lacks_result(self, rig: Rig, outcome: Outcome) -> bool:
        return self.shared is not None and super().lacks_result(rig, outcome)

    def gain(self, rig: Rig, outcome: Outcome) -> str | None:
        secrets = (
            *_seed_as_kept(self.steps[-1].inputs["entropy"]),
            scalar.encode(scalar.clamp(SEED)),
        )
        gain = judge_release(rig, outcome, {"shared": self.shared}, secrets)
        # A status is one word, which a fault in the last instruction can always clear. Whoever
        # chose a peer key that must be refused gains nothing by that: any peer knows the secret.
        return None if self.shared is None and gain == _ZEROS else gain


def exchanges(refuses_twist: bool) -> Iterator[Scenario]:
    def exchange(
        name: str, peer: bytes, is_usable: bool = False, entropy: bytes = ENTROPY
    ) -> Scenario:
        inputs = {"shared": stale(32), "seed": SEED, "peer": peer, "entropy": entropy}
        shared = x25519.x25519(SEED, peer) if is_usable else None
        return Exchange(name, (Step(inputs),), shared)

    honest = x25519.public_key(arbitrary("the peer's secret"))
    yield exchange("honest-peer", honest, True)
    yield exchange("small-order-peer", bytes(Fe(1)))
    if refuses_twist:
        yield exchange("twist-peer", bytes(Fe(2)))
        yield exchange("other-entropy", honest, True, _OTHER_ENTROPY)


@dataclass(frozen=True)
class KeyGeneration(Release):
    """A key pair whose checksum fails signs nothing, and so is as good as zeros."""

    key: ed25519.KeyPair
    writes_public_key: bool = True
    outputs = ("public_key", "key")

    def gain(self, rig: Rig, outcome: Outcome) -> str | None:
        right = {"public_key": self.key.public_key} if self.writes_public_key else {}
        gain = judge_release(rig, outcome, right, [*_seed_as_kept(ENTROPY), *secrets_of(self.key)])
        is_wrong = _opened(rig, outcome) not in (None, self.key)
        return gain or ("a wrong key pair that signs" if is_wrong else None)

    def lacks_result(self, rig: Rig, outcome: Outcome) -> bool:
        return super().lacks_result(rig, outcome) or not _opened(rig, outcome)


def _opened(rig: Rig, outcome: Outcome) -> ed25519.KeyPair | None:
    try:
        return keypair.unpack(rig.program.read(outcome)["key"])
    except ValueError:
        return None


def key_generations() -> Iterator[Scenario]:
    inputs, key = {"public_key": stale(32), "seed": SEED, "entropy": ENTROPY}, ed25519.keygen(SEED)
    yield KeyGeneration("any-seed", (Step(inputs | {"key": stale(keypair.KEYPAIR_BYTES)}),), key)
    # A write that is lost then leaves a sound key pair, but of another seed.
    old = {"key": key_pair(arbitrary("an old seed"))}
    yield KeyGeneration("over-a-key-pair", (Step(inputs | old),), key)


def refreshes() -> Iterator[Scenario]:
    step = Step({"key": key_pair(SEED), "entropy": ENTROPY})
    yield KeyGeneration("any-seed", (step,), ed25519.keygen(SEED), writes_public_key=False)
