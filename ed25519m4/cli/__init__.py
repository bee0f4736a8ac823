"""The `ed25519m4` command.

Each command is a module here with `add_arguments(parser)` and `run(args) -> int`. Only the chosen
one is imported, so that starting stays quick.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext
from importlib import import_module
from typing import NoReturn

from ed25519m4 import __version__
from ed25519m4.errors import Error
from ed25519m4.files import blocking, looks_like_key

COMMANDS = {
    "bench": "measure cycles, stack and flash on an emulated Cortex-M4",
    "export": "write the C and assembly library as a self-contained folder",
    "fpga": "write, measure and fuzz the X25519 cores for FPGAs",
    "fuzz": "compare the backends with libsodium on generated inputs",
    "glitch": "simulate faults in the built library, and judge what an attacker gains",
    "keygen": "generate a private key",
    "leakage": "check the built library for timing leaks, or simulate a power analysis",
    "predict": "write the modelled cycles into the benchmark firmware, to compare on a board",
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


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line, where argparse would bury the cause under the whole usage."""
        if any(map(looks_like_key, (message, *message.split()))):
            message = f"{message.partition(':')[0]}: what looks like a key is not shown"
        self.exit(EXIT_ERROR, f"{self.prog}: error: {message} (see {self.prog} --help)\n")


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
        raise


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
        print(f"ed25519m4: error: {error}", file=sys.stderr)
        return EXIT_ERROR
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
