"""Links the library in ways that nobody tuned it to, and runs `ed25519m4 check` on each image.

A seed fixes an endless list of builds, so a long campaign can be run in parts.
"""

import argparse
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import TypeVar

from ed25519m4 import cli
from ed25519m4.build import COMPILERS, OPTIMIZATIONS, Build
from ed25519m4.build.cpus import CPUS
from ed25519m4.build.firmware import Firmware
from ed25519m4.calls.table import CALLS
from ed25519m4.export import export
from ed25519m4.profiles import PROFILES

CORES = "cortex-m0plus", "cortex-m3", "cortex-m4", "cortex-m4", "cortex-m33"
PROTECTORS = "", "", "-fstack-protector-strong", "-fstack-protector-all"

_Choice = TypeVar("_Choice")


@dataclass(frozen=True)
class Recipe:
    compiler: str
    level: str
    cpu: str
    profile: str = "default"
    flags: tuple[str, ...] = ()
    is_amalgamated: bool = False
    link_order: int = 0
    has_ram_table: bool = False

    def __str__(self) -> str:
        words = [self.compiler, f"-O{self.level}", *self.flags, self.cpu, self.profile]
        words += ["--ram-table"] * self.has_ram_table + ["amalgamated"] * self.is_amalgamated
        return f"{' '.join(words)}, link order {self.link_order}"

    def link(self, folder: Path, calls: Sequence[str] = tuple(CALLS)) -> Path:
        """An image with those calls, in an empty folder."""
        profile, source = PROFILES[self.profile].with_options(ram_table=self.has_ram_table), None
        if self.is_amalgamated:
            export(source := folder / "library", profile, amalgamated=True)
        build = Build(profile, source, self.compiler, self.level, self.cpu, flags=self.flags)
        functions = [CALLS[name].function for name in calls]
        image = Firmware.of(build).link(functions, order=self.link_order)
        return Path(shutil.copy(image.path, folder / "firmware.elf"))


def draw(seed: int, number: int, compilers: Sequence[str]) -> Recipe:
    """Each list of choices is dealt like a pack of cards, so a few builds see all of them."""

    def dealt(name: str, choices: Sequence[_Choice]) -> _Choice:
        pack, card = divmod(number, len(choices))
        return Random(f"{seed} {name} {pack}").sample(choices, len(choices))[card]

    cpu = dealt("core", CORES)
    profiles = [name for name, x in PROFILES.items() if CPUS[cpu].fpu or not x.fpu_registers]
    flags = dealt("lto", ("", "-flto")), dealt("pic", ("", "", "-fPIC")), dealt("ssp", PROTECTORS)
    return Recipe(
        dealt("compiler", compilers),
        dealt("level", OPTIMIZATIONS),
        cpu,
        dealt("profile", profiles),
        tuple(filter(None, flags)),
        dealt("amalgamated", (False, False, True)),
        Random(f"{seed} order {number}").randrange(1, 10**6),
        dealt("ram table", (False, False, False, True)),
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the number of the first build")
    parser.add_argument("--count", type=int, default=30)
    parser.add_argument("--compiler", action="append", default=[], help="a further one, by path")
    args = parser.parse_args()
    failed = []
    for number in range(args.first, args.first + args.count):
        recipe = draw(args.seed, number, [*COMPILERS, *args.compiler])
        print(f"Build {number}: {recipe}", flush=True)
        with TemporaryDirectory() as folder:
            image = recipe.link(Path(folder))
            if cli.main(["check", str(image), "--seed", str(recipe.link_order)]):
                failed.append(number)
    print(f"{args.count - len(failed)} of {args.count} builds passed. Failed: {failed or 'none'}")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
