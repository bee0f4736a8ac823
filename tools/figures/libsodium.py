"""Measures libsodium's calls on points, scalars and ristretto255, and those of ports/sodium.

Its source is fetched into a temporary folder, and none of it is kept.
"""

import argparse
import os
import re
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

from ed25519m4.backends.machine import ARENA, Machine
from ed25519m4.bench import SAMPLES, text
from ed25519m4.build import DEFAULT_CPU, NATIVE, Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.program import library_flags, library_sources
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.calls.values import Values
from ed25519m4.meter import metered
from ed25519m4.reference import Point, Ristretto
from tools.crates import fetch_crate
from tools.figures.pages import DOCS, with_tables

CRATE = "libsodium-sys-stable@=1.24.3"
SOURCES = (
    "crypto_core/ed25519/core_ed25519.c",
    "crypto_core/ed25519/core_ristretto255.c",
    "crypto_core/ed25519/ref10/ed25519_ref10.c",
    "crypto_scalarmult/ed25519/ref10/scalarmult_ed25519_ref10.c",
    "crypto_scalarmult/ristretto255/ref10/scalarmult_ristretto255_ref10.c",
    "crypto_verify/verify.c",
    "sodium/utils.c",
)
PAGE = DOCS / "libsodium.md"
PORT = NATIVE / "ports/sodium"
OUR_NAMES = dict(
    re.findall(r"#define (\w+) (\w+)", (PORT / "ed25519m4_sodium_names.h").read_text())
)

MOST_CYCLES = {"crypto_scalarmult_ristretto255": 460_000}

# Each call's arguments, by their names in ed25519m4/calls/values.py. `out` is its output.
COMPARED = {
    "crypto_scalarmult_ristretto255": "out a element",
    "crypto_scalarmult_ristretto255_base": "out a",
    "crypto_core_ristretto255_from_hash": "out wide",
    "crypto_core_ristretto255_add": "out element element",
    "crypto_scalarmult_ed25519_noclamp": "out a encoding",
    "crypto_scalarmult_ed25519_base_noclamp": "out a",
    "crypto_core_ed25519_is_valid_point": "encoding",
    "crypto_core_ed25519_add": "out encoding encoding",
    "crypto_core_ed25519_scalar_mul": "out a b",
    "crypto_core_ed25519_scalar_invert": "out a",
}


def _element(values):
    return bytes(Ristretto(Point.from_bytes(values["encoding"])))


def _run(linker, function, arguments, samples):
    """The call's figures, and its outputs."""
    image = linker.link([function])
    machine, outputs = Machine(image), []
    with metered(machine) as meter:
        for number in range(samples):
            values = Values(f"{number}", out=bytes(32), element=_element)
            places = {ARENA + 64 * n: values[name] for n, name in enumerate(arguments.split())}
            for place in places.items():
                machine.engine.mem_write(*place)
            machine.call(function, [*places])
            outputs.append(bytes(machine.engine.mem_read(ARENA, 32)))
    cycles = round(sum(call.cycles for call in meter.calls) / samples)
    return {"cycles": cycles, "stack": meter.stack, "flash": image.flash}, outputs


def _port():
    build = Build(compiler="gcc")
    files = library_sources(build) | {
        f"include/{x.name}": x.read_bytes() for x in PORT.glob("*.[ch]")
    }
    return Firmware(cross_toolchain("gcc", DEFAULT_CPU, use_fpu=False), files, library_flags(build))


def measure_port(samples=SAMPLES):
    """Ours, by libsodium's names."""
    linker = _port()
    return {x: _run(linker, OUR_NAMES[x], y, samples)[0] for x, y in COMPARED.items()}


def measure_peer(folder):
    with tarfile.open(fetch_crate(CRATE, folder) / "LATEST.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    root = folder / "libsodium-stable"
    source = root / "src/libsodium"
    files = {Path(name).name: f'#include "{source / name}"\n'.encode() for name in SOURCES}
    flags = ["-O2", "-DCONFIGURED", "-DNATIVE_LITTLE_ENDIAN", "-DHAVE_INLINE_ASM", "-DNDEBUG"]
    flags += [f"-I{source / 'include/sodium'}", f"-I{root / 'builds/msvc'}"]
    linker, port = (
        Firmware(cross_toolchain("gcc", DEFAULT_CPU, use_fpu=False), files, flags),
        _port(),
    )
    figures = {}
    for name, arguments in COMPARED.items():
        figures[name], outputs = _run(linker, name, arguments, SAMPLES)
        assert outputs == _run(port, OUR_NAMES[name], arguments, SAMPLES)[1], name
    version = re.search(r'VERSION_STRING "(.*)"', (root / "builds/msvc/version.h").read_text())[1]
    return {"version": version, "operations": figures}


def page(record):
    peer, ours = record["libsodium"], record["sodium_port"]
    return with_tables(PAGE, {"libsodium": table(peer, ours)})


def table(peer, ours):
    keys = {"cycles": "Modelled cycles", "stack": "Stack", "flash": "Flash"}
    rows = [["`crypto_`", *(x for title in keys.values() for x in (title, "libsodium's"))]]
    for name, theirs in peer["operations"].items():
        cells = (f"{side[key]:,}" for key in keys for side in (ours[name], theirs))
        rows.append([f"`{name.removeprefix('crypto_')}`", *cells])
    return f"Beside libsodium {peer['version']}:\n\n" + text.table(rows, "<" + ">>" * len(keys))


def main():
    from tools.figures import record  # which imports this module

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="update docs/libsodium.md")
    args = parser.parse_args()
    ours = measure_port()
    with TemporaryDirectory() as name:
        os.environ["ED25519M4_CACHE"] = f"{name}/cache"
        peer = measure_peer(Path(name))
    print(table(peer, ours))
    if args.record:
        record.update(libsodium=peer, sodium_port=ours)


if __name__ == "__main__":
    main()
