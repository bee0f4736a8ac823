"""The table of calls has every public call, and each entry reaches the tools."""

import re

import pytest

from ed25519m4.bench.operations import OPERATIONS as BENCHMARKS
from ed25519m4.build import NATIVE
from ed25519m4.calls.caller import Caller
from ed25519m4.calls.table import CALLS
from ed25519m4.checks.fuzz import OPERATIONS
from ed25519m4.checks.leakage.constant_time import SECRET_CALLS

# A call that has one of these parameters handles a secret. `key` may also be a prepared key.
SECRETS = {"seed", "secret", "x25519_secret", "expanded", "entropy", "signer"}


def test_every_public_call_has_an_entry():
    header = "".join(path.read_text() for path in NATIVE.glob("include/*.h"))
    code = re.sub(r"/\*.*?\*/", "", header, flags=re.DOTALL)
    assert set(re.findall(r"\bed25519m4_(\w+)\(", code)) == CALLS.keys()


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_an_entry_gives_a_call_its_tools(call):
    assert call.name in OPERATIONS
    assert call.name in BENCHMARKS or not call.title
    assert call.function in SECRET_CALLS or not SECRETS & {*call.parameter_names}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_each_way_ends_as_its_entry_says(call, backends):
    for when, way in call.ways.items():
        outputs = call.run(Caller(backends("host")), call.values("", way), way)
        expected = call.success if way.status is None else way.status
        assert outputs.get("status", 0) == expected, when
