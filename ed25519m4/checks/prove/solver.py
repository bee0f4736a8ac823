"""Decides whether a Number is in a range, or a multiple of a modulus.

A claim is proved by showing that its opposite contradicts the facts about its variables. Z3 sees
each product of variables as one more bounded unknown, so every question is linear. That forgets
constraints, as does asking over the rationals. Either can lose a proof, but cannot invent one.
"""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import product
from math import gcd

import z3

from ed25519m4.checks.prove.failure import NotProvedError
from ed25519m4.checks.prove.numbers import Monomial, Number, Variable, interval_of

# In Z3's own count of its work, which unlike a time is the same on every machine.
EFFORT = {"Real": 20_000_000, "Int": 100_000}
_MOST_SELECTORS = 4
_MOST_SUSPECTS = 24  # no right routine leaves more carries than this unexplained
_NEAR_FACTS = 40


class Case(dict[Variable, int]):
    """Values that some variables are assumed to have, with what has been proved from them: values
    of further variables, and `zeros`, which are numbers that are 0."""

    def __init__(self, values: Iterable[tuple[Variable, int]] = ()) -> None:
        super().__init__(values)
        self.zeros: list[Number] = []


class UnprovedError(NotProvedError):
    """The solver's refusal. If the claim is false in the case `known`, then one of the `excesses`
    is above 0 for some input."""

    def __init__(self, claim: str, address: int, excesses: list[Number], known: Case) -> None:
        super().__init__(claim, address)
        self.excesses, self.known = excesses, known


def facts_about(goal: Number) -> tuple[list[Variable], list[Number]]:
    """The variables that a number depends on, and the facts about them, nearest first."""
    variables, facts = sorted(goal.variables), {}
    seen = set(variables)
    for variable in variables:  # which grows
        for fact in variable.facts:
            if id(fact) not in facts:
                facts[id(fact)] = fact
                variables += sorted(fact.variables - seen)
                seen.update(fact.variables)
    return variables, list(facts.values())


def _numeral(value: int) -> str:
    return str(value) if value >= 0 else f"(- {-value})"


def _question(excess: Number, known: Case, sort: str, most_facts: int | None = None) -> str:
    """Whether excess >= 1 is possible, in SMT-LIB."""
    names: dict[Monomial, str] = {}

    def linear(x: Number, divisor: int = 1) -> str:
        terms = (
            f"(* {_numeral(c // divisor)} {names.setdefault(m, f'x{len(names)}')})"
            for m, c in x.terms.items()
        )
        return f"(+ 0 0 {' '.join(terms)})"

    def between(low: int, text: str, high: int) -> str:
        return f"(assert (<= {_numeral(low)} {text} {_numeral(high)}))"

    # The unknowns are integers, so 2x >= 1 can be asked as x >= 1.
    goal = excess.given(known)
    divisor = gcd(*goal.terms.values()) or 1
    least = -((goal.constant - 1) // divisor)
    lines = [f"(assert (>= {linear(goal, divisor)} {_numeral(least)}))"]
    for fact in (fact.given(known) for fact in facts_about(excess)[1][:most_facts]):
        lines.append(between(fact.low - fact.constant, linear(fact), fact.high - fact.constant))
    for zero in (zero.given(known) for zero in known.zeros):
        lines.append(between(-zero.constant, linear(zero), -zero.constant))
    for monomial, name in names.items():
        low, high = interval_of(monomial)
        lines.append(between(low, name, high))
    declarations = [f"(declare-const {name} {sort})" for name in names.values()]
    return "\n".join([*declarations, *lines])


@cache  # a loop asks the same question in each pass
def _is_unsatisfiable(question: str, sort: str) -> bool:
    # A context of its own keeps an answer independent of earlier questions, and of other threads.
    solver = z3.SimpleSolver(ctx=z3.Context())
    solver.set(rlimit=EFFORT[sort], ctrl_c=False)
    solver.from_string(question)
    return bool(solver.check() == z3.unsat)


def _is_at_most_zero(x: Number, known: Case, sorts: Iterable[str] = EFFORT) -> bool:
    plain = x.given(known)
    if min(x.high, Number.from_terms(plain.terms, plain.constant).high) <= 0:
        return True
    # In a long sum, the facts of the last few steps are enough, and far quicker.
    tries = ("Real", _NEAR_FACTS), *((sort, None) for sort in sorts)
    return any(_is_unsatisfiable(_question(x, known, *each), each[0]) for each in tries)


def cases(x: Number) -> Iterator[Case]:
    """Each setting of the bits that select what the number is, if those bits are few."""
    selectors = sorted(variable for variable in facts_about(x)[0] if variable.selects)
    if len(selectors) > _MOST_SELECTORS:
        selectors = []
    for values in product((0, 1), repeat=len(selectors)):
        yield Case(zip(selectors, values, strict=True))


def _only_value(variable: Variable, known: Case) -> int | None:
    """The value of a variable that can be shown to have just one, like a carry that never is."""
    x = variable.number
    for value in dict.fromkeys((0, variable.low, variable.high)):
        if all(_is_at_most_zero(excess, known, ["Real"]) for excess in (x - value, value - x)):
            return value
    return None


def settled(x: Number, modulus: int, known: Case) -> Number:
    """x, less all multiples of the modulus that can be seen. Adds to `known` each carry among its
    variables that proves constant. A modulus of 0 asks for x itself."""

    def residue() -> Number:
        plain = x.given(known)
        return (
            plain.divided(modulus)[1] if modulus else Number.from_terms(plain.terms, plain.constant)
        )

    rest = residue()
    suspects = sorted(
        variable for variable in rest.variables if variable.facts and variable.meaning
    )
    unexplained = 0
    for variable in suspects:
        if variable in rest.variables and (value := _only_value(variable, known)) is not None:
            known[variable] = value
            rest = residue()
        elif (unexplained := unexplained + (variable in rest.variables)) == _MOST_SUSPECTS:
            break
    return rest


def prove_at_most(x: Number, most: int, claim: str, case: Case | None = None) -> None:
    if x.high <= most:
        return
    for known in cases(x) if case is None else [case]:
        if not _is_at_most_zero(x - most, known):
            address = max(x.variables).address if x.terms else 0
            raise UnprovedError(claim, address, [x - most], known)


def prove_multiple(x: Number, modulus: int, claim: str, case: Case | None = None) -> None:
    """That x is a multiple of the modulus, or is 0 if that is 0."""
    for known in cases(x) if case is None else [case]:
        rest = settled(x, modulus, known)
        if modulus and 2 * rest.constant > modulus:
            rest -= modulus
        suspects = sorted(variable for variable in rest.variables if variable.meaning)
        hopeless = len(suspects) > _MOST_SUSPECTS
        if hopeless or not (_is_at_most_zero(rest, known) and _is_at_most_zero(-rest, known)):
            # A dropped carry does not cancel, and nor do those within a misplaced word.
            raise UnprovedError(
                claim, suspects[-1].address if suspects else 0, [rest, -rest], known
            )
        known.zeros.append(rest)
