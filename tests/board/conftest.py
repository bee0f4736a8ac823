from contextlib import ExitStack, closing

import pytest
from images import flashed
from servers import Qemu, Relay
from simulated import Simulated

from ed25519m4.cli import main


@pytest.fixture
def closer():
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def qemu(closer):
    """`qemu(machine, image)` starts it. By default its flash has none of the library."""

    def start(machine="netduinoplus2", image=None, **options):
        return closer(Qemu(machine, (image or flashed(machine)).path, **options))

    return start


@pytest.fixture
def relay(closer):
    return lambda server, **options: closer(Relay(server.address, **options))


@pytest.fixture
def simulated(closer):
    return lambda *arguments, **options: closer(Simulated(*arguments, **options))


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs a command line. Returns its status, and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more):
        status = main([*line.split(), *map(str, more)])
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def few_cases(monkeypatch):
    monkeypatch.setattr("ed25519m4.checks.fuzz.campaign.BOARD_CASES", 1)
