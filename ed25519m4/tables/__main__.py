"""`python -m ed25519m4.tables` regenerates the files of a checkout that are not written by hand."""

import sys
from pathlib import Path

from ..paths import NATIVE
from ..profiles import PROFILES
from . import generated_files
from .kconfig import KCONFIG, cmake_definitions, kconfig
from .option_checks import option_checks
from .option_page import with_option_tables

_PAGE = NATIVE.resolve().parent / "docs/profiles.md"


def fresh_files() -> dict[Path, str]:
    """What each should hold. native/ has the default profile."""
    profile = PROFILES["default"]
    return {
        **{NATIVE / "src/tables" / name: text for name, text in generated_files(profile).items()},
        NATIVE / "src/em4_option_checks.h": option_checks(),
        NATIVE / KCONFIG: kconfig(profile),
        NATIVE / "zephyr/options.cmake": cmake_definitions(),
        _PAGE: with_option_tables(_PAGE.read_text("utf-8")),
    }


if __name__ == "__main__":
    if not _PAGE.exists():
        sys.exit("This regenerates the files of a checkout: run it at the top of one.")
    for path, text in fresh_files().items():
        path.write_bytes(text.encode())
