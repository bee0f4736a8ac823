"""Runs a point formula: eight words at a time are a field element, whose residue is known.

A call of a field routine is replaced by its contract. Its result is eight new unknown words, of
which only the residue and the range are recorded. Field code that is written in line runs as it
stands, and is proved when its result is first used as an element.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ed25519m4.checks.prove.bitwise import Bit
from ed25519m4.checks.prove.calls import Call
from ed25519m4.checks.prove.contracts import ELEMENT, Contract, Result
from ed25519m4.checks.prove.failure import current_address, require
from ed25519m4.checks.prove.machine import Machine
from ed25519m4.checks.prove.numbers import Key, Number, Variable, joined, unknown_words
from ed25519m4.checks.prove.residues import Residue, Ring
from ed25519m4.checks.prove.routines import number_in, range_name, stand_in
from ed25519m4.checks.prove.solver import Case, cases, prove_at_most, prove_multiple, settled
from ed25519m4.checks.prove.state import Region
from ed25519m4.reference.field import P

_INLINE = "the field code in line gives a sum of multiples of its operands, mod p"


class Element(NamedTuple):
    residue: Residue
    most: int


def _key(words: Iterable[Number]) -> tuple[Key, ...]:
    return tuple(word.key() for word in words)


class Elements:
    """`shorten` is given each result of a field routine, and returns an equal residue."""

    def __init__(
        self,
        machine: Machine,
        ring: Ring,
        contracts: Iterable[Contract],
        shorten: Callable[[Residue], Residue],
    ) -> None:
        self._machine, self._ring, self._shorten = machine, ring, shorten
        self._elements: dict[tuple[Key, ...], Element] = {}
        self._by_lowest_word: dict[Variable, tuple[list[Number], Residue]] = {}
        for contract in contracts:
            stand_in(machine, contract, partial(self._operand, contract), self._result)

    def declare(self, words: Iterable[Number], residue: Residue, most: int = ELEMENT) -> None:
        """Assumes that these words are an element with that residue."""
        self._elements[_key(words)] = Element(residue, most)

    def new(self, residue: Residue, most: int) -> list[Number]:
        """The words of any element that has the residue."""
        words = unknown_words(8, most)
        self.declare(words, residue, most)
        self._by_lowest_word |= dict.fromkeys(words[0].variables, (words, residue))
        return words

    def fill(self, call: Call, region: Region, residues: Iterable[Residue]) -> None:
        """With any words that have these residues, and that the kernel's contract allows."""
        for i, residue in enumerate(residues):
            region.fill(self.new(residue, call.most(region, 32 * i)), 32 * i)

    def outputs(self, region: Region, count: int, offset: int = 0) -> list[Residue]:
        """The residues of consecutive elements. The solver is told what is known of their ranges,
        from which the kernel's contract must then follow."""
        residues = []
        for start in range(offset, offset + 32 * count, 32):
            residue, most = self.read(words := region.read_words(8, start))
            number_in(self._machine, words).within(0, most).note()
            residues.append(residue)
        return residues

    def sign_of(self, bit: Bit) -> Residue:
        """-1 to the power of an XOR of digits."""
        require(all(len(term) <= 1 for term in bit), "elements are selected by XORs of digits")
        ring = self._ring
        return ring.product(ring.sign(term) if term else ring.constant(-1) for term in bit)

    def _operand(self, contract: Contract, name: str, words: Sequence[Number]) -> Residue | int:
        _, most, scale = contract.operands[name]
        claim = f"{name} is {range_name(most)} in each call of {contract.routine}"
        if len(words) == 1:
            terms, value = words[0].key()
            require(not terms and value % scale == 0 and value // scale <= most, claim)
            return value // scale
        element = self.read(words)
        require(element.most <= most, claim)
        return element.residue

    def _result(self, promise: Result, operands: Mapping[str, object]) -> list[Number]:
        short = self._shorten(residue := promise.formula(**operands))
        self._ring.suspect = (self._ring.suspect or current_address.get()) * (short is residue)
        return self.new(short, promise.most)

    def read(self, words: Sequence[Number]) -> Element:
        key = _key(words)
        if key not in self._elements:
            value = number_in(self._machine, words)
            self._elements[key] = self._merged(
                [(x, self._in_case(words, value, x)) for x in cases(value)]
            )
        return self._elements[key]

    def _in_case(self, words: Sequence[Number], value: Number, case: Case) -> Element:
        """What the words are for one setting of the bits that select: a copy, or a sum."""
        if copied := self._elements.get(_key(word.given(case) for word in words)):
            return copied
        known = Case(case.items())
        rest = settled(value, P, known)
        residue, expected = self._ring.constant(0), Number.of(0)
        for (variable, *others), factor in rest.terms.items():
            if not others and variable in self._by_lowest_word:
                operand, its_residue = self._by_lowest_word[variable]
                residue, expected = (
                    residue + factor * its_residue,
                    expected + factor * joined(operand),
                )
        terms, constant = (rest - expected).key(P)
        if not terms:
            residue, expected = residue + self._ring.constant(constant), expected + constant
        prove_multiple(value - expected, P, _INLINE, known)
        prove_at_most(value, ELEMENT, "the field code in line gives at most 2p", known)
        return Element(residue, ELEMENT)

    def _merged(self, found: Sequence[tuple[Case, Element]], done: int = 0) -> Element:
        """One element from those of all cases. Only a digit of a scalar may change the residue."""
        if len(found) == 1:
            return found[0][1]
        selector = list(found[0][0])[done]
        clear, if_set = (
            self._merged([x for x in found if x[0][selector] == value], done + 1)
            for value in (0, 1)
        )
        most = max(clear.most, if_set.most)
        if clear.residue == if_set.residue:
            return Element(clear.residue, most)
        require(selector.is_digit, _INLINE)
        sign = self.sign_of(self._machine.words.bits_of_variable(selector)[0])
        return Element(self._ring.choose(sign, clear.residue, if_set.residue), most)
