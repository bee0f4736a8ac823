"""Compiles and links a tree of sources that is held in memory, caching each object."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from shutil import copyfile
from tempfile import TemporaryDirectory

from ed25519m4.build import NATIVE, Build
from ed25519m4.build.assembler import located_error
from ed25519m4.build.cache import cached, fingerprint
from ed25519m4.build.toolchain import Toolchain, host_toolchain, run_tool
from ed25519m4.errors import BuildError
from ed25519m4.export.library import library_files, read_files
from ed25519m4.export.source import source_files

Files = Mapping[str, bytes]

_UNITS = (".c", ".S")
_ASSEMBLER_READS_FILE = re.compile(rb"\.(include|incbin)\b", re.IGNORECASE)

# The commands by which this process has compiled a unit.
_used_commands: set[tuple[str, ...]] = set()


def library_sources(build: Build) -> dict[str, bytes]:
    """The headers and sources of the library, by relative path."""
    profile = build.profile
    if profile.weakened:
        # These builds are measured and never shipped, so they make the statement themselves.
        profile = replace(profile, unsafe_weak_protection=True)
    files = source_files(build.source, profile) if build.source else library_files(profile)
    return {path: data for path, data in files.items() if path.startswith(("include/", "src/"))}


def library_flags(build: Build) -> list[str]:
    """The flags that every target shares."""
    return ["-std=c99", build.level, "-Iinclude", *(f"-D{define}" for define in build.defines)]


class Program:
    """Every .c and .S among `files`, compiled with the same flags."""

    def __init__(self, toolchain: Toolchain, files: Files, flags: Sequence[str]) -> None:
        self._toolchain = toolchain
        self._files = files
        self._compile = [*toolchain.compiler, *flags]
        names = {path: PurePosixPath(path).name.encode() for path in files}
        headers = {path: name for path, name in names.items() if not path.endswith(_UNITS)}
        # A file depends on each file whose name it contains: more than it includes, never less.
        mentions = {
            path: {
                other
                for other, name in (names if _includes_units(data) else headers).items()
                if name in data
            }
            for path, data in files.items()
        }
        self._objects = {
            path: self._object_name(path, mentions)
            for path in sorted(files)
            if path.endswith(_UNITS)
        }

    def _object_name(self, unit: str, mentions: Mapping[str, set[str]]) -> str:
        needed = {unit}
        while more := set().union(*(mentions[path] for path in needed)) - needed:
            needed |= more
        contents = [fingerprint(path, self._files[path]) for path in sorted(needed)]
        return fingerprint(self._toolchain.version, *self._compile, unit, *contents) + ".o"

    @contextmanager
    def _folder(self) -> Iterator[Path]:
        """A temporary one that holds the files."""
        with TemporaryDirectory() as name:
            for path, data in self._files.items():
                Path(name, path).parent.mkdir(parents=True, exist_ok=True)
                Path(name, path).write_bytes(data)
            yield Path(name)

    def preprocessed(self, unit: str) -> str:
        """A source file, with its headers included and its macros expanded."""

        def make(output: Path) -> None:
            with self._folder() as folder:
                run_tool([*self._compile, "-E", unit, "-o", output], folder)

        name = self._objects[unit].removesuffix(".o") + ".i"
        return cached(name, make).read_text("utf-8", errors="replace")

    def link(self, suffix: str, arguments: Sequence[str] = (), script: str = "") -> Path:
        """The linked file, in the cache. `script` is the text of a linker script."""
        command = [*self._toolchain.linker, *(("-T", "link.ld") if script else ())]

        def make(output: Path) -> None:
            with self._folder() as folder, ThreadPoolExecutor(os.cpu_count()) as pool:
                (folder / "link.ld").write_bytes(script.encode())
                objects = list(pool.map(lambda unit: self._object(unit, folder), self._objects))
                run_tool([*command, *objects, *arguments, "-o", output], folder)

        key = fingerprint(*command, *arguments, script, *self._objects.values())
        return cached(key + suffix, make)

    def _object(self, unit: str, folder: Path) -> Path:
        """Compiles the unit, unless its sources or its preprocessed text have been compiled before.

        Every unit includes the options, but an option changes the preprocessed text of only a few.
        Getting that text takes a third of the time of compiling. So it is asked for only once a
        command recurs with other sources, as in a sweep.
        """

        def compile_to(output: Path) -> None:
            # Debug information then names sources by their paths in the library.
            relative = f"-fdebug-prefix-map={folder}=."
            try:
                run_tool([*self._compile, relative, "-c", unit, "-o", output], folder)
            except BuildError as error:
                if unit.endswith(".S") and (cause := located_error(self._compile, unit, folder)):
                    raise BuildError(f"the assembler failed: {cause}") from error
                raise

        def make(output: Path) -> None:
            command = (*self._compile, unit)
            if command in _used_commands and (name := self._name_by_text(unit, folder)):
                copyfile(cached(name, compile_to), output)
            else:
                compile_to(output)
            _used_commands.add(command)

        return cached(self._objects[unit], make)

    def _name_by_text(self, unit: str, folder: Path) -> str | None:
        """An object's name from the preprocessed unit, or None if it depends on more than that."""
        path = folder / f"{unit}.i"
        # With -g, the text would name the temporary folder.
        run_tool([*self._compile, "-g0", "-E", unit, "-o", path], folder)
        if _ASSEMBLER_READS_FILE.search(text := path.read_bytes()):
            return None
        return fingerprint(self._toolchain.version, *self._compile, unit, text) + ".o"


def host_program(build: Build, harness: Files) -> Program:
    """The library with its portable kernels, and any further files."""
    files = {path: data for path, data in library_sources(build).items() if path[-2:] != ".S"}
    files |= read_files(NATIVE, ["harness/immutable.[ch]"])
    flags = [*library_flags(build), "-fno-semantic-interposition"]
    return Program(host_toolchain(), {**files, **harness}, flags)


def _includes_units(source: bytes) -> bool:
    return any(f'{suffix}"'.encode() in source for suffix in _UNITS)
