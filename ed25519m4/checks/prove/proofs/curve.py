"""The point kernels, each from its entry to its return, against the reference's formulas."""

from collections.abc import Sequence
from itertools import product

from ed25519m4.checks.prove.bitwise import CLEAR, SET, Bit, Words
from ed25519m4.checks.prove.calls import Call
from ed25519m4.checks.prove.code import Code
from ed25519m4.checks.prove.contracts import accumulator_contracts
from ed25519m4.checks.prove.elements import Elements
from ed25519m4.checks.prove.failure import NotProvedError, require
from ed25519m4.checks.prove.machine import Machine
from ed25519m4.checks.prove.numbers import Number, joined, unknown
from ed25519m4.checks.prove.points import Known, Points, Sum, named, times, total
from ed25519m4.checks.prove.residues import Residue, Ring, from_fe
from ed25519m4.checks.prove.state import Region
from ed25519m4.profiles import Profile
from ed25519m4.reference import comb, edwards, ladder, tallies
from ed25519m4.reference.field import P

_HALF, _D = pow(2, -1, P), edwards.d.value
_AFFINE_WORDS = 24
_SPARE_VARIABLES = 64
_TALLY = "it returns the tally that kernels.h defines"

# The fields of a step of the walk, as in kernels.h.
_SUBTRACT, _INDEX_SHIFT = 0x10, 7
_NOTHING, _BASE, _KEY_AFFINE, _KEY_CACHED = 0x00, 0x20, 0x40, 0x60


def _setting(
    code: Code, profile: Profile, variables: int, stack_bytes: int = 0
) -> tuple[Machine, Ring, Points, Elements]:
    machine, ring = Machine(code, stack_bytes), Ring(variables + _SPARE_VARIABLES)
    points = Points(ring)
    elements = Elements(machine, ring, accumulator_contracts(profile), points.recognize)
    return machine, ring, points, elements


def _affine_entry(x: Residue, y: Residue) -> list[Residue]:
    return [(y + x) * _HALF, (y - x) * _HALF, x * y * _D]


def _denominators(point: Region) -> list[Number]:
    """Where f and g are. The formulas are complete: for points of the curve, neither is ever 0."""
    return [point.origin + 32, point.origin + 64]


def _scalar(machine: Machine, bits: int, words: int) -> tuple[Region, list[Bit]]:
    """An object of `words` words, whose low `bits` are unknown and whose others are 0."""
    digits = [machine.words.digit() for _ in range(bits)]
    region = machine.allocate("the scalar", 4 * words)
    region.fill(joined(digits[32 * i : 32 * i + 32], 1) for i in range(words))
    return region, [machine.words.bits_of(digit)[0] for digit in digits]


# ---- The walk and its table ----


def prove_walk(code: Code, profile: Profile, steps: Sequence[int]) -> None:
    """For any point, any tables, and any indexes in the steps, whose other fields are given."""
    room = sum(8 + 4 * (step & 15) for step in steps)
    machine, ring, points, elements = _setting(code, profile, room, stack_bytes=4)
    point = machine.allocate("the point", 128, writable=True)
    e, f, g, h = (ring.unknown() for _ in "efgh")
    points.add(Known((e * f, g * h, f * g, e * h), named("the point")))

    # Of a table, only the entries that the steps name may be read.
    # One that no step names may be null, as the contract allows.
    sources = {step & _KEY_CACHED for step in steps}
    is_named = _BASE in sources, bool(sources & {_KEY_AFFINE, _KEY_CACHED})
    base_table, key_table = (4 * unknown(2**30 - 2**15, int(x)) for x in is_named)
    expected, halfwords, inputs = named("the point"), [], {point: [e, f, g, h]}
    for i, step in enumerate(steps):
        index, source = unknown(2 ** (16 - _INDEX_SHIFT) - 1), step & _KEY_CACHED
        halfwords.append(step + (index << _INDEX_SHIFT))
        expected = times(2 ** (step & 15), expected)
        if source == _KEY_CACHED:
            X, Y, Z, T = (ring.unknown() for _ in "XYZT")
            points.add(Known((X, Y, Z, T), named(i)))
            members = [Y + X, Y - X, T * (2 * _D), Z * 2]
        elif source != _NOTHING:
            members = _affine_entry(*points.affine(i))
        else:
            continue
        size, table = 32 * len(members), base_table if source == _BASE else key_table
        inputs[machine.place(Region("an entry", table + size * index, size))] = members
        expected = total(expected, times(-1 if step & _SUBTRACT else 1, named(i)))
    listed = machine.allocate("the steps", 2 * len(steps), alignment=2)
    listed.fill(joined(halfwords[i : i + 2], 16) for i in range(0, len(steps), 2))
    tables = {"base_table": base_table, "key_table": key_table}
    kernel = "em4_point_walk_vartime"
    call = Call(machine, kernel, point=point, steps=listed, count=len(steps), **tables)
    for region, members in inputs.items():
        elements.fill(call, region, members)

    with call.run(_denominators(point)):
        result = points.identify_completed(*elements.outputs(point, 4))
        require(result.value == expected, "the point is the sum that the steps name")


