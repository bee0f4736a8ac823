"""Measures Monocypher on each core, and records that for docs/cores.md. It needs cargo."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ed25519m4.bench.operations import OPERATIONS
from ed25519m4.build import NATIVE, Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.toolchain import cross_toolchain
from tools.crates import fetch_crate
from tools.figures import cores, record

VERSION = "4.0.2"


def measure(files, cpu):
    """At -O2, and with the compiler's runtime, which gives it a long multiply in Thumb-1."""
    tools = cross_toolchain("gcc", cpu, use_fpu=False)
    linker = tuple(x.replace("-nostdlib", "-nostartfiles") for x in tools.linker)
    flags = ["-O2", "-I.", f"-I{NATIVE / 'include'}"]
    firmware = Firmware(replace(tools, linker=linker), files, flags)
    image = firmware.link([OPERATIONS[name].function for name in cores.MEASURED])
    return cores.measure_calls(Build(elf=image.path, cpu=cpu), firmware)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        source = fetch_crate(f"monocypher-sys@={VERSION}", Path(folder)) / "Monocypher/src"
        paths = *source.rglob("*.[ch]"), record.HERE / "monocypher_adapter.c"
        files = {path.name: path.read_bytes() for path in paths}
    record.update(monocypher={"version": VERSION} | {x: measure(files, x) for x in cores.CORES})
