"""What each instruction does, by the Armv7-M Architecture Reference Manual.

It has the instructions that the kernels use and their near relatives. Any other is refused, and so
is a form that the manual calls unpredictable. The tests compare each with Unicorn.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial

from ed25519m4.checks.prove.arithmetic import WORD, choose, mask_bit
from ed25519m4.checks.prove.bitwise import Words
from ed25519m4.checks.prove.failure import NotProvedError, require
from ed25519m4.checks.prove.numbers import Number, joined
from ed25519m4.checks.prove.state import FLAGS, GE_FLAGS, State
from ed25519m4.image.decoder import CORE_REGISTERS, FPU_REGISTERS, Instruction

# It returns the address to go to, if it loads pc.
Action = Callable[[State], Number | None]
Source = Callable[[State], Number]

_PREDICTABLE = "the instruction has a form that the prover knows"
_GENERAL = frozenset(CORE_REGISTERS) - {"sp"}
_DOUBLES = {f"d{n}": FPU_REGISTERS[2 * n : 2 * n + 2] for n in range(16)}
_STATUS_BITS = dict(zip(FLAGS, (31, 30, 29, 28, 27, 16, 17, 18, 19), strict=True))
_SHIFTS = ("lsl", "lsr", "asr", "ror")
_ANY_ALIGNMENT = (
    "ldr",
    "ldrb",
    "ldrh",
    "str",
    "strb",
)  # the others fault, even with just one register
_ADDRESS = re.compile(r"\[(\w+)(?:, (#\S+|\w+)(?:, lsl #(\d))?)?\](!?)")


def _check_general(*registers: str) -> None:
    require(_GENERAL.issuperset(registers), _PREDICTABLE)


def immediate(text: str) -> int:
    require(text.startswith("#"), _PREDICTABLE)
    return int(text[1:], 0)


# ---- Shifts and operands ----


def _shifted(words: Words, x: Number, kind: str, n: int) -> Number:
    if kind == "lsl":
        return x << min(n, 32)
    if kind == "lsr":
        return words.floor(words.unsigned(x), n)
    if kind == "asr":
        return words.floor(words.signed(x), n)
    return words.floor(words.unsigned(x), n % 32) + (x << 32 - n % 32)


def _source(operand: str, shift: str = "") -> Source:
    """A constant, or a register with its shift."""
    if operand.startswith("#"):
        require(not shift, _PREDICTABLE)
        value = Number.of(immediate(operand) % WORD)
        return lambda state: value
    require(operand in CORE_REGISTERS, _PREDICTABLE)
    if not shift:
        return lambda state: state[operand]
    kind, _, amount = shift.partition(" ")
    require(kind in _SHIFTS and operand != "sp", _PREDICTABLE)
    n = immediate(amount)
    return lambda state: _shifted(state.words, state[operand], kind, n)


def _three(operands: Sequence[str]) -> Sequence[str]:
    """`add r0, r1` stands for `add r0, r0, r1`."""
    return (operands[0], *operands) if len(operands) == 2 else operands


# ---- Data processing ----


def _add(name: str, flags: bool, operands: Sequence[str]) -> Action:
    """All of these are x + y + carry, after complementing one operand for a subtraction."""
    compares = name in ("cmp", "cmn")
    target, first, *second = ("", *operands) if compares else _three(operands)
    takes_sp = name in ("add", "sub", "addw", "subw", "cmp", "cmn")
    require(takes_sp or "sp" not in operands, _PREDICTABLE)
    require(compares or target in CORE_REGISTERS, _PREDICTABLE)
    left, right = _source(first), _source(*second)
    if name == "rsb":
        left, right = right, left
    subtracts = name in ("sub", "subw", "sbc", "rsb", "cmp")
    no_carry = Number.of(int(subtracts))

    def action(state: State) -> None:
        words, carry = state.words, state["C"] if name in ("adc", "sbc") else no_carry
        x, y = words.addends(left(state), right(state), carry, subtracts)
        if not (flags or compares):
            state[target] = x - y + carry - 1 if subtracts else x + y + carry
            return
        x, y = words.unsigned(x), words.unsigned(y)
        y = WORD - 1 - y if subtracts else y
        total = x + y + carry
        carry_out = words.floor(total, 32)
        result = (total - (carry_out << 32)).within(0, WORD - 1)

        def overflow() -> Number:
            wraps = words.floor(words.signed(x) + words.signed(y) + carry + WORD // 2, 32)
            return (wraps * wraps).within(0, 1)

        state.set_n_and_z(result)
        state.set_flags(C=lambda: carry_out, V=overflow)
        if not compares:
            state[target] = result

    return action


_LOGIC: dict[str, Callable[[Words, Number, Number], Number]] = {
    "and": lambda words, x, y: words.and_(x, y),
    "tst": lambda words, x, y: words.and_(x, y),
    "bic": lambda words, x, y: words.and_(x, -1 - y),
    "eor": lambda words, x, y: words.xor(x, y),
    "orr": lambda words, x, y: words.or_(x, y),
    "mov": lambda words, x, y: y,
    "movw": lambda words, x, y: y,
    "mvn": lambda words, x, y: -1 - y,
}


def _logic(name: str, flags: bool, operands: Sequence[str]) -> Action:
    is_unary = name in ("mov", "movw", "mvn", "tst")
    target, first, *second = (operands[0], *operands) if is_unary else _three(operands)
    if name != "mov" or flags or second[1:] or second[0].startswith("#"):
        _check_general(*(x for x in (target, first, second[0]) if not x.startswith("#")))
    require(target in CORE_REGISTERS, _PREDICTABLE)
    operate, right = _LOGIC[name], _source(*second)
    left = _source(first) if name == "tst" or not is_unary else _source("#0")
    # A shift or a rotated constant sets the carry too, which is then taken as unknown.
    keeps_carry = not second[1:] and not (second[0][0] == "#" and immediate(second[0]) >> 8)

    def action(state: State) -> None:
        result = operate(state.words, left(state), right(state))
        if name != "tst":
            state[target] = result
        if flags or name == "tst":
            state.set_n_and_z(result)
            state.forget(() if keeps_carry else "C")

    return action


def _shift(name: str, flags: bool, operands: Sequence[str]) -> Action:
    target, first, amount = _three(operands)
    _check_general(target, first, *([] if amount.startswith("#") else [amount]))
    source = _source(amount)

    def action(state: State) -> None:
        words, x = state.words, state[first]
        terms, n = source(state).key(256)
        require(not terms, "the length of each shift is known")
        state[target] = result = _shifted(words, x, name, n)
        if flags:
            state.set_n_and_z(result)
            if 0 < n <= 32:
                state.set_flags(C=lambda: words.field(x, 32 - n if name == "lsl" else n - 1, 1))
            elif n:
                state.forget("C")

    return action


def _insert(words: Words, into: Number, value: Number, lowest: int, width: int) -> Number:
    above = words.floor(words.unsigned(into), lowest + width) << lowest + width
    return above + (words.low_bits(value, width) << lowest) + words.low_bits(into, lowest)


def _reverse(words: Words, x: Number) -> Number:
    bits = words.bits_of(x)
    return words.from_bits([bits[i ^ 24] for i in range(32)])


# Each takes the target's old value, the source, and any constants.
_FIELDS: dict[str, Callable[..., Number]] = {
    "ubfx": lambda words, _, x, lowest, width: words.field(x, lowest, width),
    "sbfx": lambda words, _, x, lowest, width: words.signed(words.field(x, lowest, width), width),
    "bfi": _insert,
    "uxtb": lambda words, _, x: words.low_bits(x, 8),
    "uxth": lambda words, _, x: words.low_bits(x, 16),
    "rev": lambda words, _, x: _reverse(words, x),
    "movt": lambda words, old, x: words.low_bits(old, 16) + (x << 16),
}


def _field(name: str, _: bool, operands: Sequence[str]) -> Action:
    target, first, *rest = operands
    _check_general(target, *([] if name == "movt" else [first]))
    source, constants = _source(first), [*map(immediate, rest)]
    require(sum(constants) <= 32 and all(width > 0 for width in constants[1:]), _PREDICTABLE)

    def action(state: State) -> None:
        state[target] = _FIELDS[name](state.words, state[target], source(state), *constants)

    return action


# ---- Multiplication ----


def _product(x: Number, y: Number) -> Number:
    """Multiplying out loses what the factors' intervals say, so the solver is told."""
    product = x * y
    if min(x.high - x.low, y.high - y.low) > 1 and len(product.terms) > 1:
        max(product.variables).facts.append(product)
    return product


