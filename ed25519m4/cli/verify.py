"""`ed25519m4 verify`: whether a signature is valid for a file and a key."""

import argparse
import sys
from functools import partial

from cryptography.exceptions import InvalidSignature

from ..files import open_input
from ..keyfiles import (
    KINDS,
    PRIVATE,
    PUBLIC,
    X25519_PRIVATE,
    X25519_PUBLIC,
    load_public_key,
    read_signature,
)
from ..keys import Ed25519PublicKey, X25519PublicKey
from . import EXIT_FAILED, key_options

_Key = Ed25519PublicKey | X25519PublicKey


def add_arguments(parser: argparse.ArgumentParser) -> None:
    key_options.add_key_arguments(parser, "the public key, or its private key", *KINDS)
    parser.add_argument(
        "-s", "--signature", required=True, metavar="FILE", help="raw, in hex, in base64 or a list"
    )
    key_options.add_message_arguments(parser)


def _verify(key: _Key, signature: bytes, args: argparse.Namespace) -> None:
    with open_input(args.message, "the message") as file:
        if isinstance(key, X25519PublicKey):
            key.verify_xeddsa(signature, key_options.whole(file))
            return
        if args.prehash:
            key.verify_prehashed(
                signature, key_options.digest_of(file), context=args.context or b""
            )
            return
        verifier = key.verifier(signature, context=args.context)
        for piece in key_options.pieces_of(file):
            verifier.update(piece)
        verifier.verify()


def _read_key(args: argparse.Namespace) -> tuple[_Key, bool]:
    """The key, and whether it is 32 bare bytes that were assumed to be public.

    Only here is that safe. If they are a seed, every signature is refused and nothing is shown.
    """
    assumed = False

    def assume_public() -> str:
        nonlocal assumed
        assumed = True
        return X25519_PUBLIC if args.xeddsa else PUBLIC

    password = partial(key_options.password_from, args)
    key = load_public_key(args.key, password, args.raw_key or assume_public)
    key_options.check_scheme(key, args)
    return key, assumed


def _cause(key: _Key, assumed: bool) -> str:
    cause, private = "it does not match this message and key", X25519_PRIVATE
    if isinstance(key, Ed25519PublicKey):
        private = PRIVATE
        try:
            key.check()
        except ValueError as error:
            cause = str(error)
    return cause + f"; if the 32 bare bytes are a private key, pass --raw-key {private}" * assumed


def run(args: argparse.Namespace) -> int:
    key_options.check_inputs(args.key, args.password_file, args.signature, args.message)
    signature = read_signature(args.signature)
    key, assumed = _read_key(args)
    try:
        _verify(key, signature, args)
    except InvalidSignature:
        print(f"ed25519m4: bad signature: {_cause(key, assumed)}", file=sys.stderr)
        return EXIT_FAILED
    print("Good signature.")
    return 0
