"""A board's counts: by `bench`, by `leakage`, by `measure` and by `check`."""

import itertools
import json
import re

import pytest
from images import board, flashed
from servers import MACHINES
from simulated import CCR, CCSIDR, CLIDR, CPUID, DWT_CYCCNT, FLASH_ACR, IDCODE
from support import code_blocks, in_long_run, only_in_long_run

import ed25519m4
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.bench.operations import OPERATIONS
from ed25519m4.checks import claims
from ed25519m4.checks.fuzz import Campaign
from ed25519m4.checks.leakage import counts
from ed25519m4.errors import Error
from ed25519m4.meter import metered
from ed25519m4.profiles import PROFILES

SEED = bytes(range(32))
CALLS = "keygen sign x25519_public"
M7 = {CPUID: 0x411F_C272, CLIDR: 3, CCSIDR: 3 << 13}  # with caches of four sets
BOTH_CACHES, DCCISW = 3 << 16, 0xE000_EF74


def bench(command, server, *options):
    status, text = command("bench --json --samples 2", *server.options, *options)
    assert status == 0, text
    return json.loads(text)


def results(command, server, *options):
    status, text = command("leakage --json --secrets 4", *server.options, *options)
    return status, {x["call"]: x["result"] for x in json.loads(text)["calls"]}


# ---- bench ----


def test_the_dwt_gives_the_calls_cycles_and_none_of_the_overhead(simulated, command, monkeypatch):
    if not in_long_run(True):
        few = {name: OPERATIONS[name] for name in ("sign", "verify", "sha512", "point_mul_table")}
        monkeypatch.setattr("ed25519m4.bench.board.OPERATIONS", few)
    report = bench(command, simulated(), "--samples", "1")
    assert report["timing"] == "counted" and report["board"]["counter"] == "DWT"
    assert report["board"]["overhead"] > 0 and report["board"]["cpuid"] == "0x410fc241"
    assert report["options"]["comb"] and report["compiler"] and report["version"]
    figures = [*report["operations"].values(), *report["kernels"].values()]
    assert len(figures) > 8 and not report["too_large"]
    assert all(
        x["counts"] == x["models"] and x["counted"] and x["difference"] == 0 for x in figures
    )


def test_a_count_is_the_chips_own(simulated, command):
    image = flashed("netduinoplus2", "sha512")
    server, readings = simulated(flashed=image), itertools.count()
    # The first ten readings find the counter and its overhead. After them, this chip is slower.
    server.on_count = lambda: 1000 * (next(readings) >= 10)
    status, text = command("bench --samples 1 --elf", image.path, *server.options)
    counted, modelled = (
        int(x.replace(",", ""))
        for x in re.search(r"bytes \| +(\S+) \| +(\S+) \| +\+1,000 \|", text).groups()
    )
    assert status == 0 and counted == modelled + 1000 and "with the code in flash" in text


@pytest.mark.parametrize("machine", ["netduinoplus2", "microbit", *in_long_run("mps2-an505")])
def test_systick_counts_where_there_is_no_dwt(qemu, machine):
    """Under -icount, SysTick advances by a fixed amount for each instruction."""
    server, arguments = qemu(machine), ("ed25519m4_sha512", bytearray(64), bytes(300), 300)
    with board(server, "small") as backend:
        backend.call(*arguments)
        emulator = UnicornBackend(backend.build, backend.last.image)
        with metered(emulator.machine) as meter:
            emulator.call(*arguments)
        assert backend.facts()["counter"] == "SysTick" and backend.last.stack == meter.stack
        expected = meter.instructions * server.ticks_per_instruction
        assert backend.last.count == pytest.approx(expected, abs=4)


def test_a_core_with_no_model_shows_none_and_what_does_not_fit_is_named(qemu, command):
    status, text = command("bench --samples 1", *qemu("microbit").options)
    assert status == 0 and "Modelled" not in text and "no timing model" in text
    assert re.search(r"\| X25519, shared secret +\| +[\d,]{9}", text)
    assert "for want of RAM: keygen, sign," in text


