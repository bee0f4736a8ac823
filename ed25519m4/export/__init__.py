"""Writes the library as a self-contained folder, and updates such a folder."""

import os
from dataclasses import replace
from pathlib import Path

from ..errors import Error
from ..outputs import check_folder, writing
from ..profiles import OPTIONS, PROFILES, Profile
from .amalgamation import HEADER, amalgamation
from .library import OPTIONS_HEADER, example_files, library_files
from .manifest import MANIFEST, Manifest, read_manifest, sha256
from .source import is_amalgamated, missing_landmark, options_header, profile_in_header
from .update import UNFINISHED, content_of, update

__all__ = ["MANIFEST", "export", "exported_profile", "is_amalgamated"]

_AN_EXAMPLE = "examples/self_test.c"
_HEADERS_WITH_OPTIONS = (OPTIONS_HEADER, HEADER)


def exported_profile(directory: Path) -> Profile:
    """What an update of the folder keeps. A new folder gets `default`."""
    if manifest := read_manifest(directory):
        return manifest.profile
    if options_header(directory).is_file():
        return profile_in_header(directory)
    return PROFILES["default"]


def _check_protection(profile: Profile) -> None:
    if profile.weakened and not profile.unsafe_weak_protection:
        raise Error(
            f"with {profile.words(*profile.weakened)}, the _protected calls may leak the key, so "
            f"nothing was written. Pass {PROFILES['default'].words(*profile.weakened)}, or for an "
            f"experiment on a board, {OPTIONS['unsafe_weak_protection'].flag}"
        )


def _present_files(directory: Path, names: set[str]) -> dict[str, bytes]:
    root = os.path.realpath(directory)
    for name in names:
        if not Path(os.path.realpath(directory / name)).is_relative_to(root):
            raise Error(f"{name!r} leads out of {directory}; nothing was written")
    found = {name: content_of(directory / name) for name in sorted(names)}
    return {name: content for name, content in found.items() if content is not None}


def _is_ours(name: str, content: bytes, earlier: Manifest | None) -> bool:
    if name in _HEADERS_WITH_OPTIONS and content == UNFINISHED:
        return True
    return earlier is not None and (name == MANIFEST or earlier.vouches_for(name, content))


def _files(profile: Profile, examples: bool, amalgamated: bool) -> dict[str, bytes]:
    if not amalgamated:
        return library_files(profile) | (example_files() if examples else {})
    if examples:
        raise Error(
            "the examples need the sources apart, so nothing was written. Pass --no-examples or "
            "--no-amalgamated"
        )
    return amalgamation(library_files(profile))


def export(
    directory: str | Path,
    profile: Profile | None = None,
    *,
    examples: bool | None = None,
    amalgamated: bool | None = None,
    force: bool = False,
) -> None:
    """Writes the library, its licence and a manifest, or updates an earlier export.

    An update keeps the folder's `profile`, `examples` and `amalgamated` unless they are given.
    Without `force` it replaces or removes only files that are as an earlier export left them.
    """
    directory = Path(directory)
    check_folder(directory)
    profile = profile or exported_profile(directory)
    _check_protection(profile)
    earlier = read_manifest(directory)
    if examples is None:
        examples = _AN_EXAMPLE in earlier.files if earlier else (directory / _AN_EXAMPLE).exists()
    if amalgamated is None:
        amalgamated = is_amalgamated(directory)
    has_library = options_header(directory).is_file()
    if has_library and not earlier and missing_landmark(directory, amalgamated):
        # Its old sources would stay, and be linked beside the new ones.
        raise Error(
            f"{directory} holds another release or form of the library, and no manifest to tell "
            "the library's files from yours. Export to a new folder"
        )
    files = _files(profile, examples, amalgamated)
    manifest = Manifest(profile, {name: sha256(content) for name, content in files.items()})
    stale = {*earlier.files, *earlier.replacing} - files.keys() if earlier else set()

    with writing(directory):
        present = _present_files(directory, {*files, *stale, MANIFEST})
        # A file that is already right keeps its time stamp.
        outdated = {x: old for x, old in present.items() if not manifest.vouches_for(x, old)}
        foreign = [x for x, old in outdated.items() if not _is_ours(x, old, earlier)]
        if foreign and not force:
            raise Error(
                f"{directory} holds files that were edited or that export did not write: "
                f"{', '.join(foreign)}. Nothing was written; --force replaces them"
            )
        outdated.pop(MANIFEST, None)
        writes = {x: new for x, new in files.items() if x in outdated or x not in present}
        interim = replace(manifest, replacing={x: sha256(old) for x, old in outdated.items()})
        removals = dict.fromkeys(sorted(stale - {MANIFEST}))
        headers = [x for x in _HEADERS_WITH_OPTIONS if x in files or x in stale]
        update(directory, {**removals, **writes}, headers, interim.encode(), manifest.encode())
