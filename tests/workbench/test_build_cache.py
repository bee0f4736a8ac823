"""The toolchains, and the cache behind every build."""

import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from ed25519m4.backends.machine import ARENA, Machine
from ed25519m4.build import COMPILERS, cache, program, toolchain
from ed25519m4.build.cache import cached, fingerprint
from ed25519m4.build.cpus import CPUS
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.toolchain import cross_toolchain, host_toolchain
from ed25519m4.errors import BuildError, Error, MissingToolError

FILES = {
    "answer.c": b'#include "outer.h"\nint answer(void) { return ANSWER + EXTRA; }\n',
    "outer.h": b'#include "inner.h"\n',
    "inner.h": b"#define ANSWER 40\n",
    "table.c": b"const char big[1000] = {1};\nconst char *table(void) { return big; }\n",
}
BY_MACRO = {
    "answer.c": b"#include CONFIG\nint answer(void) { return ANSWER; }\n",
    "answer.S": b"#include CONFIG\n.syntax unified; .global answer; .thumb_func\n"
    b"answer: movs r0, #ANSWER; bx lr\n",
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    path = tmp_path / "a cache"
    monkeypatch.setenv("ED25519M4_CACHE", str(path))
    return path


def firmware(files=FILES, extra=2, compiler="gcc", cpu="cortex-m4"):
    tools = cross_toolchain(compiler, cpu, use_fpu=False)
    return Firmware(tools, files, ["-O2", f"-DEXTRA={extra}"])


def answer(cpu="cortex-m4", **options):
    return Machine(firmware(cpu=cpu, **options).link(["answer"]), cpu).call("answer")


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("cpu", CPUS)
def test_every_compiler_and_core(compiler, cpu):
    """A core that Unicorn lacks still has the instructions of the M33, and this needs no others."""
    image = firmware(cpu=cpu, compiler=compiler).link(["answer"])
    assert Machine(image, cpu if CPUS[cpu].unicorn else "cortex-m33").call("answer") == 42


@pytest.mark.parametrize("compiler", COMPILERS)
def test_flash_counts_only_what_is_called(compiler):
    program = firmware(compiler=compiler)
    assert program.link(["answer"]).flash == 4
    assert 1008 < program.link(["answer", "table"]).flash <= 1016


@pytest.fixture
def compiled(monkeypatch):
    """The units that have been compiled, in order."""
    units = []

    def run_tool(command, folder):
        if "-c" in command:
            units.append(command[command.index("-c") + 1])
        return toolchain.run_tool(command, folder)

    monkeypatch.setattr(program, "run_tool", run_tool)
    return units


def test_only_what_changed_is_compiled(compiled):
    assert answer() == 42
    compiled.clear()
    assert answer(files=FILES | {"inner.h": b"#define ANSWER 50\n"}) == 52
    assert compiled == ["answer.c"]
    assert answer(extra=3) == 43


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize("place", ["among the sources", "outside", "outside, with $ and #"])
@pytest.mark.parametrize("unit", BY_MACRO)
def test_an_edit_to_a_header_that_a_define_names_is_seen(compiler, place, unit, tmp_path):
    toolchain, outer = cross_toolchain(compiler, "cortex-m4", False), tmp_path / place / "outer.h"
    outer.parent.mkdir()
    for number in 1, 2, 1:
        headers = {"outer.h": b'#include "inner.h"\n', "inner.h": b"#define ANSWER %d\n" % number}
        if place.startswith("outside"):
            for name in [*headers]:
                outer.with_name(name).write_bytes(headers.pop(name))
        flags = [f'-DCONFIG="{"outer.h" if headers else outer}"']
        image = Firmware(toolchain, {unit: BY_MACRO[unit], **headers}, flags).link(["answer"])
        assert Machine(image).call("answer") == number


@pytest.mark.parametrize(
    "source",
    [
        b"#include <inner.h>",
        b'#if __has_include("first/inner.h")\n#define ANSWER 2\n#else\n#define ANSWER 1\n#endif',
    ],
)
def test_a_new_header_matters_only_where_it_could_be_found(source, compiled):
    def answer_with(*more):
        files = {"answer.c": source + b"\nint answer(void) { return ANSWER; }\n"}
        files |= {"second/inner.h": b"#define ANSWER 1\n"}
        files |= dict.fromkeys(more, b"#define ANSWER 2\n")
        tools = cross_toolchain("gcc", "cortex-m4", False)
        image = Firmware(tools, files, ["-Ifirst", "-Isecond"]).link(["answer"])
        return Machine(image).call("answer")

    assert answer_with() == 1
    compiled.clear()
    assert answer_with("first/other.h") == 1
    assert not compiled or b"__has_include" in source
    assert answer_with("first/inner.h") == 2


def test_a_header_whose_name_the_compiler_garbles_is_refused(tmp_path):
    (header := tmp_path / "a\ttab.h").write_text("#define ANSWER 1\n")
    toolchain = cross_toolchain("gcc", "cortex-m4", False)
    with pytest.raises(BuildError, match="could not notice an edit"):
        Firmware(toolchain, BY_MACRO, [f'-DCONFIG="{header}"']).link(["answer"])


def test_an_unchanged_build_runs_no_compiler(monkeypatch):
    assert answer() == 42
    monkeypatch.setattr(program, "run_tool", lambda *_: pytest.fail("a tool ran"))
    assert answer() == 42


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_sweep_compiles_a_unit_only_for_the_options_that_it_uses(compiled, compiler):
    def answer_with(used, unused):
        options = f"#define ANSWER {used}\n#define UNUSED {unused}\n".encode()
        return answer(files=FILES | {"inner.h": options}, compiler=compiler)

    assert answer_with(40, 0) == answer_with(40, 1) == 42
    compiled.clear()
    assert answer_with(40, 2) == 42 and compiled == []
    assert answer_with(50, 2) == 52 and compiled == ["answer.c"]


def test_a_sweep_follows_a_file_that_the_assembler_reads():
    source = b'asm(".include \\"body.inc\\"");\nint answer(void) { asm("BODY; bx lr"); }\n'
    for number in 1, 2, 3:
        body = f".macro BODY\nmovs r0, #{number}\n.endm\n".encode()
        assert answer(files={"answer.c": source, "body.inc": body}) == number


@pytest.mark.parametrize("pattern", ["*", "*.elf", "*.sum"])
@pytest.mark.parametrize("content", [b"", b"\xff" * 100])
def test_damaged_cache_is_rebuilt(folder, pattern, content):
    answer()
    for path in folder.glob(pattern):
        path.write_bytes(content)
    assert answer() == 42


def test_racers_make_a_file_once():
    start, made = threading.Barrier(4), []

    def make(path):
        made.append(path)
        path.write_bytes(bytes(1 << 20))

    def race(_):
        start.wait()
        return cached("file", make).stat().st_size

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(race, range(4))) == [1 << 20] * 4
    assert len(made) == 1


