"""Drives a simulated core with the fuzzer's X25519 cases, against libsodium and the reference."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

from ed25519m4.calls import oracles
from ed25519m4.calls.values import Values
from ed25519m4.checks.fuzz.cases import generate
from ed25519m4.fpga.core import Core
from ed25519m4.fpga.driver import ENTROPY_BYTES, Driver, Exchange
from ed25519m4.fpga.simulation import Simulation
from ed25519m4.profiles import PROFILES
from ed25519m4.reference.field import Fe
from ed25519m4.reference.x25519 import is_on_curve, x25519

# The secret, the peer, and the entropy.
Inputs = tuple[bytes, bytes, bytes]


@dataclass(frozen=True)
class Outcome:
    cycles: int
    mismatch: str | None = None


def cases(protected: bool, seed: int, count: int) -> Iterator[Inputs]:
    operation = "x25519_protected" if protected else "x25519"
    for case in generate(operation, PROFILES["default"], seed, count):
        inputs: dict[str, Any] = {"entropy": b"", **case.inputs}
        yield inputs["secret"], inputs["peer"], inputs["entropy"][:ENTROPY_BYTES]


def _difference(got: Exchange, secret: bytes, peer: bytes, entropy: bytes) -> str | None:
    expect = oracles.exchange_on_curve if entropy else oracles.exchange
    # The C library takes 32 zeros for a wiped secret, and a core does not. Clamping sets this bit.
    usable = secret[:31] + bytes([secret[31] | 0x40])
    sodium = expect(Values(secret=usable, peer=peer))
    is_refused = entropy and not is_on_curve(Fe.from_bytes(peer))
    reference = bytes(32) if is_refused else x25519(secret, peer)
    for oracle, shared, error in (
        ("libsodium", cast(bytes, sodium["shared"]), sodium["status"] != 0),
        ("the reference", reference, not any(reference)),
    ):
        if (got.shared, got.error) != (shared, error):
            return (
                f"it gives {got.shared.hex()} with error {got.error:d}, "
                f"and {oracle} {shared.hex()} with error {error:d}"
            )
    return None


def compare(driver: Driver, inputs: Iterable[Inputs]) -> Outcome:
    """Stops at the first wrong result, or the first that takes another number of cycles."""
    cycles = 0
    for secret, peer, entropy in inputs:
        got = driver.x25519(secret, peer, entropy)
        cycles = cycles or got.cycles
        problem = _difference(got, secret, peer, entropy)
        if not problem and got.cycles != cycles:
            problem = f"it takes {got.cycles} cycles, and took {cycles} before"
        if problem:
            named = f"secret {secret.hex()}, peer {peer.hex()}, entropy {entropy.hex() or 'none'}"
            return Outcome(cycles, f"for {named}, {problem}")
    return Outcome(cycles)


def fuzz(
    core: Core,
    seed: int,
    count: int,
    progress: Callable[[Iterable[Inputs]], Iterable[Inputs]] = iter,
) -> Outcome:
    """Runs the core's exported Verilog, without any AXI wrapper."""
    driver = Driver(Simulation(replace(core, axi=False).verilog()), core.protected)
    return compare(driver, progress(cases(core.protected, seed, count)))
