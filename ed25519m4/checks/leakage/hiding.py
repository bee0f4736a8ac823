"""Checks that a protected call hands its multiplication the blinding factor and the lambda that
the entropy holds.

No other check would notice their loss. Neither changes a result. A t-test passes with blinding
alone, and a nonce is random in both of its sets. The fuzzer checks what a kernel does with them.
"""

from collections.abc import Iterator, Mapping

from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.calls.caller import Caller
from ed25519m4.calls.entry import Call, Way
from ed25519m4.reference.protected import Options, randomness
from ed25519m4.reference.scalar import COFACTOR, L, decode

_BLINDED_BYTES = 52


def omissions(backend: UnicornBackend, call: Call, ways: Mapping[str, Way]) -> Iterator[str]:
    """Describes each countermeasure of the profile that the call goes without."""
    if not (backend.is_ours and (way := call.protected_way(ways))):
        return
    profile, engine, values = backend.profile, backend.machine.engine, call.values("", way)
    is_exchange = "peer" in call.parameter_names
    is_ladder, found = is_exchange or profile.ladder, []

    def read_arguments(_: int, r1: int, r2: int, r3: int) -> None:
        scale = engine.mem_read(r1 + 32 if is_ladder else r3, 32)
        found.append((decode(engine.mem_read(r2, _BLINDED_BYTES)), decode(scale)))

    kernel = "em4_ladder" if is_ladder else "em4_point_comb_protected"
    with backend.machine.watching(kernel, read_arguments):
        call.run(Caller(backend), values, way)
    options = Options(blinding_bits=profile.blinding_bits, randomization=profile.randomization)
    drawn, order = randomness(values["entropy"], options), COFACTOR * L if is_exchange else L
    if not found:
        yield "the protected multiplication never runs"
    # Beside the factor times the order, a blinded scalar has less than 8l: see protected.py.
    excesses = (blinded - drawn.factor * order for blinded, _ in found)
    if profile.blinding and not all(0 <= excess < COFACTOR * L for excess in excesses):
        yield "the multiplication's scalar is not blinded by the factor in the entropy"
    if any(scale != drawn.scale.value for _, scale in found):
        yield "the multiplication's coordinates are not scaled by the lambda in the entropy"