def prove_walks(code: Code, profile: Profile) -> None:
    """Each kind of step: alone, and before and after each other kind. Then each count."""
    kinds = [x | y for x in (_NOTHING, _BASE, _KEY_AFFINE, _KEY_CACHED) for y in (0, _SUBTRACT)]
    for kind, doublings in product(kinds, (0, 1)):
        prove_walk(code, profile, [kind | doublings])
        prove_walk(code, profile, [x for other in kinds for x in (kind | doublings, other)])
    prove_walk(code, profile, [kinds[count % 8] | count for count in range(16)])


def prove_odd_multiples(code: Code, profile: Profile) -> None:
    entries = 2 ** (profile.key_width - 2)
    machine, ring, points, elements = _setting(code, profile, 4 * entries)
    table = machine.allocate("the table", 128 * entries, writable=True)
    point, d = machine.allocate("the point", 128, writable=True), machine.allocate("d", 32)
    x, y = points.affine("P")
    call = Call(machine, "em4_odd_multiples_vartime", table=table, point=point, d=d)
    is_affine = call.bounds(point, 32) == call.bounds(point, 64) == (1, 1)
    require(is_affine, "its contract requires an affine point")
    elements.fill(call, point, (x, ring.constant(1), ring.constant(1), y))
    elements.fill(call, d, [ring.constant(_D)])

    with call.run():
        for i in range(entries):
            plus, minus, product, z2 = elements.outputs(table, 4, 128 * i)
            entry = points.identify(plus - minus, plus + minus, z2, product * pow(_D, -1, P))
            require(entry.value == times(2 * i + 1, named("P")), f"entry {i} is [{2 * i + 1}]P")


# ---- The comb ----


def _scanned_entry(table: Region, block: int, index: Sequence[Number]) -> list[Number]:
    """The words of the entry whose index has these bits, by the layout that em4_tables.h states."""
    within, group_bits = index[:3], index[3:]
    monomials, is_group = [Number.of(1)], [Number.of(1)]
    for bit in within:
        monomials += [x * bit for x in monomials]
    for bit in group_bits:
        is_group = [x * factor for factor in (1 - bit, bit) for x in is_group]
    words = [Number.of(0)] * _AFFINE_WORDS
    for (group, chosen), row in product(enumerate(is_group), range(_AFFINE_WORDS)):
        start = ((block * len(is_group) + group) * _AFFINE_WORDS + row) * len(monomials)
        coefficients = table.read_words(len(monomials), 4 * start)
        words[row] += chosen * sum(c * x for c, x in zip(coefficients, monomials, strict=True))
    return words


def _column(words: Words, teeth: Sequence[Bit]) -> tuple[list[Number], Bit]:
    """The bits of the index, and whether to subtract, as `select` of reference/comb.py has them."""
    subtracts = teeth[-1] ^ SET
    return [words.from_bits([tooth ^ subtracts]) for tooth in teeth[:-1]], subtracts


