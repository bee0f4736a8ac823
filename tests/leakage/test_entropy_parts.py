"""A mask that shared its bytes with another random value would change no signature."""

import pytest

from ed25519m4.backends import open_backend
from ed25519m4.build import Build
from ed25519m4.checks.fuzz import Campaign, fuzz
from ed25519m4.errors import BuildError

SHARE = "#define EM4_ENTROPY_SHARE 88"


def test_parts_that_overlap_do_not_compile(planted):
    source, _ = planted("src/curve/blinding.h", SHARE, "#define EM4_ENTROPY_SHARE 32")
    with pytest.raises(BuildError, match="static assertion failed"):
        open_backend("unicorn", source=source)


def test_a_mask_from_another_part_is_a_mismatch(planted):
    source, _ = planted("src/curve/masks.c", "EM4_ENTROPY_SHARE", "EM4_ENTROPY_LAMBDA")
    operations = ("em4_shares_refresh",)
    report = fuzz(Campaign(("unicorn",), Build(source=source), 0, operations), rounds=1)
    assert tuple(report.mismatches) == operations