def test_a_call_that_is_too_long_for_systick_gets_no_count(qemu, command, monkeypatch):
    monkeypatch.setitem(MACHINES, "netduinoplus2", ("0x20000000:128K", 10, 168e6))
    image = flashed("netduinoplus2", "x25519 x25519_public")
    server = qemu(image=image)
    figures = bench(command, server, "--elf", image.path)["operations"]["x25519"]
    assert (figures["counted"], figures["difference"]) == (None, None) and figures["modelled"]
    with board(server, elf=image.path) as backend, pytest.raises(Error, match="than SysTick can"):
        key = ed25519m4.X25519PrivateKey(SEED, backend=backend)
        with ed25519m4.measure():
            key.exchange(key.public_key())


def test_a_chip_with_no_counter_is_not_given_the_models_figures(simulated, command):
    server = simulated(fixed={DWT_CYCCNT: 0})
    for line in "bench", "leakage":
        status, text = command(line, *server.options)
        assert status == 2 and "no DWT or SysTick that counts" in text


def test_a_wrong_result_gets_no_count(simulated, command):
    image = flashed("netduinoplus2", "x25519_public", planted=True)
    status, text = command("bench --elf", image.path, *simulated(flashed=image).options)
    assert status == 1 and "gave a wrong result" in text


def test_chip_sets_the_flash_and_its_model(simulated, command):
    image = flashed("netduinoplus2", CALLS)
    server = simulated(flashed=image)
    fast = bench(command, server, "--elf", image.path)["operations"]["sign"]
    slow = bench(command, server, "--elf", image.path, "--chip", "stm32f407")["operations"]["sign"]
    assert [value for at, value in server.writes if at == FLASH_ACR] == [5, 0x1805, 5, 0x705]
    assert fast["counted"] == fast["modelled"] < slow["counted"] / 1.05
    assert slow["counted"] == pytest.approx(slow["modelled"], rel=0.005)


@pytest.mark.parametrize(
    ("fixed", "message"), [({IDCODE: 0x431}, "is no STM32F407"), ({FLASH_ACR: 7}, "7 wait states")]
)
def test_chip_writes_nothing_where_that_could_do_harm(simulated, command, fixed, message):
    image = flashed("netduinoplus2", "sha512")
    server = simulated(flashed=image, fixed=fixed)
    status, text = command("bench --chip stm32f407 --elf", image.path, *server.options)
    assert status == 2 and message in text and FLASH_ACR not in dict(server.writes)


@pytest.mark.parametrize("found", [0, BOTH_CACHES])
def test_a_cores_caches_are_on_for_the_call_and_clean_for_the_debugger(simulated, found):
    image = flashed("netduinoplus2", "sha512")
    server, during = simulated(flashed=image, fixed=M7), []
    server.registers[CCR] = found
    with board(server, elf=image.path) as backend:
        lines = {way << 30 | line << 5 for way in range(4) for line in range(4)} if found else set()
        assert {value for at, value in server.writes[:20] if at == DCCISW} == lines
        server.writes.clear()
        server.on_count = lambda: during.append(server.registers[CCR]) or 0
        backend.call("ed25519m4_sha512", bytearray(64), b"", 0)
        assert during == [found] * 2 and server.registers[CCR] == 0
        assert {value for at, value in server.writes if at == DCCISW} == lines


# ---- leakage ----


@pytest.mark.parametrize("machine", ["mps2-an505", *in_long_run("netduinoplus2", "mps3-an547")])
def test_every_call_takes_the_same_count(qemu, command, machine):
    status, found = results(command, qemu(machine), "--secrets", "2")
    assert status == 0 and set(found.values()) == {"ok"}
    assert {*counts.SECRET_CALLS, "16 of UMAAL, on extreme operands"} <= found.keys()


def test_a_branch_on_a_secret_is_found(qemu, command):
    image = flashed("netduinoplus2", "x25519_public", planted=True)
    status, found = results(command, qemu(image=image), "--elf", image.path)
    assert status == 1 and [x for x in found if found[x] != "ok"] == ["ed25519m4_x25519_public"]


def test_a_multiplier_that_stops_early_is_found(simulated, command):
    """This chip calls itself a Cortex-M4, and has the multiplier of an M3."""
    image = flashed("netduinoplus2", "sha512")
    status, found = results(
        command, simulated(flashed=image, timed_as="cortex-m3"), "--elf", image.path
    )
    leaks = {name.split()[2].strip(",") for name in found if found[name] == "LEAKS"}
    assert status == 1 and {"UMULL", "UMLAL"} <= leaks and "MULS" not in leaks


