"""ports/rust on the host beside dalek, and on emulated cores. `nox -s rust` runs this."""

import json
import re
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest
from nacl.bindings import crypto_scalarmult, crypto_scalarmult_base
from nacl.signing import SigningKey
from programs import tool
from support import VECTORS, code_blocks

from ed25519m4 import __version__
from ed25519m4.backends.declarations import declarations
from ed25519m4.backends.machine import ARENA, STACK, STACK_SIZE, Machine
from ed25519m4.build import NATIVE
from ed25519m4.build.cpus import BOARDS
from ed25519m4.checks.glitch.faults import MOST_SKIPPED_BYTES
from ed25519m4.errors import EmulationError
from ed25519m4.export import export
from ed25519m4.image import Image
from ed25519m4.profiles import PROFILES
from ed25519m4.reference import Ristretto
from ed25519m4.tables import CombTable, comb_json

PROGRAMS = Path(__file__).with_name("rust")
KEY = SigningKey(b"\1" * 32)
M33 = "thumbv8m.main-none-eabihf"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A copy of the programs, so that Cargo writes nothing in the checkout."""
    folder = shutil.copytree(PROGRAMS, tmp_path_factory.mktemp("rust"), dirs_exist_ok=True)
    shutil.copy(VECTORS / "edge-cases.json", folder)
    (folder / "comb.json").write_text(comb_json(CombTable((3, 5, 17))))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CARGO_TARGET_DIR", str(folder / "target"))
        yield folder


def test_the_crates_follow_the_library():
    for manifest in "Cargo.toml", "ports/rust/Cargo.toml":
        assert f'version = "{__version__}"' in (NATIVE / manifest).read_text()
    binding, size = (NATIVE / "ports/rust-sys/lib.rs").read_text(), declarations().ffi.sizeof
    assert f"type Keypair = [u32; {size('ed25519m4_keypair') // 4}];" in binding
    assert f"type Element = [u32; {size('ed25519m4_point') // 4}];" in binding
    assert f"struct Signer([u64; {size('ed25519m4_signer') // 8}]);" in binding
    assert f"struct Verifier([u64; {size('ed25519m4_verifier') // 8}]);" in binding
    header = (NATIVE / "include/ed25519m4.h").read_text()
    (entropy,) = re.findall(r"#define ED25519M4_ENTROPY_BYTES (\d+)", header)
    assert f"type Entropy = [u8; {entropy}];" in binding


def test_formatting_and_lints(folder):
    sources = [*NATIVE.glob("ports/**/*.rs"), *PROGRAMS.glob("**/*.rs")]
    tool("rustfmt", "--check", "--edition", "2024", *sources)
    export(folder / "lib", PROFILES["default"])
    for crate in "lib", "lib/ports/rust":
        tool("cargo", "clippy", "--", "--deny", "warnings", folder=folder / crate)


def manual_as_tests():
    blocks = enumerate(code_blocks("rust.md", "rust"))
    return "".join(f"#[test]\nfn manual_{number}() {{\n{code}}}\n" for number, code in blocks)


def count_passed(*arguments, folder):
    report = tool("cargo", "test", *arguments, folder=folder)
    return sum(map(int, re.findall(r"(\d+) passed", report)))


def test_on_the_host_beside_dalek(folder):
    export(folder / "lib", PROFILES["default"])
    assert count_passed(folder=folder / "host") == 12
    assert count_passed(folder=folder / "lib/ports/rust") == 4


def test_the_manual_runs_on_a_vendored_copy(folder, tmp_path):
    """Cargo vendors a dependency from Git, and leaves one that has a path where it is."""
    library, program = tmp_path / "library", tmp_path / "program"
    export(library, PROFILES["small"])
    author = "-c", "user.name=test", "-c", "user.email=test@example.com"
    for command in ["init"], ["add", "."], [*author, "commit", "--message", "Export"]:
        tool("git", *command, folder=library)
    tool("cargo", "new", "--lib", "--vcs", "none", program)
    (program / "src/lib.rs").write_text(manual_as_tests())
    tool("cargo", "add", "ed25519m4", "--git", library.as_uri(), folder=program)
    (program / ".cargo").mkdir()
    (program / ".cargo/config.toml").write_text(tool("cargo", "vendor", folder=program))
    shutil.rmtree(library)
    assert count_passed("--offline", folder=program) == 4


def build(folder, program, target, mode, *options):
    """Cargo's run, whose output is JSON. The program is one of rust/device."""
    command = ["cargo", "build", "--bin", program, "--target", target, "--profile", mode, *options]
    command += ["--message-format=json", "-Zbuild-std=core"]
    # This Rust has no prebuilt `core` for the target, and building one is an unstable feature.
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RUSTC_BOOTSTRAP", "1")
        return subprocess.run(command, cwd=folder / "device", capture_output=True, text=True)


