"""Says what to install, before a command needs it."""

import shutil
from importlib.util import find_spec

from .errors import MissingToolError

# The modules that show that an extra of pyproject.toml is installed.
_EXTRAS = {
    "cluster": ("distributed",),
    "fpga": ("amaranth",),
    "leakage": ("numpy", "matplotlib"),
    "prove": ("z3", "flint"),
}


def require_extra(extra: str) -> None:
    for module in _EXTRAS[extra]:
        if not find_spec(module):
            raise MissingToolError(f"{module} is not installed: pip install 'ed25519m4[{extra}]'")


def require_program(program: str, package: str) -> None:
    """`package` is the Debian package that has the program."""
    if not shutil.which(program):
        raise MissingToolError(f"{program} is not on PATH: install it (Debian: {package})")
