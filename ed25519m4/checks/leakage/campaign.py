"""Test vector leakage assessment: one fixed secret against random ones, on simulated traces."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import Build
from ed25519m4.campaigns import kept, new_run, results
from ed25519m4.checks.leakage.assessment import Assessment
from ed25519m4.checks.leakage.bench import Bench, Buffers, in_lanes, run_on_unicorn
from ed25519m4.checks.leakage.excuses import run_with_public_key, survey
from ed25519m4.checks.leakage.moments import Moments
from ed25519m4.checks.leakage.power import LANES, Bytes
from ed25519m4.checks.leakage.targets import PEER, REFRESH, SECRET_BYTES, TARGETS
from ed25519m4.checks.leakage.trace_files import TraceFiles, store_traces
from ed25519m4.errors import Error, MissingCallError
from ed25519m4.image import Image
from ed25519m4.reference import ed25519, keypair, x25519
from ed25519m4.reference.edwards import Point, decompress
from ed25519m4.reference.protected import ENTROPY_BYTES
from ed25519m4.reference.scalar import clamp, encode

# Batches do not depend on the executor, and are summed in order, so a seed gives one result.
_BATCH = 32 * LANES
# The most samples to keep sums for, at 64 bytes or more each. A longer trace is run again for each
# such window of it.
_WINDOW = 1 << 25
_LEAST_TRACES = 4
_MOST_NOISE = 1e6
# The simulator wants the fixed set in its lower lanes: this is the trace that each lane runs.
_LANE_ORDER = np.r_[0:LANES:2, 1:LANES:2]


def _stands_out(secret: bytes) -> bool:
    """Whether no word of the secret, or of a secret that a call derives from it, has 16 ones.

    One word in seven has. Were it bare, it would draw the same mean power as the random ones.
    """

    def is_uneven(data: bytes) -> bool:
        return all(word.bit_count() != 16 for word in memoryview(data).cast("I"))

    digest = hashlib.sha512(secret).digest()
    clamped = encode(clamp(secret)) + encode(clamp(digest[:32]))
    return is_uneven(secret + digest + clamped) and is_uneven(x25519.x25519(secret, PEER))


@dataclass(frozen=True)
class Campaign:
    """Even traces have the fixed secret, and odd ones a random secret. All have fresh entropy.

    The first and the second half of the traces are also judged as two independent campaigns.
    `noise` is the standard deviation of Gaussian noise on each sample, in bits of Hamming weight.
    """

    target: str
    build: Build = field(default_factory=Build)
    traces: int = 10_000
    seed: int = 0
    noise: float = 0

    def __post_init__(self) -> None:
        if self.target not in TARGETS:
            raise Error(f"there is no target {self.target!r}: choose from {', '.join(TARGETS)}")
        if self.traces < _LEAST_TRACES:
            raise Error(f"a campaign takes {_LEAST_TRACES} traces or more, not {self.traces}")
        if not 0 <= self.noise <= _MOST_NOISE:
            raise Error(f"the noise must be from 0 to {_MOST_NOISE:,.0f}, not {self.noise}")

    def draw(self, purpose: str, number: int, size: int = ENTROPY_BYTES) -> bytes:
        """Random bytes that depend on the seed and the arguments alone."""
        return hashlib.shake_128(f"{self.seed} {purpose} {number}".encode()).digest(size)

    def secret(self, number: int) -> bytes:
        return self.draw("secret", number, SECRET_BYTES) if number % 2 else self._fixed_secret

    @cached_property
    def _fixed_secret(self) -> bytes:
        candidates = (self.draw("fixed secret", number, SECRET_BYTES) for number in count())
        return next(filter(_stands_out, candidates))

    def buffers(self, number: int, purpose: str = "trace") -> dict[str, bytes]:
        entropy = {x: self.draw(f"{purpose} {x}", number) for x in ("entropy", "more_entropy")}
        return {"secret": self.secret(number), **entropy}

    def key_pair(self, number: int, public_key: bytes) -> bytes:
        """A trace's secret in fresh shares. Signing never checks that the public key is its own."""
        made = self.buffers(number, "keygen")
        digest = hashlib.sha512(made["secret"]).digest()
        pair = ed25519.KeyPair(clamp(digest[:32]), digest[32:], public_key)
        return keypair.pack(pair, made["entropy"])

    def buffers_in_lanes(self, numbers: Sequence[int], purpose: str = "trace") -> dict[str, Bytes]:
        lanes = [self.buffers(number, purpose) for number in numbers]
        return {name: in_lanes(lane[name] for lane in lanes) for name in lanes[0]}

    def noisy(self, run: int, first: int, rows: NDArray[Any]) -> NDArray[Any]:
        """Adds noise to some rows of a run of the simulator, from sample `first` on."""
        if not self.noise:
            return rows
        random = np.random.default_rng(list(self.draw(f"noise {run}", first, 16)))
        return np.asarray(rows + self.noise * random.standard_normal(rows.shape, np.float32))


def lives_of_a_keypair(campaign: Campaign, backend: UnicornBackend) -> Iterator[bytes]:
    """The fixed secret's key pair, as each of the traces 0, 2, 4, ... finds it.

    It is generated once. From then on each trace has it as the refresh of the one before left it.
    """
    key = campaign.key_pair(0, ed25519.keygen(campaign.secret(0)).public_key)
    for number in range(0, campaign.traces, 2):
        yield key
        key = run_on_unicorn(backend, [REFRESH], {**campaign.buffers(number), "key": key})["key"]


