"""The masked kernels: for all masks and helpers, the shares join to the plain result."""

import struct
from collections.abc import Iterable, Sequence
from typing import Any, cast

from ed25519m4.checks.prove.calls import Call
from ed25519m4.checks.prove.code import Code
from ed25519m4.checks.prove.failure import require
from ed25519m4.checks.prove.machine import Machine
from ed25519m4.checks.prove.numbers import Number
from ed25519m4.checks.prove.proofs.sha512 import Long, longs
from ed25519m4.checks.prove.shares import Shares
from ed25519m4.checks.prove.state import Region
from ed25519m4.reference import sha512

_SHARES, _MASK = 64, 32  # the size of an em4_xor_shares, and the offset of its mask
_STATE_MASKS = 6  # the helpers of em4_sha512_masked that its state is stored under


def _masks(shares: Region) -> list[Number]:
    return [x for at in range(_MASK, shares.size, _SHARES) for x in shares.read_words(8, at)]


def _masked(shares: Region) -> list[Number]:
    return [x for at in range(0, shares.size, _SHARES) for x in shares.read_words(8, at)]


def _keys(words: Iterable[Number]) -> list[object]:
    return [word.key() for word in words]


def _prove_result(call: Call, words: Shares, out: Region, expected: Sequence[Number]) -> None:
    masks = _masks(out)
    with call.run():
        require(_keys(_masks(out)) == _keys(masks), "it keeps the mask of the result")
        masked = map(words.join, expected, masks)
        require(_keys(_masked(out)) == _keys(masked), "the shares join to the result")


def prove_masked_sum(code: Code) -> None:
    machine = Machine(code)
    machine.words = words = Shares()
    out = machine.allocate("the sum", _SHARES, writable=True)
    a, b, helpers = map(machine.allocate, ("a", "b", "the helpers"), (32, 32, 8))
    expected, total = [], Number.of(0)
    for x, y in zip(a.read_words(8), b.read_words(8), strict=True):
        total = x + y + words.floor(total, 32)
        expected.append(words.name(total))
    words.expect(_masks(out))
    call = Call(machine, "em4_masked_sum", sum=out, a=a, b=b, helpers=helpers)
    _prove_result(call, words, out, expected)


def prove_masked_sha512(code: Code) -> None:
    """For any seed, initial value and constants. The sums are named as in sha512.py."""
    machine = Machine(code, stack_bytes=4)
    machine.words = words = Shares()
    digest = machine.allocate("the digest", 2 * _SHARES, writable=True)
    sizes = {"seed": _SHARES, "helpers": 40, "initial": 64, "round_constants": 8 * 80}
    inputs = {name: machine.allocate(name, size) for name, size in sizes.items()}

    def big_endian(halves: Sequence[Number]) -> list[Long]:
        return [x.byte_reversed() for x in longs(words, halves)]

    padding = [*map(Number.of, struct.unpack("<24I", sha512.padding(32)))]
    block = big_endian(
        [*map(words.join, _masked(inputs["seed"]), _masks(inputs["seed"])), *padding]
    )
    initial = longs(words, inputs["initial"].read_words(16))
    constants = longs(words, inputs["round_constants"].read_words(160))
    state: Sequence[Any] = sha512.compress_words(*cast(Any, (initial, block, constants)))

    last_masks = [half for x in big_endian(_masks(digest)) for half in x.halves()]
    words.expect(inputs["helpers"].read_words(_STATE_MASKS) + last_masks)
    call = Call(machine, "em4_sha512_masked", digest=digest, **inputs)
    _prove_result(call, words, digest, [y for x in state for y in x.byte_reversed().halves()])