def _multiply(name: str, flags: bool, operands: Sequence[str]) -> Action:
    target, first, second, *addend = _three(operands)
    _check_general(*operands)

    def action(state: State) -> None:
        result = _product(state[first], state[second])
        if addend:
            result = state[addend[0]] + (result if name == "mla" else -result)
        state[target] = result
        if flags:
            state.set_n_and_z(result)

    return action


def _long_multiply(name: str, _: bool, operands: Sequence[str]) -> Action:
    low, high, first, second = operands
    _check_general(*operands)
    require(low != high, _PREDICTABLE)

    def action(state: State) -> None:
        words = state.words
        read = words.signed if name[0] == "s" else words.unsigned
        total = _product(read(state[first]), read(state[second]))
        if not name.endswith("mull"):
            total += words.unsigned(state[low])
            total += words.unsigned(state[high]) if name == "umaal" else state[high] << 32
        state[high] = carry = words.floor(total, 32)
        state[low] = (total - (carry << 32)).within(0, WORD - 1)

    return action


# ---- Selection by the GE flags ----


def _add_bytes(name: str, _: bool, operands: Sequence[str]) -> Action:
    target, first, second = operands
    _check_general(*operands)

    def action(state: State) -> None:
        words = state.words
        if first == second and (bit := mask_bit(state[first])) is not None:
            carries, result = [bit] * 4, bit * 0xFEFEFEFE
        else:
            pairs = zip(words.bytes_of(state[first]), words.bytes_of(state[second]), strict=True)
            sums = [x + y for x, y in pairs]
            carries = [words.floor(x, 8) for x in sums]
            result = joined((words.low_bits(x, 8) for x in sums), 8)
        state[target] = result
        for flag, carry in zip(GE_FLAGS, carries, strict=True):
            state[flag] = carry

    return action


