"""A user's copy of the library, read as their compiler would read it.

That is an export in either form, or a copy of native/, with any edits. Its options are what its
options.h says, since the compiler reads that and not the manifest.
"""

import re
import shlex
from dataclasses import replace
from pathlib import Path

from ..errors import Error
from ..files import as_text
from ..options import macro_number
from ..profiles import OPTIONS, PROFILES, Profile, nearest_profile
from ..tables import c_text
from .amalgamation import ASSEMBLY, C_SOURCE, GROUP_HEADER, HEADER
from .library import OPTIONS_HEADER, SOURCES, read_files, table_files
from .manifest import read_manifest
from .update import UNFINISHED, content_of

_COMMENT = re.compile(r"/\*.*?\*/|//[^\n]*", re.DOTALL)
_DEFINITION = re.compile(
    r"^[ \t]*(?:#\s*ifndef\s+(?P<unless>\w+)\s+)?#\s*define\s+(?P<macro>\w+)(?P<value>.*)",
    re.MULTILINE,
)
# The files of an amalgamation, and where they lie in a build.
_JOINED = {HEADER: "include/", C_SOURCE: "src/", ASSEMBLY: "src/"}
_LANDMARKS = (f"include/{HEADER}", f"include/{GROUP_HEADER}", "src/em4_config.h", OPTIONS_HEADER)
_MISREAD = f"The compiler sees other options than the plain #define lines of {OPTIONS_HEADER} give"


def missing_landmark(folder: Path, amalgamated: bool) -> str | None:
    """A file whose absence shows that the folder does not hold this release in that form."""
    names = _JOINED if amalgamated else _LANDMARKS
    return next((name for name in names if not (folder / name).is_file()), None)


def is_amalgamated(folder: Path) -> bool:
    manifest = read_manifest(folder)
    return ASSEMBLY in manifest.files if manifest else (folder / ASSEMBLY).is_file()


def options_header(folder: Path) -> Path:
    return folder / (HEADER if is_amalgamated(folder) else OPTIONS_HEADER)


def _check_folder(folder: Path) -> None:
    export = shlex.join(["ed25519m4", "export", str(folder)])
    if content_of(options_header(folder)) == UNFINISHED:
        raise Error(f"an update of {folder} was cut short: `{export}` finishes it")
    if missing := missing_landmark(folder, is_amalgamated(folder)):
        if not options_header(folder).is_file():
            raise Error(f"{folder} is not a copy of the library: it has no {missing}")
        raise Error(
            f"{folder} has no {missing}, so it is incomplete or of an earlier release. `{export}` "
            "updates it, or names the files whose edits you must carry over first"
        )


def profile_in_header(folder: Path) -> Profile:
    """It is named as the manifest says, or else after the profile that it is most like."""
    path, default = options_header(folder), PROFILES["default"]
    texts: dict[str, str] = {}
    for found in _DEFINITION.finditer(_COMMENT.sub(" ", as_text(path.read_bytes()))):
        if found["unless"] not in texts:
            texts[found["macro"]] = found["value"]
    try:
        numbers = {x: macro_number(x, texts[x]) for x in default.macros() if x in texts}
        profile = default.with_macros(numbers)
    except Error as error:
        raise Error(f"{path}: {error}") from None
    if manifest := read_manifest(folder):
        return replace(profile, name=manifest.profile.name)
    return nearest_profile(profile)


def shipped_profile(folder: Path) -> Profile:
    """The options that the folder is compiled with when no -D overrides them."""
    _check_folder(folder)
    return profile_in_header(folder)


def _joined_files(folder: Path, profile: Profile, changed: list[str]) -> dict[str, bytes]:
    if shaping := [name for name in changed if OPTIONS[name].shapes_tables]:
        raise Error(f"{folder} is amalgamated: export it again for {profile.words(*shaping)}")
    files = {place + name: (folder / name).read_bytes() for name, place in _JOINED.items()}
    if changed:
        overrides = "".join(f"#define {x} {n}\n" for x, n in profile.macros(*changed).items())
        files[f"include/{HEADER}"] = overrides.encode() + files[f"include/{HEADER}"]
    return files


def source_files(folder: Path, profile: Profile) -> dict[str, bytes]:
    """The folder's headers and sources, with its own tables and constants.

    If `profile` is not the one that it ships, the options that differ are overridden, and only the
    tables that depend on them are generated afresh.
    """
    shipped, files = shipped_profile(folder), read_files(folder, SOURCES)
    changed = profile.differences(shipped)
    if is_amalgamated(folder):
        return _joined_files(folder, profile, changed)
    if changed:
        header, own_tables = files[OPTIONS_HEADER], table_files(shipped)
        files |= {name: x for name, x in table_files(profile).items() if x != own_tables[name]}
        overrides = (
            f"\n#undef {x}\n#define {x} {n}\n" for x, n in profile.macros(*changed).items()
        )
        files[OPTIONS_HEADER] = header + "".join(overrides).encode()
    # An #if, or a #define in another header, could mislead the reading above. The oracles and the
    # report would then be for another library, so the compiler has the last word.
    expected = f'#include "em4_config.h"\n{c_text.guard(profile.macros(), _MISREAD)}\n'
    return files | {"src/expected_options.c": expected.encode()}
