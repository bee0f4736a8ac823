"""The shares of the masked kernels are proved to join to the right result."""

from itertools import product
from operator import and_, or_, xor
from random import Random

import pytest
import z3
from support import in_long_run

from ed25519m4.build import Build
from ed25519m4.checks.prove.campaign import Subject, attempt
from ed25519m4.checks.prove.diagrams import Diagrams
from ed25519m4.checks.prove.numbers import unknown
from ed25519m4.checks.prove.shares import Shares

SUM, HASH = "em4_masked_sum", "em4_sha512_masked"
UNKNOWN_SUM = "each sum whose bits it uses is one of the reference's"


def failure(subject, kernel, code=None):
    return attempt(code or subject.code, subject.build.profile, kernel).failed


@pytest.mark.parametrize(
    ("file", "old", "new", "kernels"),
    [
        # A carry moves at most 28 bits in a word, which is enough for nearly all random inputs.
        ("masking.inc", "DELTA, 4, 7", "DELTA, 4, 6", [SUM, HASH]),
        ("masking.inc", "GAMMA, lsl #1", "DELTA, lsl #1", [SUM, HASH]),
        ("masked_sha512.S", "subs, sbc", "subs, sub", [HASH]),
        ("masked_sha512.S", "14, 18, 41, 1", "14, 18, 40, 1", [HASH]),
        ("masked_sha512.S", "1, 8, 7, 0", "1, 8, 7, 1", [HASH]),
    ],
    ids=["a long carry", "a mask that stays", "a lost borrow", "a round", "the schedule"],
)
def test_a_planted_fault_is_refused(planted, file, old, new, kernels):
    subject = Subject(Build(source=planted(f"src/kernels/armv7em/{file}", old, new)[0]))
    for kernel in kernels:
        assert failure(subject, kernel) in (UNKNOWN_SUM, "the shares join to the result")


@pytest.mark.parametrize(
    ("offset", "claim"), [(32, "it keeps the mask of the result"), (0, "the shares join")]
)
def test_a_share_that_is_overwritten_is_refused(planted, offset, claim):
    wrapped = f"""BEGIN {SUM}
        push {{r0, lr}}; bl 9f; ldr r0, [sp]; movs r1, #0; str r1, [r0, #{offset}]; pop {{r0, pc}}
    9:"""
    source, _ = planted("src/kernels/armv7em/masking.S", f"BEGIN {SUM}", wrapped)
    assert claim in failure(Subject(Build(source=source)), SUM)


def commute(one, other):
    def used(x):
        return {*x.read, *x.flags_read, *x.flags_tested} | changed(x)

    def changed(x):
        return {*x.written, *x.flags_written, *["memory"] * bool(x.transfer)}

    moves = any(x.writes_pc or x.block or "sp" in x.written for x in (one, other))
    return not (moves or changed(one) & used(other) or changed(other) & used(one))


@pytest.mark.parametrize("kernel", [SUM, *in_long_run(HASH)])
def test_the_order_of_the_instructions_is_free(kernel):
    subject = Subject(Build())
    code, image = subject.code, subject.image
    listed = {at: image.instruction_at(at) for at in image.instruction_addresses(kernel)}
    fixed, swaps = {at + x.distance for at, x in listed.items() if x.distance}, 0
    for at, first in listed.items():
        second = listed.get(following := at + first.size)
        if second and not {at, following} & fixed and commute(first, second):
            code, swaps = code.patched(at, second.encoding + first.encoding), swaps + 1
            fixed.add(following)
    assert swaps > len(listed) / 10 and failure(subject, kernel, code) is None


@pytest.mark.parametrize("bits", [32, 64])
def test_goubin_s_theorem_holds(bits):
    x, a, b = z3.BitVecs("x a b", bits)
    solver = z3.SolverFor("QF_BV")
    solver.add(((x ^ a) - a) ^ ((x ^ b) - b) ^ x != (x ^ a ^ b) - (a ^ b))
    assert solver.check() == z3.unsat


@pytest.mark.parametrize("wrong", [None, "x of one", "x of both", "the last term"])
def test_goubin_s_theorem_is_applied_only_to_its_own_form(wrong):
    words = Shares()
    x, a, b, other = (unknown() for _ in range(4))

    def f(x, y):
        left, right = words.addends(words.xor(x, y), y, 1 + 0 * y, subtracts=True)
        return left - right

    first = f(other if wrong in ("x of one", "x of both") else x, a)
    second = f(other if wrong == "x of both" else x, b)
    gate = words.xor(words.xor(first, second), other if wrong == "the last term" else x)
    got, _ = words.addends(gate, x, 0 * x, subtracts=False)
    mask = words.join(a, b)
    assert (got.key() == (words.join(x, mask) - mask).key()) == (wrong is None)
    assert len(got.key()[0]) == (1 if wrong else 2)


def test_two_diagrams_are_one_node_exactly_if_they_have_one_truth_table():
    random, diagrams = Random(0), Diagrams()
    rows = [*product((0, 1), repeat=5)]
    made = [(diagrams.input(i), tuple(row[i] for row in rows)) for i in range(5)]
    made += [(bit, (bit,) * len(rows)) for bit in (0, 1)]
    for _ in range(2000):
        operate, ((x, xs), (y, ys)) = random.choice((and_, or_, xor)), random.choices(made, k=2)
        made.append((diagrams.apply(operate, x, y), tuple(map(operate, xs, ys))))
    assert 100 < len({*made}) == len(dict(made)) == len({table for _, table in made}) < 2000
