"""Measures wolfCrypt's Thumb-2 code and ours in one run.

wolfCrypt is under the GPL. Its source is fetched into a temporary folder, and none of it is kept.
"""

import argparse
import os
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ed25519m4 import bench
from ed25519m4.bench import text
from ed25519m4.bench.operations import OPERATIONS
from ed25519m4.build import DEFAULT_CPU, NATIVE, Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.toolchain import cross_toolchain
from ed25519m4.meter.chips import CHIPS
from tools.crates import fetch_crate
from tools.figures import chips, record
from tools.figures.chips import HEADLINE

CRATE = "wolfssl-sys@=5.3.0"
COMPARED = ("keygen", "sign", "verify", "x25519", "x25519_public", "sha512")
SOURCES = (
    "curve25519.c",
    "ed25519.c",
    "fe_operations.c",
    "ge_operations.c",
    "sha512.c",
    "port/arm/thumb2-curve25519.S",
    "port/arm/thumb2-sha512-asm.S",
)


def fetch(folder):
    """Returns the root of wolfSSL's source tree."""
    return fetch_crate(CRATE, folder) / "wolfssl-src"


def firmware(root):
    """wolfCrypt behind an adapter, as docs/checking.md describes."""
    files = {Path(name).name: (root / "wolfcrypt/src" / name).read_bytes() for name in SOURCES}
    files |= {x: (record.HERE / x).read_bytes() for x in ("wolfcrypt_adapter.c", "user_settings.h")}
    flags = ["-O2", "-DWOLFSSL_USER_SETTINGS", "-I.", f"-I{root}", f"-I{NATIVE / 'include'}"]
    return Firmware(cross_toolchain("gcc", DEFAULT_CPU, use_fpu=False), files, flags)


def measure(linker, chip):
    """As `bench --elf` does. The flash of a call is that of an image with no other."""
    image = linker.link([OPERATIONS[name].function for name in COMPARED])
    found = bench.run(Build(elf=image.path), chip=chip).operations
    return record.without_profiles(
        {name: replace(found[name], flash=bench.flash_of(linker, [name])) for name in COMPARED}
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--record", action="store_true", help="update docs/performance.md")
    args = parser.parse_args()
    if not shutil.which("cargo"):
        sys.exit("cargo is not on PATH: it fetches wolfCrypt's source (see rustup.rs)")

    build = Build(compiler="gcc")
    ours, ours_on_chip = bench.run(build), chips.measure(HEADLINE, build.profile.name)
    with TemporaryDirectory() as name:
        root = fetch(Path(name))
        os.environ["ED25519M4_CACHE"] = f"{name}/cache"
        linker = firmware(root)
        version = re.search(r'VERSION_STRING "(.*)"', (root / "wolfssl/version.h").read_text())[1]
        peer = {
            "version": version,
            "operations": measure(linker, None),
            HEADLINE: measure(linker, CHIPS[HEADLINE]),
        }

    print(f"Ours, default profile\n\n{text.operations_table(ours)}\n")
    print(f"wolfCrypt {version}, modelled\n")
    print(record.peer_table(peer, record.without_profiles(ours.operations), ours_on_chip))
    if args.record:
        record.update(wolfcrypt=peer)


if __name__ == "__main__":
    main()
