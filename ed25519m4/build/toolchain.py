"""Finds the compilers, and knows their flags for each core."""

import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ed25519m4.build import COMPILERS, Build
from ed25519m4.build.cpus import CPUS
from ed25519m4.errors import BuildError, Error, MissingToolError

_INSTALL_GCC = "install arm-none-eabi-gcc (Debian: gcc-arm-none-eabi)"
_INSTALL_CLANG = "pip install 'ed25519m4[toolchain]'"
_ERROR = re.compile(r"[Ee]rror:|undefined reference|multiple definition")
# A warning, a heading, or a compiler's report that its linker has failed.
_NO_CAUSE = re.compile(r"(?i)warning:|note:|:$|command failed with exit code|ld returned \d")


@dataclass(frozen=True)
class Toolchain:
    """The commands that compile and link for one target."""

    name: str
    compiler: tuple[str, ...]
    linker: tuple[str, ...]

    @property
    def version(self) -> str:
        """The compiler's own first line about itself."""
        return _version(self.compiler)


def run_tool(command: Sequence[str | Path], folder: Path | None = None) -> str:
    """Returns the tool's output. A failure names its first error, and keeps the rest as a cause."""
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if done.returncode:
        lines = done.stderr.splitlines() or [f"exit status {done.returncode}"]
        errors = [x for x in lines if _ERROR.search(x) and not _NO_CAUSE.search(x)]
        # GNU ld does not call its errors so.
        first, *_ = errors or [x for x in lines if not _NO_CAUSE.search(x)] or lines
        raise BuildError(f"{Path(command[0]).name} failed: {first}") from BuildError(done.stderr)
    return done.stdout


@cache
def _version(compiler: tuple[str, ...]) -> str:
    return run_tool([*compiler, "--version"]).partition("\n")[0]


def host_toolchain() -> Toolchain:
    """The compiler that CC names, or cc."""
    try:
        command = tuple(shlex.split(os.environ.get("CC", ""))) or ("cc",)
    except ValueError as error:
        raise Error(f"CC is not a command: {error}") from None
    if not shutil.which(command[0]):
        raise MissingToolError(f"{command[0]} is not on PATH: install a C compiler (Debian: gcc)")
    return Toolchain("host", (*command, "-fPIC"), command)


def _program(compiler: str | None) -> Path:
    """The file to run for a name of COMPILERS, for any other command, or for None."""
    if compiler not in (None, *COMPILERS):
        if found := shutil.which(compiler or ""):
            return Path(found)
        raise MissingToolError(
            f"there is no compiler {compiler!r}: give {', '.join(COMPILERS)} or a compiler's path"
        )
    if compiler != "clang" and (gcc := shutil.which("arm-none-eabi-gcc")):
        return Path(gcc)
    if compiler != "gcc" and (package := find_spec("ziglang")) and package.origin:
        return Path(package.origin).with_name("zig")
    remedies = {"gcc": _INSTALL_GCC, "clang": _INSTALL_CLANG}
    remedy = remedies[compiler] if compiler else ", or ".join(remedies.values())
    raise MissingToolError(f"no cross compiler for Arm: {remedy}")


def cross_toolchain(
    compiler: str | None, cpu: str, use_fpu: bool, more_flags: Sequence[str] = ()
) -> Toolchain:
    """Any GCC for arm-none-eabi, any Clang, or the Clang within Zig."""
    if cpu not in CPUS:
        raise Error(f"there is no CPU {cpu!r}: choose from {', '.join(CPUS)}")
    if use_fpu and not CPUS[cpu].fpu:
        raise Error(f"{cpu} has no FPU: choose a profile without FPU registers")
    floats = ("-mfloat-abi=hard", f"-mfpu={CPUS[cpu].fpu}") if use_fpu else ("-mfloat-abi=soft",)
    flags = (f"-mcpu={cpu}", "-mthumb", *floats, "-ffreestanding")
    path = _program(compiler)
    program, target, linking = (
        str(path),
        "--target=arm-none-eabi",
        ("-nostdlib", "-Wl,--gc-sections"),
    )
    if path.name == "zig":
        # `zig clang` is clang itself. `zig cc` would add sanitizers and a cache of its own.
        headers = str(path.resolve().parent / "lib" / "include")
        clang = (program, "clang", target, "-isystem", headers, *flags)
        return Toolchain("clang", clang, (program, "ld.lld", "--gc-sections"))
    is_clang = "clang" in _version((program,))
    command = (program, *[target] * is_clang, *flags)
    # The linker's driver gets the further flags too, as -flto needs.
    return Toolchain("clang" if is_clang else "gcc", command, (*command, *more_flags, *linking))


def toolchain_of(build: Build) -> Toolchain:
    return cross_toolchain(
        build.compiler, build.cpu, bool(build.profile.fpu_registers), build.flags
    )
