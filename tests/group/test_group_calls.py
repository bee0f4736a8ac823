"""The calls of ed25519m4_group.h, on the cases that their mathematics sets apart."""

from random import Random

import pytest
from support import vectors

from ed25519m4.backends.codes import ERROR_POINT
from ed25519m4.backends.reference_group import unpacked
from ed25519m4.backends.reference_kernels import packed
from ed25519m4.build import Build
from ed25519m4.calls.caller import OUT, Caller
from ed25519m4.calls.entry import declared
from ed25519m4.calls.group_table import GROUP_CALLS
from ed25519m4.calls.group_values import TABLE_LOGARITHM, table
from ed25519m4.checks.fuzz import Campaign, fuzz
from ed25519m4.meter import metered
from ed25519m4.reference import BASE, IDENTITY, L, Ristretto
from ed25519m4.reference.comb import DEFAULT_SHAPE
from ed25519m4.reference.edge_cases import small_order_points
from ed25519m4.reference.edwards import d
from ed25519m4.reference.field import SQRT_MINUS_ONE, P
from ed25519m4.reference.scalar import encode
from ed25519m4.tables.standalone import layout_of


@pytest.fixture(params=["reference", "host", "unicorn"])
def call(request, backends):
    caller = Caller(backends(request.param))
    return lambda name, *args: caller(f"ed25519m4_{name}", *args)


def test_ristretto_vectors(call):
    for case in vectors("rfc9496.json", "multiples"):
        (product,) = call("ristretto_mul_base", OUT, case["multiple"])
        assert call("ristretto_encode", OUT, product) == [0, case["encoding"]]
        status, decoded = call("ristretto_decode_any", OUT, case["encoding"])
        assert [status] == call("ristretto_check_equal", decoded, product) == [0]
        assert (call("ristretto_decode", OUT, case["encoding"])[0] == 0) == bool(case["multiple"])
    for case in vectors("rfc9496.json", "invalid"):
        for name in "ristretto_decode", "ristretto_decode_any":
            assert call(name, OUT, case["encoding"]) == [ERROR_POINT, bytes(128)]
    for case in vectors("rfc9496.json", "derived"):
        (element,) = call("ristretto_from_uniform", OUT, case["uniform"])
        assert call("ristretto_encode", OUT, element) == [0, case["encoding"]]


def test_the_map_where_it_would_divide_by_zero(call):
    """No vector of the RFC has a t for which the map's v is 0."""
    for r in -d, -1 / d:
        t = (r / SQRT_MINUS_ONE).sqrt()
        for wide in bytes(t) + bytes(-t), bytes(t) + encode(5):
            (element,) = call("ristretto_from_uniform", OUT, wide)
            expected = bytes(Ristretto.from_uniform(wide))
            assert call("ristretto_encode", OUT, element) == [0, expected]


MIXED = BASE + small_order_points()[4]
MIXED_KEY = bytes((1 + MIXED.y) / (1 - MIXED.y))
REFUSED = {
    "point_decode": [(x,) for x in (2, 1, 0, P + 3, 1 | 1 << 255, bytes(MIXED))],
    "point_from_x25519": [(x, 0) for x in (2, 0, 1, P - 1, P + 9, 9 | 1 << 255, MIXED_KEY)],
    "ristretto_decode": [(x,) for x in (0, 1, 2, P - 1, P + 1, 1 << 255)],
}


@pytest.mark.parametrize("name", REFUSED)
def test_the_time_does_not_show_why_an_encoding_is_refused(backends, name):
    """Marks cannot show this: they come off every verdict, and a call could have several."""
    backend = backends("unicorn")
    with metered(backend.machine) as meter:
        for given in REFUSED[name]:
            assert Caller(backend)(f"ed25519m4_{name}", OUT, *given) == [ERROR_POINT, bytes(128)]
    assert len({x.cycles for x in meter.calls}) == 1, [x.cycles for x in meter.calls]


@pytest.mark.parametrize("small", range(8))
def test_the_order_is_found_for_each_part_of_small_order(call, small):
    for k in 0, 1, 2, 3, 5, 8, 13, L - 1:
        point = k * BASE + small_order_points()[small]
        status = 0 if k and not small else ERROR_POINT
        assert call("point_decode", OUT, bytes(point))[0] == status
        assert call("point_check_prime_order", packed(point)) == [status]
        assert call("point_check_not_small_order", packed(point)) == [0 if k else ERROR_POINT]


