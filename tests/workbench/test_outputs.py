"""Every output of every command follows the rule in docs/commands.md, through one writer."""

import ast
import os
import shlex
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, wait
from fnmatch import fnmatch
from pathlib import Path

import pytest
from nacl.signing import SigningKey
from support import CHECKOUT, in_long_run, snapshot

from ed25519m4.build import Build
from ed25519m4.checks.fuzz.cases import Case, Mismatch
from ed25519m4.cli import main
from ed25519m4.errors import Error
from ed25519m4.outputs import Output

SODIUM = SigningKey(bytes(range(160, 192)))
KEY = bytes(SODIUM) + bytes(SODIUM.verify_key)
COMMAND = f"{shlex.quote(sys.executable)} -m ed25519m4"
TVLA = "leakage --tvla keygen --traces 4 --jobs 1"

# Each command that writes one file, up to the file's name, and the kind that it marks it as.
WRITERS = {
    "keygen -o": None,
    "pubkey key -o": None,
    "sign -k key message -o": None,
    "table --comb 1,1,253 -o": "comb",
    "table --comb 1,1,253 --format json -o": "comb",
    "table --public-key key --name k -o": "prepared key",
    "fpga verilog light -o": "core",
    **dict.fromkeys(in_long_run("bench --sweep 1,1,253 --plot", f"{TVLA} --plot"), "plot"),
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("key").write_bytes(KEY)
    Path("message").write_text("firmware")
    Path("mine").write_text("precious")
    Path("to-mine").symlink_to("mine")
    Path("dangling").symlink_to("absent")
    Path("loop").symlink_to("loop")
    os.mkfifo("pipe")


@pytest.fixture
def refusal(capfd):
    """Runs a command that must fail in one line and change nothing, and returns the line."""

    def run(line):
        before = snapshot()
        capfd.readouterr()
        assert main(shlex.split(line)) == 2, line
        out, err = capfd.readouterr()
        assert (out, err.count("\n"), snapshot()) == ("", 1, before), line
        return err

    return run


@pytest.fixture
def no_work(monkeypatch):
    """Fails the test if a command starts on what takes it long."""
    for work in (
        "build.firmware.Firmware.of",
        "bench.sweep.measure_point",
        "cli.fuzz.fuzz",
        "fpga.core.Core.verilog",
        "tables.comb_source",
        "tables.comb_json",
        "tables.prepared_key_source",
    ):
        monkeypatch.setattr(f"ed25519m4.{work}", lambda *_, **__: pytest.fail("the work began"))


def shell(line):
    return subprocess.run(line, shell=True, capture_output=True, text=True)


@pytest.mark.parametrize("command", WRITERS)
def test_a_bad_output_is_refused_before_the_work(command, refusal, no_work):
    causes = {
        "mine": "--force",
        "to-mine": "--force",
        "dangling": "--force",
        "loop --force": "cannot write loop: Too many levels",
        "loop/out": "cannot write loop/out: Too many levels",
        "absent/out": "no folder absent",
        "mine/out": "Not a directory",
        "new/": "not a regular file",
        "''": "not a regular file",
        ". --force": "not a regular file",
        "pipe --force": "not a regular file",
        "/proc/out": "cannot write /proc/out",
        "/dev/fd/999": "not open",
        "x" * 300: "too long",
    }
    for output, cause in causes.items():
        assert cause in refusal(f"{command} {output}"), output


@pytest.mark.parametrize("command", ["fuzz --output", f"{TVLA} --export"])
def test_a_bad_folder_is_refused_before_the_work(command, refusal, no_work):
    causes = {
        "mine": "not a folder",
        "mine/out": "Not a directory",
        "dangling": "not a folder",
        "loop": "Too many levels",
        "/proc/out": "cannot write",
    }
    for output, cause in causes.items():
        assert cause in refusal(f"{command} {output}"), output


def test_an_output_replaces_only_its_own_kind_unless_forced(refusal):
    for number, command in enumerate(WRITERS):
        shutil.copy("mine", str(number))
        assert main(shlex.split(f"{command} {number} --force")) in (0, 1)
        assert Path(str(number)).read_bytes() != b"precious"
    for command, kind in WRITERS.items():
        earlier = [n for n, other in enumerate(WRITERS.values()) if kind and other == kind]
        for number in range(len(WRITERS)):
            if number not in earlier:
                assert "--force" in refusal(f"{command} {number}")
        for number in earlier:
            copy = Path(shutil.copy(str(number), "copy"))
            with copy.open("ab") as file:
                file.write(b"stale")
            assert main(shlex.split(f"{command} copy")) in (0, 1)
            assert not copy.read_bytes().endswith(b"stale")


def test_an_empty_file_is_replaced():
    Path("empty").touch()
    assert main(["keygen", "-o", "empty"]) == 0
    assert "PRIVATE KEY" in Path("empty").read_text()
    assert Path("empty").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("exists", [False, True], ids=["no file", "an empty file"])
def test_of_two_commands_that_race_one_is_refused(monkeypatch, exists):
    """The second arrives just before the first puts its file in place."""
    if exists:
        Path("new").touch()
    replace, second = Path.replace, []

    def late(draft, target):
        monkeypatch.setattr(Path, "replace", replace)
        second.append(executor.submit(Output("new").write, b"second"))
        wait(second, timeout=0.3)
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", late)
    with ThreadPoolExecutor(1) as executor:
        Output("new").write(b"first")
    assert "new exists" in str(second[0].exception()) and Path("new").read_text() == "first"


def test_traces_are_replaced_only_by_force(refusal):
    Path("traces").mkdir()
    Path("traces/fixed.npy").write_text("measured on a board")
    assert "fixed.npy exists; --force" in refusal(f"{TVLA} --export traces")
    assert main(shlex.split(f"{TVLA} --export traces --force")) in (0, 1)
    assert sorted(os.listdir("traces")) == ["fixed.npy", "secrets.npy", "traces.npy"]
    assert Path("traces/fixed.npy").read_bytes().startswith(b"\x93NUMPY")


def test_a_saved_case_does_not_replace_an_edited_copy_of_itself():
    mismatch = Mismatch(Case("keygen", {"seed": bytes(32)}), "host", Build(), "libsodium", {}, {})
    first = mismatch.save(Path("cases"))
    content = first.read_text()
    assert mismatch.save(Path("cases")) == first
    first.write_text("edited")
    assert (mismatch.save(Path("cases")).read_text(), first.read_text()) == (content, "edited")


@pytest.mark.parametrize(
    "command", ["pubkey {}", "sign -k {} message", "table --name k --public-key {}"]
)
def test_an_input_is_not_replaced_under_any_name(command, refusal):
    os.link("key", "hard")
    Path("soft").symlink_to("key")
    for read, written in ("key", "./key"), ("key", "hard"), ("key", "soft"), ("soft", "key"):
        assert "also an input" in refusal(f"{command.format(read)} -o {written} --force")
    assert "Too many levels" in refusal(f"{command.format('loop')} -o out")


@pytest.mark.parametrize("command", [x for x, kind in WRITERS.items() if kind == "plot"])
def test_a_plot_does_not_replace_a_source(command, refusal):
    assert main(["export", "lib"]) == 0
    header = "lib/include/ed25519m4.h"
    assert "also an input" in refusal(f"{command} {header} --force --source lib")


@pytest.mark.parametrize(
    "line",
    [
        "pubkey - -o key --force <key",
        "pubkey /dev/stdin -o key --force <key",
        "pubkey /dev/fd/3 -o key --force 3<key",
        "pubkey key >>key",
        "pubkey key -o /dev/fd/3 3<>key",
        "sign -k key - -o message --force <message",
        "keygen --password-file - -o mine --force <mine",
    ],
)
def test_an_input_is_not_written_through_a_redirection(line):
    before = snapshot()
    assert "also an input" in shell(f"{COMMAND} {line}").stderr
    assert snapshot() == before


@pytest.mark.parametrize(
    "output",
    ["/dev/stdout >>mine", "/dev/stderr 2>>mine", "/proc/self/fd/3 3>>mine", "to-stdout >>mine"],
)
def test_an_open_file_is_written_where_it_stands(output):
    Path("to-stdout").symlink_to("/dev/stdout")
    assert shell(f"{COMMAND} sign -k key message --force -o {output}").returncode == 0
    assert Path("mine").read_bytes() == b"precious" + SODIUM.sign(b"firmware").signature


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"{COMMAND} keygen --force -o /dev/stdin <mine", "Bad file descriptor"),
        (f"exec 3>>mine; {COMMAND} keygen --force -o /proc/$$/fd/3; true", "another process"),
        (f"{COMMAND} {TVLA} --plot /dev/stdout >>mine", "--plot needs a file"),
    ],
)
def test_an_open_file_that_cannot_be_written_is_left_alone(line, cause):
    assert cause in shell(line).stderr
    assert Path("mine").read_text() == "precious"


