"""Judges signing, where even a valid signature can give the key away through its nonce.

The library promises that poor entropy never harms a key. So the attacker is taken to know the
entropy, and to get the same entropy in every call: only the key's prefix makes a nonce secret.
"""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache

from nacl.bindings import crypto_scalarmult_ed25519_base_noclamp

from ed25519m4.calls.values import arbitrary
from ed25519m4.checks.glitch.faults import Fault
from ed25519m4.checks.glitch.forgeries import with_bit
from ed25519m4.checks.glitch.releases import (
    ENTROPY,
    SEED,
    Release,
    judge_release,
    key_pair,
    secrets_of,
    stale,
)
from ed25519m4.checks.glitch.rig import Ending, Outcome, Rig, Step
from ed25519m4.checks.glitch.scenario import Scenario
from ed25519m4.checks.glitch.variants import DIGEST, HEAD_BYTES, PLAIN, TAIL_BYTES, Variant
from ed25519m4.reference import ed25519, scalar
from ed25519m4.reference.scalar import L

_key_of = cache(ed25519.keygen)

_Nonces = Mapping[Fault, int | None]
_PREFIX_WORDS = 8


@cache
def _seeds_that_share(word: int) -> tuple[bytes, bytes]:
    """Two seeds whose prefixes agree in that word alone. It takes about 2^16 tries.

    A copy that a fault cuts short keeps the prefix's first or last word. A nonce from so little
    differs between most keys, as a good one does, but is the same for these two.
    """
    seen: dict[bytes, bytes] = {}
    while True:
        seed = scalar.encode(len(seen))
        shared = hashlib.sha512(seed).digest()[32 + 4 * word :][:4]
        if shared in seen:
            return seen[shared], seed
        seen[shared] = seed


def _words(number: int) -> list[int]:
    return [number >> at & 0xFFFF_FFFF for at in range(0, 256, 32)]


def has_known_word(nonce: int) -> bool:
    """Whether a word is all zeros or all ones, before or after a last reduction mod l.

    By chance, that holds for about one nonce in 10^8.
    """
    return any(x in (0, 0xFFFF_FFFF) for n in (nonce, nonce + L) for x in _words(n))


def are_related(nonce: int, other: int) -> bool:
    """Whether two nonces share a word, or differ by a number with a known word."""
    shared = any(a == b for a, b in zip(_words(nonce), _words(other), strict=True))
    return shared or has_known_word((nonce - other) % L) or has_known_word((other - nonce) % L)


@dataclass(frozen=True)
class Signing(Release):
    """`changes` are the bytes of the message that the nonce is shown to depend on."""

    seed: bytes
    message: bytes
    variant: Variant
    changes: tuple[int, ...]
    outputs = ("signature",)

    @classmethod
    def of(cls, name: str, message: bytes, variant: Variant, changes: tuple[int, ...]) -> "Signing":
        return cls(name, (), SEED, message, variant, changes)._with(SEED, message)

    def _with(self, seed: bytes, message: bytes) -> "Signing":
        inputs = {"signature": stale(64), "key": key_pair(seed), "entropy": ENTROPY}
        return replace(
            self, steps=(Step(inputs | self.variant.inputs(message)),), seed=seed, message=message
        )

    def nonce(self, rig: Rig, outcome: Outcome) -> int | None:
        """The r of a valid signature, as the owner of the key can compute it."""
        if outcome.ending != Ending.CHANGED:
            return None
        signature, key = rig.program.read(outcome)["signature"], _key_of(self.seed)
        R, S = signature[:32], scalar.decode(signature[32:])
        r = (S - self.variant.challenge(R, key.public_key, self.message) * key.scalar) % L
        is_valid = S < L and r and crypto_scalarmult_ed25519_base_noclamp(scalar.encode(r)) == R
        return r if is_valid else None

    def gain(self, rig: Rig, outcome: Outcome) -> str | None:
        nonce = self.nonce(rig, outcome)
        right = {"signature": rig.program.read(outcome)["signature"] if nonce else None}
        if gain := judge_release(rig, outcome, right, secrets_of(_key_of(self.seed))):
            return gain
        return "a nonce with a known word" if nonce and has_known_word(nonce) else None

    def gains(
        self, rig: Rig, outcomes: Mapping[Fault, Outcome], most_bytes: int
    ) -> dict[Fault, str]:
        """A valid signature with a new nonce is made again with other inputs, to compare them."""
        gains = super().gains(rig, outcomes, most_bytes)
        usual = self.nonce(rig, rig.fault_free)
        nonces = {
            fault: nonce
            for fault, outcome in outcomes.items()
            if fault not in gains and (nonce := self.nonce(rig, outcome)) and nonce != usual
        }

        def convict(gain: str, ours: _Nonces, theirs: _Nonces) -> None:
            for fault in list(nonces):
                if (one := ours[fault]) and (other := theirs[fault]) and are_related(one, other):
                    gains[fault] = gain
                    del nonces[fault]

        def again(seed: bytes, message: bytes) -> tuple[_Nonces, _Nonces]:
            """The nonces of the same faults with other inputs, and the nonce without a fault."""
            twin = self._with(seed, message)
            fault_free = dict.fromkeys(nonces, twin.nonce(rig, rig.load(twin.steps)))
            faulted = rig.inject(list(nonces), most_bytes)
            return {fault: twin.nonce(rig, x) for fault, x in faulted.items()}, fault_free

        convict(
            "a nonce that shares a word with the usual one", nonces, dict.fromkeys(nonces, usual)
        )
        for word in 0, _PREFIX_WORDS - 1:
            if nonces:
                one, other = (again(seed, self.message)[0] for seed in _seeds_that_share(word))
                convict("a nonce without most of the prefix", one, other)
        for at in self.changes:
            for others in again(self.seed, with_bit(self.message, at)) if nonces else ():
                convict("one nonce for two messages", nonces, others)
        return gains


def signings(variant: Variant = PLAIN) -> Iterator[Scenario]:
    if variant != DIGEST:
        yield Signing.of("short", arbitrary("message", 7), variant, tuple(range(7)))
    length = variant.message_bytes
    places = (0, 4, HEAD_BYTES, length // 2, length - TAIL_BYTES, length - 1)
    yield Signing.of("long", arbitrary("message", length), variant, places)
