"""What the decoder says that an instruction reads and writes, beside what Unicorn does."""

import re
from dataclasses import replace
from itertools import product
from random import Random

import pytest
import unicorn

from ed25519m4.backends.hooks import register_id
from ed25519m4.backends.machine import new_engine
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.image.decoder import CONDITIONS, CORE_REGISTERS, FPU_REGISTERS, decode, it_states

CODE, MEMORY_BYTES, BASE = 0x8000, 0x10000, 0x4000
MEMORY = Random(0).randbytes(MEMORY_BYTES)
REGISTERS = {name: register_id(name) for name in (*CORE_REGISTERS, *FPU_REGISTERS)}
# The place of each in xPSR, and its mask.
FLAGS = {"N": (31, 1), "Z": (30, 1), "C": (29, 1), "V": (28, 1), "Q": (27, 1), "GE": (16, 15)}
# Unicorn gives the GE flags only through the status register of the A profile.
STATUS, PC = register_id("cpsr"), register_id("pc")
EDGES = (0, 1, 31, 32, 0x7FFF_FFFF, 0x8000_0000, 0x8000_8000, 0xFFFF_FFFF)
IT_EQ, NOP = b"\x08\xbf", b"\x00\xbf"
TRIALS = 6


class Core:
    """Runs code from a state, which gives each register and each flag a value."""

    def __init__(self):
        self._engine = engine = new_engine("cortex-m4")
        engine.mem_map(0, MEMORY_BYTES)
        engine.mem_write(0, MEMORY)
        engine.hook_add(unicorn.UC_HOOK_MEM_READ | unicorn.UC_HOOK_MEM_WRITE, self._on_access)
        engine.hook_add(unicorn.UC_HOOK_BLOCK, self._on_block)
        self._reset = engine.context_save()

    def _on_access(self, engine, kind, address, size, value, _):
        is_store = kind == unicorn.UC_MEM_WRITE
        self.accesses += [(is_store, address + at, value >> 8 * at & 255) for at in range(size)]

    def _on_block(self, engine, address, size, _):
        if self._has_started:
            engine.emu_stop()
        self._has_started = True

    def load(self, code):
        self._engine.mem_write(CODE, code + NOP)
        self._engine.ctl_remove_cache(CODE, CODE + 32)
        self._end = CODE + len(code)

    def run(self, state):
        """The state afterwards, with `pc`. `accesses` has each byte that it loaded or stored."""
        engine, self.accesses, self._has_started = self._engine, [], False
        engine.context_restore(self._reset)
        status = sum(state[flag] << place for flag, (place, _) in FLAGS.items())
        engine.reg_write(STATUS, engine.reg_read(STATUS) & 0xFFFF | status)
        engine.reg_write_batch([(number, state[name]) for name, number in REGISTERS.items()])
        try:
            engine.emu_start(CODE | 1, self._end)
        except unicorn.UcError:
            if CODE <= engine.reg_read(PC) < self._end:  # or else it has jumped, and failed there
                raise
        finally:
            for address in (address for is_store, address, _ in self.accesses if is_store):
                engine.mem_write(address, MEMORY[address : address + 1])
        status, pc, *values = engine.reg_read_batch([STATUS, PC, *REGISTERS.values()])
        flags = {flag: status >> place & mask for flag, (place, mask) in FLAGS.items()}
        return dict(zip(REGISTERS, values, strict=True)) | flags | {"pc": pc}


@pytest.fixture(scope="module")
def core():
    return Core()


def random_state(random):
    words = (random.choice((random.getrandbits(32), random.choice(EDGES))) for _ in REGISTERS)
    flags = {flag: random.randint(0, mask) for flag, (_, mask) in FLAGS.items()}
    return dict(zip(REGISTERS, words, strict=True)) | flags | {"sp": BASE}


def transferred(transfer, state):
    """The addresses of the bytes that it should move."""
    base = CODE + 4 if transfer.base == "pc" else state[transfer.base]
    index = state[transfer.index_register] << transfer.shift if transfer.index_register else 0
    start = base + index + transfer.offset
    return [start + at for at in range(transfer.width * len(transfer.registers))]


