"""What the four key classes share: a backend, 32 bytes, and pyca/cryptography's habits."""

import os
from collections.abc import Callable
from contextvars import ContextVar
from threading import Lock
from typing import TYPE_CHECKING, Any, ClassVar, NoReturn, TypeVar

from cryptography.utils import Buffer

from ..backends import Argument, Backend, open_backend
from ..backends.codes import ENTROPY_BYTES, ERROR_FAULT
from ..errors import Error, InvalidValueError
from ..profiles import Profile, profile_named
from .buffers import sized

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.serialization import (
        Encoding,
        KeySerializationEncryption,
        PrivateFormat,
        PublicFormat,
    )

# As ed25519m4.h has them. The tests compare the two, so that no key waits for a header to be read.
KEY_BYTES = 32
DIGEST_BYTES = 64
KEYPAIR_BYTES = 192
SIGNER_BYTES = 1440
VERIFIER_BYTES = 504

Call = Callable[[Backend, str, tuple[Argument, ...]], int | None]
_Key = TypeVar("_Key", bound="Key")


def _call_directly(backend: Backend, function: str, args: tuple[Argument, ...]) -> int | None:
    return backend.call_unchecked(function, *args)


# How this thread's keys reach their backends. `measure` wraps it for a block.
route: ContextVar[Call] = ContextVar("route", default=_call_directly)

_opened: dict[tuple[str, Profile], Backend] = {}
_opening = Lock()


def shared_backend(backend: str | Backend, profile: str | Profile | None) -> Backend:
    """Keys that name the same backend and profile share one, which stays open."""
    if not isinstance(backend, str):
        if not isinstance(backend, Backend):
            raise TypeError(f"backend must be a name or a Backend, not {type(backend).__name__}")
        if profile is not None:
            raise InvalidValueError("an open backend has its own profile: leave out profile=")
        return backend
    profile = profile_named("default" if profile is None else profile)
    # Looking first keeps one thread's build from holding up the keys of the others.
    if shared := _opened.get((backend, profile)):
        return shared
    with _opening:
        if (backend, profile) not in _opened:
            _opened[backend, profile] = open_backend(backend, profile)
        return _opened[backend, profile]


class Key:
    """Immutable, so threads may share it and a copy is the key itself."""

    _role: ClassVar[str]
    _size: ClassVar[int] = KEY_BYTES
    # Makes pyca/cryptography's own key from the 32 bytes. It is used only to serialize.
    _to_pyca: ClassVar[Any]

    def __init__(
        self,
        data: Buffer,
        *,
        backend: str | Backend = "host",
        profile: str | Profile | None = None,
    ) -> None:
        self._bytes = sized(data, self._size, self._role)
        self._backend = shared_backend(backend, profile)

    @property
    def backend(self) -> Backend:
        """What runs this key's calls. It has a `name` and a `profile`."""
        return self._backend

    def _call(self, function: str, *args: Argument) -> int | None:
        status = route.get()(self._backend, function, args)
        if status == ERROR_FAULT:
            raise Error(f"{function} detected a fault, and withheld its result")
        return status

    def _details(self) -> str:
        return f"on {self._backend.name}, profile {self._backend.profile.title}"

    def __copy__(self: _Key) -> _Key:
        return self

    def __deepcopy__(self: _Key, memo: dict[int, Any]) -> _Key:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"cannot pickle {self._role}: serialize it instead")


class PublicKey(Key):
    """Equal to any key of its kind with the same bytes, whatever runs it. It is not hashable."""

    _kind: ClassVar[type[Any]]

    @classmethod
    def from_public_bytes(
        cls: type[_Key],
        data: Buffer,
        *,
        backend: str | Backend = "host",
        profile: str | Profile | None = None,
    ) -> _Key:
        """The key with these 32 bytes."""
        return cls(data, backend=backend, profile=profile)

    def public_bytes_raw(self) -> bytes:
        """The 32 bytes."""
        return self._bytes

    def public_bytes(self, encoding: "Encoding", format: "PublicFormat") -> bytes:
        """The key in any form that pyca/cryptography writes."""
        return bytes(self._to_pyca(self._bytes).public_bytes(encoding, format))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, self._kind):
            return NotImplemented
        return bool(self._bytes == other.public_bytes_raw())

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._bytes.hex()} {self._details()}>"


_PrivateKey = TypeVar("_PrivateKey", bound="PrivateKey")


class PrivateKey(Key):
    """Equal only to itself. A protected key uses only the calls that resist power analysis."""

    def __init__(
        self,
        data: Buffer,
        *,
        backend: str | Backend = "host",
        profile: str | Profile | None = None,
        protected: bool = False,
    ) -> None:
        super().__init__(data, backend=backend, profile=profile)
        self._protected = protected
        self._expand()

    @classmethod
    def generate(
        cls: type[_PrivateKey],
        *,
        backend: str | Backend = "host",
        profile: str | Profile | None = None,
        protected: bool = False,
    ) -> _PrivateKey:
        """A new key from the system's random number generator."""
        return cls(os.urandom(KEY_BYTES), backend=backend, profile=profile, protected=protected)

    @classmethod
    def from_private_bytes(
        cls: type[_PrivateKey],
        data: Buffer,
        *,
        backend: str | Backend = "host",
        profile: str | Profile | None = None,
        protected: bool = False,
    ) -> _PrivateKey:
        """The key with these 32 bytes."""
        return cls(data, backend=backend, profile=profile, protected=protected)

    def private_bytes_raw(self) -> bytes:
        """The 32 secret bytes."""
        return self._bytes

    def private_bytes(
        self,
        encoding: "Encoding",
        format: "PrivateFormat",
        encryption_algorithm: "KeySerializationEncryption",
    ) -> bytes:
        """The key in any form that pyca/cryptography writes."""
        key = self._to_pyca(self.private_bytes_raw())
        return bytes(key.private_bytes(encoding, format, encryption_algorithm))

    def _expand(self) -> None:
        """Computes what every later call needs."""

    def _call_protected(self, function: str, *args: Argument) -> int | None:
        return self._call(function, *args, os.urandom(ENTROPY_BYTES))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self._details()}{', protected' * bool(self._protected)}>"