@pytest.mark.parametrize("small", range(8))
def test_products_are_exact_where_the_ladder_meets_the_identity(backends, small):
    caller, torsion = Caller(backends("host")), small_order_points()[small]
    scalars = {(n * L + step) % 2**256 for n in (0, 1, 4, 8, 15) for step in (-2, -1, 0, 1)}
    for logarithm in 0, 1:
        point = packed(logarithm * BASE + torsion)
        for k in scalars:
            (multiple,) = caller("ed25519m4_point_mul_base", OUT, k * logarithm)
            _, expected = caller("ed25519m4_point_add", OUT, multiple, packed(k % 8 * torsion))
            for name, first in ("mul", ()), ("double_mul_vartime", (0,)):
                _, product = caller(f"ed25519m4_point_{name}", OUT, *first, k, point)
                assert caller("ed25519m4_point_check_equal", product, expected) == [0], (name, k)


SOUND = packed(BASE)
UNSOUND = {
    "zeros": bytes(128),
    "ones": b"\xff" * 128,
    "a stack's paint": b"\xa5" * 128,
    "p for 0": encode(P) * 4,
    "no x": bytes(32) + encode(1) + bytes(32) + encode(1),
    "a flipped bit": bytes([SOUND[0] ^ 1]) + SOUND[1:],
    "a top bit": SOUND[:-1] + bytes([SOUND[-1] | 0x80]),
}


@pytest.mark.parametrize("unsound", UNSOUND)
def test_no_call_takes_a_point_that_is_not_sound(backends, unsound):
    tried = 0
    for entry in GROUP_CALLS:
        for name in {"p", "q"} & {*entry.parameter_names}:
            given = {"p": UNSOUND[unsound], "q": UNSOUND[unsound]}
            for values in given, {"p": SOUND, "q": packed(IDENTITY), name: given[name]}:
                outputs = entry.run(Caller(backends("host")), entry.values("", None, **values))
                assert outputs.pop("status") == ERROR_POINT, entry.name
                assert not any(map(any, outputs.values())), entry.name
                tried += 1
    points = (x for call in GROUP_CALLS for x in declared(call.function).parameters)
    assert tried == 2 * sum(x.size == 128 and not x.writable for x in points)


@pytest.mark.parametrize("filler", [b"\0", b"\xff"])
def test_an_erased_table_is_refused(call, filler):
    for layout in 0x2010_4004, 0x1010_4004:
        found = call("point_mul_table", OUT, 5, filler * 12_288, layout)
        assert found == [ERROR_POINT, bytes(128)]


@pytest.mark.parametrize("lookup", ["scanned", "indexed"])
def test_a_damaged_table_gives_the_right_point_or_none(backends, lookup):
    caller, layout = Caller(backends("unicorn")), layout_of(DEFAULT_SHAPE, lookup)
    random, statuses = Random(0), set()
    for _ in range(60):
        damaged, k = bytearray(table(layout)), random.getrandbits(256)
        at, length = random.randrange(len(damaged) - 256), random.choice((1, 4, 96, 256))
        damaged[at : at + length] = random.choice((b"\0", b"\xff", b"\x55")) * length
        status, product = caller("ed25519m4_point_mul_table", OUT, k, bytes(damaged), layout)
        if not status:
            assert unpacked(product) == k * TABLE_LOGARITHM % L * BASE
        statuses.add(status)
    assert statuses == {0, ERROR_POINT}


def test_the_fuzzer_finds_a_fault_in_each_rare_case(planted, monkeypatch):
    monkeypatch.setattr("ed25519m4.checks.fuzz.shrink.SHRINK_SECONDS", 0)
    faults = {
        "point_mul": ("multiples", "em4_fe_negate_if(&point.h, gives_minus_one);", ""),
        "ristretto_mul": ("multiples", "(size, &product, is_negative)", "(size, &product, 0)"),
        "point_double_mul_vartime": ("public_multiples", "255 << 16", "254 << 16"),
        "point_decode_any": ("edwards_points", "is_canonical & recover_x", "recover_x"),
        "point_check_equal": ("elements", "& (is_too_large ^ 1)", ""),
        "ristretto_decode_any": ("ristretto", "& (em4_fe_is_zero(y) ^ 1)", ""),
        "scalar_add": ("scalars", "wide[8] = em4_words_add", "em4_words_add"),
    }
    for file, old, new in faults.values():
        source, _ = planted(f"src/group/{file}.c", old, new)
    for operation in faults:
        campaign = Campaign(("unicorn",), Build(source=source), 0, (operation,))
        assert operation in fuzz(campaign, rounds=40).mismatches
