"""The forgeries that an attacker offers to a verifier, each made to suit some fault."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache

from ed25519m4.calls.values import arbitrary
from ed25519m4.checks.glitch.rig import Ending, Outcome, Rig, Step
from ed25519m4.checks.glitch.scenario import Scenario
from ed25519m4.checks.glitch.variants import CTX, DIGEST, HEAD_BYTES, PH, PLAIN, TAIL_BYTES, Variant
from ed25519m4.errors import Error
from ed25519m4.reference import comb, ed25519, scalar
from ed25519m4.reference.edwards import IDENTITY, Point, decompress
from ed25519m4.reference.field import ONE, ZERO
from ed25519m4.reference.scalar import L

OWNER = ed25519.keygen(arbitrary("the owner's seed"))
_ATTACKER = ed25519.keygen(arbitrary("the attacker's seed"))
_S = scalar.from_hash(b"any S")
_R = comb.multiply_base(_S)
_CURVE_FUNCTIONS = re.compile(
    "em4_(fe|point|affine|accumulator|limbs?|odd|naf|half|apply|split|cached|verify_reduced)(_|$)"
)
_ORDER_TWO = Point.from_affine(ZERO, -ONE)


@dataclass(frozen=True)
class Forgery(Scenario):
    """`genuine` is the same call with a good signature.

    A forgery that `needs_hash` is made for one wrong challenge k. To the curve's arithmetic it is
    like any other bad signature, so that code is left to the other forgeries.

    A fault can write over the message. If the buffer then holds one that the signature is good for,
    under `variant`, it holds no forgery and may be accepted.
    """

    genuine: Step
    needs_hash: bool = False
    variant: Variant | None = None

    def rehearse(self, rig: Rig) -> int:
        if not replace(self, variant=None).gain(rig, rig.load([self.genuine])):
            raise Error("with no fault, it refuses a good signature")
        return max(rig.longest_step, super().rehearse(rig))

    def lacks_result(self, rig: Rig, outcome: Outcome) -> bool:
        return False  # a forgery is to be refused

    def can_use(self, function: str) -> bool:
        return not (self.needs_hash and _CURVE_FUNCTIONS.match(function))

    def gain(self, rig: Rig, outcome: Outcome) -> str | None:
        good = rig.program.good_status
        if outcome.ending != Ending.ENTERED and outcome.status != good:
            return None
        if self.variant and self._has_become_signed(self.variant, rig.program.read(outcome)):
            return None
        return "a forgery accepted"

    def _has_become_signed(self, variant: Variant, left: Mapping[str, bytes]) -> bool:
        given = self.steps[-1].inputs
        if not all(left[name].startswith(x) for name, x in given.items() if name != "message"):
            return False
        message = left["message"][: int.from_bytes(given["message_length"], "little")]
        text = variant.signed_text(message)
        return ed25519.verify(given["signature"], given["public_key"], text, variant.dom)


@cache
def _for_challenge(k: int) -> bytes:
    """R = [S]B - [k]A, which anyone can compute, passes if a fault makes the challenge k."""
    return bytes(comb.multiply_base((_S - k * OWNER.scalar) % L)) + scalar.encode(_S)


def signed(
    message: bytes,
    variant: Variant = PLAIN,
    key: ed25519.KeyPair = OWNER,
    R: bytes = bytes(_R),
    r: int = _S,
) -> bytes:
    """The signature with the nonce r, which is valid if R is [r]B. These keys guard nothing."""
    k = variant.challenge(R, key.public_key, message)
    return R + scalar.encode((r + k * key.scalar) % L)


def for_the_equation(message: bytes, variant: Variant = PLAIN) -> Iterator[tuple[str, bytes]]:
    """Named signatures that pass if a fault spoils the equation, or a check of R or S."""
    good = signed(message, variant)
    yield "no-challenge", _for_challenge(0)
    yield "other-key", signed(message, variant, _ATTACKER)
    yield "zeros", bytes(64)
    yield "large-s", good[:32] + scalar.encode(scalar.decode(good[32:]) + L)
    yield "small-order-r", signed(message, variant, R=bytes(IDENTITY), r=0)
    yield "mixed-order-r", signed(message, variant, R=bytes(_R + _ORDER_TWO))


def for_the_hash(message: bytes, variant: Variant = PLAIN) -> Iterator[tuple[str, bytes]]:
    """Named signatures that pass if a fault makes the challenge independent of R."""
    yield "unit-challenge", _for_challenge(1)
    for name, R in ("r-left-out", b""), ("r-as-zeros", bytes(32)):
        yield name, _for_challenge(variant.challenge(R, OWNER.public_key, message))


def with_bit(message: bytes, offset: int) -> bytes:
    """The message with the low bit of one byte changed."""
    return message[:offset] + bytes([message[offset] ^ 1]) + message[offset + 1 :]


def _near_misses(variant: Variant, text: bytes) -> Iterator[tuple[str, bytes, bytes]]:
    """A name, the owner's signature of something, and a message that is not quite that thing.

    `text` is the usual message, and the byte that follows it in memory.
    """
    message, length = text[:-1], len(text) - 1
    # A skipped load or store most often leaves zero, so that is what the owner has signed.
    zeros = bytes(length)
    for name, offset in ("first", 0), ("middle", length // 8 * 4), ("last", length - 4):
        yield f"{name}-word", signed(zeros, variant), with_bit(zeros, offset)
    other_lengths = {
        "empty": b"",
        "no-head": message[HEAD_BYTES:],
        "no-middle": message[:HEAD_BYTES] + message[-TAIL_BYTES:],
        "no-tail": message[:-TAIL_BYTES],
        "byte-shorter": message[:-1],
        "byte-longer": text,
    }
    for name, other in other_lengths.items() if variant != DIGEST else ():
        yield name, signed(other, variant), message

    others = {"as-plain": PLAIN, "as-ph": PH._replace(context=variant.context)}
    if variant.context:
        others |= {"as-ctx": CTX, "as-digest": DIGEST}
        others |= {"other-context": variant._replace(context=with_bit(variant.context, 0))}
    if variant in (PH, DIGEST):
        others |= {"no-context": variant._replace(context=b"")}
    for name, mistaken in others.items():
        if mistaken != variant:
            yield name, signed(message, mistaken), message


def forgeries(variant: Variant = PLAIN, is_prepared: bool = False) -> Iterator[Scenario]:
    """The family for a verifier of that variant. A prepared key is always the owner's."""
    text = arbitrary("message", variant.message_bytes + 1)
    message = text[:-1]

    def step(signature: bytes, offered: bytes = message, key: bytes = OWNER.public_key) -> Step:
        inputs = {"signature": signature, "public_key": key, **variant.inputs(offered)}
        # One more byte follows the message, for a fault that reads too far.
        return Step(inputs | {"message": offered + text[-1:]})

    good = signed(message, variant)
    genuine = step(good)
    for name, signature in for_the_equation(message, variant):
        yield Forgery(name, (step(signature),), genuine)
    # The stack still holds the challenge, the points and the verdict of a good signature.
    replayed = step(good, arbitrary("another message", len(message)))
    yield Forgery("after-a-good-one", (genuine, replayed), genuine)
    if not is_prepared:
        yield Forgery("small-order-a", (step(_for_challenge(0), key=bytes(IDENTITY)),), genuine)
        negated = replace(OWNER, public_key=bytes(-decompress(OWNER.public_key)))
        offer = step(signed(message, variant, negated), key=negated.public_key)
        yield Forgery("negated-a", (offer,), genuine)
    for name, signature in for_the_hash(message, variant):
        yield Forgery(name, (step(signature),), genuine, needs_hash=True)
    for name, signature, offered in _near_misses(variant, text):
        yield Forgery(name, (step(signature, offered),), genuine, needs_hash=True, variant=variant)
