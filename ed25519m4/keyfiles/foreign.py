"""Names the valid files that are not read, so that none of them is called damaged.

Each is known by how it starts. The patterns are too long for a raw key to match by chance.
"""

import re

from .stored import Refusal

FIDO = "a FIDO key, whose signatures cover more than the message and are not plain Ed25519"

_TEXTS = {
    r"-----BEGIN PGP ": "OpenPGP data",
    r"-----BEGIN SSH SIGNATURE": "the envelope of `ssh-keygen -Y sign`",
    r"---- BEGIN SSH2 ": "an RFC 4716 key, which `ssh-keygen -i -f FILE` converts",
    r"PuTTY-User-Key-File": "a PuTTY key, which `puttygen -O private-openssh` converts",
    r"untrusted comment:|RW[Q-T][A-Za-z0-9+/]{53}$": "a minisign or signify file",
    r"AGE-SECRET-KEY-1|age1[a-z0-9]{58}$": "an age key",
    r"(did:key:)?z6(Mk|LS)\w{44}(#|$)": "a did:key or multibase key",
    r"\[(Interface|Peer)\]": "a WireGuard configuration: save one of its keys in a file of its own",
    r"eyJ[\w-]+\.[\w-]*\.": "a JWS, JWE or JWT",
    r"[a-z2-7]{56}\.onion$": "an onion address: use the hs_ed25519_public_key beside it",
}
_SEQUENCE = rb"\x30(?:[\x00-\x80]|\x81.|\x82..)"
_BINARIES = {
    _SEQUENCE + rb"\x02\x01\x03\x30": "PKCS#12, which `openssl pkcs12 -in FILE` converts",
    _SEQUENCE + rb"\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07": "PKCS#7 or CMS",
    rb"\x30[\x44-\x46]\x02[\x20\x21].{32,33}\x02[\x20\x21].{32,33}\Z": "an ECDSA signature",
    # A CBOR map with a key type, a curve, and 32 bytes of x or of d.
    rb"[\xa3-\xaa](?=.*\x01[\x01\x02])(?=.*\x20[\x01-\x08]).*[\x21\x23]\x58\x20.{32}": "a COSE key",
    rb"\xd2?\x84[\x40-\x58].*\x58\x40.{64}\Z": "a COSE_Sign1 message",
    rb"\xfe\xed\xfe\xed\0\0\0": "a Java key store",
    rb".{8,10}\x09\x2b\x06\x01\x04\x01\xda\x47\x0f\x01": "an OpenPGP key",
    rb"\x08\x01\x12(\x20.{32}|\x40.{64})\Z": "a libp2p key",
    rb"== [ -~]+ ==\0": "a file of Tor's that is no Ed25519 key",
    rb"\0\0\0.sk-": FIDO,
    rb"\x05.{32}\Z": "33 bytes that start with 5, as Signal's keys do: save the key's 32 alone",
}


def refuse_foreign_text(text: str) -> None:
    for pattern, name in _TEXTS.items():
        if re.search(rf"^[ \t]*(?:{pattern})", text, re.MULTILINE):
            raise Refusal(f"it holds {name}")


def refuse_foreign_binary(data: bytes) -> None:
    for pattern, name in _BINARIES.items():
        if re.match(pattern, data, re.DOTALL):
            raise Refusal(f"it holds {name}")