def test_a_symbolic_link_stays_and_other_hard_links_keep_their_content():
    os.link("mine", "hard")
    Output("to-mine", force=True).write(b"new")
    assert Path("to-mine").is_symlink()
    assert (Path("mine").read_text(), Path("hard").read_text()) == ("new", "precious")


def test_a_file_that_appears_during_the_work_is_kept():
    output = Output("late")
    Path("late").write_text("precious")
    with pytest.raises(Error, match="exists"):
        output.write(b"new")
    assert Path("late").read_text() == "precious"


# What may write without the writer, and where it then writes.
EXEMPT = {
    "outputs.py": "it is the writer",
    "export*": "a whole folder at once, by its manifest",
    "build/*": "the cache",
    "fpga/simulation.py": "the cache",
    "fpga/synthesis.py": "the cache",
    "tables/__main__.py": "the checkout's own tables",
}
# These fill a draft from the writer, or a buffer, by the calls that are listed.
DRAFTS = {
    "checks/leakage/trace_files.py": ["load", "open", "open_memmap", "save"],
    "cli/__init__.py": ["open"],  # the null device
}
WRITING_METHODS = {"write_text", "write_bytes", "touch", "unlink", "rename", "truncate", "tofile"}
WRITING_METHODS |= {"mkdir", "makedirs", "open_memmap", "symlink_to", "FileType"}
WRITING_FUNCTIONS = {
    "os": {"open", "replace", "remove", "link", "symlink"},
    "shutil": {"copy", "copy2", "copyfile", "copytree", "move", "rmtree"},
    "np": {"save", "savez", "savez_compressed", "savetxt"},
}


