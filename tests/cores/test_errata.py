"""The assembly avoids the instructions that real cores get wrong, which no emulator shows."""

import re

import pytest
from support import in_long_run

from ed25519m4.image.description import assembly_addresses

# Both strike when an interrupt comes during the load. Compilers avoid them by themselves.
LOAD_TO_SP = r"ldr sp,"  # Arm's erratum 752770 of the Cortex-M4
LDRD_OVER_ITS_BASE = r"ldrd (\w+), \w+, \[\1\b"  # and 602117 of the Cortex-M3


@pytest.mark.parametrize("profile", ["default", *in_long_run("small")])
@pytest.mark.parametrize("cpu", ["cortex-m3", "cortex-m4"])
def test_no_instruction_has_an_erratum(cpu, profile, backends):
    image = backends("unicorn", profile, cpu=cpu).image
    code = {image.describe(x): image.instruction_at(x).text() for x in assembly_addresses(image)}
    assert any("em4_sha512_masked" in place and "ldrd" in text for place, text in code.items())
    faulty = re.compile(f"{LOAD_TO_SP}|{LDRD_OVER_ITS_BASE}")
    assert {place: text for place, text in code.items() if faulty.match(text)} == {}
