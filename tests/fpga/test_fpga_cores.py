"""The six cores' exported Verilog, under Verilator, against the reference and libsodium."""

import subprocess
from itertools import islice, pairwise
from random import Random

import pytest
from support import in_long_run, only_in_long_run, vectors

from ed25519m4.fpga import encoder, program
from ed25519m4.fpga.core import Core
from ed25519m4.fpga.driver import ENTROPY_BYTES, Driver, bytes_of, words_of
from ed25519m4.fpga.fuzz import cases, compare
from ed25519m4.fpga.simulation import Simulation
from ed25519m4.reference import ladder
from ed25519m4.reference.field import Fe, P
from ed25519m4.reference.scalar import L, clamp, decode, encode
from ed25519m4.reference.x25519 import is_on_curve, public_key, x25519

TWIST_SUBGROUP = (2 * P + 2 - 8 * L) // 4


def exchanges(file):
    return [(case["secret"], case["peer"], case["shared"]) for case in vectors(file, "x25519")]


def entropy_for(driver, random):
    return random.randbytes(ENTROPY_BYTES * driver.protected)


def valid_inputs(driver, random):
    return random.randbytes(32), public_key(random.randbytes(32)), entropy_for(driver, random)


def test_rfc_vectors_within_the_cycle_target(core, driver, most_cycles):
    random = Random(1)
    for secret, peer, shared in exchanges("rfc7748.json"):
        got = driver.x25519(secret, peer, entropy_for(driver, random))
        refused = core.protected and not is_on_curve(Fe.from_bytes(peer))
        assert (got.shared, got.error) == ((bytes(32), True) if refused else (shared, False))
        assert got.cycles <= most_cycles


@only_in_long_run
def test_the_rfc_s_thousand_iterations(exported):
    driver, k, u = Driver(Simulation(exported(Core("fast"))), False), encode(9), encode(9)
    for _ in range(1000):
        k, u = driver.x25519(k, u).shared, k
    assert {"iterations": 1000, "result": k} in vectors("rfc7748.json", "iterated")


def test_edge_values(driver):
    random = Random(2)
    inputs = [(k, u, entropy_for(driver, random)) for k, u, _ in exchanges("edge-cases.json")]
    assert compare(driver, inputs).mismatch is None


def test_the_fuzzer_s_cases_and_uniform_ones(core, driver):
    random, count = Random(3), 12 if core.name == "light" else 40
    uniform = [(*map(random.randbytes, (32, 32)), entropy_for(driver, random)) for _ in range(8)]
    assert compare(driver, [*cases(core.protected, 3, count), *uniform]).mismatch is None


@pytest.fixture(scope="module")
def results_around_p():
    """Secrets and peers whose results are the nearest to 0, 19, p - 19 and p that can occur."""
    random, found = Random(4), []

    def with_result(value):
        u, secret = Fe(value), random.randbytes(32)
        order = L if is_on_curve(u) else TWIST_SUBGROUP
        (x, z), _ = ladder.multiply(pow(clamp(secret), -1, order), u)
        peer = bytes(x * z.inverse_or_zero())
        return (secret, peer) if decode(x25519(secret, peer)) == value else None

    for values in range(1, 19), range(19, 99), range(P - 1, P - 20, -1), range(P - 20, P - 99, -1):
        nearest = list(islice(filter(None, map(with_result, values)), 4))
        assert nearest
        found += nearest
    return found


def test_results_just_below_and_above_p(driver, results_around_p):
    random = Random(5)
    inputs = [(k, u, entropy_for(driver, random)) for k, u in results_around_p]
    assert compare(driver, inputs).mismatch is None


def test_back_pressure(driver):
    random = Random(6)
    slow = Driver(driver.simulation, driver.protected, lambda: random.choice((0, 1, 2, 5, 400)))
    for _ in range(4):
        secret, peer, entropy = valid_inputs(driver, random)
        assert slow.x25519(secret, peer, entropy).shared == x25519(secret, peer)


