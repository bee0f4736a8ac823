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


class EmulationError(Error):
    """Emulated code crashed, hung or broke the calling convention."""


class ContractError(EmulationError):
    """The checking build found that a function's contract does not hold."""

    def __init__(self, function: str, contract: str) -> None:
        super().__init__(function, contract)

    def __str__(self) -> str:
        return "broken contract: " + " ".join(self.args)


class InvalidValueError(Error, ValueError):
    """A key, a digest or a context is unusable. pyca/cryptography's callers expect ValueError."""
