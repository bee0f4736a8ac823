"""The calls that a power analysis can be run on."""

from dataclasses import dataclass

from ed25519m4.backends.codes import PLAIN
from ed25519m4.backends.declarations import declarations
from ed25519m4.calls.entry import declared
from ed25519m4.calls.table import CALLS
from ed25519m4.reference.keypair import KEYPAIR_BYTES

SECRET_BYTES = 32
# RFC 7748's public key of Bob: a point of the curve, as the protected exchange requires.
PEER = bytes.fromhex("de9edb7d7b7dc1b4d35b61c2ece435373f8343c85b78674dadfc7e146f882b4f")

# The buffers that are the same at the start of every trace, unless a campaign replaces them.
BUFFERS = {
    "key": bytes(KEYPAIR_BYTES),
    "public_key": bytes(32),
    "signature": bytes(64),
    "shared": bytes(32),
    "message": bytes(range(32)),
    "peer": PEER,
    "signer": bytes(declarations().ffi.sizeof("ed25519m4_signer")),
}
_STAND_INS: dict[str, str | int] = {
    "seed": "secret",
    "length": len(BUFFERS["message"]),
    "variant": PLAIN,
    "context": "message",
    "context_length": 0,
}

# A C function, and its arguments: numbers, and the names of buffers.
Call = tuple[str, tuple[str | int, ...]]


def call_of(function: str, **others: str | int) -> Call:
    """Each argument is the buffer of its own name, unless it is among the others."""
    names = (parameter.name for parameter in declared(function).parameters)
    return function, tuple((_STAND_INS | others).get(name, name) for name in names)


KEYGEN = call_of("ed25519m4_keygen_protected")
REFRESH = call_of("ed25519m4_refresh_keypair", entropy="more_entropy")


@dataclass(frozen=True)
class Target:
    """One trace spans all the `calls`, from the first one's entry to the last one's return."""

    calls: tuple[Call, ...]
    takes_keypair: bool = False  # that was made from the secret beforehand

    @property
    def call(self) -> str:
        return self.calls[-1][0]

    @property
    def has_public_key(self) -> bool:
        return self.takes_keypair or KEYGEN in self.calls

    def describe_window(self) -> str:
        return " and then ".join(function for function, _ in self.calls) + ", from entry to return"


def _target(functions: list[str]) -> Target:
    """A key pair is refreshed before each signature, as the manual asks."""
    calls = tuple(map(call_of, functions))
    takes_keypair = "secret" not in calls[0][1]
    return Target((REFRESH,) * takes_keypair + calls, takes_keypair)


TARGETS = {
    call.tvla: _target(call.steps(way)) for call in CALLS.values() if (way := call.protected_way())
}

# The calls that the correlation attack runs on, by the names that the command gives them.
ATTACKED = ("sign", "sign_protected")
