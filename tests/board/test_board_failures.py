"""Whatever goes wrong with a board gives a clear message, and no hang."""

import itertools
import resource
import signal
import socket
import subprocess
import sys
import threading

import pytest
from images import board, flashed
from servers import LOOPBACK, eventually, listener
from simulated import FLASH, SHPR3
from support import in_long_run, only_in_long_run

from ed25519m4.backends.board import gdb
from ed25519m4.errors import BoardError, EmulationError, MissingToolError, NoRoomError
from ed25519m4.image import Image

CRASHES, HANGS, STRAYS, OVERFLOWS, RESETS, WORKS = range(1, 7)  # as in planted.c
FOR_EVER = "em4_fe_square", bytearray(32), bytes(32), 2**32 - 1


def planted_hash(backend, way):
    digest = bytearray(64)
    backend.call("ed25519m4_sha512", digest, bytes(way), way)
    return digest[0]


def add(backend):
    total = bytearray(32)
    backend.call("em4_fe_add", total, bytes([1] * 16 + [0] * 16), bytes([2] * 16 + [0] * 16))
    return total[0]


def fails(command, line, *options):
    status, text = command(line, *options)
    assert status == 2 and "Traceback" not in text
    return text


def runs(packet):
    return packet.startswith(b"vCont;c")


# ---- The server ----


def test_nothing_listens(command):
    with socket.socket() as reserved:  # bound, so that the port is nobody else's
        reserved.bind((LOOPBACK, 0))
        address = f"{LOOPBACK}:{reserved.getsockname()[1]}"
        text = fails(command, "bench --board", address)
    assert f"cannot reach a GDB server at {address}: Connection refused" in text


def test_the_server_never_answers(command, monkeypatch):
    server, address = listener()
    connect = gdb.Gdb.connect

    def impatiently(self):
        monkeypatch.setattr(gdb, "ANSWER_SECONDS", 0.3)
        return connect(self)

    monkeypatch.setattr(gdb.Gdb, "connect", impatiently)
    with server:
        assert f"at {address}: no answer for 0.3 s" in fails(command, "fuzz --board", address)


def test_gdb_is_missing(monkeypatch, simulated):
    monkeypatch.setattr(gdb, "PROGRAMS", ("no-such-gdb",))
    with pytest.raises(MissingToolError, match="gdb-multiarch"):
        board(simulated())


@pytest.mark.parametrize(
    "address",
    [
        *("", ":3333", "localhost", "/dev/null", "|touch made:1", "127.0.0.1:1\nshell touch made"),
        *("127.0.0.1:0", "127.0.0.1:65536", "127.0.0.1:1\n", '127.0.0.1:1"', "udp:127.0.0.1:1"),
    ],
)
def test_an_address_is_only_a_host_and_a_port(command, monkeypatch, address):
    monkeypatch.setattr(gdb, "Process", None)  # GDB must not even start
    assert "the HOST:PORT of its GDB server" in fails(command, "bench", f"--board={address}")


def test_no_path_reaches_gdb(simulated, monkeypatch, tmp_path):
    image, said, send = flashed("netduinoplus2", "sha512"), [], gdb.Gdb.command
    path = tmp_path / 'odd "name"\nshell touch made; $(x).elf'
    path.write_bytes(image.content)
    monkeypatch.setattr(
        gdb.Gdb, "command", lambda self, text: said.append(text) or send(self, text)
    )
    with board(simulated(flashed=image), elf=path) as backend:
        assert planted_hash(backend, 0) == 0xCF
    assert said and not any("/" in text or 'name"' in text for text in said)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("bench --ram 0x20000000:64K", "--ram needs --board"),
        ("bench --board 127.0.0.1:1 --ram 64K", "ADDRESS:SIZE"),
        ("bench --board 127.0.0.1:1 --sweep", "--sweep does not apply to --board"),
        ("bench --board 127.0.0.1:1 --chip stm32f407", "needs --elf"),
        ("fuzz --board 127.0.0.1:1 --jobs 2", "--jobs does not apply"),
        ("fuzz --board 127.0.0.1:1 --backend host", "--backend does not apply"),
        ("leakage --board 127.0.0.1:1 --tvla sign", "--tvla does not apply"),
    ],
)
def test_options_that_do_not_fit_are_refused_before_connecting(command, monkeypatch, line, message):
    monkeypatch.setattr(gdb, "Process", None)
    assert message in fails(command, line)


# ---- A locked chip ----


@pytest.mark.parametrize("kind", ["openocd", "pyocd", "black-magic"])
def test_a_locked_chip(simulated, command, kind):
    """It reads as zeros, gives errors, or cannot be attached to."""
    server = simulated(kind)
    server.is_reachable = False
    assert "may be locked" in fails(command, "fuzz", *server.options)
    assert not server.writes


def test_a_server_that_hangs_up_on_a_locked_chip(command):
    """OpenOCD does so for a chip that it could not examine."""
    server, address = listener()
    with server:
        threading.Thread(target=lambda: server.accept()[0].close(), daemon=True).start()
        assert "may be locked" in fails(command, "fuzz --board", address)


