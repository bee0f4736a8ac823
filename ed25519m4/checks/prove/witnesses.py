"""Asks Z3 for inputs that break a claim. No proof depends on this.

Here the facts are circuits on bit vectors, with true products, so an answer is a real input. A
whole multiplication is beyond any solver, but one by a number with few bits set is not.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import product
from typing import Any

import z3

from ed25519m4.checks.prove.numbers import Evaluation, Number, Variable
from ed25519m4.checks.prove.solver import UnprovedError, facts_about

_EFFORT = 60_000_000  # about ten seconds


def _model(excess: Number, known: Mapping[Variable, int]) -> dict[Variable, int] | None:
    """Values of the variables for which the excess is above 0, if the solver finds some."""
    context, (variables, facts) = z3.Context(), facts_about(excess)
    solver = z3.SolverFor("QF_BV", ctx=context)
    solver.set(rlimit=_EFFORT, ctrl_c=False)
    above_low = {x: z3.BitVec(int(x), (x.high - x.low).bit_length(), context) for x in variables}
    solver.add([z3.ULE(vector, x.high - x.low) for x, vector in above_low.items()])

    def between(low: int, x: Number, high: int) -> Any:
        x = x.given(known)
        x = Number.from_terms(x.terms, x.constant - low)
        sizes = (above_low[variable].size() for variable in x.variables)
        width = 1 + max([max(-x.low, x.high, high - low).bit_length(), *sizes])
        total = z3.BitVecVal(x.constant, width, context)
        for monomial, coefficient in x.terms.items():
            term = z3.BitVecVal(abs(coefficient), width, context)
            for y in monomial:
                term *= z3.ZeroExt(width - above_low[y].size(), above_low[y]) + y.low
            total = total + term if coefficient > 0 else total - term
        return z3.ULE(total, high - low)

    solver.add([between(x.low, x, x.high) for x in facts])
    solver.add(between(1, excess, max(1, excess.high)))
    if solver.check() != z3.sat:
        return None
    model = solver.model()
    found = {
        x: x.low + model.eval(y, model_completion=True).as_long() for x, y in above_low.items()
    }
    return found | dict(known)


def _witnesses(failure: UnprovedError, operands: Mapping[str, Number]) -> Iterator[dict[str, int]]:
    """Operands, by name, for which the claim may fail."""
    settings: list[dict[Variable, int]] = [{}]
    facts = facts_about(failure.excesses[0])[1]
    if len(operands) > 1 and any(len(monomial) > 1 for x in facts for monomial in x.terms):
        # The second operand has just its lowest and highest bits set, or is 1.
        words = sorted([*operands.values()][1].variables)
        one = {word: int(word is words[0]) for word in words}
        top = words[-1]
        settings = [one | {top: one[top] + (top.high + 1 >> 1)}, one]
    for fixed, excess in product(settings, failure.excesses):
        if (model := _model(excess, {**failure.known, **fixed})) is not None:
            inputs = {x: model.get(x, 0) for number in operands.values() for x in number.variables}
            yield {name: Evaluation(inputs)(number) for name, number in operands.items()}


@contextmanager
def with_witnesses(operands: Mapping[str, Number]) -> Iterator[None]:
    """If the solver refuses a claim within the block, that failure can guess at these operands."""
    try:
        yield
    except UnprovedError as failure:
        failure.guesses = _witnesses(failure, operands)
        raise
