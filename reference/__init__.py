"""Ed25519 and X25519 in plain Python, written to be read beside the papers.

Nothing here is constant time: Python's integers are not. Use it to check results and to generate
tables, and never with a real secret.
"""

from .edwards import BASE, IDENTITY, Point
from .field import Fe
from .ristretto import RISTRETTO_BASE, RISTRETTO_IDENTITY, Ristretto
from .scalar import L, Scalar

__all__ = [
    "BASE",
    "IDENTITY",
    "RISTRETTO_BASE",
    "RISTRETTO_IDENTITY",
    "Fe",
    "L",
    "Point",
    "Ristretto",
    "Scalar",
]
