"""What libsodium says that the calls of ed25519m4_group.h must give.

It works on encodings, and multiplies only points of order l. Where it cannot answer, an oracle
gives None and the reference decides. PyNaCl has none of its ristretto255.
"""

from collections.abc import Callable

from nacl import bindings as sodium

from ed25519m4.backends.codes import ERROR_POINT, ERROR_SCALAR
from ed25519m4.backends.reference_group import unpacked
from ed25519m4.backends.reference_streams import Refusal
from ed25519m4.calls.entry import Outputs
from ed25519m4.calls.group_values import TABLE_LOGARITHM
from ed25519m4.calls.signatures import multiple
from ed25519m4.calls.values import Values
from ed25519m4.reference.scalar import L, decode
from ed25519m4.tables.standalone import shape_of_layout

Oracle = Callable[[Values], Outputs | None]

_REFUSED: Outputs = {"status": ERROR_POINT, "result": bytes(128)}


def _reduced(scalar: bytes) -> bytes:
    return sodium.crypto_core_ed25519_scalar_reduce(scalar.ljust(64, b"\0"))


def reduction(x: Values) -> Outputs:
    return {"result": _reduced(x["wide"])}


def canonical_check(x: Values) -> Outputs:
    return {"status": 0 if _reduced(x["a"]) == x["a"] else ERROR_SCALAR}


def on_scalars(operation: Callable[[bytes, bytes], bytes]) -> Oracle:
    return lambda x: {"result": operation(_reduced(x["a"]), _reduced(x["b"]))}


def inverse(x: Values) -> Outputs:
    if not any(a := _reduced(x["a"])):
        return {"status": ERROR_SCALAR, "result": a}
    return {"status": 0, "result": sodium.crypto_core_ed25519_scalar_invert(a)}


def decoded(x: Values) -> Outputs:
    is_valid = sodium.crypto_core_ed25519_is_valid_point(x["encoding"])
    return {"status": 0, "result": x["encoding"]} if is_valid else _REFUSED


def _encoding(element: bytes) -> bytes | None:
    try:
        return bytes(unpacked(element))
    except Refusal:
        return None


def order_check(x: Values) -> Outputs:
    p = _encoding(x["p"])
    return {"status": 0 if p and sodium.crypto_core_ed25519_is_valid_point(p) else ERROR_POINT}


def on_points(operation: Callable[[bytes, bytes], bytes]) -> Oracle:
    def oracle(x: Values) -> Outputs:
        p, q = _encoding(x["p"]), _encoding(x["q"])
        return {"status": 0, "result": operation(p, q)} if p and q else _REFUSED

    return oracle


def base_multiple(x: Values) -> Outputs:
    return {"result": multiple(decode(x["a"]) % L)}


def _product(scalar: bytes, element: bytes) -> bytes | None:
    """Its own test of the order is not asked, as older releases pass some points of mixed order."""
    k, p = _reduced(scalar), _encoding(element)
    if not (p and any(k) and unpacked(element).has_prime_order()):
        return None
    return sodium.crypto_scalarmult_ed25519_noclamp(k, p)


def any_multiple(x: Values) -> Outputs | None:
    product = _product(x["a"], x["p"])
    return {"status": 0, "result": product} if product else None


def table_multiple(x: Values) -> Outputs:
    try:
        shape_of_layout(x["layout"])
    except ValueError:
        return _REFUSED
    return {"status": 0, "result": multiple(decode(x["a"]) * TABLE_LOGARITHM % L)}


def double_multiple(x: Values) -> Outputs | None:
    if not (product := _product(x["b"], x["p"])):
        return None
    first = multiple(decode(x["a"]) % L)
    return {"status": 0, "result": sodium.crypto_core_ed25519_add(first, product)}
