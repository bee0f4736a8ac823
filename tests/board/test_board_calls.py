"""A board runs the library's calls, and keeps what is stored on it."""

import json
import os
import re
import shlex
import signal

import pytest
from images import board, flashed
from servers import eventually
from simulated import CPUID, DEMCR, ID_ISAR3, MVFR0, RAM, SERVERS
from support import in_long_run, only_in_long_run

import ed25519m4
from ed25519m4 import group, reference
from ed25519m4.backends.board.target import Target
from ed25519m4.checks.fuzz import Campaign, fuzz
from ed25519m4.errors import BoardError, Error

SEED = bytes(range(100, 132))
SIGNATURE = ed25519m4.Ed25519PrivateKey(SEED).sign(b"message")
# They have segments, more than four arguments, several calls to a case, and a signer.
MIXED = "em4_fe_invert_divsteps x25519 sign sign_segments verify_ctx sha512_final sign_final"
MIXED += " point_mul_table ristretto_add"


def signs(backend):
    return ed25519m4.Ed25519PrivateKey(SEED, backend=backend).sign(b"message") == SIGNATURE


@pytest.mark.parametrize(
    ("machine", "core", "profile"),
    [
        ("netduinoplus2", "Cortex-M4", "default"),
        ("mps2-an505", "Cortex-M33", "default"),
        *in_long_run(
            ("netduinoplus2", "Cortex-M4", "cacheless"),
            ("mps2-an385", "Cortex-M3", "small"),
            ("mps2-an500", "Cortex-M7", "default"),
            ("mps3-an547", "Cortex-M55", "default"),
        ),
    ],
)
def test_fuzz_agrees_on_the_core_that_it_finds(qemu, command, few_cases, machine, core, profile):
    chosen = [] if in_long_run(True) else ["--operation", *MIXED.split()]
    status, text = command(
        f"fuzz --rounds 1 --json --profile {profile}", *qemu(machine).options, *chosen
    )
    report = json.loads(text)
    assert (status, report["cpu"], report["board"]["core"]) == (0, core.lower(), core)
    assert all(report["comparisons"][name] for name in MIXED.split())


@pytest.mark.parametrize(
    "options",
    [
        "--compiler clang",
        *in_long_run("-O0", "--cflags=-flto", "--cflags=-fPIC", "--cpu cortex-m0plus"),
        *in_long_run("--compiler clang -Oz --profile paper", "-D ED25519M4_KERNEL_SECTION=.fast"),
    ],
)
def test_other_builds_run_from_ram(qemu, command, few_cases, options):
    line = f"fuzz --rounds 1 --operation keygen x25519 sign_final {options}"
    assert command(line, *qemu().options)[0] == 0


def test_fuzz_runs_what_fits_in_16_kb_and_names_the_rest(qemu, command, few_cases):
    line = "fuzz --rounds 1 --profile small --operation x25519 sign verify verify_prepared"
    status, text = command(line, *qemu("microbit").options)
    assert status == 0 and "Cortex-M0," in text
    assert re.search(r"(?s)\nx25519 +8\n.*want of RAM: verify_prepared\.\npassed", text)
    assert re.search(r"(?m)^sign +\d", text) and re.search(r"(?m)^verify +\d", text)


@pytest.mark.parametrize("operation", ["em4_fe_mul", *in_long_run("x25519")])
def test_ten_short_calls_share_a_round_trip(qemu, relay, operation):
    """Every packet counts, those that load the code too. QEMU's hold only 2 KB."""
    server = qemu(counts_instructions=False)
    probe = relay(server, delay=0.002)
    with board(probe, ram=server.ram) as backend:
        probe.packets.clear()
        report = fuzz(Campaign.on(backend, operations=[operation]), rounds=1)
        assert not report.mismatches and report.comparisons[operation] >= 10 * len(probe.packets)


def test_a_wrong_result_is_found_shrunk_and_replayed(qemu, command, few_cases):
    image = flashed("netduinoplus2", "x25519_public", planted=True)
    server = qemu(image=image)
    status, text = command("fuzz --operation x25519_public --elf", image.path, *server.options)
    assert status == 1 and "x25519_public on board" in text and "00" * 31 in text
    _, _, *replay = shlex.split(re.search("Replay it with: (.*)", text)[1])
    assert replay[2:] == server.options and command("fuzz", *replay)[0] == 1
    assert "was found on a board" in command("fuzz", *replay[:2])[1]
    # The same case agrees on a right library.
    right = flashed("netduinoplus2", "keygen sign x25519_public")
    assert command("fuzz", *replay[:2], "--elf", right.path, *qemu(image=right).options)[0] == 0


def test_only_ram_and_the_cores_registers_are_written(qemu, relay):
    server = qemu("microbit")
    probe, stored = relay(server), server.memory(0, 1 << 18)
    with board(probe, "small", ram=server.ram) as backend:
        assert signs(backend)
    written = [x for x in probe.packets if x.startswith((b"M", b"X", b"Z0", b"vFlash"))]
    places = {int(re.match(rb"(?:Z0,|.)(\w+),", x)[1], 16) >> 14 for x in written}
    assert places == {0x2000_0000 >> 14, 0xE000_E000 >> 14}
    assert server.memory(0, 1 << 18) == stored


def test_only_the_needed_code_is_loaded(qemu):
    with board(qemu()) as backend:
        backend.call("ed25519m4_sha512", bytearray(64), b"", 0)
        assert backend.last.image.flash < backend.image.flash // 10


