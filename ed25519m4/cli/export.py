"""`ed25519m4 export`: the library as a self-contained folder."""

import argparse
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..export import export, exported_profile, is_amalgamated
from ..profiles import CHIPS_WITHOUT_DATA_CACHE, PROFILES, Profile
from .options import add_profile_arguments, options_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "An update keeps the folder's profile, options, form and examples unless told otherwise."
    )
    parser.add_argument("directory", type=Path, metavar="DIR", help="the folder to write or update")
    parser.add_argument(
        "--examples",
        action=argparse.BooleanOptionalAction,
        help="add the bare-metal examples and their start-up code",
    )
    parser.add_argument(
        "--amalgamated",
        action=argparse.BooleanOptionalAction,
        help="write one header, one C file and one assembly file, to drop into an IDE",
    )
    parser.add_argument(
        "--force", action="store_true", help="also replace files that you wrote or edited"
    )
    add_profile_arguments(parser)


def _profile(args: argparse.Namespace) -> Profile:
    start = PROFILES[args.profile] if args.profile else exported_profile(args.directory)
    given = options_from(args)
    profile = start.with_options(**given)
    # An earlier statement was about the protection as it was then, and covers no other.
    protection_changed = {*profile.differences(start)} & {*profile.weakened, *start.weakened}
    if protection_changed and "unsafe_weak_protection" not in given:
        return replace(profile, unsafe_weak_protection=False)
    return profile


def _warnings(profile: Profile) -> Iterator[str]:
    if profile.indexes_flash:
        yield f"Indexed lookup leaks the key behind a data cache. {CHIPS_WITHOUT_DATA_CACHE}"
        if not profile.no_data_cache:
            yield (
                "ED25519M4_NO_DATA_CACHE is 0, so indexed lookup will not compile. If the chip has "
                "no data cache, pass --no-data-cache or define the macro as 1. If it has one, pass "
                "--ram-table."
            )
    if profile.weakened:
        yield "UNSAFE: the _protected calls are weakened, and may leak the key."


def run(args: argparse.Namespace) -> int:
    profile = _profile(args)
    export(
        args.directory,
        profile,
        examples=args.examples,
        amalgamated=args.amalgamated,
        force=args.force,
    )
    what = "every .c and .S under src/ with -I include"
    if is_amalgamated(args.directory):
        what = "the .c and the .S with -ffunction-sections -fdata-sections"
    print(
        f"Exported profile {profile.title} to {args.directory}. Compile {what} and "
        f"{'-Os' if profile.compact else '-O2'}."
    )
    for warning in _warnings(profile):
        print(warning, file=sys.stderr)
    return 0
