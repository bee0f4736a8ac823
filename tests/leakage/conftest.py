import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import pytest

from ed25519m4.backends.declarations import declarations
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.build import DEFAULT_CPU, Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.build.program import library_flags, library_sources
from ed25519m4.build.toolchain import cross_toolchain, toolchain_of
from ed25519m4.checks.leakage.campaign import assess
from ed25519m4.image import Image
from ed25519m4.profiles import PROFILES

WRAPPERS = Path(__file__).with_name("planted_leaks.c").read_text()


@pytest.fixture(scope="session")
def assessed():
    """`assessed(campaign, **options)` runs it on one thread, which keeps its simulator's memory."""
    with ThreadPoolExecutor(1) as executor:
        yield lambda campaign, **options: assess(campaign, executor, jobs=1, **options)


@pytest.fixture(scope="session")
def assemble():
    """`assemble(lines, more_lines, ...)` gives an image of the functions f0, f1, ..."""

    def image(*functions):
        lines = [".syntax unified"]
        for number, body in enumerate(functions):
            lines += [f".global f{number}", ".thumb_func", f"f{number}:", *body, ".ltorg"]
        toolchain = cross_toolchain(None, DEFAULT_CPU, use_fpu=True)
        firmware = Firmware(toolchain, {"f.S": "\n".join([*lines, ""]).encode()}, [])
        return firmware.link([f"f{number}" for number in range(len(functions))])

    return image


@pytest.fixture(scope="session")
def wrapped():
    """`wrapped(call, wrapper)` gives a backend that runs one of planted_leaks.c for the call.

    With it comes the `file:line` that has the wrapper's name as a comment, if there is one.
    """

    @cache
    def linked(build):
        files = library_sources(build) | {"src/planted_leaks.c": WRAPPERS.encode()}
        names = re.findall(r"^(?:int |void |BEFORE_X25519\()(\w+)", WRAPPERS, re.MULTILINE)
        firmware = Firmware(toolchain_of(build), files, library_flags(build))
        return firmware.link([*declarations().functions, *names])

    def backend(call, wrapper, profile="default"):
        build = Build(PROFILES[profile])
        image = Image(linked(build).path)
        image.symbols[f"ed25519m4_{call}"] = image.symbols[wrapper]
        line = WRAPPERS.partition(f"/* {wrapper} */")[0].count("\n") + 1
        return UnicornBackend(build, image), f"src/planted_leaks.c:{line}"

    return backend
