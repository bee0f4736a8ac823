"""The kernels for shares do not leak, over far more traces than a whole call can afford."""

import struct
from functools import partial

import numpy as np
import pytest
from support import in_long_run, only_in_long_run

from ed25519m4.checks.leakage.assessment import TTest
from ed25519m4.checks.leakage.moments import Moments
from ed25519m4.checks.leakage.power import LANES, NOTE, Simulator
from ed25519m4.image.lines import source_line
from ed25519m4.reference.field import P
from ed25519m4.reference.sha512 import INITIAL, ROUND_CONSTANTS

# Words of all zeros or all ones are the furthest from random, so they show a leak soonest.
FIXED = bytes(8) + b"\xff" * 8 + b"\x01" + bytes(3) + bytes(range(200, 204)) + b"\xff" * 4 + b"wxyz"


def hashing(secret, helpers, random):
    mask = random(32)
    tables = struct.pack("<8Q", *INITIAL), struct.pack("<80Q", *ROUND_CONSTANTS)
    return "em4_sha512_masked", random(128), np.c_[secret ^ mask, mask], helpers, *tables


def summing(secret, helpers, random):
    a, b = random(32), np.zeros_like(secret)
    borrow = 0
    for byte in range(32):
        borrow, b[:, byte] = np.divmod(secret[:, byte].astype(int) - a[:, byte] + borrow, 256)
    return "em4_masked_sum", random(64), a, b, helpers[:, 32:]


def summing_an_element(secret, helpers, random):
    """As for X25519's result: a is the secret + m, and b is -m. Their top bits mask nothing."""

    def rows(numbers):
        return np.array([[*x.to_bytes(32, "little")] for x in numbers], np.uint8)

    x, m = ([int.from_bytes(bytes(row), "little") % P for row in y] for y in (secret, random(32)))
    a, b = rows(sum(pair) % P for pair in zip(x, m, strict=True)), rows(-y % 2**256 for y in m)
    return "em4_masked_sum", random(64), a, b, helpers[:, 32:]


def leaking_lines(image, kernel, traces, zeros=slice(0)):
    """`zeros` are bytes of the helpers that are not random."""
    simulator, generator = Simulator(image), np.random.default_rng(0)

    def random(size):
        return generator.integers(256, size=(LANES, size), dtype=np.uint8)

    def call():
        secret = random(32)
        secret[: LANES // 2] = list(FIXED)
        helpers = random(40)
        helpers[:, zeros] = 0
        function, *buffers = kernel(secret, helpers, random)
        simulator.reset()
        return function, *map(simulator.place, buffers)

    simulator.call(*call())
    notes = np.zeros(simulator.samples, NOTE)
    arguments = call()
    with simulator.surveying(notes):
        simulator.call(*arguments)
    halves = Moments(len(notes)), Moments(len(notes))
    for first_run in range(0, traces // LANES, 32):
        batches = Moments(len(notes)), Moments(len(notes))
        for run in range(first_run, min(first_run + 32, traces // LANES)):
            arguments = call()
            with simulator.tracing(partial(batches[run % 2].add, traces=LANES)):
                simulator.call(*arguments)
        for half, batch in zip(halves, batches, strict=True):
            half.merge(batch)
    first, second = (half.t()[0] for half in halves)
    leaks = TTest(Moments.t(*halves)[0], first, second).leaks
    return {source_line(image, int(address)) for address in set(notes["instruction"][leaks])}


@pytest.mark.parametrize(
    ("kernel", "traces"), [(hashing, 10_000), (summing, 50_000), (summing_an_element, 50_000)]
)
def test_no_leak(kernel, traces, backends):
    assert leaking_lines(backends("unicorn").image, kernel, traces) == set()


@pytest.mark.parametrize(("compiler", "level"), [("gcc", "s"), *in_long_run(("clang", "2"))])
@pytest.mark.parametrize(
    ("kernel", "traces"),
    [*in_long_run((hashing, 1_024)), (summing, 20_000), (summing_an_element, 20_000)],
)
def test_no_leak_without_thumb_2(kernel, traces, compiler, level, backends):
    backend = backends("unicorn", "small", cpu="cortex-m0", compiler=compiler, optimization=level)
    assert leaking_lines(backend.image, kernel, traces) == set()


@only_in_long_run
def test_a_result_that_replaced_the_last_one_directly_would_leak(planted, backends):
    source, _ = planted("src/kernels/portable/portable_masked_steps.c", "str %[x], [%[out]]", "")
    assert leaking_lines(
        backends("unicorn", "small", cpu="cortex-m0", source=source).image, summing, 2_000
    )


HELPERS = {"first mask": 0, "second mask": 8, "third mask": 16, "rho": 24, "gamma": 32, "delta": 36}


@pytest.mark.parametrize(
    ("kernel", "helper"), [*((hashing, x) for x in HELPERS), (summing, "gamma"), (summing, "delta")]
)
def test_each_helper_is_needed(kernel, helper, backends):
    start = HELPERS[helper]
    zeros = slice(start, start + (8 if start < 32 else 4))
    assert leaking_lines(backends("unicorn").image, kernel, 1024, zeros)