def test_interrupts_stay_masked_and_the_chip_ends_reset_running_and_without_the_key(qemu):
    image = flashed("netduinoplus2", "keygen sign x25519_public")
    server, ticks = qemu(image=image), image.symbols["ticks"]
    eventually(lambda: server.word(ticks))
    with board(server, elf=image.path) as backend:
        assert backend.facts()["state"] == "as its firmware left it"
        before = server.word(ticks)
        # The firmware's SysTick interrupt is now pending, and would come at once.
        key = ed25519m4.Ed25519PrivateKey(SEED, backend=backend)
        assert SEED in server.memory(RAM.start, len(RAM))
        assert key.sign(b"message") == SIGNATURE and server.word(ticks) == before
        assert backend.last.image is backend.image
        backend.target.gdb.set_word(image.symbols["first_value"], 1)
    assert server.is_running() and SEED not in server.memory(RAM.start, len(RAM))
    # Only the start-up code gives that variable its value again.
    eventually(lambda: server.word(image.symbols["first_value"]) == 0x600D and server.word(ticks))


def test_firmware_that_has_crashed_is_reset_first(qemu):
    """In its fault handler, a further fault would lock the core up."""
    image = flashed("netduinoplus2", "sha512", planted=True, defines=("CRASH",))
    server = qemu(image=image)
    eventually(lambda: server.word(0xE000_ED04) & 0x1FF == 3)
    with board(server, elf=image.path) as backend:
        backend.call("ed25519m4_sha512", digest := bytearray(64), b"", 0)
        assert digest[0] == 42 and backend.facts()["state"] == "as a reset left it"


@only_in_long_run
def test_code_that_an_image_keeps_in_ram_is_put_there(simulated):
    """This chip has never run its start-up code."""
    image = flashed("netduinoplus2", "keygen sign", defines=("ED25519M4_KERNEL_SECTION=.RamFunc",))
    with board(simulated(flashed=image), elf=image.path) as backend:
        assert signs(backend) and backend.ram.start >= image.symbols["board_bss_end"]


def test_a_signer_outlives_the_loading_of_other_code(qemu):
    """It holds the address of a function."""
    with board(qemu(), "small", ram="0x20000000:28K") as backend:
        key = ed25519m4.Ed25519PrivateKey(SEED, backend=backend)
        signer = bytearray(backend.declarations.ffi.sizeof("ed25519m4_signer"))
        pair, public, signature = bytearray(192), bytearray(32), bytearray(64)
        backend.call("ed25519m4_keygen", pair, public, SEED)
        for name, *arguments in [
            ("init", signer, pair, 0, None, 0),
            ("update", signer, b"message", 7),
            ("rewind", signer),
            ("update", signer, b"message", 7),
            ("final", signature, signer, pair),
        ]:
            assert not backend.call(f"ed25519m4_sign_{name}", *arguments)
            key.public_key().verify(SIGNATURE, b"message")
        assert signature == SIGNATURE


@pytest.mark.parametrize("kind", SERVERS)
def test_each_servers_habits_are_met(simulated, kind):
    server = simulated(kind)
    ram = "0x20000000:128K" if kind in ("openocd", "j-link") else None
    with board(server, ram=ram) as backend:
        assert backend.ram == RAM and server.resets == 1
        assert signs(backend) and not server.is_running
    assert (server.resets, server.is_running, server.registers[DEMCR] & 1) == (2, True, 0)
    assert all(address >= 0xE000_0000 for address, _ in server.writes) and not server.is_patched


def test_a_fault_is_not_handed_back_as_a_signal(simulated, relay):
    server = simulated(flashed=(image := flashed("netduinoplus2", "sha512")))
    server.signal, probe = signal.SIGSEGV, relay(server)
    with board(probe, elf=image.path):
        assert [x for x in probe.packets if x[:1] in b"sS"] == [b"s"]


def test_the_groups_operators_run_there(simulated):
    def product(module):
        point = module.Scalar(5) * module.Ristretto.from_uniform(SEED * 2)
        return bytes(point + module.RISTRETTO_BASE)

    with board(simulated()) as backend, group.running_on(backend), ed25519m4.measure() as cost:
        assert product(group) == product(reference)
    assert "ed25519m4_ristretto_mul" in {call.function for call in cost.calls if call.counted}


@pytest.mark.parametrize(
    ("fixed", "core", "cpu"),
    [
        ({CPUID: 0x410C_C601}, "Cortex-M0+", "cortex-m0plus"),
        ({CPUID: 0x410F_D213, ID_ISAR3: 0x0111_1110}, "Cortex-M33 without DSP", "cortex-m3"),
        ({CPUID: 0x410F_D230}, "Cortex-M85", "cortex-m55"),
        ({CPUID: 0x410F_DFF0}, "core with CPUID 0x410fdff0", "cortex-m0"),
    ],
)
def test_the_core_is_read_from_the_chip(simulated, fixed, core, cpu):
    target = Target(simulated(fixed=fixed).address)
    target.release()
    assert (target.core, target.cpu) == (core, cpu)


def test_fpu_registers_need_an_fpu(simulated):
    with pytest.raises(BoardError, match="this Cortex-M4 has no FPU"):
        board(simulated(fixed={MVFR0: 0}), "cacheless")


def test_a_fork_leaves_the_board_to_its_parent(simulated):
    with board(simulated()) as backend:
        if not (child := os.fork()):
            try:
                with pytest.raises(BoardError, match="not a fork"):
                    signs(backend)
                backend.close()
                os._exit(0)
            finally:
                os._exit(1)
        assert os.waitpid(child, 0)[1] == 0 and signs(backend)


def test_there_is_no_default_address():
    with pytest.raises(Error, match="no default address"):
        ed25519m4.Ed25519PrivateKey(SEED, backend="board")
