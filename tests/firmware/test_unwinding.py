"""The assembly's unwind information: beside the real stack at every instruction, and in gdb."""

import re
import shlex
import subprocess
from collections import Counter
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest
from cffi import FFI
from programs import M4, SELF_TEST, examples, firmware, tool
from support import in_long_run
from unicorn import UC_HOOK_CODE
from unwinder import LR, SP, Unwinder

from ed25519m4.backends import open_backend
from ed25519m4.backends.hooks import Hook
from ed25519m4.backends.machine import RETURN
from ed25519m4.bench.operations import KERNELS, OPERATIONS
from ed25519m4.build import Build
from ed25519m4.build.program import Program
from ed25519m4.build.toolchain import host_toolchain
from ed25519m4.image.description import assembly_addresses
from ed25519m4.profiles import PROFILES

GATE = Path(__file__).with_name("unwinding") / "gate.c"
# An instruction is checked on its first two visits, and a later one.
CHECKED_VISITS = (0, 1, 20)
EVERY_VISIT = 2**64 - 1


@cache
def load_gate():
    ffi = FFI()
    declared, _, _ = GATE.read_text().partition("<stdint.h>")[2].partition(" {\n    (void)")
    ffi.cdef(declared + ";")
    program = Program(host_toolchain(), {GATE.name: GATE.read_bytes()}, ["-O2"])
    return ffi, ffi.dlopen(str(program.link(".so", ["-shared"])))


class Checker:
    """Follows the real calls and returns, and compares them with what unwinding finds."""

    def __init__(self, machine):
        self.unwinder, self.image = Unwinder(machine), machine.image
        self.assembly = set(assembly_addresses(self.image))
        self.visits, self.wrong, self.calls, self.errors = Counter(), set(), [], []
        (code,) = (region for region in self.image.regions if region.is_code)
        self.start = code.start
        addresses = filter(self.image.is_code, range(code.start, code.stop, 2))
        # This also takes the second halves of instructions, at which no hook runs.
        self.call_sites = {
            x for x in addresses if self.image.instruction_at(x).name in ("bl", "blx")
        }

        ffi, library = load_gate()
        self.wanted = ffi.new("uint64_t[]", code.size // 2 + 2)
        for address in self.assembly:
            self.want(address, sum(1 << visit for visit in CHECKED_VISITS))
        for address in self.call_sites:
            self.want(address, EVERY_VISIT)
        self.callback = ffi.callback(
            "void(uint32_t, uint32_t)", self.visit, onerror=lambda *x: self.errors.append(x)
        )
        self.gate = ffi.new("struct gate *", [self.start, self.wanted, self.callback])
        within = self.start, code.stop - 1
        self.hook = Hook(UC_HOOK_CODE, library.gate_on_instruction, self.gate, within)

    def want(self, address, visits):
        self.wanted[(address - self.start) // 2] = visits

    @contextmanager
    def observe(self, function):
        self.calls = [(RETURN, self.unwinder.registers())]
        yield
        assert not self.errors

    def visit(self, address, size):
        if address == self.calls[-1][0]:
            self.calls.pop()
        if address in self.assembly and self.visits[address] < len(CHECKED_VISITS):
            self.visits[address] += 1
            if not self.unwinds(address):
                self.wrong.add(address)
        if address in self.call_sites:
            self.calls.append((address + size, self.unwinder.registers()))
            self.want(address + size, EVERY_VISIT)

    def unwinds(self, address):
        """Each frame gives the real return address and sp, and the caller in C its r4 to r11."""
        registers = self.unwinder.registers()
        for return_address, real in reversed(self.calls):
            registers = self.unwinder.caller(address, registers)
            if not registers or (registers[LR], registers[SP]) != (return_address | 1, real[SP]):
                return False
            address = return_address - 2  # within the call
            if address - 2 not in self.assembly:
                return all(registers[number] == real[number] for number in range(4, 12))
        return False


def checked(profile, operations, **build):
    """The functions with wrong unwind information, and the instructions that never ran."""
    with open_backend("unicorn", PROFILES[profile], **build) as backend:
        checker = Checker(backend.machine)
        cases = [operation.case(backend, "") for operation in operations]
        with backend.machine.observed(checker.observe, checker.hook):
            for case in cases:
                assert case()
    never_ran = (address for address in checker.assembly if not checker.visits[address])
    return ([*map(backend.image.describe, sorted(x))] for x in (checker.wrong, never_ran))


@pytest.mark.parametrize(
    ("profile", "compiler", "cpu"),
    [
        ("default", "gcc", "cortex-m4"),
        *in_long_run(
            ("default", "gcc", "cortex-m0plus"),
            ("small", "clang", "cortex-m4"),
            ("cacheless", "clang", "cortex-m4"),
            ("default", "gcc", "cortex-m3"),
            ("small", "clang", "cortex-m0plus"),
        ),
    ],
)
def test_every_instruction_unwinds_to_its_real_callers(profile, compiler, cpu):
    names = (
        "sha512",
        "keygen",
        "verify",
        "verify_prepared",
        "keygen_protected",
        "sign_protected",
        "x25519_protected",
    )
    operations = [*(OPERATIONS[name] for name in names), *KERNELS.values()]
    wrong, never_ran = checked(profile, operations, compiler=compiler, cpu=cpu)
    assert wrong == []
    assert never_ran == []


@pytest.mark.parametrize(
    ("file", "old", "new", "count"),
    [
        # Each of the first two is wrong for one instruction.
        (
            "field_kernels.S",
            "    PUSHED  others=1\n    sub     sp, #FRAME\n",
            "    sub sp, #FRAME\n PUSHED others=1\n",
            1,
        ),
        (
            "spill.inc",
            "    SPILL   lr, \\word\n",
            " .cfi_offset lr, 4 * \\word\n SPILL lr, \\word\n",
            1,
        ),
        ("field_kernels.S", "    PUSHED  others=1\n", " PUSHED others=1\n .cfi_restore r7\n", None),
    ],
    ids=["late", "early", "a saved register"],
)
def test_wrong_information_is_seen(file, old, new, count, planted):
    source, _ = planted(f"src/kernels/armv7em/{file}", old, new)
    wrong, _ = checked("default", [KERNELS["multiply"]], source=source)
    assert len(wrong) == count if count else len(wrong) > 100


@pytest.mark.parametrize("profile", ["default", "cacheless"])
def test_a_backtrace_in_gdb_reaches_main_at_no_cost_in_flash(profile):
    program = firmware(examples(*SELF_TEST, "benchmark.c"), Build(PROFILES[profile]))
    image = program.link(["board_reset"], M4.scripts).path
    # gdb talks to QEMU over a pipe. It stops deep in a multiplication, where lr holds data.
    qemu = shlex.join(["qemu-system-arm", *M4.options(image), "-S", "-gdb", "stdio"])
    steps = (
        f"target remote | {qemu}",
        "break em4_accumulator_multiply",
        "continue",
        "stepi 60",
        "backtrace",
        "kill",
    )
    command = ["gdb-multiarch", "-batch", "-nx", *(f"-ex={step}" for step in steps), image]
    # Its exit status depends on whether QEMU answers the kill before it closes the pipe.
    report = subprocess.run(command, capture_output=True, text=True, timeout=300).stdout
    frames = re.findall(r"^#\d+ +(?:0x\w+ in )?(\S+)", report, re.MULTILINE)
    assert frames[0].startswith("em4_accumulator_multiply") and "board_main" in frames, report
    assert "??" not in frames and any(name.startswith("ed25519m4_") for name in frames), report
    assert "eh_frame" not in tool("arm-none-eabi-objdump", "-h", image)
