"""The options that the commands on keys and signatures share: passwords, outputs and messages."""

import argparse
import base64
import getpass
import hashlib
import os
import stat
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, NoReturn, TypeVar

from .. import files
from ..errors import Error
from ..keyfiles import EXPANDED
from ..keys import X25519PrivateKey, X25519PublicKey
from ..outputs import Output

_PIECE_BYTES = 1 << 18
_BINARY_FORMATS = ("raw", "der")
_Key = TypeVar("_Key")


def check_inputs(*paths: str | None) -> None:
    if paths.count(files.STANDARD) > 1:
        raise Error("only one input can be -, the standard input")
    # The first to read a pipe takes all, and would leave an empty message to be signed.
    found = (files.input_status(path) for path in paths if path is not None)
    pipes = [(x.st_dev, x.st_ino) for x in found if x and stat.S_ISFIFO(x.st_mode)]
    if len(set(pipes)) < len(pipes):
        raise Error("two inputs are the same pipe, which only one of them can read")


def add_key_arguments(parser: argparse.ArgumentParser, meaning: str, *kinds: str) -> None:
    parser.add_argument("-k", "--key", required=True, metavar="FILE", help=meaning)
    add_raw_key_argument(parser, *kinds)
    add_password_argument(parser)


def add_raw_key_argument(parser: argparse.ArgumentParser, *kinds: str) -> None:
    """`kinds` are those of `keyfiles.KINDS` that the command can use."""
    parser.add_argument(
        "--raw-key", choices=kinds, help="what the key is, if its file has only bare bytes"
    )
    parser.set_defaults(raw_key_kinds=kinds)


def read_key(read: Callable[..., _Key], path: str, args: argparse.Namespace) -> _Key:
    """Calls one of the readers of `keyfiles`, with what the options say of the file."""

    def unstated_kind() -> NoReturn:
        choices = " or ".join(f"--raw-key {x}" for x in args.raw_key_kinds if x != EXPANDED)
        raise Error(
            f"{files.input_name(path)} holds 32 bare bytes, which could be a private key or a "
            f"public one: check which, and say it with {choices}"
        )

    return read(path, partial(password_from, args), args.raw_key or unstated_kind)


def add_password_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--password-file",
        metavar="FILE",
        help="its first line is the key's password; without it, the terminal is asked",
    )


def password_from(args: argparse.Namespace, prompt: str = "Password of the key: ") -> bytes:
    if args.password_file is not None:
        text = files.as_text(files.read_small(args.password_file, "a password"))
        return text.partition("\n")[0].removesuffix("\r").encode(errors="surrogateescape")
    # With no terminal, getpass would warn and then take a line of the message for the password.
    with warnings.catch_warnings():
        warnings.simplefilter("error", getpass.GetPassWarning)
        try:
            return getpass.getpass(prompt).encode()
        except getpass.GetPassWarning:
            raise Error("there is no terminal to ask for a password: use --password-file") from None
        except EOFError:
            return b""


def add_output_arguments(parser: argparse.ArgumentParser, *, required: bool = False) -> None:
    parser.add_argument(
        "-o",
        "--output",
        required=required,
        default=files.STANDARD,
        metavar="FILE",
        help="- is standard output" + ("" if required else ", and the default"),
    )
    parser.add_argument("--force", action="store_true", help="replace FILE if it exists")


def output_from(args: argparse.Namespace, *inputs: str | None, secret: bool = False) -> Output:
    """Call it first, so that no password is asked for in vain."""
    check_inputs(*inputs)
    binary = args.format in _BINARY_FORMATS
    return Output(args.output, force=args.force, inputs=inputs, secret=secret, binary=binary)


def encoded(data: bytes, format: str) -> bytes:
    """Raw, or as a line of hex or base64."""
    if format == "raw":
        return data
    return (data.hex().encode() if format == "hex" else base64.b64encode(data)) + b"\n"


def add_message_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("message", metavar="MESSAGE", help="a file; - is standard input")
    parser.add_argument(
        "--prehash", action="store_true", help="use Ed25519ph, which signs the SHA-512 of MESSAGE"
    )
    parser.add_argument(
        "--context",
        type=os.fsencode,
        metavar="TEXT",
        help="at most 255 bytes; without --prehash, it selects Ed25519ctx",
    )
    parser.add_argument(
        "--xeddsa", action="store_true", help="use Signal's XEdDSA, whose key is an X25519 key"
    )


def check_scheme(key: object, args: argparse.Namespace) -> None:
    """A key for exchanges signs only if the user asks for that."""
    if args.xeddsa and (args.prehash or args.context is not None):
        raise Error("--xeddsa takes neither --prehash nor --context")
    if isinstance(key, X25519PrivateKey | X25519PublicKey) != args.xeddsa:
        held, advice = ("Ed25519", "drop") if args.xeddsa else ("X25519", "pass")
        raise Error(f"{files.input_name(args.key)} holds a key of type {held}: {advice} --xeddsa")


def whole(file: IO[bytes]) -> bytes:
    """For XEdDSA, which the library does not stream."""
    try:
        return file.read()
    except MemoryError:
        raise Error("the message does not fit in memory, as XEdDSA needs") from None


def pieces_of(file: IO[bytes]) -> Iterator[bytes]:
    yield from iter(partial(file.read, _PIECE_BYTES), b"")


def digest_of(file: IO[bytes]) -> bytes:
    """For Ed25519ph. hashlib's SHA-512 is faster on a host than the library's portable one."""
    digest = hashlib.sha512()
    for piece in pieces_of(file):
        digest.update(piece)
    return digest.digest()