def executable(built):
    assert built.returncode == 0, built.stdout + built.stderr
    messages = map(json.loads, built.stdout.splitlines())
    (path,) = (Path(x["executable"]) for x in messages if x.get("executable"))
    return path


def check_results(image, cpu):
    command = ["qemu-system-arm", *BOARDS[cpu].options(image)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    assert done.returncode == 0
    *results, hedged, streamed = map(json.loads, done.stdout.splitlines())
    shared = [*crypto_scalarmult(b"\2" * 32, crypto_scalarmult_base(b"\3" * 32))]
    signature = [*KEY.sign(b"firmware").signature]
    assert results == [
        [*KEY.verify_key.encode()],
        signature,
        [True] * 4,
        [False] * 4,
        shared,
        shared,
        [*bytes(7 * Ristretto.from_uniform(b"\4" * 64))],
    ]
    for other in hedged, streamed:
        assert other != signature and KEY.verify_key.verify(b"firmware", bytes(other))


@pytest.mark.parametrize(
    ("target", "profile", "mode"),
    [("thumbv7em-none-eabi", "default", "dev"), ("thumbv7em-none-eabihf", "cacheless", "release")],
)
def test_on_an_emulated_cortex_m4(folder, target, profile, mode):
    export(folder / "lib", PROFILES[profile])
    image = executable(build(folder, "device", target, mode))
    check_results(image, "cortex-m4")
    assert "em4_assembly_flags" in Image(image).symbols
    assert ("vmov" in tool("arm-none-eabi-objdump", "-d", image)) == PROFILES[profile].fpu_registers


@pytest.mark.parametrize(
    ("features", "flags", "is_fast"),
    [
        ("ed25519m4/dsp", "", True),
        ("", "-march=armv8-m.main+dsp", True),
        ("ed25519m4/no-dsp", "", False),
        ("ed25519m4/dsp,ed25519m4/no-dsp", "", False),
    ],
)
def test_a_cortex_m33_gets_the_kernels_that_were_asked_for(
    folder, features, flags, is_fast, monkeypatch
):
    export(folder / "lib", PROFILES["default"])
    monkeypatch.setenv("CFLAGS", flags)
    image = executable(build(folder, "device", M33, "release", "--features", features))
    check_results(image, "cortex-m33")
    assert ("umaal" in tool("arm-none-eabi-objdump", "-d", image)) == is_fast


def test_a_cortex_m33_gets_no_kernels_by_a_guess(folder):
    export(folder / "lib", PROFILES["default"])
    built = build(folder, "device", M33, "release")
    assert built.returncode and all(
        f'features = ["{x}"]' in built.stderr for x in ("dsp", "no-dsp")
    )


def skips(image, function):
    """Each run of the function's instructions that a glitch skips: its address, and its NOPs."""
    addresses = list(image.instruction_addresses(function))
    for index, first in enumerate(addresses):
        nops = b""
        for address in addresses[index:]:
            nops += bytes.fromhex({2: "00bf", 4: "aff30080"}[image.instruction_at(address).size])
            if len(nops) > MOST_SKIPPED_BYTES:
                break
            yield first, nops


@pytest.mark.parametrize("level", [3, "s"])
@pytest.mark.parametrize("loader", ["plain", "protected", "streamed"])
def test_no_skip_in_rust_boots_a_forgery_past_a_protected_verdict(folder, loader, level):
    """`ed25519m4 glitch` strikes the C. This strikes the loader, with what Rust inlined in it."""
    export(folder / "lib", PROFILES["default"])
    option = "--config", f"profile.release.package.device.opt-level={level!r}"
    image = Image(executable(build(folder, "loaders", "thumbv7em-none-eabi", "release", *option)))
    machine = Machine(image)
    memory = machine.engine
    claim = KEY.verify_key.encode() + KEY.sign(b"firmware").signature

    def boots(update):
        memory.mem_write(STACK, bytes(STACK_SIZE))
        memory.mem_write(ARENA, claim + update + bytes(8))
        with suppress(EmulationError):
            machine.call(loader, [ARENA], timeout=1)
        return memory.mem_read(ARENA + len(claim + update), 8) == b"\1\0\0\0" * 2

    assert boots(b"firmware") and not boots(b"malware!")
    gains = []
    for address, nops in skips(image, loader):
        original = bytes(memory.mem_read(address, len(nops)))
        memory.mem_write(address, nops)
        memory.ctl_flush_tb()
        if boots(b"malware!"):
            gains.append(f"{len(nops)} bytes at {address:#x}")
        memory.mem_write(address, original)
    assert bool(gains) == (loader == "plain"), gains
