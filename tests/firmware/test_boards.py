"""A short fuzz on each board model. tests/differential/ runs the vectors on them."""

import pytest
from support import assert_agrees, in_long_run

from ed25519m4.backends import open_backend
from ed25519m4.build import Build
from ed25519m4.errors import EmulationError, Error
from ed25519m4.profiles import PROFILES


@pytest.mark.parametrize(
    ("cpu", "profile"),
    [
        ("cortex-m0plus", "default"),
        ("cortex-m4", "default"),
        *in_long_run(
            ("cortex-m4", "cacheless"), ("cortex-m7", "default"), ("cortex-m55", "default")
        ),
        ("cortex-m33", "default"),
    ],
)
def test_short_fuzz(cpu, profile):
    assert_agrees(["qemu-system"], Build(PROFILES[profile], cpu=cpu))


@pytest.mark.parametrize(
    "cpu", ["cortex-m4", "cortex-m33", *in_long_run("cortex-m7", "cortex-m55")]
)
def test_code_is_read_only(backends, cpu):
    with pytest.raises(EmulationError, match=r"crashed at .*\(em4_.*HardFault"):
        backends("qemu-system", cpu=cpu).call("em4_fe_add", None, bytes(32), bytes(32))


def test_a_core_without_a_board_is_refused():
    with pytest.raises(Error, match="no board for cortex-m23: choose from"):
        open_backend("qemu-system", cpu="cortex-m23")


@pytest.mark.parametrize("name", ["unicorn", "qemu-user"])
def test_a_core_that_only_a_board_runs_is_refused_elsewhere(name):
    with pytest.raises(Error, match="instructions of cortex-m55: use the qemu-system backend"):
        open_backend(name, cpu="cortex-m55")
