"""A call of a kernel from C, under the contract that the checking build asserts around it.

The inputs take any values, and overlap in any way, that EM4_REQUIRE allows. A requirement that
cannot be read is left out, which only makes the claim stronger. Every EM4_ENSURE must be proved.
"""

from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager

from ed25519m4.checks.prove.failure import NotProvedError, require
from ed25519m4.checks.prove.machine import Machine
from ed25519m4.checks.prove.numbers import Number, unknown, unknown_words
from ed25519m4.checks.prove.predicates import Apart, AtMost, Invertible, Range
from ed25519m4.checks.prove.routines import number_in
from ed25519m4.checks.prove.solver import prove_at_most
from ed25519m4.checks.prove.state import Region
from ed25519m4.checks.prove.wrappers import Clause, Reading


def _is_within(region: Region, start: Number, size: int) -> bool:
    difference = region.origin - start
    offset = Number.from_terms(difference.terms, difference.constant)
    return offset.low >= 0 and offset.high + region.size <= size


def _starts_at(region: Region, start: Number, _: int) -> bool:
    return region.origin.key() == start.key()


class Call:
    """The arguments go by their names in C. Each is an object, a word, or an int for a count."""

    def __init__(self, machine: Machine, routine: str, **arguments: Region | Number | int) -> None:
        self._machine, self._routine = machine, routine
        self._arguments = {
            name: x.origin if isinstance(x, Region) else Number.of(x)
            for name, x in arguments.items()
        }
        self._contract = self._read()
        self._required = [fact for fact, _ in self._contract.requires]
        # A proof takes a few counts, and the others go by analogy. A count of 0 would not.
        for count in (name for name, x in arguments.items() if isinstance(x, int)):
            at_zero = self._read(**{count: Number.of(0)}).requires
            require(any(x.fact is False for x in at_zero), f"its contract forbids {count} = 0")

    def _read(self, **changed: Number) -> Reading:
        machine = self._machine
        return Reading(machine.code.wrappers, self._routine, machine, self._arguments | changed)

    # ---- What it requires ----

    def bounds(self, region: Region, offset: int = 0, words: int = 8) -> tuple[int, int]:
        """The least and the largest number that the contract allows there."""
        place = (region.origin + offset).key(), words
        stated = [
            x
            for x in self._required
            if isinstance(x, Range) and (x.address.key(), x.words) == place
        ]
        least = max((x.least for x in stated), default=0)
        return least, min((x.most for x in stated), default=2 ** (32 * words) - 1)

    def most(self, region: Region, offset: int = 0, words: int = 8) -> int:
        return self.bounds(region, offset, words)[1]

    def any_number(self, region: Region, offset: int = 0, words: int = 8) -> list[Number]:
        """Puts there the words of any number that the contract allows."""
        region.fill(number := unknown_words(words, self.most(region, offset, words)), offset)
        return number

    def any_word(self, name: str) -> Number:
        """Makes that argument any word that the contract allows."""
        word = self._arguments[name]
        stated = (x for x in self._required if isinstance(x, AtMost))
        most = min([word.high, *(x.most for x in stated if x.value.key() == word.key())])
        self._arguments[name] = unknown(most)
        return self._arguments[name]

    def _allow_overlaps(self, output: Region, other: Region) -> None:
        rules = [
            (rule.or_same, _starts_at(output, *one) and _starts_at(other, *two))
            for rule in self._required
            if isinstance(rule, Apart)
            for one, two in (rule.spans, rule.spans[::-1])
            if _is_within(output, *one) and _is_within(other, *two)
        ]
        if all(or_same for or_same, _ in rules):
            is_all_or_nothing = any(from_start for _, from_start in rules)
            (output.may_be if is_all_or_nothing else output.may_overlap).append(other)

    # ---- What it ensures ----

    @contextmanager
    def run(self, invertible: Sequence[Number] = ()) -> Iterator[None]:
        """Runs the kernel. The block then proves its formula, and the rest is proved after that.

        `invertible` are the addresses of elements that are not 0 because of that formula.
        """
        machine = self._machine
        for output in (x for x in machine.objects if x.writable):
            for other in (x for x in machine.objects if x is not output):
                self._allow_overlaps(output, other)
        machine.call(self._routine, *(self._arguments[x] for x in self._contract.parameters))
        yield
        for clause in self._contract.ensures:
            self._ensure(clause, [x.key() for x in invertible])

    def _ensure(self, clause: Clause, invertible: Container[object]) -> None:
        machine, claim = self._machine, f"it {clause.text}"
        match clause.fact:
            case Range(address, words, most, least):
                region, offset = machine.locate(address, 4 * words)
                number = number_in(machine, region.read_words(words, offset))
                prove_at_most(number, most, claim)
                prove_at_most(-number, -least, claim)
            case Invertible(address):
                require(address.key() in invertible, claim)
            case bool(holds):
                require(holds, claim)
            case _:
                raise NotProvedError(f"the prover can read that {claim}")