@dataclass(frozen=True)
class _Work:
    """What all batches share."""

    campaign: Campaign
    image: Image
    run: object
    length: int
    public_key: Point
    export: Path | None


def _inputs(work: _Work, first: int, keys: Sequence[bytes]) -> Buffers:
    """For LANES traces from number `first` on. `keys` are those of the fixed set, if it has any."""
    campaign, numbers = work.campaign, (first + _LANE_ORDER).tolist()
    buffers = campaign.buffers_in_lanes(numbers)
    if keys:
        public_key = bytes(work.public_key)
        others = (campaign.key_pair(number, public_key) for number in numbers[len(keys) :])
        buffers["key"] = in_lanes([*keys, *others])
    return buffers


class _PastWindowError(Exception):
    """Ends a run of the simulator whose further samples are not wanted."""


def _run_batch(work: _Work, window: range, numbers: range, keys: list[bytes]) -> Moments:
    campaign, calls = work.campaign, TARGETS[work.campaign.target].calls
    bench = kept(work.run, lambda: Bench(work.image))
    moments = Moments(len(window))

    def add(part: range, first: int, levels: Bytes) -> None:
        if window.stop <= first < work.length:
            raise _PastWindowError
        start, stop = max(first, window.start), min(first + len(levels), window.stop)
        if start < stop:
            rows = campaign.noisy(part[0], first, levels)[start - first : stop - first]
            moments.add(start - window.start, rows, len(part))
            if work.export:
                store_traces(work.export, part, start, rows.T[_LANE_ORDER.argsort()[: len(part)]])

    for at in range(0, len(numbers), LANES):
        part = numbers[at : at + LANES]
        bench.prepare(_inputs(work, part[0], keys[at // 2 :][: LANES // 2]))
        with suppress(_PastWindowError), bench.tracing(partial(add, part)):
            run_with_public_key(bench, calls, work.public_key)
            if bench.samples != work.length:
                raise Error(
                    "the instruction flow differs between traces: run the constant-time check"
                )
    return moments


def _rehearsed(campaign: Campaign) -> tuple[UnicornBackend, Bench, dict[str, bytes], int]:
    """Also gives the buffers of the first trace, and the samples in a trace."""
    target, backend = TARGETS[campaign.target], UnicornBackend(campaign.build)
    if missing := [name for name, _ in target.calls if not backend.has(name)]:
        raise MissingCallError(
            f"the image has no {missing[0]}, which the claim for {target.call} needs"
        )
    bench, buffers = Bench(backend.image), campaign.buffers(0)
    if target.takes_keypair:
        buffers["key"] = next(lives_of_a_keypair(campaign, backend))
    return backend, bench, buffers, bench.rehearse(backend, target.calls, buffers)


def trace_length(campaign: Campaign) -> int:
    return _rehearsed(campaign)[3]


def assess(
    campaign: Campaign,
    executor: Executor,
    *,
    jobs: int = 2,
    export: Path | None = None,
    force: bool = False,
    partial_result: bool = False,
    progress: Callable[[int], object] = lambda traces: None,
) -> Assessment:
    """Runs a campaign, with work for `jobs` workers in the executor at a time.

    `export` is a folder for traces.npy, secrets.npy and fixed.npy, and `force` replaces those
    that it already has. `progress` is told the number of traces in each finished batch. With
    `partial_result`, Ctrl-C gives the assessment of those batches, if there are any and the
    trace fits one window.
    """
    files = TraceFiles(export, force) if export else None
    target, (backend, bench, buffers, length) = TARGETS[campaign.target], _rehearsed(campaign)
    assessment = Assessment(target, backend.image, survey(bench, target.calls, buffers, length))
    # Where key generation is traced, neither set keeps its own point. Otherwise a stale copy of it
    # would match the new one in the fixed set alone.
    owner = campaign.secret(0) if target.takes_keypair else campaign.draw("owner", 0, SECRET_BYTES)
    public_key = decompress(ed25519.keygen(owner).public_key)

    middle = campaign.traces // 4 * 2
    windows = [range(length)[at : at + _WINDOW] for at in range(0, length, _WINDOW)]

    def add_up(work: _Work, window: range, halves: tuple[Moments, Moments]) -> None:
        keys = lives_of_a_keypair(campaign, backend) if target.takes_keypair else iter(())
        parts = (
            half[at : at + _BATCH]
            for half in (range(middle), range(middle, campaign.traces))
            for at in range(0, len(half), _BATCH)
        )
        batches = ((work, window, part, list(islice(keys, len(part[::2])))) for part in parts)
        with results(executor, jobs, _run_batch, batches) as finished:
            for moments in finished:
                halves[halves[0].traces == middle].merge(moments)
                progress(len(range(moments.traces)[windows.index(window) :: len(windows)]))

    kind = np.dtype(np.float32 if campaign.noise else np.uint8)
    shape = campaign.traces, length
    image, halves = Image(backend.image.path, backend.image.content), (Moments(0), Moments(0))
    try:
        with files.recording(shape, kind, campaign.secret) if files else nullcontext() as rows:
            work = _Work(campaign, image, new_run(), length, public_key, rows and rows.absolute())
            for window in windows:
                add_up(work, window, halves := (Moments(len(window)), Moments(len(window))))
                if window != windows[-1]:
                    assessment.add(window, halves)
    except KeyboardInterrupt:
        if not (partial_result and halves[0].traces and len(windows) == 1):
            raise
        assessment.interrupted = True
    assessment.add(windows[-1], halves)
    return assessment
