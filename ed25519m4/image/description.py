"""What an image says about itself. native/src/em4_description.h writes it, as symbols."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from elftools.common.exceptions import DWARFError, ELFError

from ed25519m4 import __version__
from ed25519m4.errors import Error
from ed25519m4.image import Image
from ed25519m4.image.decoder import register_name
from ed25519m4.profiles import PROFILES, Profile, nearest_profile

PUBLIC_PREFIX = "ed25519m4_"
MOST_BYTES = 1 << 29

_VERSION, _OPTION, _KERNEL = "em4_version.", "em4_option.", "em4_kernel."
_ASSEMBLY = "$t.em4_assembly."
_PUBLIC_VALUE = re.compile(r"\$t\.em4_public\.(\w+)\.(\w+)\.\d+")
# By Tag_CPU_arch of Arm's build attributes.
_CORES = {10: "m3", 11: "m0plus", 12: "m0plus", 13: "m4", 16: "m23", 17: "m33", 21: "m55"}
_FPV5 = (7, 8)  # as Tag_FP_arch
_LLD_FILLER = b"\xd4\xd4"  # between functions; within one, these bytes are a branch


class PublicValue(NamedTuple):
    """Just before the instruction at `address`, the register becomes public on purpose."""

    name: str
    address: int
    register: str


@dataclass(frozen=True)
class Description:
    """Another library behind our names has no `version`, and none of the rest."""

    version: str | None
    options: dict[str, int]
    c_kernels: frozenset[str]  # the kernels that this build leaves to the portable C
    assembly: frozenset[str]  # the image's functions that are the library's assembly
    public_values: tuple[PublicValue, ...]

    @property
    def is_ours(self) -> bool:
        return self.version is not None

    @property
    def profile(self) -> Profile:
        if not self.is_ours:
            return replace(PROFILES["default"], name="another library")
        return nearest_profile(PROFILES["default"].with_macros(self.options))


def _after(prefix: str, image: Image) -> dict[str, int]:
    found = (x for x in image.symbol_table if x.name.startswith(prefix))
    return {x.name.removeprefix(prefix): x.value for x in found}


@lru_cache(maxsize=16)
def description_of(image: Image) -> Description:
    kernels = _after(_KERNEL, image)
    assembly = {*_after(_ASSEMBLY, image), *(name for name, source in kernels.items() if source)}
    marks = ((_PUBLIC_VALUE.fullmatch(x.name), x.value & ~1) for x in image.symbol_table)
    return Description(
        next(iter(_after(_VERSION, image)), None),
        _after(_OPTION, image),
        frozenset(name for name, source in kernels.items() if not source),
        frozenset(assembly & image.symbols.keys()),
        tuple(PublicValue(x[1], at, register_name(x[2])) for x, at in marks if x),
    )


def has_function(image: Image, name: str) -> bool:
    """Whether it can be called by its declaration.

    A link-time optimizer makes a function local, and may then change its arguments. It leaves
    alone the assembly, and what the source marks with EM4_BY_NAME: the public calls and kernels.
    """
    symbol, description = image.by_name.get(name), description_of(image)
    is_fixed = (
        name.startswith(PUBLIC_PREFIX) or name in description.assembly | description.c_kernels
    )
    return symbol is not None and symbol.is_function and (symbol.is_global or is_fixed)


def assembly_addresses(image: Image, more: Iterable[str] = ()) -> list[int]:
    """Those of the instructions of the marked assembly and of `more` functions, less padding."""
    found = {
        address
        for name in description_of(image).assembly.union(more)
        for address in image.instruction_addresses(name)
        if address < image.symbols[name] - 1 + image.sizes[name]
        or image.read(address, 2) != _LLD_FILLER
    }
    padding = ("nop", "movs r0, r0", "mov r8, r8", "udf #0", "bmi #0xffffffac")  # the last is LLD's
    return sorted(x for x in found if image.instruction_at(x).text() not in padding)


def _attributes(image: Image) -> Iterator[tuple[str, object]]:
    for section in image.elf().iter_sections("SHT_ARM_ATTRIBUTES"):
        for vendor in section.iter_subsections("aeabi"):
            for part in vendor.iter_subsubsections():
                yield from ((x.tag, x.value) for x in part.iter_attributes())


def core_of(image: Image) -> str:
    """Its name for -mcpu. GCC records only the architecture, so a Cortex-M0 counts as an M0+."""
    tags = dict(_attributes(image))
    if "TAG_CPU_ARCH" not in tags:
        raise Error(f"{image.path} has no .ARM.attributes to name its core: pass --cpu")
    core = _CORES.get(int(str(tags["TAG_CPU_ARCH"])))
    if not core or tags.get("TAG_CPU_ARCH_PROFILE", ord("M")) != ord("M"):
        raise Error(f"{image.path} is for an Arm core that is no Cortex-M")
    is_m7 = tags.get("TAG_CPU_NAME") == "cortex-m7" or tags.get("TAG_FP_ARCH") in _FPV5
    return "cortex-m7" if core == "m4" and is_m7 else f"cortex-{core}"


def _defect(image: Image) -> str | None:
    """Why the checks cannot use the file, if they cannot."""
    if not image.content.startswith(b"\x7fELF"):
        return "is not an ELF file: give the linker's output, and not a .bin or .hex made from it"
    try:
        elf = image.elf()
        if (elf["e_machine"], elf.little_endian) != ("EM_ARM", True):
            order = "" if elf.little_endian else "big-endian "
            return f"is for {order}{elf.get_machine_arch()}, and not for a little-endian Cortex-M"
        if elf["e_type"] == "ET_REL":
            return "is an object file: link it first"
        stored = (x for x in elf.iter_sections() if x["sh_type"] != "SHT_NOBITS")
        if any(x["sh_offset"] + x["sh_size"] > len(image.content) for x in stored):
            raise ELFError
        names = {x.name for x in image.symbol_table}
        _ = image.regions, list(_attributes(image))
    except (ELFError, DWARFError, ValueError, OverflowError):
        return "is truncated or damaged"
    if not names:
        return "is stripped of its symbols: give the file from before `strip`"
    if not any(x.is_function and x.name.startswith(PUBLIC_PREFIX) for x in image.symbol_table):
        return f"has none of the library's calls: no function's name starts with {PUBLIC_PREFIX}"
    version = description_of(image).version
    if version is None and any(name.startswith("em4_") for name in names):
        return (
            "has the library, but not its description. Export it again with this release, and "
            "link without --discard-all"
        )
    if version not in (None, __version__):
        return f"has release {version} of the library, and this workbench is {__version__}"
    return None


@lru_cache(maxsize=4)
def _checked(path: Path, content: bytes) -> Image:
    image = Image(path, content)
    if defect := _defect(image):
        raise Error(f"{path} {defect}")
    return image


def open_firmware(path: Path) -> Image:
    """A user's file, once it has been found fit for the checks."""
    try:
        with path.open("rb") as file:
            content = file.read(4)
            content += file.read(MOST_BYTES) if content == b"\x7fELF" else b""
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}") from None
    if len(content) > MOST_BYTES:
        raise Error(f"{path} is larger than {MOST_BYTES:,} bytes: try `strip --strip-debug`")
    return _checked(path, content)
