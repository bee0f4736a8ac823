"""The correlation attack takes the key from plain signing, and not from protected signing."""

import json

from nacl.bindings import crypto_scalarmult_ed25519_base_noclamp
from support import in_long_run, only_in_long_run

from ed25519m4.cli import main


def attack(capsys, call, *options):
    status = main(["leakage", "--attack", call, "--traces", "3000", "--json", *options])
    return status, json.loads(capsys.readouterr().out)


def test_plain_signing_gives_the_key_away(capsys):
    status, found = attack(capsys, "sign", "--noise", "1")
    assert (status, found["right_bytes"]) == (1, 32)
    scalar = int(found["scalar"], 16).to_bytes(32, "little")
    assert crypto_scalarmult_ed25519_base_noclamp(scalar).hex() == found["public_key"]


def test_protected_signing_does_not(capsys):
    traces = "3000" if in_long_run(True) else "1000"
    assert main(["leakage", "--attack", "sign_protected", "--traces", traces]) == 0
    assert "did not find the private key" in capsys.readouterr().out


@only_in_long_run
def test_protected_signing_would_without_its_hedge(capsys, planted):
    reading = "int status = read_key(signing, key, hedge);"
    source, _ = planted("src/protocol/signing.c", reading, f"hedge = NULL; {reading}")
    status, found = attack(capsys, "sign_protected", "--source", str(source))
    assert (status, found["right_bytes"]) == (1, 32)