# ---- RAM ----


@pytest.mark.parametrize(
    ("kind", "ram", "message"),
    [
        ("openocd", None, "does not say where the chip's RAM is"),
        ("j-link", None, "does not say where the chip's RAM is"),
        ("pyocd", "0x20000000:4K", "too little RAM: 0x20000000:4K has 4,096 bytes free"),
        ("openocd", "0x08000000:64K", "the server has flash or ROM there"),
        ("j-link", "0x08000000:64K", "may not be RAM"),
        ("openocd", "0x1fff7800:8K", "may not be RAM"),  # where an STM32 has its fuses
        ("pyocd", "0x40000000:64K", "may not be RAM"),
        ("openocd", "0x20000000:256K", "no RAM of its own at 0x20020000"),
        ("pyocd", "0x20000000:256K", "no RAM of its own at 0x2003fffc"),
    ],
)
def test_ram_that_cannot_be_used(simulated, command, kind, ram, message):
    server = simulated(kind)
    assert message in fails(command, "bench", *server.options, *(["--ram", ram] if ram else []))
    assert server.is_running and all(address >= 0x2000_0000 for address, _ in server.writes)


@only_in_long_run
def test_too_little_ram_for_a_call(qemu, command):
    server = qemu("microbit")
    with board(server) as backend:
        with pytest.raises(NoRoomError, match=r"keygen: .* bytes of code .* --profile small"):
            backend.call("ed25519m4_keygen", bytearray(192), bytearray(32), bytes(32))
        with pytest.raises(NoRoomError, match="too little RAM for ed25519m4_sha512"):
            planted_hash(backend, 1 << 14)
        with pytest.raises(NoRoomError, match="used up its 4,096 bytes of stack"):
            backend.call("em4_wipe_stack", 4096)
        assert add(backend) == 3
    assert "too little RAM" in fails(command, "fuzz --operation sign --rounds 1", *server.options)


# ---- Another image ----


def changed(image, address, folder):
    content = bytearray(image.content)
    (offset,) = image.elf().address_offsets(address)
    content[offset] ^= 1
    (folder / "other.elf").write_bytes(content)
    return Image(folder / "other.elf")


@pytest.mark.parametrize("symbol", ["ed25519m4_sign", "em4_comb_table", "first_value"])
def test_another_image(simulated, command, tmp_path, symbol):
    image = flashed("netduinoplus2", "keygen sign x25519_public")
    server = simulated(flashed=changed(image, image.symbols[symbol], tmp_path))
    text = fails(command, "bench --elf", image.path, *server.options)
    assert f"the flash does not hold {image.path}: they differ at 0x080" in text
    assert server.is_running and not any(server.engine.mem_read(0x2000_0000, 1 << 17))


def test_a_checksum_among_the_vectors_is_no_other_image(simulated, tmp_path):
    image = flashed("netduinoplus2", "sha512")
    with board(
        simulated(flashed=changed(image, FLASH.start + 28, tmp_path)), elf=image.path
    ) as backend:
        assert planted_hash(backend, 0) == 0xCF


def test_an_image_for_another_chip(simulated, command):
    image = flashed("mps2-an505", "sha512")
    assert "not the chip of" in fails(command, "bench --elf", image.path, *simulated().options)


# ---- Calls that go wrong ----


@pytest.mark.parametrize("machine", ["netduinoplus2", "microbit", *in_long_run("mps2-an505")])
def test_a_fault_is_reported_and_the_board_stays_usable(qemu, machine):
    image = flashed(machine, "sha512", planted=True)
    server = qemu(machine, image)
    with board(server, elf=image.path) as backend:
        with pytest.raises(EmulationError, match=r"crashed at 0x\w+ \(ed25519m4_sha512.*HardFault"):
            planted_hash(backend, CRASHES)
        assert planted_hash(backend, WORKS) == 42
    assert server.is_running()


def test_hangs_stray_writes_and_resets(qemu):
    image = flashed("netduinoplus2", "sha512", planted=True)
    server = qemu(image=image)
    with board(server, elf=image.path) as backend:
        for way, error, message in [
            (STRAYS, EmulationError, "wrote outside its outputs"),
            (OVERFLOWS, EmulationError, "used up its 8,192 bytes of stack"),
            (HANGS, EmulationError, r"hung for 1 s at 0x\w+ \(ed25519m4_sha512"),
            (RESETS, BoardError, "the chip was reset during a call. A watchdog"),
        ]:
            backend.timeout = 1 if way == HANGS else 60
            with pytest.raises(error, match=message):
                planted_hash(backend, way)
            backend.timeout = 60
            assert planted_hash(backend, WORKS) == 42
            # Figures must not pass for those of the firmware's clock once that is lost.
            assert ("reset" in str(backend)) == (way == RESETS)


