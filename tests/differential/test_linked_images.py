"""Firmware as users link it, and files that are no such thing."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import assert_no_leak

from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.checks.fuzz import Campaign, fuzz
from ed25519m4.cli import main
from ed25519m4.export import export
from ed25519m4.image import Image
from ed25519m4.image.lines import source_line
from ed25519m4.profiles import PROFILES

GCC = "arm-none-eabi-gcc -mcpu=cortex-m4 -mthumb -Os -ffunction-sections -fdata-sections"
GNU_LD = f"{GCC} -nostartfiles -Wl,--gc-sections"
OBJECTS = "start.o ed25519m4.o ed25519m4_kernels.o"
CALLS = ("keygen", "sign", "verify")

# Constant arguments invite a link-time optimizer to specialize the calls.
START = """\
#include "ed25519m4.h"
ed25519m4_keypair key;
uint8_t seed[32] = {1}, public_key[32], signature[64];
int start(void) {
    ed25519m4_keygen(&key, public_key, seed);
    return ed25519m4_sign(signature, &key, seed, 3) ||
           ed25519m4_verify(signature, public_key, 0, 0);
}
"""
SCRIPT = """\
ENTRY(start)
MEMORY {{ FLASH : ORIGIN = {flash}, LENGTH = 1M  RAM : ORIGIN = 0x20000000, LENGTH = 1M }}
SECTIONS {{
    .moved : {{ {moved} }} > RAM AT > FLASH
    .text : {{ *(.text .text.* .rodata .rodata.*) }} > {code}
    .data : {{ *(.data .data.*) }} > RAM AT > {code}
    .bss (NOLOAD) : {{ *(.bss .bss.*) }} > RAM
    /DISCARD/ : {{ *(.ARM.exidx*) }}
}}
"""


def run(command, folder):
    subprocess.run(command, shell=True, cwd=folder, check=True)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    export(folder, PROFILES["small"], amalgamated=True)
    (folder / "start.c").write_text(START)
    run(f"{GCC} -g -c start.c ed25519m4.c ed25519m4_kernels.S", folder)
    run(f"{GNU_LD} {OBJECTS} -e start -o firmware.elf", folder)
    return folder


@pytest.mark.parametrize(
    ("linker", "flash", "moved", "code"),
    [
        (f"{GNU_LD} {OBJECTS}", 0, "", "FLASH"),
        (f"{GNU_LD} {OBJECTS} --specs=nano.specs", 0x9000_0000, "*(.rodata*)", "FLASH"),
        (f"{GNU_LD} {OBJECTS}", 0x0800_0000, "*kernels.o(.text*)", "FLASH"),
        (f"{GNU_LD} {OBJECTS}", 0, "", "RAM"),
        (f"{GNU_LD} -flto start.c ed25519m4.c ed25519m4_kernels.o", 0x1000_0000, "", "FLASH"),
        (f"{{lld}} {OBJECTS} {{newlib}}", 0x6000_0000, "*kernels.o(.text*)", "FLASH"),
    ],
    ids=["flash at 0", "tables in RAM", "kernels in RAM", "all in RAM", "-flto", "LLD"],
)
def test_any_link(project, tmp_path, linker, flash, moved, code):
    script, elf = tmp_path / "link.ld", tmp_path / "firmware.elf"
    script.write_text(SCRIPT.format(flash=flash, moved=moved, code=code))
    lld = " ".join(cross_toolchain("clang", "cortex-m4", use_fpu=False).linker)
    linker = linker.format(lld=lld, newlib=f"$({GCC} -print-file-name=libc.a)")
    run(f"{linker} -T {script} -o {elf}", project)

    build = Build(elf=elf)
    assert (build.profile, build.cpu) == (PROFILES["small"], "cortex-m4")
    operations = ("em4_fe_mul", *CALLS, "tampering")
    report = fuzz(Campaign(("unicorn",), build, 0, operations), rounds=1)
    assert not report.mismatches and report.comparisons.keys() == {*operations}
    checked = {verdict.call for verdict in assert_no_leak(UnicornBackend(build))}
    assert checked >= {"ed25519m4_keygen", "ed25519m4_sign"}


def test_a_place_has_a_line_if_the_image_does_and_else_a_function(project, tmp_path):
    def place(elf):
        image = UnicornBackend(Build(elf=elf)).image
        return source_line(image, image.symbols["ed25519m4_verify"] + 1)

    run(f"arm-none-eabi-strip --strip-debug firmware.elf -o {tmp_path}/lean.elf", project)
    assert "ed25519m4.c:" in place(project / "firmware.elf")
    assert place(tmp_path / "lean.elf") == "ed25519m4_verify+0x2"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("arm-none-eabi-strip firmware.elf -o $OUT", "is stripped of its symbols"),
        ("arm-none-eabi-strip --discard-all firmware.elf -o $OUT", "but not its description"),
        ("arm-none-eabi-objcopy -O binary firmware.elf $OUT", "is not an ELF file"),
        ("arm-none-eabi-objcopy -R .ARM.attributes firmware.elf $OUT", "pass --cpu"),
        ("arm-none-eabi-objcopy --prefix-symbols=x firmware.elf $OUT", "none of the library's"),
        ("head -c 20 firmware.elf > $OUT", "is truncated"),
        ("head -c 9000 firmware.elf > $OUT", "is truncated"),
        ("head -c -50 firmware.elf > $OUT", "is truncated"),
        (": > $OUT", "is not an ELF file"),
        ("mkdir $OUT", "Is a directory"),
        (":", "No such file"),
        ("cp ed25519m4.o $OUT", "is an object file"),
        (f"cp {sys.executable} $OUT", "and not for a little-endian Cortex-M"),
        (
            "echo 'void ed25519m4_sha512(void) {}' | "
            "arm-none-eabi-gcc -mcpu=cortex-a7 -nostdlib -Wl,-e,0 -xc - -o $OUT",
            "an Arm core that is no Cortex-M",
        ),
        ("sed 's/em4_version[.]./em4_version.9/' firmware.elf > $OUT", "has release 9."),
    ],
)
def test_an_unfit_file_gets_one_line(project, tmp_path, capsys, command, cause):
    run(command.replace("$OUT", str(tmp_path / "unfit")), project)
    assert main(["check", str(tmp_path / "unfit")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("fuzz --profile small", "--elf is already built"),
        ("bench --cflags=-O3", "--elf is already built"),
        ("fuzz --backend host --rounds 1", "runs on the unicorn backend"),
    ],
)
def test_options_that_do_not_go_with_an_image(project, capsys, words, cause):
    assert main([*words.split(), "--elf", str(project / "firmware.elf")]) == 2
    assert cause in capsys.readouterr().err


def test_an_amalgamation_by_a_compiler_s_path_with_further_flags(project, tmp_path, capsys):
    source = tmp_path / "library"
    source.mkdir()
    for path in project.glob("ed25519m4*.[chS]"):
        shutil.copy(path, source)
    kernels, entry = source / "ed25519m4_kernels.S", "BEGIN em4_words_muladd\n"
    fault = "#ifdef __FAST_MATH__\nudf #0\n#endif\n"  # only the flag defines that
    kernels.write_text(kernels.read_text().replace(entry, entry + fault))
    compiler = Path(shutil.which("arm-none-eabi-gcc"))
    words = ["fuzz", "--backend=unicorn", "--operation=em4_words_muladd", "--rounds=1", "-O0"]
    words += f"--source={source}", f"--compiler={compiler}", f"--output={tmp_path}"
    assert main([*words, "--cflags=-fno-common -ffast-math"]) == 1
    printed = capsys.readouterr().out
    assert "small, cortex-m4, gcc -O0 -fno-common -ffast-math" in printed
    assert "em4_words_muladd crashed" in printed


def test_tables_after_the_last_kernel_are_not_taken_for_its_code():
    image = Image(Firmware.of(Build()).link(["ed25519m4_sha512"]).path)
    image.symbol_table = [x for x in image.symbol_table if x.name != "$d"]  # as from Clang 19
    assert not image.is_code(image.symbols["em4_sha512_rounds"] + 8)
    assert image.is_code(image.symbols["em4_sha512_blocks"] + 7)
