"""Which release of libsodium may judge which operation.

Every release computes the same keys, signatures and hashes. But releases differ in which dishonest
inputs they accept: those before PyNaCl 1.6.2 take some points of mixed order for valid keys. The
library follows one release, so with any other installed, the reference gives those verdicts.
"""

import nacl

from ed25519m4.checks.fuzz.operations.base import Operation

PYNACL_RELEASE = "1.6.2"

_JUDGES_A_POINT = (
    "check_public_key",
    "public_key_to_x25519",
    "point_decode",
    "point_check_prime_order",
)


def is_installed() -> bool:
    return nacl.__version__ == PYNACL_RELEASE


def may_judge(operation: Operation) -> bool:
    """Whether the installed libsodium has the right answer for every case of the operation."""
    gives_a_verdict = "verify" in operation.name or operation.name in _JUDGES_A_POINT
    # Long inputs are all honest.
    return is_installed() or operation.long or not gives_a_verdict


def notice() -> str:
    return (
        f"PyNaCl is at {nacl.__version__}, so the reference decides which signatures and keys are "
        f"valid. For libsodium's verdicts: pip install PyNaCl=={PYNACL_RELEASE}"
    )