def disagreements(core, instruction, in_block=False):
    """Each state is run twice, the second time with new values in all that is said to be unread."""
    random, transfer = Random(instruction.encoding), instruction.transfer
    written = {*instruction.written, *instruction.flags_written}
    read = {*instruction.read, *instruction.flags_read, *instruction.flags_tested} - {"pc"}
    code = (NOP + IT_EQ) * in_block + instruction.encoding
    core.load(code)
    for _ in range(TRIALS):
        state = random_state(random) | ({"Z": 1} if in_block else {})
        if transfer:
            state |= {x: 4 * random.randrange(64) for x in filter(None, [transfer.index_register])}
            state |= {x: BASE + 4 * random.randrange(64) for x in {transfer.base} - {"pc"}}
        after, accesses = core.run(state), core.accesses
        for name in state.keys() - written - {*instruction.flags_maybe_written}:
            if after[name] != state[name]:
                yield f"writes {name}"
        if after["pc"] != CODE + len(code) and not instruction.writes_pc:
            yield "writes pc"

        expected = transferred(transfer, state) if transfer else []
        expected = [x + 4 * (in_block and transfer.base == "pc") for x in expected]
        may_fail = instruction.name.startswith("strex")  # as it does here, after no LDREX
        if [x[:2] for x in accesses] != [(transfer.is_store, x) for x in expected if not may_fail]:
            yield "moves other bytes"
        if (
            transfer
            and transfer.step
            and after[transfer.base] - state[transfer.base] != transfer.step
        ):
            yield "takes another step"

        kept = {name: state[name] for name in (*read, *instruction.flags_maybe_written)}
        again = core.run(random_state(random) | {"sp": 2 * BASE} | kept)
        for name in *written, *instruction.flags_maybe_written, "pc":
            if again[name] != after[name]:
                yield f"{name} depends on more"
        if [x for x in core.accesses if x[0]] != [x for x in accesses if x[0]]:
            yield "stores more"


def form(instruction):
    """What instructions have in common if they differ only in their registers and numbers."""
    text = re.sub(r"\{.*\}", "{}", instruction.text())
    text = re.sub(r"\b(r\d+|lr)\b|(?<=\b[sd])\d+\b|0x\w+|(?<=[#-])\d+", "", text)
    return text, instruction.size, instruction.flags_written


def wrong(core, encodings):
    """What is wrong with each form, in an IT block and outside one, and how many forms ran."""
    found, ran = {}, set()
    forms = {form(x): x for x in map(decode, encodings) if not x.block}
    for outside in forms.values():
        may_be_in_block = outside.name not in ("b", "cbz", "cbnz") and outside.encoding[1]
        for state in [0, *it_states(IT_EQ)][: 1 + bool(may_be_in_block)]:
            instruction = decode(outside.encoding, state)
            try:
                faults = set(disagreements(core, instruction, bool(state)))
            except unicorn.UcError:
                continue  # this core lacks it
            ran.add(outside)
            if faults:
                found[instruction.text() + " in an IT block" * bool(state)] = faults
    return found, len(ran)


def test_every_form_in_the_library(core, backends):
    images = [backends("unicorn", x).image for x in ("default", "cacheless")]
    encodings = {
        image.instruction_at(address).encoding: None
        for image in images
        for function in (x.name for x in image.symbol_table if x.is_function)
        for address in image.instruction_addresses(function)
    }
    faults, count = wrong(core, encodings)
    assert faults == {} and count > 150


def is_predictable(instruction):
    """Arm leaves open most uses of pc and sp in 32 bits, and one register in two roles."""
    names, encoding = instruction.registers, instruction.encoding
    if (transfer := instruction.transfer) and "[" in instruction.text():
        names += (transfer.base, transfer.index_register)
    if len({*names}) < len(names) or {"pc", "sp"} & {*names}:
        return False
    if re.match(r"clz|rev|rbit", instruction.name) and instruction.size == 4:
        return (encoding[0] ^ encoding[2]) & 15 == 0  # these name their source twice
    # Capstone reads some undefined encodings as Neon, which no Cortex-M has.
    return instruction.name and not re.search(r"\.\w+ \{?[dq]\d", instruction.text())


