"""The options that choose a profile, for every command that builds the library."""

import argparse
import re
import shlex
import sys
from pathlib import Path
from typing import Any

from ..build import DEFAULT_CPU, OPTIMIZATIONS, Build, option_macros
from ..build.cpus import CPUS
from ..errors import Error
from ..export.source import shipped_profile
from ..options import Comb, Option
from ..profiles import OPTIONS, PROFILES


def parse_comb(text: str) -> Comb:
    try:
        blocks, teeth, spacing = map(int, text.split(","))
    except ValueError:
        raise argparse.ArgumentTypeError(
            f"expected blocks, teeth and spacing, such as 3,5,17, not {text!r}"
        ) from None
    return blocks, teeth, spacing


def _add_option(group: argparse._ArgumentGroup, option: Option) -> None:
    meaning = option.meaning[0].lower() + option.meaning[1:]
    if option.is_comb:
        group.add_argument(option.flag, type=parse_comb, metavar="N,T,S", help=meaning)
    elif not option.is_switch:
        group.add_argument(option.flag, type=int, metavar="N", help=f"{meaning}, {option.limits}")
    elif not option.off_flag:
        group.add_argument(option.flag, action=argparse.BooleanOptionalAction, help=meaning)
    else:
        either = group.add_mutually_exclusive_group()
        either.add_argument(option.flag, action="store_const", const=True, help=meaning)
        either.add_argument(
            option.off_flag, dest=option.name, action="store_const", const=False, help="undo that"
        )


def add_profile_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("profile", "A profile, and options that override it.")
    group.add_argument(
        "--profile",
        choices=PROFILES,
        help="by default the options that DIR has, if any, or else default; naming cacheless or "
        "paper states that the chip has no data cache",
    )
    for option in OPTIONS.values():
        _add_option(group, option)


def options_from(args: argparse.Namespace) -> dict[str, Any]:
    """The options that were given flags of their own."""
    return {name: value for name in OPTIONS if (value := getattr(args, name)) is not None}


def add_build_arguments(parser: argparse.ArgumentParser) -> None:
    """The profile's options, and how to compile it."""
    group = parser.add_argument_group("build")
    group.add_argument(
        "--elf", type=Path, metavar="FILE", help="take this linked image, in place of a build"
    )
    group.add_argument("--cpu", choices=CPUS, help=f"by default {DEFAULT_CPU}, or that of FILE")
    group.add_argument(
        "--source",
        type=Path,
        metavar="DIR",
        help="an edited copy of the library, amalgamated or not, with its own options and tables",
    )
    group.add_argument(
        "--compiler",
        metavar="NAME",
        help="gcc, clang or a compiler's path; by default gcc if it is on PATH, else clang",
    )
    group.add_argument(
        "--cflags",
        action="append",
        default=[],
        metavar="FLAGS",
        help="further flags for the cross compiler, as in --cflags='-flto -fPIC'",
    )
    group.add_argument(
        "-O", dest="optimization", choices=OPTIMIZATIONS, help="by default 2, or s if compact"
    )
    group.add_argument(
        "-D",
        dest="defines",
        action="append",
        default=[],
        metavar="NAME[=VALUE]",
        help="define a macro, such as ED25519M4_PORTABLE; the macro of an option sets that option",
    )
    add_profile_arguments(parser)


def stated_options(args: argparse.Namespace, build: Build) -> dict[str, Any]:
    """The options that the user set one by one, by flag or by -D."""
    flagged, defined = options_from(args), option_macros(args.defines)
    return {
        name: value
        for name, value in build.profile.values.items()
        if name in flagged or defined.keys() & build.profile.macros(name)
    }


def note_other_options(build: Build) -> None:
    """Tells the user if what is about to be checked is not what their folder ships."""
    shipped = shipped_profile(build.source) if build.source else build.profile
    if changed := build.profile.differences(shipped):
        afresh = any(OPTIONS[name].shapes_tables for name in changed)
        print(
            f"Note: this is not what {build.source} ships. Its profile is {shipped.title}, and it "
            f"is built with {build.profile.words(*changed)}"
            + (", and with new tables in place of those that depend on that." if afresh else "."),
            file=sys.stderr,
        )


def _image_from(args: argparse.Namespace) -> Build:
    settings = args.source, args.optimization, args.defines, args.cflags, args.profile
    if any(settings) or options_from(args):
        raise Error("--elf is already built, so it takes no source, profile, option or flag")
    return Build(compiler=args.compiler, cpu=args.cpu or "", elf=args.elf)


def build_from(args: argparse.Namespace) -> Build:
    if args.elf:
        return _image_from(args)
    try:
        flags = tuple(flag for text in args.cflags for flag in shlex.split(text))
    except ValueError as error:
        raise Error(f"--cflags is not a list of words: {error}") from None
    start = PROFILES[args.profile] if args.profile else Build(source=args.source).profile
    given = options_from(args)
    # The tables and the oracles must know of a macro that sets an option, however it is given.
    defines = (*args.defines, *(flag[2:] for flag in flags if re.match("-D.", flag)))
    flags = tuple(flag for flag in flags if not re.match("-D.", flag))
    profile = start.with_options(**given)
    settings = args.compiler, args.optimization, args.cpu or ""
    build = Build(profile, args.source, *settings, defines, flags)
    if disputed := [name for name in profile.differences(build.profile) if name in given]:
        raise Error(f"-D contradicts {profile.words(*disputed)}: give one or the other")
    note_other_options(build)
    return build
