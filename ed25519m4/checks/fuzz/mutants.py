"""Measures the fuzzer: plants one wrong instruction at a time in the assembly, and times the hunt.

Each is a mutant, and `python -m ed25519m4.checks.fuzz.mutants` runs the hunt. A mutant that no case
exposes may be harmless, as when it drops a carry that is always 0. So each survivor gets a second
hunt with other seeds: if that finds it, it was missed, and if not, it is listed for a reader.
"""

import argparse
import itertools
import re
import struct
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from random import Random

from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import Build
from ed25519m4.checks.fuzz.campaign import Campaign
from ed25519m4.checks.fuzz.session import Session
from ed25519m4.image.decoder import decode, encoding_at
from ed25519m4.image.description import assembly_addresses
from ed25519m4.image.lines import source_line
from ed25519m4.profiles import PROFILES
from ed25519m4.progress import progress_bar

SECONDS = 10.0
REQUIRED = 0.98
_HANG_SECONDS = 1.0
_NUMBER = re.compile(r"#-?\w+")
_REGISTER = re.compile(r"\b([rsd]\d+|sp|lr)\b")


@dataclass(frozen=True)
class Mutant:
    """Another encoding, of the same size, for the instruction at an address."""

    kind: str
    address: int
    line: str
    original: bytes
    encoding: bytes

    def __str__(self) -> str:
        before, after = (decode(x).text(self.address) for x in (self.original, self.encoding))
        return f"{self.kind}: {self.address:#x} {self.line}: {before} -> {after}"


def _decoded(encoding: bytes) -> tuple[str, str]:
    """The mnemonic and the operands, or empty strings unless this is one whole instruction."""
    if encoding_at(encoding + bytes(2), 0) != encoding:
        return "", ""
    return decode(encoding).mnemonic, ", ".join(decode(encoding).operands)


def _dropped_carries(encoding: bytes) -> Iterator[bytes]:
    """ADC and SBC ignore the carry, UMAAL becomes UMLAL, and ADCS and SBCS lose their own."""
    first, *rest = struct.unpack(f"<{len(encoding) // 2}H", encoding)
    name = _decoded(encoding)[0]
    if name == "umaal":
        yield struct.pack("<2H", first, rest[0] & ~0x60)
    elif name[:3] in ("adc", "sbc") and not rest:
        plain = 0x1800 if name[:3] == "adc" else 0x1A00
        yield struct.pack("<H", plain | (first & 0x3F) << 3 | first & 7)
    elif name[:3] in ("adc", "sbc"):
        yield struct.pack("<2H", first ^ (0x40 if name[:3] == "adc" else 0xC0), *rest)
    if name in ("adds", "adcs", "subs", "sbcs") and rest:
        yield struct.pack("<2H", first & ~0x10, *rest)


def _changed(operand: re.Pattern[str], encoding: bytes) -> Iterator[bytes]:
    """The encodings one bit away that differ in an operand of one kind, and in nothing else."""
    mnemonic, operands = _decoded(encoding)
    if decode(encoding).distance is not None:
        return
    for bit in range(8 * len(encoding)):
        flipped = (int.from_bytes(encoding, "little") ^ 1 << bit).to_bytes(len(encoding), "little")
        other_mnemonic, other = _decoded(flipped)
        alike = other_mnemonic == mnemonic and operand.sub("", other) == operand.sub("", operands)
        if alike and other != operands:
            yield flipped


_KINDS: dict[str, Callable[[bytes], Iterator[bytes]]] = {
    "dropped carry": _dropped_carries,
    "wrong register": partial(_changed, _REGISTER),
    "changed constant": partial(_changed, _NUMBER),
}


def choose_mutants(backend: UnicornBackend, count: int, seed: int) -> list[Mutant]:
    """Equal numbers of each kind. Wiping shows in no result, so its code is the leakage check's."""
    image, random = backend.image, Random(seed)
    listed = [at for at in assembly_addresses(image) if "wipe" not in image.describe(at)]

    def of_kind(kind: str) -> Iterator[Mutant]:
        for at in random.sample(listed, len(listed)):
            original = image.instruction_at(at).encoding
            if encodings := list(_KINDS[kind](original)):
                yield Mutant(kind, at, source_line(image, at), original, random.choice(encodings))

    mixed = itertools.chain.from_iterable(itertools.zip_longest(*map(of_kind, _KINDS)))
    return list(itertools.islice(filter(None, mixed), count))


@contextmanager
def planted(backend: UnicornBackend, mutant: Mutant) -> Iterator[None]:
    """Within the block, the emulator's flash has the mutant."""

    def write(encoding: bytes) -> None:
        backend.machine.engine.mem_write(mutant.address, encoding)
        backend.machine.engine.ctl_flush_tb()

    write(mutant.encoding)
    try:
        yield
    finally:
        write(mutant.original)


@cache
def opened(build: Build) -> tuple[Session, UnicornBackend]:
    session = Session(["unicorn"], build)
    backend = session.backends["unicorn"]
    assert isinstance(backend, UnicornBackend)
    backend.timeout, session.is_tracing = _HANG_SECONDS, False
    return session, backend


def hunt(campaign: Campaign, seconds: float, mutant: Mutant) -> float | None:
    """The processor time that the fuzzer took to find the mutant, if it did."""
    session, backend = opened(campaign.build)
    cases = itertools.chain.from_iterable(map(campaign.cases, itertools.count()))
    with planted(backend, mutant):
        start = time.process_time()
        timely = itertools.takewhile(lambda _: time.process_time() < start + seconds, cases)
        return time.process_time() - start if session.mismatch(timely) else None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", choices=PROFILES, default="default")
    parser.add_argument("--mutants", type=int, default=240)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--longer", type=float, default=20.0, help="seconds for each survivor")
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    campaign = Campaign(("unicorn",), Build(PROFILES[args.profile]), args.seed)
    mutants = choose_mutants(opened(campaign.build)[1], args.mutants, args.seed)

    with ProcessPoolExecutor(args.jobs) as executor:

        def hunt_all(
            campaign: Campaign, seconds: float, mutants: list[Mutant]
        ) -> list[float | None]:
            results = executor.map(partial(hunt, campaign, seconds), mutants)
            return list(progress_bar(results, total=len(mutants), unit="mutant"))

        times = hunt_all(campaign, SECONDS, mutants)
        survivors = [mutant for mutant, taken in zip(mutants, times, strict=True) if taken is None]
        print(f"{len(survivors)} mutants survived {SECONDS:g} s.", flush=True)
        later = hunt_all(replace(campaign, seed=~args.seed), args.longer, survivors)

    for mutant, taken in zip(survivors, later, strict=True):
        print(f"{'no effect seen' if taken is None else 'MISSED'}: {mutant}")
    found = sorted(taken for taken in times if taken is not None)
    if not found:
        sys.exit(f"None of the {len(mutants)} mutants was found.")
    effective = len(found) + len(later) - later.count(None)
    print(
        f"Profile {args.profile}: {len(mutants)} mutants, of which {effective} changed a result. "
        f"{len(found)} were found within {SECONDS:g} s ({len(found) / effective:.1%}): half within "
        f"{found[len(found) // 2]:.2f} s, and the slowest in {found[-1]:.2f} s."
    )
    return 0 if len(found) >= REQUIRED * effective else 1


if __name__ == "__main__":
    sys.exit(main())
