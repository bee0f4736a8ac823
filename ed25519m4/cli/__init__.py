"""The `ed25519m4` command.

Each command is a module here with `add_arguments(parser)` and `run(args) -> int`. Only the chosen
one is imported, so that starting stays quick.
"""

import argparse
import errno
import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from difflib import get_close_matches
from importlib import import_module
from itertools import groupby
from tempfile import gettempdir
from typing import NoReturn

from ed25519m4 import __version__
from ed25519m4.errors import Error
from ed25519m4.files import blocking
from ed25519m4.outputs import writing

COMMANDS = {
    "bench": "measure cycles, stack and flash on an emulated core, or on a board",
    "check": "run every check on the calls that a linked firmware image has",
    "export": "write the C and assembly library as a self-contained folder",
    "fpga": "write, measure and fuzz the X25519 cores for FPGAs",
    "fuzz": "compare the backends with libsodium on generated inputs",
    "glitch": "simulate faults in the built library, and judge what an attacker gains",
    "keygen": "generate a private key",
    "leakage": "check the built library for timing leaks, or simulate a power analysis",
    "prove": "prove the assembly of the built library right for all inputs",
    "pubkey": "write the public half of a key, in any format",
    "sign": "sign a file",
    "table": "generate a comb table or a prepared public key",
    "verify": "check the signature of a file",
}

EXIT_FAILED = 1  # a bad signature, a wrong result or a leak
EXIT_ERROR = 2
EXIT_INTERRUPTED = 130
EXIT_BROKEN_PIPE = 141

_NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG


def _own_words(parser: argparse.ArgumentParser) -> Iterator[str]:
    """Its options, the names of its arguments and their choices, and those of its commands."""
    for action in parser._actions:
        yield from map(str, (*action.option_strings, *(action.choices or ())))
        if not action.option_strings:
            yield str(action.metavar or action.dest)
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from _own_words(command)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, where argparse would bury the cause under the whole usage.

        Any argument could be a key or a password. argparse repeats one only in quotes, or after
        the colon that ends the cause. From there on, only our own words are shown.
        """
        cause, rest = re.findall(r"""((?:argument \S+: )?[^:'"]*:?)(.*)""", message, re.DOTALL)[0]
        ours = {*_own_words(self), "choose", "from", "could", "match"}
        words = [cause.rstrip()]
        for is_ours, run in groupby(rest.split(), lambda word: word.strip("(',)") in ours):
            words += run if is_ours else ["<not shown>"]
        if cause == "unrecognized arguments:":
            typed = (word.partition("=")[0] for word in rest.split() if word.startswith("--"))
            if alike := [
                x for word in typed for x in get_close_matches(word, ours - {word}, 1, 0.8)
            ]:
                words[-1] += f"; did you mean {alike[0]}?"
        self.exit(EXIT_ERROR, f"{self.prog}: error: {' '.join(words)} (see {self.prog} --help)\n")


def _run(words: list[str]) -> int:
    parser = _Parser(prog="ed25519m4", description="Ed25519 and X25519 for Arm Cortex-M4.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            module = import_module(f"{__name__}.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run, words=words[1:])
    args = parser.parse_args(words)
    return int(args.run(args))


def _flush() -> None:
    """Output that cannot be written fails here, and not again as Python exits."""
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        with writing("standard output"):
            raise


def _cause(error: Error | OSError) -> str:
    """A failed write names no file. `outputs` names the user's own, which leaves three places."""
    if isinstance(error, OSError) and error.errno in _NO_ROOM and not error.filename:
        with suppress(FileNotFoundError):  # no temporary folder is usable, so none was used
            return (
                f"{error.strerror}, in the temporary folder {gettempdir()} (TMPDIR moves it), "
                "or else in the build cache or on standard output"
            )
    return str(error)


def main(argv: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
        # A path may have letters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with blocking(sys.stdout) if sys.stdout else nullcontext():
            try:
                return _run(list(sys.argv[1:] if argv is None else argv))
            finally:
                _flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough.
        return EXIT_BROKEN_PIPE
    except (Error, OSError) as error:
        print(f"ed25519m4: error: {_cause(error)}", file=sys.stderr)
        return EXIT_ERROR
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
