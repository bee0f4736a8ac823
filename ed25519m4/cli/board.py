"""The options that reach a real chip, for every command that can run on one."""

import argparse
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from ed25519m4.backends.board import BoardBackend
from ed25519m4.bench.flash_control import set_flash
from ed25519m4.build import Build
from ed25519m4.errors import Error
from ed25519m4.meter.chips import CHIPS


def add_board_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("board")
    group.add_argument(
        "--board", metavar="HOST:PORT", help="run on the chip behind this GDB server, from its RAM"
    )
    group.add_argument(
        "--ram",
        metavar="ADDRESS:SIZE",
        help="the RAM to use, such as 0x20000000:64K; by default the server's memory map gives it",
    )


def refuse_with_board(args: argparse.Namespace, *options: str) -> None:
    """Refuses those options beside --board, and --ram without it."""
    if args.board is None and args.ram is not None:
        raise Error("--ram needs --board")
    for option in options if args.board is not None else ():
        value = getattr(args, option)
        if value is not None and (value or option != "backend"):
            raise Error(f"--{option.replace('_', '-')} does not apply to --board")


@contextmanager
def board_from(args: argparse.Namespace, build: Build) -> Iterator[BoardBackend | None]:
    """Yields the open board, if the options name one."""
    if args.board is None:
        yield None
        return
    chip = CHIPS.get(getattr(args, "chip", ""))
    if chip and not build.elf:
        raise Error("with --board, --chip sets the wait states of the flash, so it needs --elf")
    # `kill` then counts as Ctrl-C, so that the chip is not left halted.
    on_termination = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with BoardBackend(build, args.board, args.ram, keeps_cpu=bool(args.cpu)) as board:
            if chip:
                set_flash(board, chip.running(build.profile))
            yield board
    except KeyboardInterrupt:
        print(f"ed25519m4: interrupted, and done with the board at {args.board}", file=sys.stderr)
        raise
    finally:
        signal.signal(signal.SIGTERM, on_termination)
