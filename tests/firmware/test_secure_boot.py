"""The firmware guide's first section, word for word, and then what its loader must refuse."""

import os
import struct
import sys
from functools import cache
from pathlib import Path

import pytest
from programs import boot, tool
from support import code_blocks

from ed25519m4.backends.qemu_system import BOARD_SUPPORT
from ed25519m4.build import NATIVE
from ed25519m4.build.cpus import BOARDS, Board
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.toolchain import cross_toolchain

SLOT_ADDRESS = SLOT_SIZE = 0x20000
HEADER_SIZE = 0x400
STARTED = "loader: the signature is good\napplication: running\n"
WRONG, NO_SIGNATURE = "the signature is wrong", "no signature follows the image"
LENGTHS = "the header's lengths do not fit the slot"


@pytest.fixture(scope="module", autouse=True)
def installed_commands():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        yield


@pytest.fixture(scope="module")
def guide(tmp_path_factory):
    """The folder in which the guide's commands ran, and what they printed."""
    folder = tmp_path_factory.mktemp("guide")
    _installation, commands, *_ = code_blocks("firmware.md", "sh")
    return folder, tool("sh", "-ec", f"exec </dev/null 2>&1\n{commands}", folder=folder)


@pytest.fixture(scope="module")
def image(guide):
    return (guide[0] / "signed.bin").read_bytes()


@pytest.fixture
def load(guide, tmp_path):
    """Boots the loader with these bytes in the slot, whose rest is erased."""

    def run(content):
        (tmp_path / "slot").write_bytes(content.ljust(SLOT_SIZE, b"\xff"))
        device = f"loader,file={tmp_path / 'slot'},addr={SLOT_ADDRESS}"
        return boot(guide[0] / "build/boot_loader.elf", options=["-device", device])

    return run


@pytest.fixture
def sign(guide, tmp_path):
    def run(*options, key="key.pem", padding=0):
        body, signed = tmp_path / "body.bin", tmp_path / "signed.bin"
        body.write_bytes((guide[0] / "build/application.bin").read_bytes() + bytes(padding))
        layout = f"--header-size {HEADER_SIZE} --pad-header --slot-size {SLOT_SIZE} --version 2"
        tool("imgtool", "sign", "--key", guide[0] / key, *layout.split(), *options, body, signed)
        return signed.read_bytes()

    return run


def refused(reason):
    return 1, f"loader: refused, because {reason}\n"


def flipped(content, offset):
    changed = bytearray(content)
    changed[offset] ^= 1
    return bytes(changed)


def test_the_guide_ends_as_it_says(guide):
    assert guide[1].endswith(STARTED)
    assert code_blocks("firmware.md", "text")[0] == STARTED


def test_the_guide_builds_a_benchmark_that_runs(guide):
    status, text = boot(guide[0] / "build/benchmark.elf")
    assert status == 0 and text.startswith("self-test: passed")


def test_a_large_image_with_protected_tlvs_starts_until_they_change(load, sign):
    image = sign("--pure", "--security-counter", "7", padding=100_001)
    assert load(image) == (0, STARTED)
    protected_size, body_size = struct.unpack_from("<HI", image, 10)
    assert protected_size
    assert load(flipped(image, HEADER_SIZE + body_size + protected_size - 4)) == refused(WRONG)
    assert load(flipped(image, HEADER_SIZE + body_size - 1)) == refused(WRONG)


@pytest.mark.parametrize(
    "offset",
    [20, 100, HEADER_SIZE, HEADER_SIZE + 300, -64, -32],
    ids=["version", "header padding", "stack pointer", "body", "R", "S"],
)
def test_a_changed_bit_is_refused(load, image, offset):
    assert load(flipped(image, offset)) == refused(WRONG)


def test_another_key_is_refused(load, sign, tmp_path):
    tool("imgtool", "keygen", "--key", tmp_path / "other.pem", "--type", "ed25519")
    assert load(sign("--pure", key=tmp_path / "other.pem")) == refused(WRONG)


def test_a_signature_of_the_digest_is_refused(load, sign):
    assert load(sign()) == refused(WRONG)


@pytest.mark.parametrize(
    ("kept", "reason"),
    [
        (0, "the slot holds no image"),
        (32, NO_SIGNATURE),
        (HEADER_SIZE + 100, NO_SIGNATURE),
        (-68, NO_SIGNATURE),
        (-16, WRONG),
    ],
)
def test_a_truncated_image_is_refused(load, image, kept, reason):
    assert load(image[:kept]) == refused(reason)


