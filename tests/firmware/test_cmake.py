"""native/ and an exported folder as CMake libraries, and what the archive costs a program."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from programs import PUBLIC_CALLS, boot, tool
from support import only_in_long_run

from ed25519m4.build import NATIVE
from ed25519m4.build.firmware import HARNESS
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.export import export
from ed25519m4.image import Image
from ed25519m4.profiles import PROFILES

CONSUMER = Path(__file__).with_name("consumer")
SOFT = "-mcpu=cortex-m4 -mthumb"
HARD = f"{SOFT} -mfloat-abi=hard -mfpu=fpv4-sp-d16"


def configure(folder, library, **variables):
    variables |= {"LIBRARY": library, "NATIVE": NATIVE.resolve()}
    tool("cmake", "-S", CONSUMER, "-B", folder, *(f"-D{x}={y}" for x, y in variables.items()))


def built(folder, library, **variables):
    configure(folder, library, **variables)
    tool("cmake", "--build", folder)
    return folder / "consumer"


def gcc(library, flags):
    toolchain = library / "cmake/arm-none-eabi.cmake"
    return {"CMAKE_TOOLCHAIN_FILE": toolchain, "CMAKE_C_FLAGS": flags, "CMAKE_CXX_FLAGS": flags}


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """The build folder of a project that adds native/ as it stands."""
    folder = tmp_path_factory.mktemp("plain")
    built(folder, NATIVE, **gcc(NATIVE, SOFT), CMAKE_BUILD_TYPE="RelWithDebInfo")
    return folder


def test_native_by_add_subdirectory(plain):
    assert boot(plain / "consumer") == (0, "right\n")
    assert "umaal" in tool("arm-none-eabi-objdump", "-d", plain / "consumer")


@only_in_long_run
def test_native_by_fetch_content_on_the_host(tmp_path):
    assert tool(built(tmp_path, NATIVE.resolve(), FETCH="ON")) == "right\n"


@only_in_long_run
def test_export_by_fetch_content_with_lto(tmp_path):
    library = tmp_path / "library"
    export(library, PROFILES["cacheless"])
    archive = shutil.make_archive(tmp_path / "release", "tar", library)
    options = {"CMAKE_BUILD_TYPE": "Release", "CMAKE_INTERPROCEDURAL_OPTIMIZATION": "ON"}
    program = built(tmp_path / "build", archive, FETCH="ON", **gcc(library, HARD), **options)
    assert boot(program) == (0, "right\n")


@only_in_long_run
def test_export_by_add_subdirectory_with_clang(tmp_path):
    library = tmp_path / "with spaces"
    export(library, PROFILES["small"])
    clang = cross_toolchain("clang", "cortex-m4", False)
    wrapper = tmp_path / "clang"
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(clang.compiler)} "$@"\n')
    wrapper.chmod(0o755)
    link = f"{shlex.join(clang.linker)} <LINK_FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>"
    program = built(
        tmp_path / "build",
        library,
        CMAKE_SYSTEM_NAME="Generic",
        CMAKE_TRY_COMPILE_TARGET_TYPE="STATIC_LIBRARY",
        CMAKE_C_COMPILER=wrapper,
        CMAKE_CXX_COMPILER=wrapper,
        CMAKE_AR=shutil.which("arm-none-eabi-ar"),
        CMAKE_RANLIB=shutil.which("arm-none-eabi-ranlib"),
        CMAKE_CXX_LINK_EXECUTABLE=link,
        CMAKE_BUILD_TYPE="MinSizeRel",
    )
    assert boot(program) == (0, "right\n")


@pytest.mark.parametrize(
    ("flags", "options"), [("-ffixed-r9", ""), ("", "-fPIC;-msingle-pic-base;-mpic-register=r9")]
)
def test_flags_that_reserve_r9_stop_the_build(flags, options, tmp_path):
    configure(tmp_path, NATIVE, **gcc(NATIVE, f"{SOFT} {flags}"), OPTIONS=options)
    done = subprocess.run(["cmake", "--build", tmp_path], capture_output=True, text=True)
    assert done.returncode and "reserves r9" in done.stderr


def link(plain, output, *options):
    tool("arm-none-eabi-ld", *options, plain / "ed25519m4/libed25519m4.a", "-o", output)
    return output


def test_the_archive_needs_only_memcpy_and_memset_and_has_no_writable_data(plain, tmp_path):
    whole = link(plain, tmp_path / "whole.o", "-r", "--whole-archive")
    # A weak symbol, which nm marks with w, may stay undefined.
    assert set(re.findall(r" U (\S+)", tool("arm-none-eabi-nm", whole))) <= {"memcpy", "memset"}
    defined = tool("arm-none-eabi-nm", "-gj", "--defined-only", whole).split()
    assert [name for name in defined if not name.startswith(("ed25519m4_", "em4_"))] == []
    text, data, bss = map(int, tool("arm-none-eabi-size", whole).splitlines()[1].split()[:3])
    assert text > 10_000 and (data, bss) == (0, 0)


# What may be linked, and the calls that may link it. No other public call may come along.
HASHING = r"sha512|keygen|sign|verify|xeddsa|import_expanded"
SHARED = {
    "ed25519m4_sha512_init": HASHING,
    "ed25519m4_sign_segments": "sign$",
    **{
        f"ed25519m4_sign_{step}": "sign_protected"
        for step in ("init_protected", "update", "rewind", "final")
    },
    "ed25519m4_wipe_signer": "sign_(init|rewind|final|protected)",
    "ed25519m4_wipe_keypair": "sign_(final|protected)",
    "ed25519m4_verify": "verify_protected|xeddsa_verify",
    "ed25519m4_verify_init_variant": "verify_(ctx|ph)",
    "ed25519m4_verify_update": "verify_(ctx|ph)",
    "em4_sha512_rounds": HASHING,
    "em4_comb_table": "(keygen|sign|sign_segments|sign_ctx|sign_ph|sign_init|x25519_public)$"
    "|import_expanded|xeddsa_sign|.*mul_base",
    "em4_blinded_comb_table": "(keygen|sign|sign_init)_protected",
    "em4_odd_multiples": "(xeddsa_)?verify(_final|_ctx|_ph|_protected)?$|point_double_mul",
    "em4_prepared_base_table": "verify.*prepared",
    "em4_ladder": "x25519(_protected)?$|(point|ristretto)_mul$",
}


@pytest.mark.parametrize("call", PUBLIC_CALLS)
def test_a_call_links_no_other_feature(plain, call, tmp_path):
    options = ["--gc-sections", f"-T{HARNESS / 'emulator.ld'}", f"--entry={call}"]
    options += ["--defsym=memcpy=0x08000001", "--defsym=memset=0x08000001"]
    image = Image(link(plain, tmp_path / "image", *options))
    assert call in image.symbols
    name = call.removeprefix("ed25519m4_")
    for other in {*PUBLIC_CALLS, *SHARED} & set(image.symbols) - {call}:
        assert other in SHARED and re.match(SHARED[other], name), other
    has_domain = any(b"SigEd25519" in region.data for region in image.regions)
    assert has_domain == bool(re.search("_(ctx|ph|variant)$|sign_(init|rewind|final)", name))