def test_random_encodings(core):
    random = Random(0)
    narrow = (x.to_bytes(2, "little") for x in range(0, 0xE800, 13))
    firsts = (random.randrange(0xE800, 0x10000) for _ in range(30_000))
    # Many instructions have four ones where others name a register.
    halves = ((x, random.getrandbits(16) | random.choice((0, 0xF000, 0xF00))) for x in firsts)
    wide = (x.to_bytes(2, "little") + y.to_bytes(2, "little") for x, y in halves)
    faults, count = wrong(core, [x for x in (*narrow, *wide) if is_predictable(decode(x))])
    assert faults == {} and count > 250


RARE = """mrs r0, apsr; msr apsr_nzcvq, r1; msr apsr_g, r1; vmrs APSR_nzcv, fpscr; vmov r0, r1, d2
    vmov d2, r0, r1; vmov s1, s2, r0, r1; vmov r0, r1, s1, s2; vmov.f32 s0, s1
    tbb [r0, r1]; tbh [r0, r1, lsl #1]; rrxs r0, r1; sel r0, r1, r2; vcvtt.f16.f32 s0, s1
    vfms.f32 s0, s1, s2; strex r0, r1, [r2]; ldrex r0, [r1]; pop {r4, pc}; ldr pc, [r0], #4
    add r0, pc; add r0, sp; mov pc, r0; blx r3; vpush {d8-d9}; vldmdb r0!, {s1-s3}"""


def test_rare_forms(core):
    source = f".syntax unified; .global rare; .thumb_func; rare: {RARE}\n".encode()
    toolchain = cross_toolchain("gcc", "cortex-m4", use_fpu=True)
    image = Firmware(toolchain, {"rare.S": source}, []).link(["rare"])
    encodings = [image.instruction_at(x).encoding for x in image.instruction_addresses("rare")]
    assert wrong(core, encodings) == ({}, len(re.split("[;\n]", RARE)))


def test_the_conditions_of_every_it_block(core):
    """Instruction n of the block is `movs rn, #1`, which in a block sets no flags."""
    body, random = b"".join(bytes([1, 0x20 + number]) for number in range(4)), Random(0)
    for first, mask in product(range(len(CONDITIONS)), range(1, 16)):
        encoding = bytes([first << 4 | mask, 0xBF])
        states = it_states(encoding)
        block = [decode(body[2 * number :][:2], state) for number, state in enumerate(states)]
        assert decode(encoding).block == tuple(x.condition for x in block)
        state = random_state(random) | {f"r{number}": 0 for number in range(4)}
        core.load(encoding + body[: 2 * len(block)])
        after = core.run(state)
        for number, instruction in enumerate(block):
            # A branch on its condition goes 8 bytes on, and needs only the flags that are tested.
            core.load(bytes([2, 0xD0 + instruction.condition]))
            flags = {flag: state[flag] for flag in instruction.flags_tested}
            assert after[f"r{number}"] == (core.run(random_state(random) | flags)["pc"] == CODE + 8)


@pytest.mark.parametrize(
    ("encoding", "change", "fault"),
    [
        ("4841", {"flags_read": ()}, "r0 depends on more"),  # adcs r0, r1
        ("4841", {"read": ("r1",)}, "r0 depends on more"),
        ("4841", {"flags_written": ("N", "Z", "C")}, "writes V"),
        ("0840", {"flags_written": ("N", "Z", "C")}, "C depends on more"),  # ands r0, r1
        ("02c8", {"written": ("r1",)}, "writes r0"),  # ldm r0!, {r1}
        ("0160", {"read": ("r0",)}, "stores more"),  # str r1, [r0]
        ("0160", {"transfer": decode(b"\x41\x60").transfer}, "moves other bytes"),
        ("02e0", {"writes_pc": False}, "writes pc"),  # b
    ],
)
def test_a_wrong_rule_is_seen(core, encoding, change, fault):
    instruction = decode(bytes.fromhex(encoding))
    assert [*disagreements(core, instruction)] == []
    assert fault in disagreements(core, replace(instruction, **change))
