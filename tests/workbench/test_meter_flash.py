"""Each rule of the flash model on a tiny program, with its stalls worked out from the rule."""

from dataclasses import replace

import pytest

from ed25519m4 import Ed25519PrivateKey, measure
from ed25519m4.backends.machine import ARENA, Machine
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.errors import Error
from ed25519m4.meter import metered
from ed25519m4.meter.chips import CHIPS, Chip
from ed25519m4.profiles import PROFILES

TOY = Chip("Toy", 100, wait_states=3, line_bytes=16, code_lines=2, data_lines=2, prefetch=False)
PREFETCH = {"prefetch": True}
THREE_LAPS = "movs r2, #3; 1: .rept 8; nop; .endr; subs r2, #1; bne 1b"

# A program, how the chip differs from TOY, and the stalls. Each starts a line and ends in `bx lr`.
# r0 points to the start of a line of flash, and r1 to RAM. The first line of code always costs 3.
RULES = {
    "one line": ("nop", {}, 3),
    "no wait states": ("ldm r0!, {r1-r3}", {"wait_states": 0, "data_lines": 0}, 0),
    "three lines": (".rept 16; nop; .endr", {}, 3 * 3),
    "five shorter lines": (".rept 16; nop; .endr", {"line_bytes": 8}, 5 * 3),
    "an instruction that ends in the next line": (
        "b 1f; 2: bx lr; .rept 5; nop; .endr; 1: b.w 2b",
        {},
        2 * 3,
    ),
    "a line that an IT skips": (
        "cmp r0, #0; itttt eq; .rept 4; addeq.w r2, r2, #1; .endr",
        {"line_bytes": 8},
        3 * 3,
    ),
    "a loop of two lines that fits": (THREE_LAPS, {}, 2 * 3),
    "a loop of two lines that does not": (THREE_LAPS, {"code_lines": 1}, 3 * 2 * 3),
    # Eight instructions take longer than the four cycles in which the next line is read.
    "prefetch keeps up with 16-bit code": (".rept 16; nop; .endr", PREFETCH, 3),
    # A line takes six cycles to read and four to run, so each of three more lines is two late.
    "prefetch falls behind 32-bit code": (
        ".rept 12; nop.w; .endr",
        PREFETCH | {"wait_states": 5},
        5 + 3 * 2,
    ),
    # The first line is read in cycles 0 to 3 and the second in 4 to 7. The branch asks for the
    # third in cycle 5, and it is read in 8 to 11.
    "a branch waits for a useless prefetch": ("b 1f; .balign 32; 1:", PREFETCH, 3 + 6),
    # The same, but the load asks in cycle 3.
    "a load waits for a prefetch": ("ldr r2, [r0]", PREFETCH, 3 + 8),
    "RAM does not wait": ("ldr r2, [r1]; push {r4}; pop {r4}", {}, 3),
    # The flash is still busy in the cycle of the first instruction, hence each nop.
    "a literal": ("nop; ldr r2, =0x12345678", {}, 3 + 3),
    "two loads from a line": ("nop; ldr r2, [r0]; ldrb r2, [r0, #15]", {}, 3 + 3),
    "the same, uncached": ("nop; ldr r2, [r0]; ldrb r2, [r0, #15]", {"data_lines": 0}, 3 + 2 * 3),
    # The second line is asked for as the first arrives, which is a cycle before the flash is free.
    "a multiple load from two lines": ("adds r0, #12; ldm r0!, {r1-r3}", {}, 3 + 3 + 4),
    "an unaligned load from two lines": ("nop; ldr r2, [r0, #14]", {}, 3 + 3 + 4),
    # Of lines 0, 1, 0, 2, 0, 1, both returns to 0 hit. Dropping the oldest line would miss one.
    "the least recently used line goes": (
        "nop; .irp line, 0, 1, 0, 2, 0, 1; ldr r2, [r0, #16 * \\line]; .endr",
        {},
        3 + 4 * 3,
    ),
    "only the load that an IT runs": (
        "cmp r0, #0; ite ne; ldrne r2, [r0]; ldreq r2, [r0, #16]; ldr r2, [r0, #32]",
        {},
        3 + 2 * 3,
    ),
}


def symbol(rule):
    return f"program{list(RULES).index(rule)}"


@pytest.fixture(scope="module")
def machine():
    source = ".syntax unified\n.thumb\n.text\n"
    for rule, (body, _, _) in RULES.items():
        name = symbol(rule)
        lines = body.replace("; ", "\n")
        source += f".balign 32; .global {name}; .thumb_func; {name}:\n{lines}\nbx lr; .ltorg\n"
    source += ".balign 16; table: .space 48\n"
    toolchain = cross_toolchain("gcc", "cortex-m4", use_fpu=False)
    return Machine(Firmware(toolchain, {"programs.S": source.encode()}, []).link(["program0"]))


def run(machine, chip, *rules):
    with metered(machine, chip) as meter:
        for rule in rules:
            machine.call(symbol(rule), [machine.image.symbols["table"], ARENA])
    return meter


@pytest.mark.parametrize("rule", RULES)
def test_flash_rule(machine, rule):
    _, changes, stalls = RULES[rule]
    meter = run(machine, replace(TOY, **changes), rule)
    assert meter.stalls == stalls
    assert meter.cycles == run(machine, None, rule).cycles + stalls


def test_each_call_starts_cold_and_stalls_add_up_by_function(machine):
    meter = run(machine, TOY, "a literal", "a literal", "three lines")
    assert [call.stalls for call in meter.calls] == [6, 6, 9]
    assert meter.stalls_by_function() == {symbol("a literal"): 12, symbol("three lines"): 9}
    assert meter.by_function().total() == meter.cycles


def test_indexed_lookup_turns_the_data_cache_off():
    chip = CHIPS["stm32f407"]
    assert chip.running(PROFILES["default"]) == chip
    assert chip.running(PROFILES["cacheless"]) == replace(chip, data_lines=0)


def test_chip_must_have_the_core_of_the_build(machine):
    with pytest.raises(Error, match="is a Cortex-M4, and this build is for cortex-m3"):
        run(Machine(machine.image, "cortex-m3"), TOY)


@pytest.mark.parametrize("profile", ["default", "cacheless"])
def test_measure_takes_a_chip(profile):
    key = Ed25519PrivateKey(bytes(32), backend="unicorn", profile=profile)
    with measure() as plain, measure(chip="STM32F407") as on_chip:
        key.sign(b"message")
    with metered(key.backend.machine, CHIPS["stm32f407"].running(PROFILES[profile])) as meter:
        key.sign(b"message")
    assert on_chip.calls == meter.calls
    assert plain.stalls == 0 < on_chip.stalls == on_chip.cycles - plain.cycles


def test_measure_names_the_chips_that_it_knows():
    with pytest.raises(Error, match="choose from stm32f407, stm32l476"), measure(chip="z80"):
        pass
