"""The point kernels and the ladder, against the reference."""

import struct
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from ed25519m4.backends import reference_kernels as kernels
from ed25519m4.calls import points
from ed25519m4.calls.caller import OUT, Caller
from ed25519m4.calls.draw import Draw, quotient, square_root
from ed25519m4.calls.signatures import multiple
from ed25519m4.checks.fuzz.operations.base import (
    MOST_COUNT,
    Inputs,
    Operation,
    Outputs,
    Value,
    require,
)
from ed25519m4.checks.fuzz.operations.field import residue
from ed25519m4.reference import comb
from ed25519m4.reference.edwards import d, decompress
from ed25519m4.reference.field import P
from ed25519m4.reference.keypair import shares
from ed25519m4.reference.ladder import a24
from ed25519m4.reference.scalar import decode, encode
from ed25519m4.tables.layout import comb_words

_ENTRIES = 2  # that a walk chooses from, in each table


def _packed(elements: Iterable[int]) -> bytes:
    return b"".join(map(encode, elements))


def _residues(names: str, data: bytes) -> dict[str, int | str]:
    return {name: residue(data[32 * i : 32 * i + 32]) for i, name in enumerate(names.split())}


def _affine(point: bytes) -> dict[str, int | str]:
    coordinates = _residues("e f g h", point)
    match list(coordinates.values()):
        case [int(e), int(f), int(g), int(h)] if f and g:
            return {"x": quotient(e, g), "y": quotient(h, f)}
    return coordinates


def _walk_inputs(draw: Draw) -> Inputs:
    start, entry = points.any_point(draw), points.any_point(draw)
    if draw.chance(0.1):
        entry = start
    point = points.completed(draw, start, entry)
    cached = draw.chance(0.6)
    sources = (0, kernels.STEP_BASE, kernels.STEP_KEY_CACHED if cached else kernels.STEP_KEY_AFFINE)
    steps = [
        draw.choice((0, 0, 0, 1, 1, 2, draw.randint(0, kernels.STEP_DOUBLINGS)))
        | draw.choice((0, kernels.STEP_SUBTRACT))
        | draw.choice(sources + sources[1:])
        | draw.randrange(_ENTRIES) << kernels.STEP_INDEX_SHIFT
        for _ in range(draw.choice((1, 1, 1, 2, 2, 3, 6)))
    ]
    base: list[int] = []
    key: list[int] = []
    for each in entry, draw.choice((entry, draw.choice(points.torsion()))):
        base += points.affine_entry(draw, each)
        key += points.cached_entry(draw, each, point) if cached else points.affine_entry(draw, each)
    skipped = draw.randint(0, MOST_COUNT - _ENTRIES) if draw.chance(0.05) else 0
    return {"point": point, "steps": steps, "base": base, "key": key, "skipped": skipped}


