"""What the fuzzer knows about one operation."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ed25519m4.backends import BACKENDS
from ed25519m4.calls.draw import Draw
from ed25519m4.calls.entry import Inputs as Inputs
from ed25519m4.calls.entry import Outputs as Outputs
from ed25519m4.calls.entry import Value as Value
from ed25519m4.errors import ArgumentError

MOST_COUNT = 512  # of words, squarings, bits or entries in a case

Has = Callable[[str], bool]  # whether an image has the function of that name


@dataclass(frozen=True)
class Operation:
    """`run(caller, **inputs)` must equal `expect(**inputs)`.

    `run` reduces results to what the contract fixes, such as a value modulo p. Where `expect` is
    missing or returns None, the oracle is `run` on the reference. `cases` is how many a round has:
    more for the cheap ones, and for those with rare carries. A `long` one takes up to seconds,
    so only some rounds have it.
    """

    name: str
    cases: int
    generate: Callable[[Draw], Inputs]
    run: Callable[..., Outputs]
    expect: Callable[..., Outputs | None] | None = None
    oracle: str = "libsodium"  # what `expect` stands for
    long: bool = False
    backends: tuple[str, ...] = tuple(BACKENDS)  # those that run it
    # Whether the RFCs alone settle the outputs of a case, so that another library must give them.
    is_standard: Callable[..., bool] = lambda **inputs: False
    # Where the inputs choose among calls: the nearest ones that an image can run, or None.
    fit: Callable[[Has, Inputs], Inputs | None] = lambda has, inputs: inputs


def named(names: str, results: Iterable[Value]) -> dict[str, Value]:
    return dict(zip(names.split(), results, strict=True))


def require(condition: object) -> None:
    """Keeps a shrunk or edited case within the function's contract."""
    if not condition:
        raise ArgumentError("the inputs break the function's contract")
