"""ed25519m4.group beside the reference, and the protocols of docs/prototyping.md on both."""

import hashlib
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nacl.signing import SigningKey, VerifyKey
from support import code_blocks

from ed25519m4 import group, measure, reference
from ed25519m4.reference.edge_cases import small_order_points
from ed25519m4.reference.field import P
from ed25519m4.reference.scalar import L, encode
from ed25519m4.reference.x25519 import public_key

INTEGERS = st.integers(-(2**300), 2**300) | st.sampled_from([0, 1, -1, L, 8 * L, 2**256])
MODULES = pytest.mark.parametrize("module", [reference, group], ids=["reference", "group"])


def test_it_has_the_references_names():
    assert {*group.__all__} - {*reference.__all__} == {"running_on"}
    assert {*reference.__all__} <= {*group.__all__}


@given(INTEGERS, INTEGERS, st.integers(0, 7), st.binary(min_size=64, max_size=64))
def test_the_operators_agree(m, n, small, wide):
    def results(g):
        a, b = g.Scalar(m), g.Scalar.from_uniform(wide) + g.Scalar.from_hash(wide)
        scalars = [a + b, n + a, a - b, n - a, a - n, a * b, n * a, -a, a / b, n / b, b**-5, a**0]
        Q = m * g.BASE + g.Point.from_bytes(bytes(small_order_points()[small]))
        points = [Q * n, b * Q, -Q, Q - g.BASE, Q.double(2), g.Point.double_mul_vartime(a, n, Q)]
        R = g.Ristretto.from_uniform(wide)
        elements = [n * R - a * g.RISTRETTO_BASE, -R + g.RISTRETTO_IDENTITY]
        assert {type(x) for x in scalars} == {g.Scalar}
        assert (
            g.Point.from_affine(Q.x, Q.y) == Q and len({R, g.Ristretto.from_bytes(bytes(R))}) == 1
        )
        facts = Q.has_prime_order(), Q.has_small_order(), Q == g.IDENTITY, Q == R, a == m, Q.x
        return [*map(bytes, scalars + points + elements)], facts

    assert results(group) == results(reference)


@MODULES
def test_the_point_of_an_x25519_key(module):
    secret = bytes(range(64, 96))
    point = reference.scalar.clamp(secret) * module.BASE
    sign = bytes(point)[31] >> 7
    assert module.Point.from_x25519(public_key(secret), sign) == point
    assert module.Point.from_x25519(public_key(secret), 1 - sign) == -point


@MODULES
def test_bad_input_is_a_value_error(module):
    for make, data in (
        (module.Scalar.from_bytes, encode(L)),
        (module.Scalar.from_uniform, bytes(32)),
        (module.Point.from_bytes, encode(2)),
        (module.Point.from_bytes, bytes(31)),
        (lambda key: module.Point.from_x25519(key, 0), encode(P + 9)),
        (lambda key: module.Point.from_x25519(key, 0), encode(1)),
        (lambda key: module.Point.from_x25519(key, 2), encode(9)),
        (module.Ristretto.from_bytes, encode(1)),
        (module.Ristretto.from_uniform, bytes(65)),
        (lambda zero: 1 / module.Scalar(zero), L),
    ):
        with pytest.raises(ValueError):
            make(data)
    for mixed in lambda: module.BASE + module.RISTRETTO_BASE, lambda: module.Fe(2) * module.BASE:
        with pytest.raises(TypeError):
            mixed()


def test_a_value_serves_on_any_backend(backend):
    made = pickle.loads(pickle.dumps(5 * group.BASE))
    with group.running_on(backend):
        product = made * (1 / group.Scalar(5))
    assert product == group.BASE


def test_each_operator_is_priced_as_its_call():
    with group.running_on("unicorn", "small"), measure() as cost:
        assert 3 * (2 * group.BASE) != group.BASE
    assert [x.function.removeprefix("ed25519m4_point_") for x in cost.calls] == [
        *("mul_base", "mul", "check_equal")
    ]
    with measure() as cost, group.running_on("unicorn"):
        group.Scalar(2) * 3
    assert len(cost.calls) == 1


@pytest.fixture(scope="module", params=["reference", "group"])
def page(request):
    """The names that the page's protocols define, once they have passed their vectors."""
    blocks = code_blocks("prototyping.md", "python")
    wanted = [x for x in blocks if "def " in x]
    source = "\n".join(wanted).replace(
        "ed25519m4.group import", f"ed25519m4.{request.param} import"
    )
    exec(source, names := {})
    assert names["BASE"] is {"reference": reference, "group": group}[request.param].BASE
    return names


def test_libsodium_accepts_frost_from_any_signers(page):
    shares, key = page["shares"], page["public_key"]
    for signers in (1, 2), (3, 2), (1, 2, 3):
        first = {i: page["commit"](shares[i], bytes([i, *signers]).ljust(64)) for i in signers}
        sent = {i: x for i, (_, x) in first.items()}
        z = [page["sign"](i, shares[i], *first[i], sent, key, b"other") for i in signers]
        VerifyKey(key).verify(b"other", page["aggregate"](sent, key, b"other", z))
        with pytest.raises(IndexError):
            page["sign"](2, shares[2], *first[2], sent, key, b"the same nonces again")
    with pytest.raises(ValueError, match="order"):
        page["derive"]({1: bytes(reference.BASE + small_order_points()[4]) * 2}, key, b"")


def test_eddsa_with_sha512_is_libsodiums(page):
    theirs, pair = SigningKey(b"\7" * 32), page["eddsa_keygen"](b"\7" * 32, hashlib.sha512)
    signature = page["eddsa_sign"](pair, b"text", hashlib.sha512)
    assert (pair[2], signature) == (bytes(theirs.verify_key), theirs.sign(b"text").signature)
    assert page["eddsa_verify"](signature, pair[2], b"text", hashlib.sha512)
    assert not page["eddsa_verify"](signature, pair[2], b"text")
