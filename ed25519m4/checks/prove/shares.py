"""Words for masked code, which converts between shares that join by xor and by addition.

A conversion mixes carries with logic, so neither a polynomial nor algebraic normal form can follow
it step by step. Here each AND, OR and XOR only records its inputs, as a gate. A conversion is then
found in the flow of data, whatever the registers and the order of the instructions:

    to addition     when a gate is added to something, by Goubin's theorem: see `_goubin`
    to xor          when a gate is an expected sum xor a mask, by decision diagrams: see `_is_sum`

Any other gate goes into algebraic normal form when its bits are needed, and there masks cancel.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from itertools import combinations
from operator import and_, or_, xor
from random import Random
from typing import NamedTuple, TypeVar

from ed25519m4.checks.prove.arithmetic import WORD
from ed25519m4.checks.prove.bitwise import CLEAR, Bit, Symbol, Words, both, either
from ed25519m4.checks.prove.diagrams import Diagrams, Node, Operator
from ed25519m4.checks.prove.failure import NotProvedError
from ed25519m4.checks.prove.numbers import Evaluation, Key, Number, Variable

_T = TypeVar("_T")
_Pairs = tuple[tuple[Number, Number], ...]  # the words of two numbers, from the lowest up
_ON_BITS: dict[Operator, Callable[[Bit, Bit], Bit]] = {and_: both, or_: either, xor: xor}


class _Gate(Variable):
    operate: Operator
    inputs: tuple["_Wire", "_Wire"]


class _Wire(NamedTuple):
    """The word source >> right << left."""

    source: _Gate | Number
    right: int = 0
    left: int = 0

    def shifted(self, bits: Sequence[_T], zero: _T) -> tuple[_T, ...]:
        return ((zero,) * self.left + tuple(bits[self.right :]) + (zero,) * self.right)[:32]


def _wire(x: Number) -> _Wire:
    if len(x.terms) == 1 and not x.constant:
        (((variable, *others), factor),) = x.terms.items()
        root, right = variable.slice_of or (variable, 0)
        is_shift = not others and factor > 0 and factor.bit_count() == 1
        if is_shift and root.low >= 0 and root.high < WORD:
            source = root if isinstance(root, _Gate) else root.number
            return _Wire(source, right, factor.bit_length() - 1)
    return _Wire(x)


def _circuit(output: _Gate) -> tuple[list[_Gate], dict[Key, Number]]:
    """The gates that feed one, each after its inputs, and the other words that feed those."""
    gates, seen, words = [output], {output}, {}
    for gate in gates:  # which grows
        for source, _, _ in gate.inputs:
            if isinstance(source, Number):
                words[source.key()] = source
            elif source not in seen:
                seen.add(source)
                gates.append(source)
    return sorted(gates), words


class _Sample(Evaluation):
    """One run on random inputs. It suggests what to prove, and no proof relies on it."""

    def __init__(self) -> None:
        super().__init__({})
        self._random = Random(0)

    def of_variable(self, variable: Variable) -> int:
        if variable not in self.values and not variable.meaning:
            self.values[variable] = self._random.randint(variable.low, variable.high)
        return super().of_variable(variable)


class Shares(Words):
    def __init__(self) -> None:
        super().__init__()
        self._sample, self._diagrams = _Sample(), Diagrams()
        self._expected: dict[int, tuple[Number, Number]] = {}  # a sum and a mask, by their sample
        self._sums: set[int] = set()  # the samples of those sums
        self._renamed: dict[Key, Number] = {}  # see `_terms_of`
        self._gate_bits: dict[_Gate, Sequence[Bit]] = {}
        # The numbers that were subtracted: by the top word of the result, by its carry, and by the
        # lowest bit of the variable that stands for that word.
        self._differences: dict[Key, _Pairs] = {}
        self._carries: dict[Key, _Pairs] = {Number.of(1).key(): ()}
        self._opaque: dict[frozenset[Symbol], tuple[Sequence[Bit], _Pairs]] = {}
        # Each pass of a loop builds the same diagrams.
        self._apply, self._input = cache(self._applied), cache(self._input_word)

    def expect(self, masks: Sequence[Number]) -> None:
        """The code may give any sum that has been named, xor any of these masks."""
        for name in self.names.values():
            self._sums.add(value := self._sample(name))
            self._expected |= {value ^ self._sample(mask): (name, mask) for mask in masks}

    def join(self, x: Number, y: Number) -> Number:
        """x ^ y in algebraic normal form, and not as a gate."""
        return self.from_bits([*map(xor, self.bits_of(x), self.bits_of(y))])

    # ---- Gates ----

    def _gate(self, operate: Operator, x: Number, y: Number) -> Number:
        value = operate(self._sample(x) % WORD, self._sample(y) % WORD)
        if not x.terms and not y.terms:
            return Number.of(value)
        gate = _Gate(0, WORD - 1)
        gate.operate, gate.inputs, self._sample.values[gate] = operate, (_wire(x), _wire(y)), value
        if value in self._expected and self._is_sum(gate, *self._expected[value]):
            self._gate_bits.clear()  # they are large, and few gates outlive a sum
            return self.join(*self._expected[value])
        return gate.number

    def and_(self, x: Number, y: Number) -> Number:
        return self._gate(and_, x, y)

    def or_(self, x: Number, y: Number) -> Number:
        return self._gate(or_, x, y)

    def xor(self, x: Number, y: Number) -> Number:
        return self._gate(xor, x, y)

    def bits_of_variable(self, x: Variable) -> Sequence[Bit]:
        if not isinstance(x, _Gate):
            return super().bits_of_variable(x)
        for gate in _circuit(x)[0]:
            if gate not in self._gate_bits:
                try:
                    inputs = (wire.shifted(self._bits(wire.source), CLEAR) for wire in gate.inputs)
                    self._gate_bits[gate] = [*map(_ON_BITS[gate.operate], *inputs)]
                except NotProvedError as failure:
                    raise NotProvedError(failure.claim, gate.address) from None
        return self._gate_bits[x]

    def _bits(self, source: _Gate | Number) -> Sequence[Bit]:
        if isinstance(source, _Gate):
            return self._gate_bits[source]
        if (key := source.key()) in self._differences and key not in self._word_bits:
            word = Variable(0, WORD - 1, lambda value: value(source) % WORD)
            self._word_bits[key] = bits = self.bits_of_variable(word)
            self._opaque[frozenset([(word, 0)])] = bits, self._differences[key]
        return self.bits_of(source)

    # ---- From xor to addition ----

    def addends(self, x: Number, y: Number, carry: Number, subtracts: bool) -> list[Number]:
        x, y = map(self._addend, (x, y))
        if subtracts and x.terms and y.terms and carry.key() in self._carries:
            pairs = *self._carries[carry.key()], (self.unsigned(x), self.unsigned(y))
            difference = self._top_of_difference(pairs)
            self._differences.setdefault(difference.key(), pairs)
            self._carries.setdefault(self.floor(difference, 32).key(), pairs)
        return [x, y]

    def _top_of_difference(self, pairs: _Pairs) -> Number:
        """The top word of the one number minus the other, with the carry flag as bit 32."""
        total = Number.of(WORD)
        for x, y in pairs:
            total = x + (WORD - 1 - y) + self.floor(total, 32)
        return total

    def _addend(self, x: Number) -> Number:
        gate, *shifts = _wire(x)
        if not isinstance(gate, _Gate) or any(shifts):
            return self._renamed.get(x.key(), x)
        bits = self.bits_of_variable(gate)
        if (difference := self._goubin(bits)) is not None:
            return difference
        self._sample.values.setdefault(self._variable(tuple(bits)), self._sample.values[gate])
        return self.from_bits(bits)

    def _goubin(self, bits: Sequence[Bit]) -> Number | None:
        """For F(y) = (x ^ y) - y, the theorem says that F(a) ^ F(b) ^ x = F(a ^ b).

        If the bits are a word of the left side, this gives that word of the right side.
        """
        found = [self._opaque[term] for term in bits[0] if term in self._opaque]
        if len(found) != 2:
            return None
        (f_of_a, one), (f_of_b, other) = found
        xs, others = ([self.join(*pair) for pair in pairs] for pairs in (one, other))
        left = [a ^ b ^ x for a, b, x in zip(f_of_a, f_of_b, self.bits_of(xs[-1]), strict=True)]
        if [x.key() for x in xs] != [x.key() for x in others] or left != [*bits]:
            return None
        ys = (self.join(a, b) for (_, a), (_, b) in zip(one, other, strict=True))
        pairs = tuple((self.join(x, y), y) for x, y in zip(xs, ys, strict=True))
        return self._top_of_difference(pairs)

    # ---- From addition to xor ----

    def _terms_of(self, name: Number, words: Iterable[Number]) -> _Pairs:
        """Two numbers made of those words, if the top word of their sum has that name."""
        unused = {word: self._sample(word) for word in words}
        pairs: _Pairs = ()
        inverse: _Pairs = ()
        carry = Number.of(0)
        while True:
            for a, b in combinations(unused, 2):
                if (unused[a] + unused[b] + self._sample(carry)) % WORD in self._sums:
                    total = self.unsigned(a) + self.unsigned(b) + carry
                    if total.key() in self.names:
                        break
            else:
                return ()
            a, b = sorted((a, b), key=lambda word: -len(word.terms))
            pairs, carry = (*pairs, (a, b)), self.floor(total, 32)
            # The reference adds further terms to the name, and the code to a, which is name - b.
            inverse = (*inverse, (self.names[total.key()], self.unsigned(b)))
            self._renamed[a.key()] = self._top_of_difference(inverse)
            if self.names[total.key()] is name:
                return pairs
            del unused[a], unused[b]

    def _input_word(self, lowest_level: int, step: int) -> tuple[Node, ...]:
        return tuple(self._diagrams.input(lowest_level + step * i) for i in range(32))

    def _applied(self, operate: Operator, x: Sequence[Node], y: Sequence[Node]) -> tuple[Node, ...]:
        return tuple(map(partial(self._diagrams.apply, operate), x, y))

    def _is_sum(self, output: _Gate, name: Number, mask: Number) -> bool:
        """Whether the gate gives the named sum xor the mask, for all words that could feed it."""
        gates, words = _circuit(output)
        if mask.key() not in words or not (pairs := self._terms_of(name, words.values())):
            return False
        nodes: dict[Key | _Gate, tuple[Node, ...]] = {}
        for i, (a, b) in enumerate(pairs):
            nodes |= {a.key(): self._input(64 * i, 2), b.key(): self._input(64 * i + 1, 2)}
        # A bit depends on few bits of the masks. Testing those first lets all bits share the rest.
        for i, key in enumerate([key for key in words if key not in nodes]):
            nodes[key] = self._input(2**16 + 32 * i, 1)

        def of(wire: _Wire) -> tuple[Node, ...]:
            source = wire.source
            return wire.shifted(nodes[source if isinstance(source, _Gate) else source.key()], 0)

        for gate in gates:
            nodes[gate] = self._apply(gate.operate, *map(of, gate.inputs))
        xs, ys = ([bit for pair in pairs for bit in nodes[pair[side].key()]] for side in (0, 1))
        total = tuple(self._diagrams.add(xs, ys))[-32:]
        return nodes[output] == self._apply(xor, total, nodes[mask.key()])