def test_a_held_output_word_stays_and_no_input_is_taken(driver):
    secret, peer, entropy = valid_inputs(driver, Random(7))
    chip = driver.simulation
    driver.send(secret + entropy + peer)
    chip["in_valid"] = 1
    for index, word in enumerate(words_of(x25519(secret, peer))):
        chip.wait("out_valid")
        for _ in range(200):
            ports = ("out_valid", "out_data", "out_last", "out_error", "in_ready")
            assert [chip[port] for port in ports] == [1, word, index == 7, 0, 0]
            chip.run()
        chip["out_ready"] = 1
        chip.run()
        chip["out_ready"] = 0


def test_operations_back_to_back(driver):
    """Both streams are always willing, and an error comes between two good results."""
    random, chip = Random(8), driver.simulation
    good = valid_inputs(driver, random)
    period = driver.x25519(*good).cycles
    queue = [good, (good[0], encode(1), good[2]), valid_inputs(driver, random), good]
    ends = []
    for (secret, peer, entropy), following in pairwise(queue):
        driver.send(secret + entropy + peer)
        chip["in_data"], chip["in_valid"], chip["out_ready"] = words_of(following[0])[0], 1, 1
        words = []
        for _ in range(8):
            chip.wait("out_valid")
            words.append(chip["out_data"])
            error = chip["out_error"]
            chip.run()
        assert (bytes_of(words), error) == (x25519(secret, peer), peer == encode(1))
        ends.append(chip.cycles)
    assert ends[2] - ends[1] == ends[1] - ends[0] == period


def resting_states(driver, random, count):
    states = set()
    for _ in range(count):
        driver.x25519(random.randbytes(32), random.randbytes(32), entropy_for(driver, random))
        states.add(driver.simulation.state())
    return states


def test_an_operation_leaves_nothing_behind(driver):
    """Every register, memory and wire ends the same, whatever went in."""
    assert len(resting_states(driver, Random(9), 4)) == 1


def test_a_reset_at_any_time_clears_everything(core, driver):
    random, chip = Random(10), driver.simulation
    secret, peer, entropy = valid_inputs(driver, random)
    period = driver.x25519(secret, peer, entropy).cycles
    resting = chip.state()
    # A steady word feeds every input, so a reset can fall on any cycle: loading, sending, clearing.
    transfers = 8000 if core.name == "light" else 450
    moments = [random.randrange(transfers) for _ in range(12)]
    moments += [random.randrange(period) for _ in range(6)]
    moments += [period - random.randrange(transfers // 3) for _ in range(6)]
    for moment in moments:
        chip["in_data"], chip["in_valid"], chip["out_ready"] = random.getrandbits(32), 1, 1
        chip.run(moment)
        chip["in_data"], chip["in_valid"], chip["out_ready"] = 0, 0, 0
        chip.reset()
        assert not chip["out_valid"]
        chip.wait("idle")
        assert chip.state() == resting, f"after a reset in cycle {moment}"
    assert driver.x25519(secret, peer, entropy).shared == x25519(secret, peer)


def test_no_output_shows_anything_before_the_result(exported):
    driver = Driver(Simulation(exported(Core("fast", protected=True))), True)
    secret, peer, entropy = valid_inputs(driver, Random(11))
    driver.send(secret + entropy + peer)
    chip = driver.simulation
    while not chip["out_valid"]:
        assert not any(chip[port] for port in ("out_data", "out_last", "out_error", "in_ready"))
        chip.run()


@pytest.mark.parametrize("axi", [False, *in_long_run(True)])
def test_the_verilog_passes_lint(core, axi, exported, tmp_path):
    (tmp_path / "core.v").write_text(exported(Core(core.name, core.protected, axi)))
    command = ["verilator", "--lint-only", "core.v"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_result_that_is_not_fully_reduced_is_found(monkeypatch, results_around_p):
    monkeypatch.setattr(encoder, "_FOLD", 0)
    driver = Driver(Simulation(Core("light").verilog()), False)
    outcome = compare(driver, [(k, u, b"") for k, u in results_around_p])
    assert "libsodium" in outcome.mismatch


def test_a_register_that_is_not_cleared_is_found(monkeypatch):
    all_but_one = program.wipe()
    del all_but_one[program.Z3]
    monkeypatch.setattr(program, "wipe", lambda: all_but_one)
    driver = Driver(Simulation(Core("light").verilog()), False)
    assert len(resting_states(driver, Random(13), 2)) == 2
