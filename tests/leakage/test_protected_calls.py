"""Short campaigns: each protected call passes from entry to return, and needs each of its masks."""

import struct
from dataclasses import dataclass

import pytest
from support import in_long_run, only_in_long_run

from ed25519m4.build import Build
from ed25519m4.checks.leakage.campaign import Campaign
from ed25519m4.checks.leakage.targets import PEER, TARGETS
from ed25519m4.cli import main
from ed25519m4.profiles import PROFILES
from ed25519m4.reference import ed25519, x25519
from ed25519m4.reference.scalar import clamp, encode

# Each of eight words is loaded twice, in two samples. Handing one back takes seven.
BARE_SAMPLES = {"keygen": 8 * 4, "x25519": 8 * (4 + 7), "sign": 0, "sign_streamed": 0}


@pytest.mark.parametrize(
    ("profile", "compiler"), [("default", "gcc"), *in_long_run(("small", "clang"))]
)
@pytest.mark.parametrize("target", TARGETS)
def test_the_whole_call_passes(target, profile, compiler, assessed):
    result = assessed(Campaign(target, Build(PROFILES[profile], compiler=compiler), 768))
    assert result.peaks == []
    assert len(result.survey.bare) == BARE_SAMPLES[target]


@only_in_long_run
def test_key_generation_passes_without_thumb_2(assessed):
    result = assessed(Campaign("keygen", Build(cpu="cortex-m0"), 512))
    assert result.peaks == [] and len(result.survey.bare) == 32 * 4


def test_shares_that_meet_in_a_register_fail_the_command(planted, capsys):
    """The same arithmetic, but one share of Ch's x replaces the other, with no value bare."""
    load = "ldr     r5, [WINDOW, #\\x + MASK]"
    source, _ = planted("src/kernels/armv7em/masked_sha512.S", load, f"mov r5, r4\n{load}")
    options = ["--source", str(source), "--traces", "512", "--jobs", "1"]
    assert main(["leakage", "--tvla", "keygen", *options]) == 1
    first_order = capsys.readouterr().out.partition("First order")[2]
    assert "em4_sha512_masked (src/kernels/armv7em/masked_sha512.S:" in first_order


@pytest.mark.parametrize("seed", range(8))
def test_no_word_of_the_fixed_secrets_has_the_average_weight(seed):
    """A bare word with 16 ones would pass for a random one."""
    secret = Campaign("keygen", seed=seed).secret(0)
    key = ed25519.keygen(secret)
    derived = encode(key.scalar), key.prefix, encode(clamp(secret)), x25519.x25519(secret, PEER)
    words = struct.unpack("<40I", b"".join((secret, *derived)))
    assert 16 not in [word.bit_count() for word in words]


@dataclass(frozen=True)
class Starved(Campaign):
    """Some bytes of one call's entropy are always zeros."""

    part: tuple[str, int, int] = ("entropy", 0, 0)

    def buffers(self, number, purpose="trace"):
        buffers, (name, start, end) = super().buffers(number, purpose), self.part
        buffers[name] = buffers[name][:start] + bytes(end - start) + buffers[name][end:]
        return buffers


# test_masked_kernels.py takes away the helpers of the hash and of a sum, one by one. The blinding
# of a nonce is missing here: a nonce is random in both sets, so no t-test can miss that blinding.
@pytest.mark.parametrize(
    ("target", "part", "where"),
    [
        ("sign", ("entropy", 88, 128), "em4_response_in_shares"),
        *in_long_run(
            ("keygen", ("entropy", 72, 81), "em4_point_comb_protected"),
            ("keygen", ("entropy", 0, 32), "em4_xor_shares_load"),
            ("keygen", ("entropy", 32, 72), "em4_clamp_into_shares"),
            ("keygen", ("entropy", 88, 128), "em4_add_secret"),
            ("x25519", ("entropy", 0, 32), "em4_field_to_xor_shares"),
            ("x25519", ("entropy", 32, 64), "em4_xor_shares_are_zero"),
            ("x25519", ("entropy", 72, 81), "em4_ladder"),
            ("x25519", ("entropy", 88, 128), "em4_fe_freeze"),
            ("sign", ("entropy", 0, 32), "em4_sha512_blocks"),
            ("sign", ("more_entropy", 0, 32), "em4_keypair_open"),
            ("sign", ("more_entropy", 88, 128), "em4_keypair_open"),
        ),
    ],
    ids=lambda x: x if isinstance(x, str) else "{}[{}:{}]".format(*x),
)
def test_each_mask_is_needed(target, part, where, assessed):
    result = assessed(Starved(target, traces=768, part=part))
    assert not result.passed
    # The bare difference of two shares is as often negative as not, so only its variance shows.
    order = result.second_order if where == "em4_xor_shares_are_zero" else result.first_order
    assert any(where in peak.stack for peak in result.peaks_of(order))