def writes(source):
    """The name of each call in a module that can change a file."""
    for call in (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)):
        owner, _, name = ast.unparse(call.func).rpartition(".")
        words = [*call.args, *(keyword.value for keyword in call.keywords)]
        modes = {x.value for x in words if isinstance(x, ast.Constant) and isinstance(x.value, str)}
        if (
            name in WRITING_METHODS
            or name in WRITING_FUNCTIONS.get(owner, ())
            or (name in ("open", "load") and any(set(mode) & set("wax+") for mode in modes))
            or (name == "replace" and len(call.args) == 1 and owner not in ("", "dataclasses"))
            or (name == "savefig" and "BytesIO" not in source)
        ):
            yield name


def test_no_module_writes_a_file_without_the_writer():
    package, found = CHECKOUT / "ed25519m4", {}
    for path in package.rglob("*.py"):
        name = path.relative_to(package).as_posix()
        is_exempt = any(fnmatch(name, pattern) for pattern in EXEMPT)
        if not is_exempt and (calls := sorted(writes(path.read_text("utf-8")))):
            found[name] = calls
    assert found == DRAFTS


@pytest.mark.parametrize(
    "source",
    [
        "args.output.write_text(text)",
        "open(args.output, 'w')",
        "path.open(mode='ab')",
        "draft.replace(path)",
        "figure.savefig(args.plot)",
        "np.save(path, traces)",
        "shutil.copy(built, path)",
    ],
)
def test_a_write_without_the_writer_is_seen(source):
    assert len(list(writes(source))) == 1
