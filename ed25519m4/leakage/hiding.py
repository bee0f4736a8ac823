"""Checks that a protected call hands its multiplication the blinding factor and the lambda that
the entropy holds.

No other check would notice their loss. Neither changes a result. A t-test passes with blinding
alone, and a nonce is random in both of its sets. The fuzzer checks what a kernel does with them.
"""

from collections.abc import Iterator
from random import Random

from unicorn import UC_HOOK_CODE

from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.leakage.calls import arguments
from ed25519m4.listing.thumb import register_id
from ed25519m4.reference.protected import ENTROPY_BYTES, Options, randomness
from ed25519m4.reference.scalar import COFACTOR, L, decode

_EXCHANGE = "ed25519m4_x25519_protected"
# The arguments of ed25519m4_sign_rewind are those of a protected signer.
MULTIPLYING = (
    "ed25519m4_keygen_protected",
    "ed25519m4_sign_protected",
    "ed25519m4_sign_rewind",
    _EXCHANGE,
)
_BLINDED_BYTES = 52


def _multiplications(backend: UnicornBackend, call: str, seed: int) -> list[tuple[int, int]]:
    """Runs the call, and returns the scalar and the lambda of each entry to its kernel."""
    engine, found = backend.machine.engine, []
    is_ladder = call == _EXCHANGE or backend.profile.ladder
    entry = backend.image.symbols["em4_ladder" if is_ladder else "em4_point_comb_protected"] & ~1

    def read_arguments(*_: object) -> None:
        r1, r2, r3 = engine.reg_read_batch([register_id(name) for name in ("r1", "r2", "r3")])
        scale = engine.mem_read(r1 + 32 if is_ladder else r3, 32)
        found.append((decode(engine.mem_read(r2, _BLINDED_BYTES)), decode(scale)))

    given = arguments(backend, call, lambda size: _secret(seed, size))
    hook = engine.hook_add(UC_HOOK_CODE, read_arguments, begin=entry, end=entry)
    engine.ctl_flush_tb()  # code that is already translated would not call the hook
    try:
        backend.call(call, *given)
    finally:
        engine.hook_del(hook)
    return found


def _secret(seed: int, size: int) -> bytes:
    """The same bytes each time, so the entropy among a call's arguments is known."""
    return Random(seed).randbytes(size)


def omissions(backend: UnicornBackend, call: str, seed: int) -> Iterator[str]:
    """Describes each countermeasure of the profile that one of MULTIPLYING goes without."""
    profile = backend.profile
    options = Options(blinding_bits=profile.blinding_bits, randomization=profile.randomization)
    drawn = randomness(_secret(seed, ENTROPY_BYTES), options)
    order = COFACTOR * L if call == _EXCHANGE else L
    if not (multiplications := _multiplications(backend, call, seed)):
        yield "the protected multiplication never runs"
    for blinded, scale in multiplications:
        # Beside the factor times the order, a blinded scalar has less than 8l: see protected.py.
        if profile.blinding and not 0 <= blinded - drawn.factor * order < COFACTOR * L:
            yield "the multiplication's scalar is not blinded by the factor in the entropy"
        if scale != drawn.scale.value:
            yield "the multiplication's coordinates are not scaled by the lambda in the entropy"