@pytest.mark.parametrize(
    ("field", "lie", "reason"),
    [
        ("header", lambda size: 0, LENGTHS),
        ("header", lambda size: 0xFFFF, LENGTHS),
        ("protected", lambda size: 4, NO_SIGNATURE),
        ("protected", lambda size: 0xFFFF, NO_SIGNATURE),
        ("body", lambda size: 0, LENGTHS),
        ("body", lambda size: size - 4, NO_SIGNATURE),
        ("body", lambda size: size + 4, NO_SIGNATURE),
        ("body", lambda size: SLOT_SIZE - HEADER_SIZE, NO_SIGNATURE),
        ("body", lambda size: SLOT_SIZE - HEADER_SIZE + 1, LENGTHS),
        ("body", lambda size: 2**32 - HEADER_SIZE + 32, LENGTHS),
        ("TLV area", lambda size: size - 1, NO_SIGNATURE),
        ("TLV area", lambda size: 0, NO_SIGNATURE),
        ("first TLV", lambda size: 0xFFFF, NO_SIGNATURE),
        ("signature", lambda size: 63, NO_SIGNATURE),
        ("flags", lambda flags: 0x10, "the image is not plain code that runs in place"),
    ],
)
def test_a_length_that_lies_is_refused(load, image, field, lie, reason):
    tlvs = HEADER_SIZE + struct.unpack_from("<I", image, 12)[0]
    form, offset = {
        "header": ("<H", 8),
        "protected": ("<H", 10),
        "body": ("<I", 12),
        "flags": ("<I", 16),
        "TLV area": ("<H", tlvs + 2),
        "first TLV": ("<H", tlvs + 6),
        "signature": ("<H", len(image) - 66),
    }[field]
    changed = bytearray(image)
    struct.pack_into(form, changed, offset, lie(*struct.unpack_from(form, image, offset)))
    assert load(bytes(changed)) == refused(reason)


def test_lengths_that_lie_and_still_add_up_are_refused(load, image):
    changed = bytearray(image)
    struct.pack_into("<HI", changed, 10, 4, struct.unpack_from("<I", image, 12)[0] - 4)
    assert load(bytes(changed)) == refused(WRONG)


# Calls the address in the slot's second word: once before the loader starts, and again when the
# loader prints its refusal. The function that calls is one that asks to lie in RAM.
PROBE = """#include "board.h"
extern const uint8_t board_flash_start[];
#define TARGET *(const uint32_t *)((uintptr_t)board_flash_start + SLOT_OFFSET + 4)
void board_on_fault(uint32_t exception, uint32_t pc) {
    board_print(pc + 1 == TARGET ? "forbidden\\n" : "another fault\\n");
    board_exit(exception);
}
__attribute__((noinline, section(".RamFunc"))) static void jump(void) {
    ((void (*)(void))TARGET)();
    board_print("ran\\n");
}
#define board_print(text) ((void)(text), jump())
#define board_main loader_main
#include "boot_loader.h"
#undef board_main
int board_main(void) { jump(); return loader_main(); }
"""
# The core, the board, and where it has flash, that flash's alias, and RAM. QEMU has no Armv6-M core
# with an MPU, so that build runs on an M4, whose MPU takes the same settings.
CHIPS = {
    "stm32f405": ("cortex-m4", Board("netduinoplus2", "stm32f407"), 0x0800_0000, 0, 0x2001_0000),
    "an386": ("cortex-m4", BOARDS["cortex-m4"], 0, 0x40_0000, 0x2001_0000),
    "an386, armv6-m": ("cortex-m0plus", BOARDS["cortex-m4"], 0, 0x40_0000, 0x2001_0000),
    "an505": ("cortex-m33", BOARDS["cortex-m33"], 0x1000_0000, 0, 0x3801_0000),
    "an505, far RAM": ("cortex-m33", BOARDS["cortex-m33"], 0x1000_0000, 0, 0x8000_0000),
}


@cache
def probed_loader(cpu, board):
    """It refuses the slot before it calls the library, so it is linked without."""
    files = {
        "harness/probe.c": PROBE.encode(),
        "harness/boot_loader.h": (NATIVE / "examples/boot_loader.c").read_bytes(),
        "harness/ed25519m4.h": (NATIVE / "include/ed25519m4.h").read_bytes(),
    }
    sizes = {"SLOT_OFFSET": SLOT_ADDRESS, "SLOT_SIZE": SLOT_SIZE, "HEADER_SIZE": HEADER_SIZE}
    flags = ["-O2", *(f"-D{name}={size}" for name, size in sizes.items())]
    calls = "verify_init", "verify_update", "verify_final_prepared", "verdict_protected"
    symbols = "".join(f"ed25519m4_{name} = board_exit;" for name in calls)
    symbols += f"boot_key = 0; slot_offset = {SLOT_ADDRESS};"
    memory, sections = board.scripts
    firmware = Firmware(cross_toolchain("gcc", cpu, False), files, flags, BOARD_SUPPORT)
    return firmware.link(["board_reset"], [memory, "../examples/boot_loader.ld", sections], symbols)


@pytest.mark.parametrize("place", ["slot", "alias", "RAM"])
@pytest.mark.parametrize("chip", CHIPS)
def test_once_the_loader_has_started_no_code_runs_outside_it(chip, place, tmp_path):
    cpu, board, flash, alias, ram = CHIPS[chip]
    target = {"slot": flash + SLOT_ADDRESS, "alias": alias + SLOT_ADDRESS, "RAM": ram}[place]
    (tmp_path / "code").write_bytes(struct.pack("<2HI", 0x4770, 0, target | 1))  # bx lr
    devices = (f"loader,file={tmp_path / 'code'},addr={at}" for at in (flash + SLOT_ADDRESS, ram))
    options = [word for device in devices for word in ("-device", device)]
    assert boot(probed_loader(cpu, board).path, board, options) == (1, "ran\nforbidden\n")
