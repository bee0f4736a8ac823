"""Requires a board to count the same cycles for every secret, and for every operand of a multiply.

What a cache holds depends on what ran before. So each timed call follows a run with the first
secret, and all are timed twice: a difference that does not repeat is noise, and settles nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product

from ed25519m4.backends.board import BoardBackend, Replay, own_request
from ed25519m4.backends.board.batch import Request
from ed25519m4.build.cpus import CPUS
from ed25519m4.calls.caller import Caller
from ed25519m4.calls.entry import Call, Way
from ed25519m4.checks.leakage.constant_time import SECRET_CALLS, calls_of, check_count
from ed25519m4.errors import Error, NoRoomError
from ed25519m4.reference.field import P
from ed25519m4.reference.scalar import encode

SECRETS = 16
OK, LEAKS, UNSTEADY, NO_ROOM = "ok", "LEAKS", "UNSTEADY", "too little RAM"

# A multiplier that stops early does so for a zero, a short or a negative factor, or a power of two.
_WORDS = (0, 1, 0xFF, 0xFFFF, 0x1_0000, 0x7FFF_FFFF, 0x8000_0000, 0xFFFF_FFFF, 0x9E37_79B9)
_ELEMENTS = (0, 1, 2**128 - 1, 2**254, P - 1, P // 3)
_SHORT_MULTIPLIES, _LONG_MULTIPLIES = ("muls", "mla"), ("umull", "umlal", "umaal", "smull", "smlal")
# The X25519 calls refuse a secret that is all zeros.
_EXTREME_SECRETS = (b"\1".ljust(32, b"\0"), b"\xff" * 32)


@dataclass(frozen=True)
class Verdict:
    """`least` and `most` are counted cycles, or their remainders by 2^24 if SysTick `wrapped`."""

    call: str
    result: str
    least: int | None = None
    most: int | None = None
    wrapped: bool = False

    def __str__(self) -> str:
        ends = dict.fromkeys(f"{x:,}" for x in (self.least, self.most) if x is not None)
        counted = " to ".join(ends) + " mod 2^24" * self.wrapped
        noise = ": equal inputs gave unequal counts" * (self.result == UNSTEADY)
        return f"{self.call:<64}{counted:>20}  {self.result}{noise}"


def _verdict(board: BoardBackend, name: str, make: Callable[[], Sequence[Request]]) -> Verdict:
    try:
        requests = make()
        primed = [x for request in requests for x in (requests[0], request)]
        answers = board.answers(primed * 2, steady=True)[1::2]
    except NoRoomError:
        return Verdict(name, NO_ROOM)
    counts = [answer.count for answer in answers]
    is_steady = counts[: len(requests)] == counts[len(requests) :]
    result = UNSTEADY if not is_steady else OK if len(set(counts)) == 1 else LEAKS
    return Verdict(name, result, min(counts), max(counts), answers[0].wrapped)


def _multiplies(board: BoardBackend) -> Iterator[Verdict]:
    """Only those that the library trusts on the core: a Cortex-M3's long ones are known to vary."""
    is_trusted = CPUS[board.build.cpu].trusted_multiplier
    for name in _SHORT_MULTIPLIES + _LONG_MULTIPLIES * is_trusted:
        if board.has(f"probe_{name}"):
            requests = [own_request(name, a, b, b) for a, b in product(_WORDS, repeat=2)]
            yield _verdict(board, f"16 of {name.upper()}, on extreme operands", requests.copy)
    if board.has("em4_fe_mul"):
        pairs = product(map(encode, _ELEMENTS), repeat=2)
        requests = [board.request("em4_fe_mul", (bytearray(32), *pair)) for pair in pairs]
        yield _verdict(board, "em4_fe_mul, on extreme operands", requests.copy)


def _request(call: Call, way: Way, seed: int, number: int, backend: Replay) -> Request:
    """The call with one secret, once those that lead up to it have run."""
    given = {"peer": call.values(f"{seed}")["peer"]}
    if 0 < number <= len(_EXTREME_SECRETS):
        given |= dict.fromkeys({"seed", "secret"} - {*way.given}, _EXTREME_SECRETS[number - 1])
    outputs = call.run(Caller(backend), call.values(f"{seed} {number}", way, **given), way)
    # A call that took another way out would pass without running the code in question.
    if (status := outputs.get("status", call.success)) != call.success:
        raise Error(f"{call.function} returned {status} for sound arguments: mend that with `fuzz`")
    return backend.answered()[-1][0]


def _requests(board: BoardBackend, call: Call, way: Way, count: int, seed: int) -> list[Request]:
    jobs = (partial(_request, call, way, seed, number) for number in range(count))
    return [request for _, request in sorted(board.together(jobs))]


def verdicts(board: BoardBackend, count: int = SECRETS, seed: int = 0) -> Iterator[Verdict]:
    """On the multiplies, and then on each way in which a call with a secret can succeed."""
    check_count(count)
    board.require_counter()
    yield from _multiplies(board)
    for function in calls_of(board):
        call = SECRET_CALLS[function]
        for when, way in call.ways.items():
            if way.status is None and all(map(board.has, call.steps(way))):
                make = partial(_requests, board, call, way, count, seed)
                yield _verdict(board, f"{function} {when}".strip(), make)
