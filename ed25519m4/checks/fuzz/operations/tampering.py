"""Signing must notice a message that changes between its passes, and a key pair that has changed.

Both are found by a checksum, whose key must be secret. So the changes here include those that
cancel under each key that the call uses for *another* secret, with the same public inputs.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ed25519m4.backends.hooks import register_id
from ed25519m4.backends.machine import UNSTEADY
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.calls.caller import Caller
from ed25519m4.calls.draw import Draw
from ed25519m4.calls.entry import Call, Inputs, Outputs, Way, declared
from ed25519m4.calls.table import CALLS
from ed25519m4.calls.values import Values, arbitrary
from ed25519m4.checks.fuzz.operations.base import Operation, require
from ed25519m4.errors import MissingCallError
from ed25519m4.reference import ed25519, keypair
from ed25519m4.reference.checksum import CHUNK_BYTES
from ed25519m4.reference.scalar import decode

_KERNEL, _KEY_OFFSET = "em4_polynomial_absorb", 20  # of the key in its first argument
_CONTEXT = bytes(14)  # with the domain's 34 other bytes, it fills three chunks
# Its first two chunks have room for 1 to be added to one, and any key to be taken from the other.
_TEXT = (bytes(CHUNK_BYTES - 1) + b"\x80") * 4
_PUBLIC_KEY_OFFSET = keypair.KEYPAIR_BYTES - 3 * CHUNK_BYTES


def _cancelling(data: bytes, at: int, key: int) -> bytes:
    """The checksum multiplies each chunk by its key once more than the next."""
    chunks = decode(data[at : at + 2 * CHUNK_BYTES]) + 1 - (key << 8 * CHUNK_BYTES)
    return data[:at] + chunks.to_bytes(2 * CHUNK_BYTES, "little") + data[at + 2 * CHUNK_BYTES :]


def _signers(backend: UnicornBackend) -> Iterator[tuple[Call, Way]]:
    """Each way to a signature that reads the message twice."""
    for call in CALLS.values():
        signs = any(
            x.name == "signature" and x.writable for x in declared(call.function).parameters
        )
        for way in call.ways.values() if signs else ():
            reads_twice = not way.before or "sign_rewind" in way.before
            is_sound = way.status is None and "message" not in way.given
            if reads_twice and is_sound and all(map(backend.has, call.steps(way))):
                yield call, way


def _values(call: Call, way: Way, secret: bytes) -> Values:
    """The key pair has the same public key for every secret. Signing does not check that."""
    pair = replace(ed25519.keygen(secret), public_key=_TEXT[:32])
    public = {"message": _TEXT, "digest": _TEXT, "cuts": [], "entropy": arbitrary("poor", 128)}
    values = call.values("", way, key=keypair.pack(pair), secret=secret, **public)
    values["context"] = values["context"] and _CONTEXT
    return values


@contextmanager
def _changing(backend: UnicornBackend, changed: bytes) -> Iterator[None]:
    """Within the block, calls get _TEXT in memory whose bytes read as `changed` the second time."""
    engine, reads = backend.machine.engine, Counter[int]()

    def read(_: object, offset: int, size: int, __: object) -> int:
        places = range(offset, offset + size)
        reads.update(places)
        return decode(bytes((changed if reads[at] > 1 else _TEXT)[at] for at in places))

    @contextmanager
    def redirect(function: str) -> Iterator[None]:
        for number, (parameter, address, _) in enumerate(backend.frame.buffers):
            if parameter.name == "segments":
                engine.mem_write(address, UNSTEADY.to_bytes(4, "little"))
            elif parameter.name in ("message", "digest"):
                engine.reg_write(register_id(f"r{number}"), UNSTEADY)
        yield

    engine.mmio_map(UNSTEADY, 0x1000, read, None, None, None)
    try:
        with backend.machine.observed(redirect):
            yield
    finally:
        engine.mem_unmap(UNSTEADY, 0x1000)


def _unnoticed(caller: Caller, secret: bytes, other: bytes) -> Outputs:
    backend = caller.backend
    assert isinstance(backend, UnicornBackend)
    if not (signers := list(_signers(backend))):
        raise MissingCallError("the image has no call that signs")
    engine, used, keys = backend.machine.engine, {0}, {}

    def note_key(polynomial: int, *_: int) -> None:
        used.add(decode(engine.mem_read(polynomial + _KEY_OFFSET, CHUNK_BYTES)))

    with backend.machine.watching(_KERNEL, note_key):
        for number, (call, way) in enumerate(signers):
            call.run(Caller(backend), _values(call, way, other), way)
            keys[number] = sorted(used)
            used.intersection_update({0})

    unnoticed = []
    for number, (call, way) in enumerate(signers):
        for key in keys[number]:
            with _changing(backend, _cancelling(_TEXT, 0, key)):
                outputs = call.run(Caller(backend), _values(call, way, secret), way)
            if not outputs["status"] or any(outputs["signature"]):
                unnoticed.append(f"a changed message in {call.name}")
            values = _values(call, way, secret)
            values["key"] = _cancelling(values["key"], _PUBLIC_KEY_OFFSET, key)
            if "key" in call.secrets and not call.run(Caller(backend), values, way)["status"]:
                unnoticed.append(f"a changed key pair in {call.name}")
    return {"unnoticed": "; ".join(dict.fromkeys(unnoticed)) or "none"}


def _inputs(draw: Draw) -> Inputs:
    return {"secret": draw.randbytes(32), "other": draw.randbytes(32)}


def _expected(secret: bytes, other: bytes) -> Outputs:
    # Shrinking must not make the secrets alike, or zeros.
    require(len({*secret}) > 8 < len({*other}) and secret[:16] != other[:16])
    return {"unnoticed": "none"}


OPERATIONS = (
    Operation("tampering", 1, _inputs, _unnoticed, _expected, "the rules", True, ("unicorn",)),
)
