"""Only the oracle's verdicts need one release of PyNaCl, and `fuzz` stays right with another."""

import re
from concurrent.futures import ThreadPoolExecutor

import nacl
import pytest
from nacl import bindings as sodium
from support import CHECKOUT

from ed25519m4.backends.reference import ReferenceBackend
from ed25519m4.checks.fuzz.sodium_release import PYNACL_RELEASE
from ed25519m4.cli import main

JUDGED_BY_LIBSODIUM = {
    "check_public_key": "crypto_core_ed25519_is_valid_point",
    "public_key_to_x25519": "crypto_sign_ed25519_pk_to_curve25519",
    "verify": "crypto_sign_open",
}


def fuzz(operation, folder):
    words = f"fuzz --backend host --rounds 3 --seed 1 --operation {operation}".split()
    return main([*words, "--output", str(folder)])


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    """Workers in other processes would not see what these tests change."""
    monkeypatch.setattr(
        "ed25519m4.cli.workers.ProcessPoolExecutor", lambda *_: ThreadPoolExecutor(1)
    )


def test_only_the_tests_pin_the_release():
    assert nacl.__version__ == PYNACL_RELEASE
    for_users, _, extras = (CHECKOUT / "pyproject.toml").read_text().partition("\ndev = ")
    assert "PyNaCl==" not in for_users
    assert re.findall(r"PyNaCl==([\d.]+)", extras) == [PYNACL_RELEASE]


@pytest.mark.parametrize("operation", JUDGED_BY_LIBSODIUM)
def test_a_laxer_release_gives_no_false_mismatch(operation, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(sodium, JUDGED_BY_LIBSODIUM[operation], lambda *_: bytes(32))
    assert fuzz(operation, tmp_path) == 1
    assert "pip install" not in capsys.readouterr().out
    monkeypatch.setattr(nacl, "__version__", "1.5.0")
    assert fuzz(operation, tmp_path) == 0
    assert f"pip install PyNaCl=={PYNACL_RELEASE}" in capsys.readouterr().out


def test_the_reference_then_catches_a_wrong_verdict(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(nacl, "__version__", "1.5.0")
    monkeypatch.setattr(ReferenceBackend, "call", lambda *_: 7)
    assert fuzz("check_public_key", tmp_path) == 1
    assert "differs from the reference" in capsys.readouterr().out
