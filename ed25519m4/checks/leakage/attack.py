"""A correlation attack that takes the private key from simulated power traces of signing.

It follows Samwel, Batina, Bertoni, Daemen and Susella, "Breaking Ed25519 in WolfSSL" (2018). The
nonce is SHA-512(prefix || message). In the hash's block, the words W[0] to W[3] are the secret
prefix and the rest is known. The hash goes on to compute, for n from 0 to 3,

    W[16 + n] = (W[n] + sigma0(W[n + 1])) + W[9 + n] + sigma1(W[14 + n]).

The part in brackets is the same for every message, and the attacker knows the rest. So a guess at
one byte of it predicts one byte of W[16 + n] in every trace, and the right guess is the one whose
weights correlate best with the power drawn. The prefix gives the nonce r of a signature, and
S = r + k s then gives the secret scalar s.

The attacker owns a second device, whose key and entropy they choose. It shows which samples to use.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.checks.leakage.bench import Bench, in_lanes
from ed25519m4.checks.leakage.campaign import Campaign
from ed25519m4.checks.leakage.power import LANES, Bytes, Sink
from ed25519m4.checks.leakage.targets import REFRESH, call_of
from ed25519m4.reference import ed25519, keypair, scalar, sha512
from ed25519m4.reference.edwards import BASE
from ed25519m4.reference.protected import ENTROPY_BYTES

_MESSAGE_BYTES = 79  # the most that shares one block with the prefix and the padding
_OWN_RUNS = 4
_SAMPLES_USED = 3  # for each half of each word
_WEIGHTS = np.array([byte.bit_count() for byte in range(256)], np.float32)

Words = NDArray[np.uint64]


@dataclass(frozen=True)
class Outcome:
    """`scalar` is the secret one mod l, if the attack found a number that gives the public key."""

    call: str
    traces: int
    public_key: bytes
    guessed_prefix: bytes
    right_bytes: int  # of that guess, which only the simulation can tell
    scalar: int | None


def _known_part(n: int, W: list[Any]) -> Any:
    """What the attacker knows of W[16 + n], given the words before it but for the prefix."""
    return W[9 + n] + sha512.sigma1(W[14 + n]) + (sha512.sigma0(W[4]) if n == 3 else 0)


def _block(messages: Bytes) -> list[Words]:
    """W[0] to W[15] for each message, with zeros for the prefix."""
    padding = np.frombuffer(sha512.padding(32 + _MESSAGE_BYTES), np.uint8)
    block = np.pad(messages, ((0, 0), (32, len(padding))))
    block[:, -len(padding) :] = padding
    return list(block.view(">u8").astype(np.uint64).T)


def _secret_parts(prefix: bytes) -> list[int]:
    W = [*np.frombuffer(prefix, ">u8").tolist(), 0]
    return [(W[n] + sha512.sigma0(W[n + 1])) % 2**64 for n in range(4)]


def _prefix_from(parts: list[int]) -> bytes:
    W = [0]
    for part in reversed(parts):
        W.insert(0, (part - sha512.sigma0(W[0])) % 2**64)
    return np.array(W[:4], ">u8").tobytes()


class _Device:
    """Signs random messages with one key pair."""

    def __init__(self, campaign: Campaign, backend: UnicornBackend, call: str, owner: str) -> None:
        self._campaign, self.bench = campaign, Bench(backend.image)
        refresh = [REFRESH] * call.endswith("_protected")
        self._calls = [*refresh, call_of(call, length=_MESSAGE_BYTES)]
        seed = campaign.draw(f"{owner}'s seed", 0, 32)
        self.secrets = ed25519.keygen(seed)
        self._key = keypair.pack(self.secrets, campaign.buffers(0, owner)["entropy"])
        first = {**campaign.buffers(0), "key": self._key, "message": bytes(_MESSAGE_BYTES)}
        self.length = self.bench.rehearse(backend, self._calls, first)

    def sign(self, run: int, sink: Sink, **chosen: bytes) -> Bytes:
        """Makes LANES traces, and returns their messages."""
        campaign, numbers = self._campaign, range(run * LANES, (run + 1) * LANES)
        messages = in_lanes(campaign.draw("message", x, _MESSAGE_BYTES) for x in numbers)
        buffers = campaign.buffers_in_lanes(numbers)
        self.bench.prepare({**buffers, "key": self._key, "message": messages, **chosen})
        with self.bench.tracing(sink):
            self.bench.run(self._calls)
        return messages


def _locate(device: _Device) -> NDArray[np.intp]:
    """For the low and the high half of W[16] to W[19], the samples that follow its weight best."""
    covariances = np.zeros((device.length, 8), np.float32)
    variances = np.full(device.length, 1e-3, np.float32)
    traces = np.zeros((device.length, LANES), np.uint8)
    for run in range(_OWN_RUNS):

        def keep(first: int, rows: Bytes) -> None:
            traces[first : first + len(rows)] = rows

        W = _block(device.sign(run, keep, entropy=bytes(ENTROPY_BYTES)))
        for n, part in enumerate(_secret_parts(device.secrets.prefix)):
            W.append(_known_part(n, W) + np.uint64(part))
        word_bytes = np.stack(W[16:], 1).astype("<u8").view(np.uint8)
        weights = _WEIGHTS[word_bytes].reshape(LANES, 8, 4).sum(2)
        for at in range(0, device.length, 1 << 12):
            levels = traces[at : at + (1 << 12)].astype(np.float32)
            covariances[at : at + len(levels)] += levels @ (weights - weights.mean(0))
            variances[at : at + len(levels)] += levels.var(1)
    correlations = covariances.T / np.sqrt(variances)
    return np.argpartition(-correlations, _SAMPLES_USED)[:, :_SAMPLES_USED]


def _measure(
    campaign: Campaign, device: _Device, samples: NDArray[np.intp]
) -> Iterator[tuple[Bytes, NDArray[np.float32]]]:
    """For each run: the messages, and the power that goes with each half of each word."""
    wanted = samples.ravel()
    levels = np.zeros((len(wanted), LANES), np.float32)

    def pick(first: int, rows: Bytes) -> None:
        here = (first <= wanted) & (wanted < first + len(rows))
        levels[here] = rows[wanted[here] - first]

    for run, done in enumerate(range(0, campaign.traces, LANES)):
        messages, count = device.sign(run, pick), campaign.traces - done
        power = campaign.noisy(run, 0, levels).reshape(*samples.shape, LANES).sum(1)
        yield messages[:count], power.T[:count]


def _best_guess(known: Words, power: NDArray[np.float32]) -> int:
    """The number that was added to `known`, byte by byte from the lowest."""
    guess, values = 0, np.arange(256)
    for byte in range(8):
        so_far = ((known + np.uint64(guess)) >> np.uint64(8 * byte) & np.uint64(255)).astype(int)
        levels = power[:, byte // 4]
        power_by_value = np.bincount(so_far, levels - levels.mean(), 256)
        covariances = _WEIGHTS[(values[:, None] + values) % 256] @ power_by_value
        guess += int(covariances.argmax()) << 8 * byte
    return guess


def _scalar_from(prefix: bytes, message: bytes, signature: bytes, public_key: bytes) -> int | None:
    r, k = (
        scalar.from_hash(prefix + message),
        ed25519.challenge(signature[:32], public_key, message),
    )
    s = (scalar.decode(signature[32:]) - r) * pow(k, -1, scalar.L) % scalar.L
    return s if bytes(s * BASE) == public_key else None


def attack(
    campaign: Campaign, call: str, progress: Callable[[int], object] = lambda traces: None
) -> Outcome:
    """Attacks ed25519m4_sign or ed25519m4_sign_protected, with a campaign's traces and noise.

    After Ctrl-C it makes do with the traces that it has, if there are any.
    """
    backend = UnicornBackend(campaign.build)
    samples = _locate(_Device(campaign, backend, call, "attacker"))
    victim, runs = _Device(campaign, backend, call, "victim"), []
    try:
        for run in _measure(campaign, victim, samples):
            message, signature = (victim.bench[x][0].tobytes() for x in ("message", "signature"))
            runs.append(run)
            progress(len(run[0]))
    except KeyboardInterrupt:
        if not runs:
            raise
    messages, power = map(np.concatenate, zip(*runs, strict=True))

    W, parts = _block(messages), []
    for n in range(4):
        known = _known_part(n, W)
        parts.append(_best_guess(known, power[:, 2 * n : 2 * n + 2]))
        W.append(known + np.uint64(parts[-1]))
    prefix, public_key = _prefix_from(parts), victim.secrets.public_key
    right = sum(a == b for a, b in zip(prefix, victim.secrets.prefix, strict=True))
    found = _scalar_from(prefix, message, signature, public_key)
    return Outcome(call, len(messages), public_key, prefix, right, found)
