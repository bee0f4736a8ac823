"""`ed25519m4 sign`: the signature of a file."""

import argparse
from tempfile import SpooledTemporaryFile
from typing import IO

from ..files import open_input
from ..keyfiles import EXPANDED, PRIVATE, X25519_PRIVATE, load_private_key
from ..keys import Ed25519PrivateKey, X25519PrivateKey
from . import key_options

_MOST_BYTES_IN_MEMORY = 16 << 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    key_options.add_key_arguments(parser, "the private key", PRIVATE, EXPANDED, X25519_PRIVATE)
    key_options.add_message_arguments(parser)
    parser.add_argument(
        "--format", choices=("raw", "hex", "base64"), default="raw", help="raw by default"
    )
    key_options.add_output_arguments(parser)


def _sign_in_two_passes(key: Ed25519PrivateKey, file: IO[bytes], context: bytes | None) -> bytes:
    """A pipe cannot be read again, so the first pass keeps a copy: on disk, if it is long."""
    signer, start = key.signer(context=context), file.tell() if file.seekable() else None
    with SpooledTemporaryFile(_MOST_BYTES_IN_MEMORY) as copy:
        for piece in key_options.pieces_of(file):
            signer.update(piece)
            if start is None:
                copy.write(piece)
        signer.rewind()
        again = copy if start is None else file
        again.seek(start or 0)
        for piece in key_options.pieces_of(again):
            signer.update(piece)
    return signer.sign()


def run(args: argparse.Namespace) -> int:
    output = key_options.output_from(args, args.key, args.password_file, args.message)
    key = key_options.read_key(load_private_key, args.key, args)
    key_options.check_scheme(key, args)
    with open_input(args.message, "the message") as file:
        if isinstance(key, X25519PrivateKey):
            signature = key.sign_xeddsa(key_options.whole(file))
        elif args.prehash:
            signature = key.sign_prehashed(key_options.digest_of(file), context=args.context or b"")
        else:
            signature = _sign_in_two_passes(key, file, args.context)
    output.write(key_options.encoded(signature, args.format))
    return 0
