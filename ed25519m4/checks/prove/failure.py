"""How a proof ends when it does not succeed."""

from collections.abc import Iterable, Mapping
from contextvars import ContextVar

# The address of the instruction that is running, so that a value can remember what made it.
current_address: ContextVar[int] = ContextVar("current_address", default=0)


class NotProvedError(Exception):
    """A claim is false, or beyond the prover. Nothing treats the two differently.

    `address` is the instruction to blame, by default the one that ran last. `guesses` are values of
    the inputs, by name, on which the solver expects the claim to fail.
    """

    def __init__(self, claim: str, address: int = 0) -> None:
        super().__init__(claim)
        self.claim = claim
        self.address = address or current_address.get()
        self.guesses: Iterable[Mapping[str, int]] = ()


def require(holds: object, claim: str) -> None:
    if not holds:
        raise NotProvedError(claim)