def test_a_table_behind_a_data_cache_is_found(simulated, command):
    image = flashed("netduinoplus2", "x25519_public", profile=PROFILES["cacheless"])
    server = simulated(flashed=image)
    server.registers[FLASH_ACR] = 0x705  # as a vendor's start-up code leaves it
    server.data_lines = 256
    status, found = results(command, server, "--elf", image.path, "--secrets", "8")
    assert (status, found["ed25519m4_x25519_public"]) == (1, "LEAKS")
    assert results(command, server, "--elf", image.path, "--chip", "stm32f407")[0] == 0


def test_noise_settles_nothing(simulated, command):
    image = flashed("netduinoplus2", "sha512")
    server, readings = simulated(flashed=image), itertools.count()
    server.on_count = lambda: next(readings) % 1009
    status, found = results(command, server, "--elf", image.path)
    assert status == 2 and set(found.values()) == {"UNSTEADY"}


# ---- measure and check ----


def test_measure_gives_a_boards_counts(simulated):
    with board(simulated()) as backend:
        keys = [ed25519m4.X25519PrivateKey(SEED, backend=x) for x in (backend, "unicorn")]
        peer, costs = keys[0].public_key(), []
        for key in keys:
            with ed25519m4.measure() as cost:
                key.exchange(peer)
            costs.append(cost)
        assert (costs[0].cycles, costs[0].stack) == (costs[1].cycles, costs[1].stack)
        assert "counted cycles" in repr(costs[0]) and "modelled cycles" in repr(costs[1])
        with pytest.raises(Error, match="no key of unicorn"), ed25519m4.measure():
            for key in keys:
                key.exchange(peer)


@pytest.fixture
def brief(few_cases, monkeypatch):
    """Fuzzing is one round of one operation, and `check` runs only the board's rows."""
    monkeypatch.setattr(claims, "FUZZ_SECONDS", 1e-9)
    monkeypatch.setattr("ed25519m4.cli.fuzz._SECONDS", 1e-9)
    on = Campaign.on
    monkeypatch.setattr(Campaign, "on", lambda board, seed, *_: on(board, seed, ["x25519_public"]))
    emulated = [claims.Row("Proved", "prove", claims.Result.PASSED, "")] * 5
    monkeypatch.setattr(claims.Claims, "rows", lambda *_: iter(emulated))


def test_check_adds_two_rows(qemu, command, brief, monkeypatch):
    monkeypatch.setattr("ed25519m4.checks.fuzz.shrink.SHRINK_SECONDS", 0)
    for is_planted, result in (False, "passed"), (True, "failed"):
        image = flashed("netduinoplus2", "x25519_public", planted=is_planted)
        status, text = command("check --json", image.path, *qemu(image=image).options)
        rows = {row["claim"]: row["result"] for row in json.loads(text)["claims"][5:]}
        assert status == is_planted
        assert rows == {"Constant time, on the board": result, "Correct, on the board": result}


# ---- The docs ----


@only_in_long_run
def test_the_commands_in_the_docs(qemu, command, brief):
    image = flashed("netduinoplus2", "x25519_public")
    server, (script,) = qemu(image=image), code_blocks("board.md", "sh")
    setting, *lines = script.replace("localhost:3333", server.address).splitlines()
    assert len(lines) == 5
    for line in lines:
        # Every call from RAM takes long, and other tests have that.
        line += " --elf firmware.elf" * ("firmware.elf" not in line and not in_long_run(True))
        line = line.replace("$board", setting.split("'")[1]).removeprefix("ed25519m4 ")
        status, text = command(line.replace("firmware.elf", str(image.path)))
        assert status == 0 and "board" in text, text


def test_the_python_in_the_docs(qemu, capsys):
    (example,) = code_blocks("board.md", "python")
    exec(example.replace("localhost:3333", qemu().address), {})
    cycles, stack = map(int, capsys.readouterr().out.split())
    assert 100_000 < cycles < 250_000 and 500 < stack < 2000
