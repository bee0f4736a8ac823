"""Ed25519 and X25519 for Arm Cortex-M4, and the workbench that tests and measures them."""

from importlib import import_module

__version__ = "0.3.0"
__all__ = [
    "Ed25519PrivateKey",
    "Ed25519PublicKey",
    "X25519PrivateKey",
    "X25519PublicKey",
    "load_private_key",
    "load_public_key",
    "measure",
]

# Type checkers know this name, and importing it from typing would be most of this module's time.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .keyfiles import load_private_key, load_public_key
    from .keys import (
        Ed25519PrivateKey,
        Ed25519PublicKey,
        X25519PrivateKey,
        X25519PublicKey,
        measure,
    )
else:
    # Every module imports this one first, and the reference and `--help` need no cryptography.
    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module = import_module(".keyfiles" if name.startswith("load_") else ".keys", __name__)
        value = globals()[name] = getattr(module, name)
        return value

    def __dir__():
        return sorted({*globals(), *__all__})