def _select(name: str, _: bool, operands: Sequence[str]) -> Action:
    target, first, second = operands
    _check_general(*operands)

    def action(state: State) -> None:
        flags, if_set, clear = [state[flag] for flag in GE_FLAGS], state[first], state[second]
        if all(flag is flags[0] for flag in flags):
            state[target] = choose(flags[0], clear, if_set)
        else:
            choices = map(choose, flags, *map(state.words.bytes_of, (clear, if_set)))
            state[target] = joined(choices, 8)

    return action


# ---- Moves and memory ----


def _fpu_move(name: str, _: bool, operands: Sequence[str]) -> Action:
    operands = [y for x in operands for y in _DOUBLES.get(x, [x])]
    half = len(operands) // 2
    targets, sources = operands[:half], operands[half:]
    core, fpu = (sources, targets) if targets[0] in FPU_REGISTERS else (targets, sources)
    _check_general(*core)
    require(len(set(targets)) == len(sources) and set(fpu) <= set(FPU_REGISTERS), _PREDICTABLE)

    def action(state: State) -> None:
        for target, source in zip(targets, sources, strict=True):
            state[target] = state[source]

    return action


def _set_status(name: str, _: bool, operands: Sequence[str]) -> Action:
    fields, source = operands
    _check_general(source)
    require(fields in ("apsr_nzcvq", "apsr_nzcvqg"), _PREDICTABLE)
    flags = [x for x in FLAGS if x not in GE_FLAGS or fields.endswith("g")]

    def action(state: State) -> None:
        for flag in flags:
            state[flag] = state.words.field(state[source], _STATUS_BITS[flag], 1)

    return action


def _transfer(
    name: str, registers: Sequence[str], base: str, offset: Source, move: int | None
) -> Action:
    """Moves registers from base + offset up. The base then changes by `move`, if that is given."""
    loads, width = name.startswith(("ld", "pop")), {"ldrb": 1, "strb": 1, "ldrh": 2}.get(name, 4)
    _check_general(*(x for x in registers if not (x == "pc" == registers[-1] and loads)))
    require(base in CORE_REGISTERS and (move is None or base not in registers), _PREDICTABLE)
    require(not loads or len(set(registers)) == len(registers), _PREDICTABLE)
    require(not (loads and base == "sp" and (move or 0) < 0), "no load moves sp down")

    def action(state: State) -> Number | None:
        start = state[base]
        address = start + offset(state)
        # Falling first and rising last keeps a push or a pop above sp.
        if move is not None and move < 0:
            state[base] = start + move
        region, at = state.locate(address, width * len(registers))
        require(region.aligned or name in _ANY_ALIGNMENT, "multiple accesses are aligned")
        destination = None
        for i, register in enumerate(registers):
            if name == "strb":
                word = state.words.with_byte(region.read(at & ~3), at % 4, state[register])
                region.write(at & ~3, word)
            elif not loads:
                region.write(at + 4 * i, state[register])
            elif name == "ldrb":
                state[register] = state.words.bytes_of(region.read(at & ~3))[at % 4]
            elif name == "ldrh":
                state[register] = state.words.field(region.read(at & ~3), 8 * (at % 4), 16)
            elif register == "pc":
                destination = region.read(at + 4 * i)
            else:
                state[register] = region.read(at + 4 * i)
        if move is not None and move > 0:
            state[base] = start + move
        return destination

    return action