def _walk(
    call: Caller, point: list[int], steps: list[int], base: list[int], key: list[int], skipped: int
) -> Outputs:
    """`skipped` unused entries come first in each table, so that large indices are tried."""
    require(steps and len(point) == 4 and skipped < MOST_COUNT)
    moved = [step + (skipped << kernels.STEP_INDEX_SHIFT) for step in steps]
    tables = [
        bytes(32 * len(table) // _ENTRIES * skipped) + _packed(table) for table in (base, key)
    ]
    program = b"".join(step.to_bytes(2, "little") for step in moved)
    return _affine(*call("em4_point_walk_vartime", _packed(point), program, len(steps), *tables))


def _multiples_inputs(draw: Draw) -> Inputs:
    x, y = points.any_point(draw)
    return {"x": draw.spelling(x), "y": draw.spelling(y)}


def _multiples(call: Caller, x: int, y: int) -> Outputs:
    table = bytes(kernels.CACHED_BYTES << call.backend.profile.key_width - 2)
    table, _ = call("em4_odd_multiples_vartime", table, _packed((x, 1, 1, y)), d.value)
    outputs: Outputs = {}
    for index, at in enumerate(range(0, len(table), kernels.CACHED_BYTES)):
        entry = _residues("sum difference product z2", table[at:])
        match list(entry.values()):
            case [int(total), int(difference), int(product), int(z2)] if z2:
                ratios = {"sum": total, "difference": difference, "product": product}
                entry = {f"{name}/z2": quotient(value, z2) for name, value in ratios.items()}
        outputs = {**outputs, **{f"{name} of entry {index}": part for name, part in entry.items()}}
    return outputs


@lru_cache(maxsize=16)
def _table(point: bytes, shape: comb.Shape, indexed: bool) -> bytes:
    words = comb_words(comb.precompute(decompress(point), shape), indexed=indexed)
    return struct.pack(f"<{len(words)}I", *words)


def _comb_inputs(draw: Draw, shape: comb.Shape) -> dict[str, Value]:
    """Tables of points of small order keep every value near 0 or p, all the way."""
    point = multiple(*draw.choice(((1, 0), (1, 0), (1, 1), (0, 0), (0, 1), (0, 2))))
    return {"point": point, "digits": draw.number(shape.digits)}


def _comb_arguments(call: Caller, shape: comb.Shape, point: bytes, digits: int) -> list[bytes]:
    require(digits < 2**shape.digits)
    table = _table(point, shape, call.backend.profile.indexed_lookup)
    return [table, digits.to_bytes(4 * (shape.digits // 32 + 2), "little")]


def _comb(call: Caller, point: bytes, digits: int) -> Outputs:
    arguments = _comb_arguments(call, comb.Shape(*call.backend.profile.comb), point, digits)
    return _affine(*call("em4_point_comb", OUT, *arguments))


def _protected_comb(call: Caller, point: bytes, digits: int, scale: int) -> Outputs:
    """A scale leaves the point alone, so what shows that it was applied is its effect on Z."""
    require(scale % P)
    arguments = _comb_arguments(call, kernels.protected_shape(call.backend.profile), point, digits)
    runs = (call("em4_point_comb_protected", OUT, *arguments, by) for by in (scale, 1))
    (tally, scaled), (_, plain) = runs
    z, plain_z = (decode(out[32:64]) * decode(out[64:96]) for out in (scaled, plain))
    return {**_affine(scaled), "Z over the Z for lambda = 1": quotient(z, plain_z), "tally": tally}


def _ladder_inputs(draw: Draw) -> Inputs:
    """The scale makes a value of the first step extreme: one of degree 1, 2 or 4 in it."""
    u = decode(points.montgomery_u(draw)) % 2**255 if draw.chance(0.2) else draw.element()
    degree, values = draw.choice(
        (
            (1, (1, u, u + 1, u - 1)),
            (2, (1, u + 1, u - 1, (u + 1) ** 2, (u - 1) ** 2, 2, 2 * u, 4 * u * a24)),
            (2, (4 * u, (u + 1) ** 2 + 4 * u * a24)),
            (4, (4, 4 * u, 4 * u * u, (u * u - 1) ** 2, 4 * u * ((u + 1) ** 2 + 4 * u * a24))),
        )
    )
    scale = quotient(draw.element(), draw.choice(values))
    for _ in range(degree // 2):
        scale = square_root(scale) or square_root(-scale) or draw.element()
    bits = draw.randint(1, 400) if draw.chance(0.02) else draw.choice((1, 1, 2, 2, 3, 5))
    # The other point starts as the identity, and doubling that has few values to steer.
    k = draw.number(416) | draw.chance(0.6) << bits - 1
    return {"u": u, "scale": draw.spelling(scale), "k": k, "bits": bits}


def _rungs(runs: Iterable[list[Any]]) -> Outputs:
    """Both points, and what the scale did to their coordinates. The second run has no scale."""
    (tally, scaled), (_, plain) = runs
    coordinates = _residues("x2 z2 x3 z3", scaled)
    match list(coordinates.values()):
        case [int(x2), int(z2), int(x3), int(z3)]:
            plain_x2, plain_z2 = decode(plain[:32]), decode(plain[32:64])
            return {
                "tally": tally,
                "x2/z2": quotient(x2, z2),
                "x3/z3": quotient(x3, z3),
                "zeros": " ".join(name for name, value in coordinates.items() if not value),
                "factor from lambda": quotient(z2, plain_z2) or quotient(x2, plain_x2),
            }
    return coordinates


def _ladder(call: Caller, u: int, scale: int, k: int, bits: int) -> Outputs:
    require(1 <= bits <= MOST_COUNT)
    size = 4 * ((bits + 31) // 32)
    words = (k % 256**size).to_bytes(size, "little")
    starts = (_packed((u, scale)), _packed((u, 1)))
    return _rungs(call("em4_ladder", OUT, at, words, bits, overlap=True) for at in starts)


def _protected_ladder(
    call: Caller, u: int, scalar: int, cofactor_bits: int, entropy: bytes
) -> Outputs:
    """Only the same blinded scalar gives the same point for a u on the twist."""
    require(scalar < 2**255 and cofactor_bits <= 3)
    both = (entropy, entropy[:32] + bytes(32) + entropy[64:])  # the second has lambda = 1
    held = shares(scalar, u << 63)
    bits, k = call("em4_ladder_scalar", OUT, held, cofactor_bits, entropy)
    runs = (call("em4_ladder_protected", OUT, u, held, cofactor_bits, e) for e in both)
    return {**_rungs(runs), "k": k, "bits": bits}


OPERATIONS = (
    Operation("em4_point_walk_vartime", 200, _walk_inputs, _walk),
    Operation("em4_odd_multiples_vartime", 40, _multiples_inputs, _multiples),
    Operation("em4_ladder", 160, _ladder_inputs, _ladder),
    Operation(
        "em4_point_comb", 6, lambda draw: _comb_inputs(draw, comb.Shape(*draw.profile.comb)), _comb
    ),
    Operation(
        "em4_point_comb_protected",
        3,
        lambda draw: {
            **_comb_inputs(draw, kernels.protected_shape(draw.profile)),
            "scale": draw.unit(),
        },
        _protected_comb,
    ),
    Operation(
        "em4_ladder_protected",
        1,
        lambda draw: {
            "u": draw.element(),
            "scalar": draw.around_order(255),
            "cofactor_bits": draw.choice((0, 3)),
            "entropy": draw.entropy(),
        },
        _protected_ladder,
    ),
)