def prove_comb(code: Code, profile: Profile, shape: comb.Shape, is_protected: bool) -> None:
    """For all digits and any table of entries in range, the output is the sum that they name."""
    blocks, teeth, spacing = shape
    machine, _, points, elements = _setting(code, profile, 7 * blocks * spacing + 8 * spacing)
    out, scale = machine.allocate("out", 128, writable=True), machine.allocate("lambda", 32)
    scalar, digits = _scalar(machine, shape.digits, shape.digits // 32 + 2)
    table = machine.allocate("the table", 4 * _AFFINE_WORDS * shape.entries)
    is_scaled = is_protected and profile.randomization
    kernel = "em4_point_comb_protected" if is_protected else "em4_point_comb"
    # Without randomization, the contract allows any pointer for lambda.
    more = {"lambda": scale if is_scaled else unknown()} if is_protected else {}
    call = Call(machine, kernel, out=out, table=table, digits=scalar, **more)
    most = call.most(scalar, words=scalar.size // 4)
    require(most < 2**shape.digits, "its contract allows no more digits than the comb has")
    elements.fill(call, scale, [points.scale])

    parts: list[Sum] = []
    scalings, tally = 0, Number.of(0)
    entries: dict[object, list[Residue]] = {}
    for place in reversed(range(spacing)):
        scalings *= 4
        for block in range(blocks):
            column = digits[block * teeth * spacing + place :: spacing][:teeth]
            index, subtracts = _column(machine.words, column)
            name = block, place if teeth > 1 else 0  # with one tooth, a block has one entry
            if name not in entries:
                entries[name] = _affine_entry(*points.affine(name))
            if profile.indexed_lookup and teeth > 1:
                start = table.origin + 4 * _AFFINE_WORDS * ((block << teeth - 1) + joined(index, 1))
                words = machine.place(Region("an entry", start, 4 * _AFFINE_WORDS)).read_words(24)
            else:
                words = _scanned_entry(table, block, index)
            for i, member in enumerate(entries[name]):
                elements.declare(words[8 * i : 8 * i + 8], member)
            signs = frozenset(elements.sign_of(column[-1]).variables)
            parts.append(times(-(2**place), named(name), signs))
            scalings = 2 * (scalings + is_scaled)
            if is_protected:
                complement = machine.words.from_bits([subtracts]) * (-1 - 2 * words[0])
                tally = tallies.FACTOR * tally + words[0] + complement
        tally += int(place > 0)

    with call.run(_denominators(out)):
        result = points.identify_completed(*elements.outputs(out, 4))
        require(result.value == total(*parts), "the output is the sum that the digits name")
        require(result.scalings == scalings, "lambda scales the point before each addition")
        require(not is_protected or machine["r0"].key() == tally.key(), _TALLY)


# ---- The ladder ----


def prove_ladder(code: Code, profile: Profile, bits: int) -> None:
    """For any u, lambda and scalar, the result is a constant times that of RFC 7748's ladder."""
    machine, ring = Machine(code), Ring(5 * bits + _SPARE_VARIABLES)
    elements = Elements(machine, ring, accumulator_contracts(profile), ring.shortened)
    out, start = machine.allocate("out", 128, writable=True), machine.allocate("start", 64)
    u, scale = ring.unknown(), ring.unknown()
    count = (bits + 31) // 32
    scalar, digits = _scalar(machine, 32 * count, count)
    call = Call(machine, "em4_ladder", out=out, start=start, k=scalar, bits=bits)
    elements.fill(call, start, (u, scale))

    def swapped(swap: Bit, points: Sequence[Residue]) -> list[Residue]:
        sign = elements.sign_of(swap)
        return [ring.choose(sign, points[i], points[i ^ 2]) for i in range(4)]

    state, last, swaps = [scale, ring.constant(0), scale * u, scale], CLEAR, []
    for digit in reversed(digits[:bits]):
        swaps.append(digit ^ last)
        stepped = ladder.step(u.fe, *(x.fe for x in swapped(swaps[-1], state)))
        state, last = [ring.name(from_fe(x)) for x in stepped], digit
    expected, tally = swapped(last, state), Number.of(1)
    for swap in *swaps, last:
        tally = tallies.FACTOR * tally + machine.words.from_bits([swap])

    with call.run():
        got = elements.outputs(out, 4)
        factor = got[0].over(expected[0])
        if factor is None or factor.variables or got != [factor * x for x in expected]:
            raise NotProvedError("the result is that of the reference's steps", ring.suspect)
        require(machine["r0"].key() == tally.key(), _TALLY)
