"""A standard stream that the parent left non-blocking loses nothing."""

import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ed25519m4.cli import main

PAUSE = 0.2


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("message").write_bytes(b"a head, and then a tail")
    assert main(["keygen", "-o", "ed25519"]) == 0
    assert main(["keygen", "-o", "x25519", "--type", "x25519"]) == 0


@pytest.mark.parametrize(
    ("piped", "signing", "verifying"),
    [
        ("message", "-k x25519 --xeddsa -", "-k x25519 --xeddsa"),
        ("message", "-k ed25519 -", "-k ed25519"),
        ("ed25519", "-k - message", "-k ed25519"),
    ],
    ids=["whole", "in pieces", "a key"],
)
def test_a_pause_is_not_the_end_of_the_input(piped, signing, verifying, monkeypatch):
    reader, writer = os.pipe()
    os.set_blocking(reader, False)

    def send_with_a_pause():
        data = Path(piped).read_bytes()
        with open(writer, "wb", buffering=0) as pipe:
            pipe.write(data[:6])
            time.sleep(PAUSE)
            pipe.write(data[6:])

    with open(reader) as stdin, ThreadPoolExecutor(1) as sender:
        monkeypatch.setattr(sys, "stdin", stdin)
        sender.submit(send_with_a_pause)
        assert main(["sign", *signing.split(), "-o", "signature"]) == 0
        assert not os.get_blocking(reader)
    assert main(["verify", *verifying.split(), "-s", "signature", "message"]) == 0


@pytest.mark.parametrize("output", ["-", "/dev/fd/{}"])
def test_a_full_pipe_does_not_cut_the_output_short(output, monkeypatch):
    command = ["table", "--comb", "4,8,8", "-o"]
    assert main([*command, "table.c"]) == 0
    assert len(table := Path("table.c").read_bytes()) > 1 << 16
    reader, writer = os.pipe()
    os.set_blocking(writer, False)

    def receive_slowly():
        with open(reader, "rb", buffering=0) as pipe:
            first = pipe.read(1)
            time.sleep(PAUSE)
            return first + pipe.readall()

    with ThreadPoolExecutor(1) as receiver, open(writer, "w") as stream:
        if output == "-":
            monkeypatch.setattr(sys, "stdout", stream)
        received = receiver.submit(receive_slowly)
        assert main([*command, output.format(writer)]) == 0
    assert received.result().startswith(table)
