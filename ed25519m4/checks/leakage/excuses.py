"""The two things that differ between a fixed and a random secret in any implementation.

Public data. The two sets have different public keys, and that is no leak. But a public key is
computed from the secret, so following the flow of data cannot tell it from one. The sets are given
the same public key instead. When key generation's multiplication returns x = e/g and y = h/f, e and
h are replaced so that x and y are the same in every trace. Whatever depends on the public key
alone is then alike in both sets, and no sample has to be left out for it.

The caller's bare bytes. A seed or an X25519 secret arrives bare, and a shared secret leaves bare.
These loads, stores and writes cannot help showing them:

- the first two loads of each byte of the secret (a call that guards against faults reads it twice);
- the last store to each byte of the shared secret, the write of the register that it stores, and
  the first load of that byte afterwards (which checks the store).

Of each, the word's weight is left out, and so is its distance from what it replaces, and from a
store's index on the operand bus. Its distances from other results, loads and stores still count.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ed25519m4.checks.leakage.bench import Bench, Buffers, in_lanes
from ed25519m4.checks.leakage.power import NOTE, library
from ed25519m4.checks.leakage.targets import KEYGEN, Call
from ed25519m4.errors import Error
from ed25519m4.reference.edwards import Point, to_affine
from ed25519m4.reference.field import P
from ed25519m4.reference.scalar import decode, encode

# Its first argument is the em4_point that it computes: e, f, g and h, of 32 bytes each.
_MULTIPLICATION = "em4_base_multiply_protected"
_SECRET_LOADS = 2

Samples = NDArray[np.intp]


def run_with_public_key(bench: Bench, calls: Iterable[Call], public_key: Point) -> None:
    """Runs the calls, and makes key generation among them arrive at that public key."""
    x, y = (coordinate.value for coordinate in to_affine([public_key])[0])

    def moved(point: bytes) -> bytes:
        f, g = point[32:64], point[64:96]
        return encode(x * decode(g) % P) + f + g + encode(y * decode(f) % P)

    def move_result() -> None:
        result = int(bench.register("r0")[0])
        bench.run_to(int(bench.register("lr")[0]))
        bench.write(result, in_lanes(moved(row.tobytes()) for row in bench.read(result, 128)))

    multiplication = bench.image.symbols.get(_MULTIPLICATION, 0)
    for call in calls:
        bench.start(call)
        if call == KEYGEN:
            if not bench.run_to(multiplication):
                raise Error(f"{call[0]} never called {_MULTIPLICATION}, which gives the public key")
            move_result()
            if bench.run_to(multiplication):  # in the second run
                move_result()
        bench.finish(call)


@dataclass(frozen=True)
class Survey:
    """Each sample's instruction and effect, and the samples that have the caller's bare bytes."""

    addresses: NDArray[np.uint32]
    effects: NDArray[np.uint8]  # as indices of EFFECTS
    taking_in: Samples
    handing_back: Samples

    @property
    def bare(self) -> Samples:
        return np.union1d(self.taking_in, self.handing_back)


def _accesses(notes: NDArray[np.void], buffer: range) -> list[Samples]:
    """For each byte, the samples of the weight of each load or store of it."""
    first, last = notes["location"], notes["location"] + notes["width"]
    near = np.flatnonzero((first < buffer.stop) & (last > buffer.start))
    return [near[(first[near] <= at) & (at < last[near])] for at in buffer]


def _taking_in(notes: NDArray[np.void], secret: range) -> Samples:
    early: set[int] = set()
    late: set[int] = set()
    for samples in _accesses(notes, secret):
        # After a store, the buffer no longer has the caller's bytes.
        count = np.cumprod(notes["kind"][samples[:_SECRET_LOADS]] == library.LOAD).sum()
        early.update(samples[:count])
        late.update(samples[count:])
    return np.array(sorted(early - late), np.intp)


def _handing_back(notes: NDArray[np.void], shared: range) -> Samples:
    found: set[int] = set()
    for samples in _accesses(notes, shared):
        if len(stores := samples[notes["kind"][samples] == library.STORE]):
            found.update((notes["source"][stores[-1]], *samples[samples >= stores[-1]][:2]))
    return np.array(sorted(found), np.intp)


def _excused(notes: NDArray[np.void], weights: Samples) -> Samples:
    """The samples to leave out, of the steps whose weights these are. power.c takes them first."""
    found = (
        weight + offset
        for weight in weights
        for offset in range(3 if notes["kind"][weight] == library.STORE else 2)
    )
    return np.fromiter(found, np.intp)


def survey(bench: Bench, calls: Iterable[Call], buffers: Buffers, length: int) -> Survey:
    """Runs the calls, whose trace has `length` samples, and watches their loads and stores."""
    notes = np.zeros(length, NOTE)
    bench.prepare(buffers)
    with bench.surveying(notes):
        bench.run(calls)
    secret, shared = bench.places["secret"], bench.places["shared"]
    bare = _taking_in(notes, secret), _handing_back(notes, shared)
    return Survey(
        notes["instruction"].copy(), notes["effect"].copy(), *(_excused(notes, x) for x in bare)
    )
