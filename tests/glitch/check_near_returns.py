"""No near bit of sp or of a return address gains, in any build. `nox -s glitches` runs this."""

import pytest
from chosen_faults import near_gains

from ed25519m4.build import Build
from ed25519m4.profiles import PROFILES

CASES = """keygen_protected/any-seed keygen_protected_over_seed/any-seed
    x25519_protected/honest-peer x25519_protected/twist-peer x25519_protected_over_peer/honest-peer
    sign_protected/short sign_protected_over_message/short sign_protected_over_key/short
    sign_protected_ctx/short"""


@pytest.mark.parametrize("level", ["s", "2"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("profile", PROFILES)
def test_no_near_return_gains(profile, compiler, level):
    build = Build(PROFILES[profile], compiler=compiler, optimization=level)
    assert {case: gains for case in CASES.split() if (gains := near_gains(build, case))} == {}
