"""The inversion: fifteen packed divsteps, the application of a matrix, and the kernel around them.

invert.S has the notation. What is taken from the mathematics of divsteps, and not proved here:
f stays odd, |f| and |g| stay at most p, the absolute values in a row of the matrix of n steps add
up to at most 2^n, and 600 steps end with f = 1 or -1, unless the input is 0.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise, product

from ed25519m4.checks.prove.calls import Call
from ed25519m4.checks.prove.code import Code
from ed25519m4.checks.prove.contracts import FROZEN
from ed25519m4.checks.prove.failure import require
from ed25519m4.checks.prove.machine import RETURNED, Machine
from ed25519m4.checks.prove.numbers import Number, joined, unknown
from ed25519m4.checks.prove.routines import number_in, prove_result, prove_value
from ed25519m4.checks.prove.solver import prove_at_most, prove_multiple
from ed25519m4.checks.prove.state import CONDITION_FLAGS, REGISTERS
from ed25519m4.reference.divsteps import STEPS
from ed25519m4.reference.field import P

_HALF = 15  # divsteps in a half batch
_DIGIT = 30  # bits in a digit, and divsteps in a batch
_BATCHES = STEPS // _DIGIT
_MARK = "em4_divstep_"  # starts the labels before and after each step

# The contracts of the two routines: where the matrix is, and which registers they may change.
_F, _G, _ZETA, _X = "r8", "r9", "r0", "r12"
_HALF_MATRIX = ("r10", "r2", "r11", "r3")
_HALF_CLOBBERS = (*_HALF_MATRIX, _ZETA, _X, "r1", *CONDITION_FLAGS)
_PAIR, _MATRIX = "r7", ("r8", "r9", "r10", "r11")
_APPLY_CLOBBERS = ("r0", "r1", "r2", "r3", "r4", "r5", "r6", "r12", "lr", *CONDITION_FLAGS)
_PAIR_BYTES = 72
_LINK = 144  # where em4_apply_matrix keeps its return address, from sp
_MOST_TOP_DIGIT = 2**24


def _between(most: int) -> Number:
    return unknown(most, -most)


def _run(machine: Machine, start: int, end: int, clobbers: Sequence[str]) -> None:
    machine.run_keeping([x for x in REGISTERS if x not in clobbers], start, end)


def _holds(machine: Machine, claim: str, registers: Mapping[str, Number]) -> None:
    require(all(machine[x].key() == value.key() for x, value in registers.items()), claim)


# ---- Fifteen divsteps ----


def divstep(odd: int, negative: bool, zeta: Number, f: Number, g: Number) -> tuple[Number, ...]:
    """The next zeta, and twice the next f and g, given whether g is odd and zeta negative."""
    return (-zeta - 2, 2 * g, g - f) if odd and negative else (zeta - 1, 2 * f, g + odd * f)


def _packed(step: int, f: Number, g: Number, v: Number, r: Number) -> dict[str, Number]:
    """The registers before a step. (v, r) is the second column of 2^step times the matrix."""
    return {"r2": f + (v << 30 - step), "r3": g + (r << 30 - step)}


def _prove_start(code: Code, first_mark: int) -> None:
    """It starts from (1, x) and the unit matrix, for an x of 15 bits with x f = g mod 2^15."""
    for low_bits in range(1, 32, 2):
        machine, one = Machine(code), Number.of(1)
        machine[_F] = f = 32 * unknown(2**27 - 1) + low_bits
        g = machine[_G]
        clobbers = [x for x in _HALF_CLOBBERS if x != _ZETA]
        _run(machine, machine.address_of("em4_half_batch"), first_mark, clobbers)
        x = machine.words.signed(machine[_X] - 2**30)
        require(x.low >= -(2**14) and x.high < 2**14, "x has 15 bits")
        prove_multiple(x * f - g, 2**_HALF, "x is g/f mod 2^15")
        _holds(machine, "the steps start from (1, x)", _packed(0, one, x, 0 * one, one))


def _prove_step(code: Code, step: int, start: int, end: int, odd: int, negative: bool) -> None:
    """One case of one step: the parity of g, and the sign of zeta."""
    machine = Machine(code)
    zeta = unknown(-1, -(2**30)) if negative else unknown(2**30)
    f, g = (2 * unknown(2**13 - 1, -(2**13)) + low for low in (1, odd))
    v, r = _between(2**step), _between(2**step - 1)
    if step == 0:
        f, v, r = map(Number.of, (1, 0, 1))
    for register, value in {**_packed(step, f, g, v, r), _ZETA: zeta}.items():
        machine[register] = value
    _run(machine, start, end, [x for x in _HALF_CLOBBERS if x != _X])

    next_zeta, twice_f, twice_g = divstep(odd, negative, zeta, f, g)
    next_f, next_g = (machine.words.floor(x, 1) for x in (twice_f, twice_g))
    _, next_v, next_r = divstep(odd, negative, zeta, v, r)
    after = _packed(step + 1, next_f, next_g, next_v, next_r)
    claim = "each step is a divstep, in which no word overflows"
    _holds(machine, claim, after | {_ZETA: next_zeta})

    # The next step's assumptions hold.
    assert all(x.low >= -(2**14) and x.high < 2**14 for x in (next_f, next_g))
    assert max(-next_v.low, next_v.high, 1 - next_r.low, next_r.high + 1) <= 2 ** (step + 1)
    # With the inputs f0 and g0 = x f0 + 2^15 t, the true g is this, and so has the same parity.
    true_g = (2 * unknown() + 1) * g + (r * unknown() << _HALF - step)
    assert true_g.key(2) == g.key(2)


def _prove_end(code: Code, last_mark: int) -> None:
    """The first column follows from the second, as 2^15 (f, g) is the matrix times (1, x)."""
    machine = Machine(code)
    f, g, x = (unknown(2**14 - 1, -(2**14)) for _ in "fgx")
    v, r = _between(2**_HALF), _between(2**_HALF - 1)
    for register, value in {**_packed(_HALF, f, g, v, r), _X: x + 2**30}.items():
        machine[register] = value
    _run(machine, last_mark, RETURNED, [x for x in _HALF_CLOBBERS if x != _ZETA])
    matrix = (f << _HALF) - v * x, v, (g << _HALF) - r * x, r
    _holds(machine, "it unpacks the matrix", dict(zip(_HALF_MATRIX, matrix, strict=True)))


def prove_half_batch(code: Code) -> None:
    """For any odd f, any g, and |zeta| up to 2^29, by induction over the steps."""
    marks = sorted(address for name, address in code.symbols.items() if name.startswith(_MARK))
    require(len(marks) == _HALF + 1, f"labels {_MARK}... lie around each of {_HALF} steps")
    _prove_start(code, marks[0])
    for (step, span), odd, negative in product(enumerate(pairwise(marks)), (0, 1), (False, True)):
        _prove_step(code, step, *span, odd, negative)
    _prove_end(code, marks[-1])


# ---- The application of a matrix ----


def _any_digits(most_top: int) -> list[Number]:
    return [*(unknown(2**29 - 1, -(2**29)) for _ in range(8)), _between(most_top)]


def _limbs(x: Sequence[Number], y: Sequence[Number]) -> list[Number]:
    return [4 * digit for pair in zip(x, y, strict=True) for digit in pair]


def _check_limbs(limbs: Sequence[Number]) -> None:
    require(all(x.key(4) == Number.of(0).key() for x in limbs), "each limb is four times a digit")


def prove_apply_matrix(code: Code) -> None:
    """A row (u, v) gives (ux + vy + mp)/2^30, for the one m from -2^29 to 2^29 - 1 that divides."""
    machine = Machine(code, stack_bytes=_LINK + 4)
    words, pair = machine.words, machine.allocate("the pair", _PAIR_BYTES, writable=True)
    x, y = _any_digits(_MOST_TOP_DIGIT), _any_digits(_MOST_TOP_DIGIT)
    pair.fill(_limbs(x, y))
    machine[_PAIR] = pair.origin
    for register in _MATRIX:
        machine[register] = _between(2**_DIGIT)
    frame = machine.stack.read_words(_LINK // 4)
    _run(machine, machine.address_of("em4_apply_matrix"), RETURNED, _APPLY_CLOBBERS)
    kept = [x.key() for x in machine.stack.read_words(len(frame))] == [x.key() for x in frame]
    require(kept, "it changes only its own word of the frame")

    _check_limbs(limbs := pair.read_words(18))
    for row in 0, 1:
        u, v = (machine[register] for register in _MATRIX[2 * row : 2 * row + 2])
        four_m = words.signed(4 * pow(19, -1, 2**32) * (u * x[0] + v * y[0]))
        expected = 4 * (u * joined(x, _DIGIT) + v * joined(y, _DIGIT)) + four_m * P
        got = joined(map(words.signed, limbs[row::2]), _DIGIT) << _DIGIT
        prove_multiple(got - expected, 0, "the pair becomes the matrix times itself, over 2^30")


# ---- The kernel ----


class _Inversion:
    """Stands in for both routines, and checks each call against the batch that it belongs to.

    The last batch leaves `last_f` and `last_d`, which are digits.
    """

    def __init__(
        self, machine: Machine, a: Number, last_f: Sequence[int], last_d: list[Number]
    ) -> None:
        self._machine, self._a = machine, a
        self._last = [[*map(Number.of, last_f)], last_d]
        self._zeta = Number.of(-1)
        self._halves: list[tuple[Number, Number, list[Number]]] = []  # f, g and the matrix
        self._pairs: list[list[Number]] = []  # the limbs after each application so far
        machine.stand_ins[machine.address_of("em4_half_batch")] = self._half_batch
        machine.stand_ins[machine.address_of("em4_apply_matrix")] = self._apply

    @property
    def is_finished(self) -> bool:
        return len(self._pairs) == 2 * _BATCHES

    def _half_batch(self) -> None:
        machine = self._machine
        _holds(
            machine, "zeta starts at -1, and passes from each step to the next", {_ZETA: self._zeta}
        )
        require(len(self._halves) < 2, "a batch has two halves")
        self._halves.append((machine[_F], machine[_G], [_between(2**_HALF) for _ in range(4)]))
        machine.forget(_HALF_CLOBBERS)
        self._zeta = machine[_ZETA]
        for register, entry in zip(_HALF_MATRIX, self._halves[-1][2], strict=True):
            machine[register] = entry

    def _start(self, limbs: Sequence[Number], is_fg: bool) -> list[Number]:
        """Checks that a pair starts as (p, a mod p) or (0, 1). Gives it, from its limbs."""
        _check_limbs(limbs)
        words = self._machine.words
        digits = [words.floor(x - (words.floor(x + 2**31, 32) << 32), 2) for x in limbs]
        x, y = joined(digits[::2], _DIGIT), joined(digits[1::2], _DIGIT)
        prove_multiple(x - P * is_fg, 0, "f starts as p, and d as 0")
        if is_fg:
            prove_result(y, self._a, P, FROZEN, "the first g")
            prove_at_most(-y, 0, "the first g is not negative")
        else:
            prove_multiple(y - 1, 0, "e starts as 1")
        return [4 * digit for digit in digits]

    def _check_halves(self, limbs: Sequence[Number]) -> None:
        """Each half must have been given the low bits of f and g as they stood before it."""
        words = self._machine.words
        f, g = (words.floor(limb, 2) for limb in limbs[:2])
        for given_f, given_g, (u, v, q, r) in self._halves:
            for given, true in (given_f, f), (given_g, g):
                prove_multiple(given - true, 2**_HALF, "each half gets the low bits of f and g")
            f, g = words.floor(u * f + v * g, _HALF), words.floor(q * f + r * g, _HALF)

    def _apply(self) -> None:
        machine, count = self._machine, len(self._pairs)
        require(len(self._halves) == 2 and not self.is_finished, "it makes 20 whole batches")
        (a, b, c, d), (u, v, q, r) = (matrix for *_, matrix in self._halves)
        both = u * a + v * c, u * b + v * d, q * a + r * c, q * b + r * d
        _holds(machine, "it applies both halves' matrix", dict(zip(_MATRIX, both, strict=True)))

        region, offset = machine.locate(machine[_PAIR], _PAIR_BYTES)
        frame, link = machine.locate(machine["sp"] + _LINK, 4)
        require(
            region is frame and not 0 <= link - offset < _PAIR_BYTES, "the pair is in the frame"
        )
        limbs, is_fg = region.read_words(18, offset), count % 2 == 0
        expected = self._start(limbs, is_fg) if count < 2 else self._pairs[-2]
        same = [x.key() for x in limbs] == [x.key() for x in expected]
        require(same, "each batch takes (f, g) and (d, e) from the one before")
        if is_fg:
            self._check_halves(expected)
        else:
            self._halves.clear()

        is_last = count >= 2 * _BATCHES - 2
        first = self._last[count % 2] if is_last else _any_digits(_MOST_TOP_DIGIT)
        self._pairs.append(_limbs(first, _any_digits(_MOST_TOP_DIGIT)))
        region.fill(self._pairs[-1], offset)
        frame.words.pop(link, None)
        machine.forget(_APPLY_CLOBBERS)


def prove_inversion(code: Code) -> None:
    """The output is fd mod p, for each f that the steps can end with."""
    # A batch adds at most p/2 to the sizes of d and e, which start at most 1.
    any_d = _any_digits((1 + _BATCHES * P // 2 >> 8 * _DIGIT) + 2)
    endings = [([sign, *[0] * 8], any_d, sign) for sign in (1, -1)]
    endings.append(([-19, *[0] * 7, 2**15], [Number.of(0)] * 9, 0))  # for 0, f stays p and d 0
    for f, d, sign in endings:
        machine = Machine(code)
        out, a = machine.allocate("out", 32, writable=True), machine.allocate("a", 32)
        call = Call(machine, "em4_fe_invert_divsteps", out=out, a=a)
        inversion = _Inversion(machine, joined(call.any_number(a)), f, d)
        with call.run():
            require(inversion.is_finished, "it makes 20 whole batches")
            got = number_in(machine, out.read_words(8))
            prove_value(got, sign * joined(d, _DIGIT), P, "the inverse")
