"""A linker script may put any routine anywhere, however far from those that it calls."""

import re

import pytest
from programs import SELF_TEST, boot, examples, firmware
from support import code_blocks, in_long_run

from ed25519m4 import bench
from ed25519m4.backends.declarations import declarations
from ed25519m4.backends.unicorn import UnicornBackend, image_of
from ed25519m4.build import Build
from ed25519m4.build.cpus import Board
from ed25519m4.build.firmware import HARNESS, Firmware
from ed25519m4.checks.fuzz import OPERATIONS
from ed25519m4.checks.fuzz.cases import generate
from ed25519m4.checks.fuzz.session import Session
from ed25519m4.image.description import description_of
from ed25519m4.meter.chips import CHIPS
from ed25519m4.profiles import PROFILES
from tools.figures import ram

REGIONS = 8
FIRST_REGION, DISTANCE = 0x0800_0000, 0x0200_0000  # a branch reaches 16 MB
KERNELS = [name for name in OPERATIONS if name.startswith("em4_") and not OPERATIONS[name].long]


def scattered(build, digit):
    """Links each routine into the region that one octal digit of its number names. Two routines
    differ in some digit, so between them the links put a veneer on every call."""
    routines = sorted(description_of(image_of(build)).assembly)
    assert REGIONS < len(routines) <= REGIONS**2
    script = "SECTIONS {\n"
    for region in range(REGIONS):
        patterns = " ".join(
            f"*(.text.{name})"
            for number, name in enumerate(routines)
            if number // REGIONS**digit % REGIONS == region
        )
        script += f".far{region} {FIRST_REGION + DISTANCE * region:#x} : {{ {patterns} }}\n"
    script += f".rest {FIRST_REGION + DISTANCE * REGIONS:#x} : {{ *(.text* .rodata*) }}\n"
    script += "/DISCARD/ : { *(.ARM.exidx*) } }\n"
    return Firmware.of(build).link([*declarations(build.source).functions], (), script)


def scattered_mismatch(build):
    with Session([], build) as session:
        for digit in 0, 1:
            backend = session.backends["unicorn"] = UnicornBackend(build, scattered(build, digit))
            backend.timeout = 2
            assert sum(bool(re.search("veneer|Thunk", name)) for name in backend.image.symbols) > 8
            cases = (
                case
                for name in KERNELS
                for case in generate(name, build.profile, 0, 1 + OPERATIONS[name].cases // 10)
            )
            if mismatch := session.mismatch(cases):
                return mismatch
    return None


# LLD's veneers overwrite r12. GNU ld's do so only in position-independent code.
@pytest.mark.parametrize(
    "build",
    [
        Build(compiler="clang"),
        *in_long_run(
            *(Build(PROFILES[name], compiler="clang") for name in ("small", "cacheless")),
            Build(compiler="gcc"),
            Build(PROFILES["paper"], compiler="clang"),
            Build(compiler="clang", optimization="3", cpu="cortex-m3"),
            Build(compiler="gcc", cpu="cortex-m0plus"),
            Build(compiler="clang", cpu="cortex-m0plus"),
        ),
    ],
    ids=lambda build: f"{build.profile.name}, {build.compiler}, {build.cpu}",
)
def test_a_veneer_on_every_call_changes_no_result(build):
    mismatch = scattered_mismatch(build)
    assert not mismatch, mismatch.explain()


def test_a_value_that_is_passed_in_r12_is_noticed(planted):
    call = "    b.w     em4_wipe_and_leave"
    planted("src/kernels/armv7em/common.inc", call, f"    mov r12, r1\n{call}")
    entry = "BEGIN em4_wipe_and_leave"
    source, _ = planted("src/kernels/armv7em/wipe_and_leave.S", entry, f"{entry}\n    mov r1, r12")
    assert scattered_mismatch(Build(compiler="clang", source=source))


STM32 = Board("netduinoplus2", "stm32f407")  # QEMU's STM32F405
BENCHMARK = examples("benchmark.c", *SELF_TEST)
RAM = range(0x2000_0000, 0x2002_0000)
IN_RAM_BUILDS = [("gcc", "default"), *in_long_run(("clang", "small"))]


def in_ram(compiler, profile):
    """A build with the flag that the docs give."""
    (flag,) = code_blocks("running-from-ram.md", "text")
    assert flag.strip() == f"-D{ram.IN_RAM}"
    return Build(PROFILES[profile], compiler=compiler, defines=(ram.IN_RAM,))


def assert_passes(image):
    status, text = boot(image.path, STM32)
    assert status == 0 and "self-test: passed" in text, text


@pytest.mark.parametrize(("compiler", "profile"), IN_RAM_BUILDS)
def test_the_assembly_boots_from_flash_and_runs_from_ram(compiler, profile):
    (line,) = code_blocks("running-from-ram.md", "ld")
    assert line.strip() in (HARNESS / "sections.ld").read_text()
    build = in_ram(compiler, profile)
    image = firmware(BENCHMARK, build).link(["board_reset"], STM32.scripts)
    for name in "em4_accumulator_multiply", "em4_sha512_blocks":
        assert image.symbols[name] in RAM
    assert image.symbols["ed25519m4_verify"] not in RAM
    assert image.symbols["board_data_image"] not in RAM  # so the reset code must copy it
    assert_passes(image)

    hash_alone = Firmware.of(build).link(["ed25519m4_sha512"], STM32.scripts)
    assert "em4_accumulator_multiply" not in hash_alone.symbols


@pytest.mark.parametrize(("compiler", "profile"), IN_RAM_BUILDS)
def test_a_script_without_the_section_leaves_the_assembly_in_flash(compiler, profile, tmp_path):
    script = tmp_path / "sections.ld"
    script.write_text(re.sub(r".*RamFunc.*", "", (HARNESS / "sections.ld").read_text()))
    program = firmware(BENCHMARK, in_ram(compiler, profile))
    image = program.link(["board_reset"], [*STM32.scripts[:-1], script])
    assert image.symbols["em4_sha512_blocks"] not in RAM
    assert_passes(image)


def test_the_meter_prices_code_in_ram_as_at_zero_wait_states(backends):
    """X25519 reads no table, and spends next to none of its time in C."""
    x25519, chip = bench.OPERATIONS["x25519"], CHIPS["stm32l476"]
    with ram.backend_in_ram() as backend:
        moved = bench.measure(backend, x25519, 1, chip=chip)
    ideal = bench.measure(backends("unicorn", compiler="gcc"), x25519, 1)
    assert ideal.cycles < moved.cycles < ideal.cycles + 1000
    assert moved.by_function["em4_ladder"] == ideal.by_function["em4_ladder"]
