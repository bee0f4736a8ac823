"""The interface that every backend has."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TypeVar

from ed25519m4.profiles import Profile

Buffer = bytes | bytearray | memoryview
Argument = int | Buffer | Sequence[Buffer] | None

_Self = TypeVar("_Self", bound="Backend")


class Backend(ABC):
    """Runs every function of include/ and kernels.h, by its C name. Threads may share one.

    | In C                        | In Python                                                |
    |-----------------------------|----------------------------------------------------------|
    | a number                    | `int`                                                    |
    | a const pointer             | `bytes`, `bytearray` or `memoryview`                     |
    | any other pointer           | `bytearray` or writable `memoryview`, updated in place   |
    | a null pointer              | `None`                                                   |
    | `const ed25519m4_segment *` | a list of buffers                                        |

    A struct is its raw little-endian bytes.

    To place arguments, pass writable memoryviews of one bytearray. They keep their distances, and
    their offsets in the bytearray modulo 16, so they may be misaligned or overlap. The 256 bytes on
    either side go with them and come back, so a stray write shows in guard bytes there.
    """

    name: str
    is_ours = True  # False for another library behind the same names

    def __init__(self, profile: Profile) -> None:
        self.profile = profile

    @abstractmethod
    def call(self, function: str, *args: Argument) -> int | None:
        """Returns what the C function returns, or None if it is void."""

    def has(self, function: str) -> bool:
        """A user's image has only the calls that it makes."""
        return True

    def call_unchecked(self, function: str, *args: Argument) -> int | None:
        """For a caller that vouches for its arguments, each of them a number or a buffer."""
        return self.call(function, *args)

    def close(self) -> None:  # noqa: B027 (most backends hold nothing)
        """Stops any process that the backend started."""

    def __enter__(self: _Self) -> _Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