def _single(name: str, _: bool, operands: Sequence[str]) -> Action:
    count = 2 if name.endswith("d") else 1
    registers, (address, *after) = operands[:count], operands[count:]
    if not (form := _ADDRESS.fullmatch(address)):
        raise NotProvedError(_PREDICTABLE)
    base, index, shift, writes_back = form.groups()
    require(index != "sp" and ("pc" not in registers or name == "ldr"), _PREDICTABLE)
    move = immediate(after[0]) if after else immediate(index or "#0") if writes_back else None
    offset = _source(index or "#0", f"lsl #{shift}" if shift else "")
    return _transfer(name, registers, base, offset, move)


def _multiple(name: str, _: bool, operands: Sequence[str]) -> Action:
    base, listed = ("sp!", *operands) if name in ("push", "pop") else operands
    registers = listed.strip("{}").split(", ")
    require(not {"lr", "pc"} <= set(registers), _PREDICTABLE)
    size = 4 * len(registers) * (-1 if name.endswith(("db", "push")) else 1)
    offset, move = _source(f"#{min(size, 0)}"), size if base.endswith("!") else None
    return _transfer(name, registers, base.rstrip("!"), offset, move)


_Builder = Callable[[str, bool, Sequence[str]], Action]
_MAY_SET_FLAGS: dict[str, _Builder] = {
    **dict.fromkeys(("add", "adc", "sub", "sbc", "rsb"), _add),
    **dict.fromkeys(("and", "bic", "eor", "orr", "mov", "mvn"), _logic),
    **dict.fromkeys(_SHIFTS, _shift),
    "mul": _multiply,
}
_BUILDERS: dict[str, _Builder] = {
    **_MAY_SET_FLAGS,
    **dict.fromkeys(("addw", "subw", "cmp", "cmn"), _add),
    **dict.fromkeys(("movw", "tst"), _logic),
    **dict.fromkeys(_FIELDS, _field),
    **dict.fromkeys(("mla", "mls"), _multiply),
    **dict.fromkeys(("umull", "umlal", "umaal", "smull", "smlal"), _long_multiply),
    **dict.fromkeys(("ldr", "ldrb", "ldrh", "ldrd", "str", "strb", "strd"), _single),
    **dict.fromkeys(("ldm", "ldmdb", "stm", "stmdb", "push", "pop"), _multiple),
    "uadd8": _add_bytes,
    "sel": _select,
    "vmov": _fpu_move,
    "msr": _set_status,
    "nop": lambda *_: lambda state: None,
}
MNEMONICS = {
    **{name: partial(build, name, False) for name, build in _BUILDERS.items()},
    **{f"{name}s": partial(build, name, True) for name, build in _MAY_SET_FLAGS.items()},
}


def action_of(instruction: Instruction, in_it_block: bool) -> Action:
    """For anything but a branch."""
    name = instruction.mnemonic
    if name not in MNEMONICS:
        raise NotProvedError(f"the prover knows the instruction `{instruction.text()}`")
    is_wide_multiple = instruction.size == 4 and _BUILDERS.get(name) is _multiple
    require(not is_wide_multiple or "," in instruction.operands[-1], _PREDICTABLE)
    if in_it_block and instruction.size == 2 and name[:-1] in _MAY_SET_FLAGS:
        name = name[:-1]  # there the short forms leave the flags alone
    try:
        return MNEMONICS[name](instruction.operands)
    except (ValueError, TypeError):  # other operands than expected
        raise NotProvedError(_PREDICTABLE) from None
