"""The self-test, the benchmark and the interrupt stress of native/examples/."""

import re

import pytest
from programs import GROUP_CALLS, PUBLIC_CALLS, SELF_TEST, boot, examples, firmware, link_and_boot
from support import in_long_run

from ed25519m4.build import Build
from ed25519m4.build.cpus import Board
from ed25519m4.profiles import PROFILES
from tools import known_answers

BENCHMARK = examples("benchmark.c", *SELF_TEST)
INTERRUPTS = examples("interrupts.c", *SELF_TEST)
# Time is counted in instructions: a tick can then fall on any of them, and runs repeat exactly.
EXACT_TIME = ("-icount", "shift=5")


def edited(files, name, old, new):
    path = f"harness/{name}"
    assert files[path].count(old) == 1
    return files | {path: files[path].replace(old, new)}


def test_known_answers_are_fresh():
    stale = "run: python -m tools.known_answers"
    assert known_answers.PATH.read_text() == known_answers.source(), stale


def test_self_test_makes_every_call_of_the_main_header():
    source = BENCHMARK["harness/self_test.c"].decode()
    assert set(re.findall(r"\b(ed25519m4_\w+)\(", source)) == {*PUBLIC_CALLS} - {*GROUP_CALLS}


def test_self_test_sees_a_wrong_answer():
    wrong = edited(BENCHMARK, "known_answers.c", b".shared = {\n", b".shared = {\n1 ^ ")
    status, text = link_and_boot(firmware(wrong))
    assert status == 1
    assert set(text.splitlines()) == {
        "WRONG: x25519",
        "WRONG: x25519_protected",
        "self-test: FAILED",
    }


@pytest.mark.parametrize("chip", ["stm32f407", "stm32f411", "stm32l476"])
def test_benchmark_runs_from_an_stm32s_memory_and_says_that_no_counter_runs(chip):
    board = Board("netduinoplus2", chip)  # an STM32F405
    image = firmware(BENCHMARK).link(["board_reset"], board.scripts)
    assert image.regions[0].start == 0x0800_0000
    assert image.symbols["board_stack_top"] == (0x2001_8000 if chip == "stm32l476" else 0x2002_0000)
    status, text = boot(image.path, board)
    assert (status, text.splitlines()) == (
        0,
        ["self-test: passed", "no cycle counter runs here, so nothing is timed"],
    )


@pytest.mark.parametrize("profile", ["default", *in_long_run("cacheless")])
def test_every_result_is_right_under_fast_interrupts(profile):
    program = firmware(INTERRUPTS, Build(PROFILES[profile]))
    status, text = link_and_boot(program, options=EXACT_TIME)
    pattern = r"(\d+) interrupts\nthread: (\d+) checks, 0 wrong\nhandler: (\d+) checks, 0 wrong\n"
    assert status == 0, text
    interrupts, in_thread, in_handler = map(int, re.fullmatch(pattern, text).groups())
    assert interrupts >= 4000 and in_thread >= 20 and in_handler >= 200


def test_the_stress_sees_fpu_registers_that_are_not_saved():
    start = b"    self_test_start(&thread, 0);"
    careless = edited(INTERRUPTS, "interrupts.c", start, b"BOARD_REGISTER(0xe000ef34) = 0;" + start)
    program = firmware(careless, Build(PROFILES["cacheless"]))
    status, text = link_and_boot(program, options=EXACT_TIME)
    assert status == 1 and text.startswith(("WRONG", "fault"))
