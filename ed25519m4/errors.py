"""The errors that a user can cause. The command line prints each as one line."""


class Error(Exception):
    """The base of them all."""


class MissingToolError(Error):
    """A compiler, an emulator or an extra is not installed. The message says what to install."""


class BuildError(Error):
    """The library did not compile or link."""


class MissingCallError(BuildError):
    """The image lacks a function that the headers declare."""


class ArgumentError(Error):
    """A call does not match its C declaration, or does not fit in the emulator's RAM."""


class NoRoomError(ArgumentError):
    """A call's code and arguments do not fit in a board's RAM."""


class BoardError(Error):
    """A board cannot be reached or used, through no fault of the code that it was to run."""


class EmulationError(Error):
    """Code crashed, hung or broke the calling convention, on an emulator or a board."""


class ContractError(EmulationError):
    """The checking build found that a function's contract does not hold."""

    def __init__(self, function: str, contract: str) -> None:
        super().__init__(function, contract)

    def __str__(self) -> str:
        return "broken contract: " + " ".join(self.args)


class InvalidValueError(Error, ValueError):
    """A key, a digest or a context is unusable. pyca/cryptography's callers expect ValueError."""
