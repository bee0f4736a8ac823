"""Signatures that break just one rule of verification, each beside a valid one.

A signature that is damaged at random fails the equation, so it shows nothing of the other rules.
These choose the challenge k, as no hash would, so that the equation holds or nearly holds.
"""

from collections.abc import Iterator

from ed25519m4.backends.codes import ERROR_SIGNATURE
from ed25519m4.calls import points
from ed25519m4.calls.caller import Caller
from ed25519m4.calls.draw import Draw
from ed25519m4.calls.signatures import multiple
from ed25519m4.checks.fuzz.operations import verification
from ed25519m4.checks.fuzz.operations.base import Inputs, Operation, Outputs, require
from ed25519m4.errors import MissingCallError
from ed25519m4.reference import ed25519
from ed25519m4.reference.edwards import decompress
from ed25519m4.reference.field import P
from ed25519m4.reference.scalar import L, decode, encode

# Only a y below 19 has a second spelling, y + p. These have a point that is not of small order.
_SMALL_Y = (3, 4, 5, 6, 9, 10, 14, 15, 16, 18)
_Y_OF_NO_POINT = 2
_BASE_U = 9
_RUN = {operation.name: operation.run for operation in verification.OPERATIONS}

# What is wrong with it, or "valid" and how; then the signature, the public key and k.
_Case = tuple[str, bytes, bytes, int]


def _inputs(draw: Draw) -> Inputs:
    return {
        "S": draw.scalar() or 1,
        "k": draw.challenge() or 1,
        "y": draw.choice(_SMALL_Y),
        "bit": draw.randrange(32),
    }


def _under_the_base_point(S: int, k: int, bit: int) -> Iterator[_Case]:
    """With A = B, the equation is R = [S - k]B."""
    A, S = multiple(1), S if k != S else L - S
    R, R_for_zero = multiple(S - k), multiple(-k)
    yield "valid", R + encode(S), A, k
    for wrong in sorted({*range(bit, 256, 32), 255}):
        yield f"bit {wrong} of R", encode(decode(R) ^ 1 << wrong) + encode(S), A, k
    yield "valid, with S = 0", R_for_zero + encode(0), A, k
    yield "S = l", R_for_zero + encode(L), A, k
    yield "R is the identity", multiple(0) + encode(k), A, k


def _with_any_point(S: int, y: int) -> Iterator[_Case]:
    """With k = 0 the equation holds for any A. With k = 1 it holds for any R, if A = [S]B - R."""
    SB, point = multiple(S), encode(y)
    small = {order: points.compressed(points.torsion()[8 // order % 8]) for order in (1, 2, 4, 8)}
    # What is special about each, its spelling, and the canonical one.
    for what, spelt, canonical in (
        ("valid, with a small y in", point, point),
        ("y + p in", encode(y + P), point),
        *((f"order {order} in", torsion, torsion) for order, torsion in small.items()),
    ):
        yield f"{what} A", SB + encode(S), spelt, 0
        yield f"{what} R", spelt + encode(S), bytes(decompress(SB) - decompress(canonical)), 1
    yield "no point in A", SB + encode(S), encode(_Y_OF_NO_POINT), 0


def _xeddsa(call: Caller, nonce: int) -> Iterator[tuple[str, int]]:
    """The key B has a u that is small enough for a second spelling."""
    R = multiple(nonce)
    signature = R + encode((nonce + ed25519.challenge(R, multiple(1), b"")) % L)
    for what, u in ("valid", _BASE_U), ("u + p", _BASE_U + P), ("bit 255 of u", _BASE_U + 2**255):
        yield f"{what}, in XEdDSA", call("ed25519m4_xeddsa_verify", signature, u, b"", 0)[0]


def _misjudged(call: Caller, S: int, k: int, y: int, bit: int) -> Outputs:
    require(0 < S < L and 0 < k < L and y in _SMALL_Y and bit < 32)
    under_base = list(_under_the_base_point(S, k, bit))
    every = [*under_base, *_with_any_point(S, y)]
    plain, prepared = _RUN["em4_verify_reduced"], _RUN["em4_verify_reduced_prepared"]
    has = call.backend.has
    statuses = [
        *(
            (what, plain(call, *case)["status"])
            for what, *case in every * has("em4_verify_reduced")
        ),
        *(
            (f"{what}, prepared", prepared(call, *case)["status"])
            for what, *case in under_base * has("em4_verify_reduced_prepared")
        ),
        *(_xeddsa(call, S) if has("ed25519m4_xeddsa_verify") else ()),
    ]
    if not statuses:
        raise MissingCallError("the image has no verification that takes a given challenge")
    wrong = (
        what
        for what, status in statuses
        if status != (0 if what.startswith("valid") else ERROR_SIGNATURE)
    )
    return {"misjudged": "; ".join(wrong) or "none"}


OPERATIONS = (
    Operation(
        "near_misses", 1, _inputs, _misjudged, lambda **_: {"misjudged": "none"}, "the rules"
    ),
)
