"""Compiles the native library for the host or for a Cortex-M core, through a cache."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from ed25519m4.options import macro_number
from ed25519m4.paths import NATIVE as NATIVE
from ed25519m4.profiles import PROFILES, Profile, profile_named

COMPILERS = ("gcc", "clang")
OPTIMIZATIONS = ("0", "g", "1", "s", "z", "2", "3")
DEFAULT_CPU = "cortex-m4"
_CHECKED = "ED25519M4_CHECKED"

# Stands for the options that a build's `source` ships with, and for `default` without a source.
AS_SHIPPED = Profile("as shipped")


def option_macros(defines: Iterable[str]) -> dict[str, int]:
    """Those of the defines that set an option. As in a compiler, a bare NAME is NAME=1."""
    numbers = {}
    for define in defines:
        macro, has_value, text = map(str.strip, define.partition("="))
        if macro in AS_SHIPPED.macros():
            numbers[macro] = macro_number(macro, text) if has_value else 1
    return numbers


@dataclass(frozen=True)
class Build:
    """What to compile and how, or else an image that is already linked.

    Once it is made, `profile` alone gives every option: a define that sets one has moved there.
    So the compiler, the tables, the reference and the reports cannot disagree.
    """

    profile: Profile = AS_SHIPPED
    source: Path | None = None  # an edited copy of native/
    # One of COMPILERS, or a path. None is gcc where it is installed, and otherwise clang.
    compiler: str | None = None
    optimization: str | None = None  # what follows -O; None is the profile's own level
    cpu: str = ""  # by default DEFAULT_CPU, or the core that `elf` names
    defines: tuple[str, ...] = ()  # each NAME or NAME=VALUE
    flags: tuple[str, ...] = ()  # further ones for the cross compiler
    elf: Path | None = None  # a linked image, which stands in for all of the above but `cpu`

    def __post_init__(self) -> None:
        # A worker in another process may have another working folder.
        source = None if self.source is None else Path(self.source).absolute()
        profile = profile_named(self.profile)
        if self.elf is not None:
            # Imported late, because the installed core needs no reader of ELF files.
            from ed25519m4.image.description import core_of, description_of, open_firmware

            image = open_firmware(Path(self.elf).absolute())
            profile = description_of(image).profile
            object.__setattr__(self, "elf", image.path)
            object.__setattr__(self, "cpu", self.cpu or core_of(image))
        if profile is AS_SHIPPED:
            profile = _shipped_profile(source) if source else PROFILES["default"]
        others = tuple(define for define in self.defines if not option_macros([define]))
        object.__setattr__(self, "source", source)
        object.__setattr__(self, "profile", profile.with_macros(option_macros(self.defines)))
        object.__setattr__(self, "defines", others)
        object.__setattr__(self, "flags", tuple(self.flags))
        object.__setattr__(self, "cpu", self.cpu or DEFAULT_CPU)
        if self.compiler and os.sep in str(self.compiler):
            object.__setattr__(self, "compiler", os.path.abspath(self.compiler))

    @property
    def level(self) -> str:
        """The -O flag."""
        return "-O" + (self.optimization or ("s" if self.profile.compact else "2"))

    @property
    def is_checked(self) -> bool:
        """Whether it asserts the contracts of native/src/em4_contracts.h."""
        return _CHECKED in self.defines or f"{_CHECKED}=1" in self.defines

    def without_cortex_m(self) -> "Build":
        """For the host and qemu-user, which have no core to ask whether it caches a comb in RAM."""
        if not self.profile.ram_table:
            return self
        return replace(self, profile=replace(self.profile, no_data_cache=True))

    def checked(self) -> "Build":
        """The same build, with its contracts asserted."""
        others = (define for define in self.defines if define.partition("=")[0] != _CHECKED)
        return replace(self, defines=(*others, _CHECKED))


def _shipped_profile(source: Path) -> Profile:
    # Imported late, because the installed core needs no tables.
    from ed25519m4.export.source import shipped_profile

    return shipped_profile(source)
