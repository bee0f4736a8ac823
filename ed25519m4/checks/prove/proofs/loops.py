"""Kernels whose loop carries a number in registers. At the end of each pass, that number is proved
right, and within the range that the contract requires of the input. It is then replaced by any
number of that range for the next pass."""

from collections.abc import Callable, Sequence

from ed25519m4.checks.prove.calls import Call
from ed25519m4.checks.prove.code import Code
from ed25519m4.checks.prove.failure import require
from ed25519m4.checks.prove.machine import Machine
from ed25519m4.checks.prove.numbers import Number, joined, unknown_words
from ed25519m4.checks.prove.proofs.arithmetic import prove_formula
from ed25519m4.checks.prove.routines import number_in, prove_result, prove_value
from ed25519m4.reference import checksum
from ed25519m4.reference.field import P

PASSES = (1, 2, 3)


class _Loop:
    """`step(value, n)` is what pass n must make of the value, which is carried in `registers`."""

    def __init__(
        self,
        machine: Machine,
        registers: Sequence[str],
        step: Callable[[Number, int], Number],
        modulus: int,
        most: int,
    ) -> None:
        self._machine, self._registers, self._step = machine, registers, step
        self._modulus, self._most = modulus, most
        self.words, self._passes = unknown_words(len(registers), most), 0
        machine.on_repeat = self._repeat

    def _expected(self) -> Number:
        return self._step(joined(self.words), self._passes)

    def _repeat(self) -> None:
        require(self._passes + 1 < max(PASSES), "it makes as many passes as it is asked for")
        got = number_in(self._machine, [self._machine[x] for x in self._registers])
        prove_result(got, self._expected(), self._modulus, self._most, "the value after each pass")
        self._passes += 1
        self.words = unknown_words(len(self._registers), self._most)
        for register, word in zip(self._registers, self.words, strict=True):
            self._machine[register] = word

    def finish(self, words: Sequence[Number], passes: int) -> None:
        require(self._passes + 1 == passes, "it makes as many passes as it is asked for")
        prove_value(number_in(self._machine, words), self._expected(), self._modulus, "the result")


def prove_squarings(code: Code) -> None:
    prove_formula(code, "em4_fe_square", lambda a: a * a, times=PASSES[0])
    for times in PASSES[1:]:
        machine = Machine(code)
        out, a = machine.allocate("out", 32, writable=True), machine.allocate("a", 32)
        call = Call(machine, "em4_fe_square", out=out, a=a, times=times)
        loop = _Loop(machine, [f"r{n}" for n in range(8)], lambda a, _: a * a, P, call.most(a))
        a.fill(loop.words)
        with call.run():
            loop.finish(out.read_words(8), times)


def _prove_absorbing(code: Code, count: int) -> None:
    machine = Machine(code)
    polynomial = machine.allocate("the polynomial", 36, writable=True)
    chunks = machine.allocate("the chunks", checksum.CHUNK_BYTES * count)
    call = Call(machine, "em4_polynomial_absorb", polynomial=polynomial, chunks=chunks, count=count)
    key = call.any_number(polynomial, 20, words=4)
    terms = [joined(chunks.read_words(4, checksum.CHUNK_BYTES * n)) for n in range(max(PASSES))]

    def step(value: Number, n: int) -> Number:
        return value * joined(key) + terms[n]

    most = call.most(polynomial, words=5)
    loop = _Loop(machine, [f"r{n}" for n in range(2, 7)], step, checksum.MODULUS, most)
    polynomial.fill(loop.words)
    with call.run():
        loop.finish(polynomial.read_words(5), count)
        after = polynomial.read_words(4, 20)
        require([x.key() for x in after] == [x.key() for x in key], "it keeps the key")


def prove_polynomial(code: Code) -> None:
    for count in PASSES:
        _prove_absorbing(code, count)
