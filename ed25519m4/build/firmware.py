"""Links the library into ELF images for an emulated core."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from ed25519m4.build import NATIVE, Build
from ed25519m4.build.program import Files, Program, library_flags, library_sources
from ed25519m4.build.toolchain import Toolchain, toolchain_of
from ed25519m4.image import Image

HARNESS = NATIVE / "harness"
SCRIPTS = ("emulator.ld",)


def harness_files(*names: str) -> Files:
    """Files of native/harness/, by their paths beside the library's."""
    return {f"harness/{name}": (HARNESS / name).read_bytes() for name in names}


@lru_cache(maxsize=32)
def _image(path: Path) -> Image:
    """A file of the cache never changes, so what has been read from it can be kept."""
    return Image(path)


class Firmware:
    """Sources for a Cortex-M core, with memcpy, memset and the named files of native/harness/."""

    def __init__(
        self, toolchain: Toolchain, files: Files, flags: Sequence[str], harness: Iterable[str] = ()
    ) -> None:
        self.toolchain = toolchain
        self.files = {**files, **harness_files("memory.S", *harness)}
        sections = ("-g", "-ffunction-sections", "-fdata-sections")
        self._program = Program(toolchain, self.files, [*sections, *flags])

    @classmethod
    def of(cls, build: Build, harness: Iterable[str] = ()) -> "Firmware":
        """The library."""
        toolchain = toolchain_of(build)
        return cls(
            toolchain, library_sources(build), [*library_flags(build), *build.flags], harness
        )

    def link(
        self,
        functions: Sequence[str],
        scripts: Sequence[str] = SCRIPTS,
        layout: str = "",
        order: int = 0,
    ) -> Image:
        """An image of only what the functions need. The first is the entry point.

        `scripts` are files of native/harness/, and `layout` is more text of that kind. An `order`
        other than 0 is the seed of a shuffle of the objects.
        """
        roots = f"ENTRY({functions[0]})\nEXTERN({' '.join(functions)})\n"
        layout = "".join((HARNESS / name).read_text() for name in scripts) + layout
        return _image(self._program.link(".elf", script=layout + roots, order=order))
