"""The assembly avoids the instructions that real cores get wrong, which no emulator shows."""

import re

import pytest

from ed25519m4.checks.fuzz.assembly import instructions

# Both strike when an interrupt comes during the load. Compilers avoid them by themselves.
LOAD_TO_SP = r"ldr(?:\.w)? sp,"  # Arm's erratum 752770 of the Cortex-M4
LDRD_OVER_ITS_BASE = r"ldrd (\w+), \w+, \[\1\b"  # and 602117 of the Cortex-M3


@pytest.mark.parametrize("profile", ["default", "small"])
@pytest.mark.parametrize("cpu", ["cortex-m3", "cortex-m4"])
def test_no_instruction_has_an_erratum(cpu, profile, backends):
    code = instructions(backends("unicorn", profile, cpu=cpu).image)
    assert any("masked_sha512.S" in x.place and x.mnemonic == "ldrd" for x in code)
    faulty = re.compile(f"{LOAD_TO_SP}|{LDRD_OVER_ITS_BASE}")
    assert [str(x) for x in code if faulty.match(f"{x.mnemonic} {x.operands}")] == []