def test_trimming_drops_the_least_recently_used_and_nothing_else(folder, monkeypatch):
    def get(number):
        return cached(
            fingerprint(str(number)) + ".o", lambda path: path.write_bytes(bytes(100_000))
        )

    paths = [get(number) for number in range(5)]
    own = [folder / "notes", folder / "notes.sum", folder / (fingerprint("own") + ".o")]
    for path in own:
        path.write_bytes(bytes(200_000))
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    os.utime(f"{paths[3]}.sum", (9, 9))
    get(0)
    monkeypatch.setattr(cache, "MAX_BYTES", 250_000)
    get(5)
    assert [path.exists() for path in paths] == [True, False, False, True, False]
    assert not list(folder.glob(paths[1].name + "*"))
    assert all(path.exists() for path in own)

    monkeypatch.setattr(cache, "MAX_BYTES", 0)
    os.utime(folder / "last-trim", (0, 0))
    get(6)
    assert (paths[0].exists(), paths[3].exists()) == (True, False)


def test_unwritable_cache_names_the_remedy(folder):
    folder.write_text("a file is in the way")
    with pytest.raises(Error, match="set ED25519M4_CACHE"):
        answer()


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(
    ("source", "complaint"),
    [
        (b"\nint answer(void) { return oops; }", r"answer\.c:2:.*oops"),
        (b"int absent(void); int answer(void) { return absent(); }", "undefined.*absent"),
    ],
)
def test_build_error_is_one_line_with_the_cause(compiler, source, complaint):
    with pytest.raises(BuildError, match=complaint) as caught:
        answer(files={"answer.c": source}, compiler=compiler)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_linkers_error_is_not_hidden_by_its_drivers(compiler):
    tools = cross_toolchain(compiler, "cortex-m4", use_fpu=False)
    gnu_ld = [f"-fuse-ld={shutil.which('arm-none-eabi-ld')}"] * (compiler == "clang")
    driven = replace(tools, linker=(*tools.compiler, *gnu_ld, "-nostdlib"))
    script = "MEMORY { ROM : ORIGIN = 0, LENGTH = 8 } SECTIONS { .rodata : { *(.rodata) } > ROM }"
    with pytest.raises(BuildError, match="will not fit in region"):
        program.Program(driven, FILES, ["-DEXTRA=0"]).link(".elf", ["-Wl,-z,unknown"], script)


def test_missing_compilers_say_what_to_install(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CC", raising=False)
    assert cross_toolchain(None, "cortex-m4", use_fpu=False).name == "clang"
    with pytest.raises(MissingToolError, match="gcc-arm-none-eabi"):
        cross_toolchain("gcc", "cortex-m4", use_fpu=False)
    with pytest.raises(MissingToolError, match="install a C compiler"):
        host_toolchain()
    monkeypatch.setattr(toolchain, "find_spec", lambda name: None)
    with pytest.raises(MissingToolError, match=r"gcc-arm-none-eabi.*ed25519m4\[toolchain\]"):
        cross_toolchain(None, "cortex-m4", use_fpu=False)


def test_blank_or_malformed_cc(monkeypatch):
    monkeypatch.setenv("CC", " ")
    assert host_toolchain().linker == ("cc",)
    monkeypatch.setenv("CC", '"gcc')
    with pytest.raises(Error, match="CC is not a command"):
        host_toolchain()


def test_harness_memory_functions():
    names = ["memcpy", "memset", "__aeabi_memset", "__aeabi_memclr"]
    machine = Machine(firmware({}, cpu="cortex-m0").link(names), "cortex-m0")
    pattern = bytes(range(1, 65))
    for start, length in [(0, 0), (4, 8), (1, 8), (4, 7)]:
        to = ARENA + start
        for name, words, written in [
            ("memcpy", [to, ARENA + 32, length], pattern[32 : 32 + length]),
            ("memset", [to, 0, length], bytes(length)),
            ("memset", [to, 9, length], b"\x09" * length),
            ("__aeabi_memset", [to, length, 9], b"\x09" * length),
            ("__aeabi_memclr", [to, length], bytes(length)),
        ]:
            machine.engine.mem_write(ARENA, pattern)
            assert machine.call(name, words) == to
            expected = pattern[:start] + written + pattern[start + length :]
            assert machine.engine.mem_read(ARENA, 64) == expected
