"""The entries of table.py for the calls of ed25519m4_group.h."""

from collections.abc import Callable
from functools import partial
from typing import Any

from nacl import bindings as sodium

from ed25519m4.backends.codes import ERROR_DIFFERENT, ERROR_POINT, ERROR_SCALAR
from ed25519m4.backends.reference_kernels import packed
from ed25519m4.calls import group_oracles as oracles
from ed25519m4.calls import group_values as hard
from ed25519m4.calls.draw import Draw
from ed25519m4.calls.entry import Call, Inputs, Way
from ed25519m4.reference.comb import Shape
from ed25519m4.reference.edwards import IDENTITY
from ed25519m4.reference.ristretto import Ristretto
from ed25519m4.reference.scalar import L, encode
from ed25519m4.tables.standalone import layout_of


def _or_refusing(what: str, status: int = ERROR_POINT, /, **given: Any) -> dict[str, Way]:
    return {"": Way(), f"when it refuses {what}": Way(given=given, status=status)}


def _of_points(names: str) -> Callable[[Draw], Inputs]:
    return partial(hard.operands, names)


def _of_elements(names: str) -> Callable[[Draw], Inputs]:
    return partial(hard.operands, names, is_ristretto=True)


def _of_scalars(draw: Draw) -> Inputs:
    return {"a": hard.scalar(draw), "b": hard.scalar(draw)}


def _of_a_scalar(draw: Draw) -> Inputs:
    return {"a": hard.scalar(draw)}


def _of_wide(draw: Draw) -> Inputs:
    return {"wide": hard.wide(draw)}


_OTHER_SHAPE = Shape(1, 3, 85)
_UNSET = _or_refusing("a point that was never set", p=b"\xa5" * 128)
_COMPARING = {
    **_UNSET,
    "": Way(given={"q": lambda x: x["p"]}),
    "for two that differ": Way(status=ERROR_DIFFERENT),
}
_IDENTITY = _or_refusing("the identity", p=packed(IDENTITY))
_NO_POINT = _or_refusing("an encoding", encoding=encode(2))
_DECODING_AN_ELEMENT = _or_refusing("an encoding", encoding=encode(1)) | {
    "": Way(given={"encoding": lambda x: bytes(Ristretto(hard.honest_point(x["secret"])))})
}

GROUP_CALLS = (
    # ---- Those with a row in the benchmark ----
    Call(
        *("point_mul", "Multiply any point", "a p"),
        ways=_UNSET,
        inputs=_of_points("a p"),
        cases=4,
        oracle=oracles.any_multiple,
    ),
    Call(
        *("point_mul_table", "Multiply a point with a table", "a"),
        # The library's own shape goes to its kernel, and any other does not.
        ways=_or_refusing("a layout", layout=0)
        | {
            f"for another shape, {lookup}": Way(given={"layout": layout_of(_OTHER_SHAPE, lookup)})
            for lookup in ("scanned", "indexed")
        },
        inputs=hard.scalar_and_layout,
        cases=3,
        oracle=oracles.table_multiple,
    ),
    # ---- Scalars ----
    Call("scalar_reduce", secrets="wide", inputs=_of_wide, cases=4, oracle=oracles.reduction),
    Call(
        "scalar_check_canonical",
        secrets="a",
        ways=_or_refusing("l", ERROR_SCALAR, a=encode(L)),
        inputs=_of_a_scalar,
        cases=8,
        oracle=oracles.canonical_check,
    ),
    *(
        Call(name, secrets="a b", inputs=_of_scalars, cases=6, oracle=oracles.on_scalars(theirs))
        for name, theirs in (
            ("scalar_add", sodium.crypto_core_ed25519_scalar_add),
            ("scalar_sub", sodium.crypto_core_ed25519_scalar_sub),
            ("scalar_mul", sodium.crypto_core_ed25519_scalar_mul),
        )
    ),
    Call(
        "scalar_invert",
        secrets="a",
        ways=_or_refusing("l", ERROR_SCALAR, a=encode(L)),
        inputs=_of_a_scalar,
        cases=6,
        oracle=oracles.inverse,
    ),
    # ---- Points ----
    Call(
        "point_decode",
        secrets="encoding",
        ways=_NO_POINT,
        inputs=hard.encoded_point,
        cases=6,
        oracle=oracles.decoded,
    ),
    Call(
        "point_decode_any", secrets="encoding", ways=_NO_POINT, inputs=hard.encoded_point, cases=4
    ),
    Call(
        "point_from_x25519",
        secrets="x25519_public_key",
        ways=_or_refusing("a key on the twist", x25519_public_key=encode(2))
        | {"": Way(given={"x25519_public_key": lambda x: x["peer"]})},
        inputs=hard.x25519_key_and_sign,
        cases=3,
    ),
    Call("point_encode", secrets="p", ways=_UNSET, inputs=_of_points("p"), cases=4),
    *(
        Call(name, "", "p q", 0, _UNSET, _of_points("p q"), 4, oracles.on_points(theirs))
        for name, theirs in (
            ("point_add", sodium.crypto_core_ed25519_add),
            ("point_sub", sodium.crypto_core_ed25519_sub),
        )
    ),
    Call("point_check_equal", secrets="p q", ways=_COMPARING, inputs=_of_points("p q"), cases=6),
    Call(
        "point_check_prime_order",
        secrets="p",
        ways=_UNSET,
        inputs=_of_points("p"),
        cases=6,
        oracle=oracles.order_check,
    ),
    Call(
        "point_check_not_small_order",
        secrets="p",
        ways=_UNSET | _IDENTITY,
        inputs=_of_points("p"),
        cases=4,
    ),
    Call("point_mul_base", secrets="a", inputs=_of_a_scalar, oracle=oracles.base_multiple),
    Call(
        "point_double_mul_vartime",
        ways=_UNSET,
        inputs=_of_points("a b p"),
        cases=3,
        oracle=oracles.double_multiple,
    ),
    # ---- ristretto255 ----
    *(
        Call(name, "", "encoding", 0, _DECODING_AN_ELEMENT, hard.encoded_element, cases=4)
        for name in ("ristretto_decode", "ristretto_decode_any")
    ),
    Call("ristretto_from_uniform", secrets="wide", inputs=_of_wide, cases=4),
    Call("ristretto_encode", secrets="p", ways=_UNSET, inputs=_of_elements("p"), cases=4),
    Call("ristretto_add", secrets="p q", ways=_UNSET, inputs=_of_elements("p q")),
    Call("ristretto_sub", secrets="p q", ways=_UNSET, inputs=_of_elements("p q")),
    Call(
        "ristretto_check_equal", secrets="p q", ways=_COMPARING, inputs=_of_elements("p q"), cases=6
    ),
    Call("ristretto_mul_base", secrets="a", inputs=_of_a_scalar, cases=1),
    Call("ristretto_mul", secrets="a p", ways=_UNSET, inputs=_of_elements("a p"), cases=3),
)
