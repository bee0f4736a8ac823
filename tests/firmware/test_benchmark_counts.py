"""The benchmark firmware prints its counts, on a core whose DWT reads the meter."""

import re

import pytest
from programs import SELF_TEST, examples, firmware
from unicorn import UC_HOOK_INTR, arm_const

from ed25519m4.backends.machine import ARENA, Machine
from ed25519m4.meter import metered

SYSTEM, DWT_CYCLES, SYS_WRITE0 = 0xE000_0000, 0x1004, 4
R0, R1, PC = arm_const.UC_ARM_REG_R0, arm_const.UC_ARM_REG_R1, arm_const.UC_ARM_REG_PC


def test_each_count_is_that_of_its_call():
    scripts = ("boards/stm32f407.ld", "sections.ld")
    machine = Machine(firmware(examples("benchmark.c", *SELF_TEST)).link(["board_reset"], scripts))
    console = []

    def semihost(engine, *_):
        operation, text, pc = engine.reg_read_batch([R0, R1, PC])
        assert operation == SYS_WRITE0
        while character := engine.mem_read(text, 1)[0]:
            console.append(chr(character))
            text += 1
        engine.reg_write(PC, pc + 2 | 1)

    with metered(machine) as meter:
        read = lambda engine, at, *_: meter.elapsed * (at == DWT_CYCLES)  # noqa: E731
        machine.engine.mmio_map(SYSTEM, 1 << 16, read, None, lambda *_: None, None)
        machine.engine.hook_add(UC_HOOK_INTR, semihost)
        assert machine.call("board_main") == 0
        machine.engine.mem_write(ARENA, bytes(range(96)))
        machine.call("ed25519m4_x25519", [ARENA, ARENA + 32, ARENA + 64])
    counts = {name: int(count) for count, name in re.findall(r"(\d+)  (\S.*)", "".join(console))}
    # The firmware adds only the setting up of the arguments.
    assert len(counts) > 20 and counts["x25519"] == pytest.approx(meter.calls[-1].cycles, abs=100)