def test_a_batch_that_outlasts_the_timeout_is_no_hang(qemu):
    """Only a call that has had all the time to itself has hung."""
    with board(qemu()) as backend:
        backend.timeout = 2
        finished = backend.together(
            [lambda x: x.call(*FOR_EVER[:3], 1), lambda x: x.call(*FOR_EVER)]
        )
        assert next(finished) == (0, None)
        with pytest.raises(EmulationError, match="hung"):
            next(finished)


@pytest.mark.parametrize("between_batches", [False, True])
def test_a_watchdog_on_a_chip_that_halts_at_a_reset(simulated, between_batches):
    server = simulated("openocd")
    with board(server, ram="0x20000000:128K") as backend:
        assert add(backend) == 3 and server.registers[SHPR3]
        server.on_run = lambda: None if between_batches else server.reset()
        if between_batches:
            server.reset()
        with pytest.raises(BoardError, match="A watchdog"):
            add(backend)
        server.on_run = lambda: None
    assert server.is_running


# ---- A pulled cable ----


@pytest.mark.parametrize("when", [b"vCont;c", b"P", *in_long_run(b"M2", b"m2")])
def test_the_connection_drops(qemu, relay, when):
    """GDB 13 crashes if it is writing a register."""
    server = qemu()
    probe = relay(server)
    with board(probe, ram=server.ram) as backend:
        probe.on_packet = lambda packet: packet.startswith(when) and probe.drop()
        for _ in range(2):
            with pytest.raises(BoardError, match=f"lost the board at {probe.address}: .* cable"):
                add(backend)


def test_a_crash_of_gdb_leaves_no_core_file(simulated, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with board(simulated()) as backend:
        process = backend.target.gdb.process.popen
        assert resource.prlimit(process.pid, resource.RLIMIT_CORE) == (0, 0)
        process.send_signal(signal.SIGABRT)
        with pytest.raises(BoardError, match=r"lost the board at .*: GDB has crashed"):
            add(backend)
    assert not any(tmp_path.iterdir())


def test_a_drop_while_closing_is_not_kept_quiet(simulated, relay):
    probe = relay(simulated())
    with pytest.warns(UserWarning, match="keys in its RAM"), board(probe):
        probe.drop()


def test_the_connection_goes_silent(qemu, relay, monkeypatch):
    server = qemu()
    probe = relay(server)
    with board(probe, ram=server.ram) as backend:

        def fall_silent(packet):
            if runs(packet):
                monkeypatch.setattr(gdb, "ANSWER_SECONDS", 0.3)
                probe.is_silent = True

        backend.timeout, probe.on_packet = 0.3, fall_silent
        with pytest.raises(BoardError, match="lost the board"):
            add(backend)


@pytest.mark.parametrize("kind", ["openocd", "pyocd"])
def test_the_server_loses_its_probe(simulated, command, kind):
    """It is no mismatch, though OpenOCD then gives zeros for every result."""
    server, runs_left = simulated(kind), iter(range(4))
    server.on_run = lambda: setattr(server, "is_reachable", next(runs_left, 3) < 3)
    text = fails(command, "fuzz --operation em4_fe_add --ram 0x20000000:128K", *server.options)
    assert "the server no longer reaches the chip" in text


# ---- Ctrl-C ----


def test_ctrl_c_leaves_the_backend_usable(qemu, relay):
    server = qemu()
    probe, main = relay(server), threading.get_ident()
    with board(probe, ram=server.ram) as backend:

        def interrupt(packet):
            if runs(packet):
                probe.on_packet = lambda packet: None
                signal.pthread_kill(main, signal.SIGINT)

        probe.on_packet = interrupt
        with pytest.raises(KeyboardInterrupt):
            backend.call(*FOR_EVER)
        assert add(backend) == 3


def test_an_interrupted_benchmark_says_so(simulated, command):
    server, runs_so_far, main = simulated(), itertools.count(), threading.get_ident()
    server.on_run = lambda: next(runs_so_far) == 2 and signal.pthread_kill(main, signal.SIGINT)
    status, text = command("bench", *server.options)
    assert status == 130 and "interrupted" in text and server.is_running


@pytest.mark.parametrize("number", [signal.SIGINT, *in_long_run(signal.SIGTERM)])
def test_an_interrupted_command_reports_and_leaves_the_chip_running(qemu, relay, number):
    server = qemu()
    probe = relay(server)
    line = f"fuzz --seconds inf --operation em4_fe_add --ram {server.ram} --board {probe.address}"
    with subprocess.Popen(
        [sys.executable, "-m", "ed25519m4", *line.split()], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            eventually(lambda: sum(map(runs, list(probe.packets))) > 2, 300)
            process.send_signal(number)
            assert "interrupted, with no failure" in process.communicate(timeout=120)[0]
        finally:
            process.kill()
    assert process.returncode == 130 and server.is_running()
    eventually(lambda: server.word(flashed("netduinoplus2").symbols["first_value"]) == 0x600D)
