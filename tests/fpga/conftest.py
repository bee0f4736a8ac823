"""Simulations of the exported Verilog. Each design is generated and compiled once."""

from functools import cache

import pytest
from support import in_long_run

from ed25519m4.fpga.core import Core
from ed25519m4.fpga.driver import Driver
from ed25519m4.fpga.simulation import Simulation

CORES = Core("light"), Core("balanced", protected=True), *in_long_run(Core("fast", protected=True))


@pytest.fixture(scope="session")
def exported():
    return cache(Core.verilog)


@pytest.fixture(
    params=[*CORES, *in_long_run(*(Core(x.name, not x.protected) for x in CORES))],
    ids=lambda core: core.module,
)
def core(request):
    return request.param


@pytest.fixture
def driver(core, exported):
    return Driver(Simulation(exported(core)), core.protected)


@pytest.fixture
def most_cycles(core):
    targets = {"light": (538_000, 846_000), "balanced": (13_900, 21_200), "fast": (3500, 5300)}
    return targets[core.name][core.protected]
