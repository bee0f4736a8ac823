"""Compiles and links a tree of sources that is held in memory, caching each object."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from threading import Lock

from ed25519m4.build import NATIVE, Build
from ed25519m4.build.assembler import located_error
from ed25519m4.build.cache import cached, fingerprint
from ed25519m4.build.toolchain import Toolchain, host_toolchain, run_tool
from ed25519m4.errors import BuildError
from ed25519m4.export.library import library_files, read_files
from ed25519m4.export.source import source_files

Files = Mapping[str, bytes]

_UNITS = (".c", ".S")
_LISTED = re.compile(r"(?:\\ |\S)+")  # a word of a Makefile
_ESCAPE = re.compile(r"\\([ #])|\$(\$)")
_ASSEMBLER_READS_FILE = re.compile(rb"\.(include|incbin)\b", re.IGNORECASE)
_ALL_FILES = "*"  # stands for them among a unit's inputs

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
        self._toolchain, self._files = toolchain, files
        self._compile = [*toolchain.compiler, *flags]
        self._setting = fingerprint(toolchain.version, *self._compile)
        self._content = cache(self._fingerprint_of)
        self._temporary: TemporaryDirectory[str] | None = None
        self._writing = Lock()

    def _fingerprint_of(self, path: str) -> str:
        """Of one of the files, or of any other that a compiler has read.

        A new file of the same name may hide it, if that comes earlier on the include path.
        """
        if path == _ALL_FILES:
            return fingerprint(*map(self._content, sorted(self._files)))
        name = "/" + posixpath.basename(path)
        namesakes = sorted(x for x in self._files if f"/{x}".endswith(name))
        try:
            content = self._files[path] if path in self._files else Path(path).read_bytes()
            return fingerprint(path, content, *namesakes)
        except OSError:
            return fingerprint(path)

    def _folder(self) -> Path:
        """A temporary one that holds the files. It is written when a tool first needs it."""
        with self._writing:
            if not self._temporary:
                temporary = TemporaryDirectory()
                for path, data in self._files.items():
                    Path(temporary.name, path).parent.mkdir(parents=True, exist_ok=True)
                    Path(temporary.name, path).write_bytes(data)
                self._temporary = temporary
            return Path(self._temporary.name)

    @contextmanager
    def _tidy(self) -> Iterator[None]:
        try:
            yield
        finally:
            if temporary := self._temporary:
                self._temporary = None
                temporary.cleanup()

    def _run(self, unit: str, stage: str) -> bytes:
        """What -E or -c makes of the unit. The compiler also lists each file that it read."""
        folder, output = self._folder(), unit + stage
        # Debug information names sources by their paths in the library, and -E names no folder.
        naming = "-g0" if stage == "-E" else f"-fdebug-prefix-map={folder}=."
        listing = ["-MD", "-MT", "object", "-MF", f"{unit}.d"]
        try:
            run_tool([*self._compile, naming, *listing, stage, unit, "-o", output], folder)
        except BuildError as error:
            if unit.endswith(".S") and (cause := located_error(self._compile, unit, folder)):
                raise BuildError(f"the assembler failed: {cause}") from error
            raise
        return (folder / output).read_bytes()

    def _inputs(self, unit: str) -> set[str]:
        """The files that the last `_run` of the unit read."""
        rule = (self._folder() / f"{unit}.d").read_text("utf-8").replace("\\\n", " ")
        paths = {posixpath.normpath(_ESCAPE.sub(r"\1\2", x)) for x in _LISTED.findall(rule)[1:]}
        for path in paths:
            if not (self._folder() / path).is_file():
                raise BuildError(f"the cache could not notice an edit to {path!r}: rename it")
        # The compiler lists neither what the assembler reads for itself, nor what it did not find.
        texts = [self._files.get(path, b"") for path in paths]
        if any(_ASSEMBLER_READS_FILE.search(x) or b"__has_include" in x for x in texts):
            paths.add(_ALL_FILES)
        return paths

    def _cached(self, unit: str, suffix: str, make: Callable[[], bytes]) -> Path:
        """What `make` gives, which the cache finds by the content of each file that it reads.

        The cache also remembers those files, under the content of the ones that are known so far.
        The first is the unit. Once such a list names no further file, the inputs are all known.
        """
        made, known = cache(make), {unit}

        def list_inputs(output: Path) -> None:
            made()
            output.write_text("\n".join(self._inputs(unit)), "utf-8")

        while True:
            name = fingerprint(self._setting, *map(self._content, sorted(known)))
            listed = set(cached(f"{name}.d", list_inputs).read_text("utf-8").split("\n"))
            if listed <= known:
                return cached(name + suffix, lambda output: output.write_bytes(made()))
            known |= listed

    def preprocessed(self, unit: str) -> str:
        """A source file, with its headers included and its macros expanded."""
        with self._tidy():
            path = self._cached(unit, ".i", lambda: self._run(unit, "-E"))
        return path.read_text("utf-8", errors="replace")

    def _compiled(self, unit: str) -> bytes:
        """Compiles the unit, unless its preprocessed text has been compiled before.

        Every unit includes the options, but an option changes the preprocessed text of only a few.
        Getting that text takes a third of the time of compiling. So it is asked for only once a
        command recurs with other sources, as in a sweep.
        """
        command = (*self._compile, unit)
        if command in _used_commands and not _ASSEMBLER_READS_FILE.search(
            text := self._run(unit, "-E")
        ):
            name = fingerprint(self._toolchain.version, *command, text) + ".o"
            return cached(
                name, lambda output: output.write_bytes(self._run(unit, "-c"))
            ).read_bytes()
        _used_commands.add(command)
        return self._run(unit, "-c")

    @cached_property
    def _objects(self) -> list[Path]:
        def compiled(unit: str) -> Path:
            return self._cached(unit, ".o", lambda: self._compiled(unit))

        with self._tidy(), ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(compiled, sorted(x for x in self._files if x.endswith(_UNITS))))

    def link(
        self, suffix: str, arguments: Sequence[str] = (), script: str = "", order: int = 0
    ) -> Path:
        """The linked file, in the cache. `script` is the text of a linker script."""
        command = [*self._toolchain.linker, *(("-T", "link.ld") if script else ())]
        objects = (
            Random(order).sample(self._objects, len(self._objects)) if order else self._objects
        )

        def make(output: Path) -> None:
            with TemporaryDirectory() as folder:
                Path(folder, "link.ld").write_bytes(script.encode())
                run_tool([*command, *objects, *arguments, "-o", output], Path(folder))

        key = fingerprint(*command, *arguments, script, *(path.name for path in objects))
        return cached(key + suffix, make)


def host_program(build: Build, harness: Files, flags: Sequence[str] = ()) -> Program:
    """The library with its portable kernels, and any further files."""
    build = build.without_cortex_m()
    files = {path: data for path, data in library_sources(build).items() if path[-2:] != ".S"}
    if "src/protocol/signing.h" in files:  # an amalgamation has no internal headers
        files |= read_files(NATIVE, ["harness/immutable.[ch]"])
    all_flags = [*library_flags(build), "-fno-semantic-interposition", *flags]
    return Program(host_toolchain(), {**files, **harness}, all_flags)
