"""The guard's calling convention and wipe, for any work that keeps the procedure call standard.

The work is C, so a stand-in takes its place. That leaves new unknowns wherever the work may write.
The guard branches on those, so here a proof follows every path.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from ed25519m4.checks.prove.bitwise import Words
from ed25519m4.checks.prove.code import Code
from ed25519m4.checks.prove.failure import require
from ed25519m4.checks.prove.machine import CALLEE_SAVED, Machine
from ed25519m4.checks.prove.numbers import Key, Number, Variable, unknown
from ed25519m4.checks.prove.state import CONDITION_FLAGS, FLAGS, REGISTERS, Region
from ed25519m4.image.decoder import FPU_REGISTERS
from ed25519m4.profiles import Profile

WIPE = "em4_wipe_stack"
_LEAST_WIPE = 128
_WIPES = (0, 32, 64, 96, 3072)
_READS = (*range(20), 32, 47, 128)
_MOST_CHOICES = 12
_WORK = 0xFFFF_FFF0  # no code is there
_TWO_RUNS = "it makes two runs"
_ALIGNED = "sp is a multiple of 8 for the work"
_ONE_CALL = "it returns the result of one call of the work"
_SCRATCH = [x for x in REGISTERS if x not in CALLEE_SAVED]
_LOST_IN_FILL = [*(f"r{n}" for n in range(13)), "lr", *CONDITION_FLAGS]

# The words of em4_run that follow its arguments, and the size of em4_evidence.
_EVIDENCE, _IS_SECOND, _HAS_ENTROPY, _FRAMES, _RUN_BYTES = 24, 28, 32, 36, 44
_EVIDENCE_BYTES = 260


def _cleared(code: Code, profile: Profile) -> list[str]:
    """What a wipe clears. Only the kernels for UMAAL use the other flags and the FPU."""
    spills = FPU_REGISTERS[:12] if profile.fpu_registers else ()
    return ["r1", "r2", "r3", "r12", *((*FLAGS, *spills) if code.has_umaal else CONDITION_FLAGS)]


def _keys(words: Iterable[Number | int]) -> list[Key]:
    return [Number.of(word).key() for word in words]


def prove_wipe(code: Code, profile: Profile) -> None:
    for size in _WIPES:
        machine = Machine(code)
        machine.call(WIPE, size)
        left = [machine.freed.get(at, unknown()) for at in range(-size - _LEAST_WIPE, 0, 4)]
        require(
            all(x.low == x.high == 0 for x in (*left, *machine.freed.values())), "it leaves zeros"
        )
        for register in "r0", *_cleared(code, profile):
            machine.known(register, f"it clears {register}")


def prove_read(code: Code) -> None:
    for length in _READS:
        machine, offset = Machine(code), unknown()
        to = machine.allocate("the copy", length, writable=True, alignment=1)
        source = machine.allocate("the buffer", length, alignment=1)
        argument = machine.allocate("the argument", 4)
        argument.fill([source.origin - offset])
        machine.call("em4_guard_read", to.origin, argument.origin, offset, length)
        for at in range(length):
            got, expected = (machine.words.bytes_of(x.read(at & ~3))[at % 4] for x in (to, source))
            require(got.key() == expected.key(), "it copies each byte")


class _Comparing(Words):
    """The guard ORs words only to compare buffers. The result is taken as any word."""

    def or_(self, x: Number, y: Number) -> Number:
        return unknown() if x.terms or y.terms else super().or_(x, y)


class _Path:
    """One call of the guard. Its branches on unknown flags take `choices`, and then 0."""

    def __init__(self, code: Code, profile: Profile, choices: Sequence[int]) -> None:
        self.machine = machine = Machine(code, stack_bytes=8)
        machine.words, machine.decide = _Comparing(), self._decide
        machine.stand_ins[machine.address_of(WIPE)] = self._wipe
        if address := code.symbols.get("em4_fill_free_registers"):
            machine.stand_ins[address] = self._fill
        self._uses_r9 = unknown(1)
        self._cleared, self._choices = _cleared(code, profile), choices
        self.taken: dict[Key, int] = {}
        self._unwiped: set[tuple[int, Key]] = set()  # sp, and how deep the work went from there
        self._public: set[Variable] = set()  # the unknowns that tell the caller nothing new

    def _decide(self, flag: Number) -> int:
        """A flag that is computed again keeps its value."""
        require((n := len(self.taken)) < _MOST_CHOICES, "it has few paths")
        return self.taken.setdefault(flag.key(), self._choices[n] if n < len(self._choices) else 0)

    def _wipe(self) -> None:
        """What `prove_wipe` shows."""
        machine, size = self.machine, self.machine["r0"]
        require(size.key(32) == Number.of(0).key(32), "it wipes a multiple of 32 bytes")
        self._unwiped.discard((machine.depth, size.key()))
        end, size = machine.depth, machine.words.unsigned(size)
        for at in machine.freed:
            if end - size.low - _LEAST_WIPE <= at < end:
                machine.freed[at] = Number.of(0)
        machine.forget(_SCRATCH)
        for register in "r0", *self._cleared:
            self._public |= machine[register].variables

    def _fill(self) -> None:
        """The contract in free_registers.c, whether or not the C uses r9."""
        machine = self.machine
        r9 = machine["r0" if self._decide(self._uses_r9) else "r9"]
        machine.forget(_LOST_IN_FILL)
        machine["r9"] = r9
        self._public.update(*(machine[x].variables for x in _LOST_IN_FILL))

    def start_run(self) -> None:
        """Where the C decides on r9 and r10, free_registers.c answers for them."""
        asks_c = "em4_fill_free_registers" in self.machine.code.symbols
        for number in 4, 5, 6, 7, 8, 11, *(() if asks_c else (9, 10)):
            self.machine.known(f"r{number}", "a run gets none of the user's registers")

    def work(self, frames: Number | None = None) -> Number:
        """What any work does to the registers, and to `frames` bytes of stack. Gives its result."""
        machine = self.machine
        require(machine.depth % 8 == 0, _ALIGNED)
        if frames is not None:
            self._unwiped.add((machine.depth, frames.key()))
        machine.forget(_SCRATCH)
        return machine["r0"]

    def call(self, routine: str, arguments: Sequence[Number], wipes_frame: bool = True) -> None:
        machine = self.machine
        self._public.update(
            *(x.variables for x in (*arguments, *map(machine.__getitem__, REGISTERS)))
        )
        machine.call(routine, *arguments)

        require(not self._unwiped, "it wipes the stack that the work used")
        for word in machine.freed.values() if wipes_frame else ():
            require(word.variables <= self._public, "it wipes its own frame")
        left = {register: machine[register] for register in self._cleared}
        machine.set_n_and_z(machine["r0"])  # which the caller learns anyway
        for register, value in left.items():
            is_result = register in ("N", "Z") and value.key() == machine[register].key()
            claim = f"it leaves nothing of the work's in {register}"
            require(value.variables <= self._public or is_result, claim)


def _on_every_path(code: Code, profile: Profile, prove: Callable[[_Path], None]) -> None:
    """Each new 0 that a path takes gives another path, which takes 1 there."""
    pending: list[list[int]] = [[]]
    while pending:
        prove(path := _Path(code, profile, choices := pending.pop()))
        taken = [*path.taken.values()]
        pending += ([*taken[:n], 1] for n in range(len(choices), len(taken)))


def _prove_plain(path: _Path) -> None:
    machine, results = path.machine, []
    arguments, frames = [unknown() for _ in range(3)], 32 * unknown(2**20)

    def work() -> None:
        given = (machine[f"r{n}"] for n in range(3))
        require(_keys(given) == _keys(arguments), "the work gets the arguments")
        results.append(path.work(frames))

    machine.stand_ins[_WORK] = work
    path.call("em4_guard_and_wipe", [*arguments, Number.of(_WORK + 1), frames])
    require(_keys(results) == _keys([machine["r0"]]), _ONE_CALL)


def prove_plain_guard(code: Code, profile: Profile) -> None:
    _on_every_path(code, profile, _prove_plain)


# ---- The protected calls ----


class Guarded(NamedTuple):
    """A call of guarded_calls.S, and the struct of guard.h that each of its runs gets."""

    run: str
    parameters: str
    inputs: str = ""  # the struct's members after em4_run, as `_member` names them
    result_bytes: int = 0  # of the member after those
    outputs: str = ""
    has_evidence: bool = False
    has_secrets: bool = True  # in the guard's frame


_SIZES = {"key": 192, "entropy": 128, "signature": 64}
_SIZES |= dict.fromkeys(("public_key", "seed", "secret", "peer", "shared"), 32)
_MASKS = {"seed": 0, "secret": 88}  # where the entropy has them

GUARDED = {
    "ed25519m4_keygen_protected": Guarded(
        "em4_keygen_run", "key public_key seed entropy", "entropy seed", 192, "key public_key", True
    ),
    "ed25519m4_refresh_keypair": Guarded("em4_refresh_run", "key entropy", "entropy key", 0, "key"),
    "ed25519m4_x25519_protected": Guarded(
        "em4_exchange_run", "shared secret peer entropy", "entropy secret peer", 64, "shared", True
    ),
    "ed25519m4_sign_protected": Guarded(
        "em4_sign_run",
        "signature key message length entropy",
        "entropy from_key from_message signature",
        64,
        "signature",
        True,
    ),
    "ed25519m4_sign_init_protected": Guarded(
        "em4_sign_init_run", "signer key variant context length entropy", "entropy key"
    ),
    "ed25519m4_sign_update": Guarded(
        "em4_sign_update_run", "signer message length", has_secrets=False
    ),
    "ed25519m4_sign_rewind": Guarded("em4_sign_rewind_run", "signer", has_evidence=True),
    "ed25519m4_sign_final": Guarded(
        "em4_sign_final_run", "signature signer key", "key", 64, "signature"
    ),
}


def _arguments(
    path: _Path, parameters: str, outputs: str = ""
) -> tuple[dict[str, Number], dict[str, Region]]:
    """Their values, and the buffers that some point to. Those may overlap in any way."""
    machine, names = path.machine, parameters.split()
    buffers = {
        x: machine.allocate(x, _SIZES[x], x in outputs.split(), alignment=4 if x == "key" else 1)
        for x in names
        if x in _SIZES
    }
    for buffer in buffers.values():
        buffer.may_overlap = [x for x in buffers.values() if x is not buffer]
    return {x: buffers[x].origin if x in buffers else unknown() for x in names}, buffers


def _member(
    words: Words, name: str, arguments: Mapping[str, Number], buffers: Mapping[str, Region]
) -> list[Number]:
    """A copy of the buffer of that name, masked if it is a secret, or the signature's distance."""
    if name.startswith("from_"):
        return [arguments["signature"] - arguments[name.removeprefix("from_")]]
    copy = buffers[name].read_words(_SIZES[name] // 4)
    if name in _MASKS:
        return [*map(words.xor, copy, buffers["entropy"].read_words(8, _MASKS[name]))]
    return copy


def _require_words(
    machine: Machine, at: Number, expected: Sequence[Number | int], claim: str
) -> None:
    region, start = machine.locate(at, 4 * len(expected))
    require(region is machine.stack, claim)
    bits = machine.words.bits_of  # a word that is masked byte by byte has another form
    for got, word in zip(
        region.read_words(len(expected), start), map(Number.of, expected), strict=True
    ):
        require(got.key() == word.key() or [*bits(got)] == [*bits(word)], claim)


def _prove_runs(path: _Path, routine: str, has_entropy: bool) -> None:
    machine, stack, call = path.machine, path.machine.stack, GUARDED[routine]
    arguments, buffers = _arguments(path, call.parameters, call.outputs)
    members = {x: _member(machine.words, x, arguments, buffers) for x in call.inputs.split()}
    size = _RUN_BYTES + 4 * sum(map(len, members.values())) + call.result_bytes
    if not has_entropy:
        arguments["entropy"] = Number.of(0)
    runs: list[range] = []
    evidence: set[range] = set()
    frames = [32 * unknown(2**20) for _ in range(2)]

    def in_frame(at: Number, size: int) -> range:
        region, start = machine.locate(at, size)
        require(region is stack and start + size <= 0, "a run's memory is in the frame")
        return range(start, start + size, 4)

    def run() -> None:
        memory, is_second = machine["r0"], len(runs)
        require(is_second < 2, _TWO_RUNS)
        path.start_run()
        runs.append(offsets := in_frame(memory, size))
        if call.has_evidence:
            evidence.add(in_frame(stack.read(offsets.start + _EVIDENCE), _EVIDENCE_BYTES))
        used = [at for each in (*runs, *evidence) for at in each]
        require(len(used) == len({*used}) and len(evidence) < 2, "the runs share only the evidence")

        _require_words(machine, memory, [*arguments.values()], "each run gets the arguments")
        _require_words(machine, memory + _IS_SECOND, [is_second], "each run is told which it is")
        if "entropy" in arguments:
            claim = "each run is told whether the entropy is null"
            _require_words(machine, memory + _HAS_ENTROPY, [int(has_entropy)], claim)
        member = memory + _RUN_BYTES
        for name, words in members.items():
            if has_entropy or name not in ("entropy", *_MASKS):
                _require_words(machine, member, words, f"each run gets its own copy of `{name}`")
            member += 4 * len(words)

        for at in (at for each in (offsets[_RUN_BYTES // 4 :], *evidence) for at in each):
            stack.write(at, unknown())
        # Where the guard's frame has no secrets, the two runs ask for one wipe of the same size.
        stack.write(offsets.start + _FRAMES, asked := frames[is_second and call.has_secrets])
        path.work(asked)

    machine.stand_ins[machine.address_of(call.run)] = run
    path.call(routine, [*arguments.values()], call.has_secrets)
    require(len(runs) == 2, _TWO_RUNS)


def prove_protected_call(code: Code, profile: Profile, routine: str) -> None:
    for has_entropy in {True, "entropy" not in GUARDED[routine].parameters}:
        _on_every_path(
            code, profile, partial(_prove_runs, routine=routine, has_entropy=has_entropy)
        )


def _prove_verifying(path: _Path) -> None:
    machine, results = path.machine, []
    arguments, buffers = _arguments(path, "signature public_key message length")

    def verify() -> None:
        path.start_run()
        for register, (name, value) in zip(
            ("r0", "r1", "r2", "r3"), arguments.items(), strict=True
        ):
            if name in buffers:
                words = _member(machine.words, name, arguments, buffers)
                _require_words(machine, machine[register], words, f"each run gets `{name}`")
            else:
                require(machine[register].key() == value.key(), f"each run gets `{name}`")
        results.append(path.work())

    machine.stand_ins[machine.address_of("ed25519m4_verify")] = verify
    path.call("ed25519m4_verify_protected", [*arguments.values()])
    require(len(results) == 2, _TWO_RUNS)


def prove_protected_verification(code: Code, profile: Profile) -> None:
    _on_every_path(code, profile, _prove_verifying)


# ---- A verifier's calls ----

VERIFIER_CALLS = {"init": 3, "init_variant": 6, "update": 3, "final": 1, "final_prepared": 2}


def prove_verifier_call(code: Code, name: str) -> None:
    machine, results = Machine(code, stack_bytes=8), []
    arguments = [unknown() for _ in range(VERIFIER_CALLS[name])]

    def work() -> None:
        given = [machine[f"r{n}"] for n in range(4)]
        given += machine.stack.read_words(max(len(arguments) - 4, 0), machine.depth)
        require(_keys(given[: len(arguments)]) == _keys(arguments), "the work gets the arguments")
        require(machine.depth % 8 == 0, _ALIGNED)
        machine.forget(_SCRATCH)
        results.append(machine["r0"])

    machine.stand_ins[machine.address_of(f"em4_verify_{name}")] = work
    machine.call(f"ed25519m4_verify_{name}", *arguments)
    require(_keys(results) == _keys([machine["r0"]]), _ONE_CALL)
