"""The kernels that use no long multiply compute the right values, at the edges too."""

import json
from operator import add, mul, sub
from random import Random

import pytest
from support import assert_agrees, in_long_run, only_in_long_run

from ed25519m4.backends.machine import ARENA
from ed25519m4.build import Build
from ed25519m4.cli import main
from ed25519m4.profiles import PROFILES
from ed25519m4.reference.field import P

DIGITS = (0, 0, 1, 0x7FFF, 0x8000, 0xFFFE, 0xFFFF, 0xFFFF, 0xFFFF)
EDGES = (0, 1, 19, 38, P - 1, P, P + 18, 2**255, 2 * P - 1, 2 * P, 2**128 - 1, 2 * P + 38 - 2**128)
# In its square, the products of two even digits carry through a word of all ones.
EDGES += (0xF09DEA4B1BA8F570 << 64,)


@pytest.mark.parametrize(
    ("backend", "build"),
    [
        ("qemu-system", Build(compiler="gcc", cpu="cortex-m3")),
        *in_long_run(
            ("unicorn", Build(PROFILES["small"], compiler="gcc", cpu="cortex-m3")),
            ("qemu-user", Build(compiler="clang", optimization="3", cpu="cortex-m3")),
        ),
        ("unicorn", Build(compiler="gcc", cpu="cortex-m0plus")),
    ],
    ids=lambda x: x if isinstance(x, str) else f"{x.cpu}, {x.profile.name}, {x.compiler}",
)
def test_every_operation_agrees(backend, build):
    coverage = assert_agrees([backend], build).coverage
    assert backend != "unicorn" or coverage.complete, str(coverage)


def element(random):
    """Extreme 16-bit digits, and halves that are equal or nearly so."""

    def half():
        digits = (*DIGITS, random.getrandbits(16))
        same = random.choice(digits)
        run = (same if random.random() < 0.6 else random.choice(digits) for _ in range(8))
        return sum(digit << 16 * place for place, digit in enumerate(run))

    low = half()
    high = (low + random.randint(-1, 1)) % 2**128 if random.random() < 0.2 else half()
    return random.choice(EDGES) if random.random() < 0.1 else min(low + (high << 128), 2 * P)


def on_limbs(machine, function, *operands, factor=None):
    """Calls a routine of limbs.h, with its output over its first input."""
    machine.engine.mem_write(ARENA, b"".join(x.to_bytes(32, "little") for x in operands))
    machine.call(f"em4_limbs_{function}", [ARENA, ARENA, ARENA + 32 if factor is None else factor])
    result = int.from_bytes(machine.engine.mem_read(ARENA, 32), "little")
    assert result <= 2 * P
    return result % P


@pytest.mark.parametrize("cpu", ["cortex-m3", "cortex-m0"])
def test_the_assembly_on_extreme_digits(backends, cpu):
    machine, random = backends("unicorn", compiler="gcc", cpu=cpu).machine, Random(0)
    for _ in range(3000):
        a, b = element(random), element(random)
        for operation in add, sub, mul:
            assert on_limbs(machine, operation.__name__, a, b) == operation(a, b) % P, (a, b)
        assert on_limbs(machine, "square", a) == a * a % P, a
        factor = random.choice((0, 1, 121665, 2**17 - 2, 2**17 - 1))
        assert on_limbs(machine, "scale", a, factor=factor) == a * factor % P, (a, factor)


@only_in_long_run
def test_fuzz_command_takes_the_core(tmp_path, capsys):
    options = "--cpu cortex-m3 --backend qemu-system --operation em4_fe_mul --rounds 1 --seed 1"
    assert main(["fuzz", *options.split(), "--output", str(tmp_path)]) == 0
    assert capsys.readouterr().out.endswith("\npassed\n")


def test_bench_command_meets_the_m3s_target(capsys):
    assert main(["bench", "--cpu", "cortex-m3", "--samples", "1", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    target = report["targets"]["cycles"]["x25519"]
    assert (report["cpu"], target) == ("cortex-m3", 2_250_000)
    assert report["operations"]["x25519"]["cycles"] <= target
    assert target < min(report["published"]["x25519"].values())
