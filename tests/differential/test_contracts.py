"""The checking build holds, and names each contract that a fault breaks."""

import re
from dataclasses import replace

import pytest
from support import assert_agrees, in_long_run

from ed25519m4.backends import open_backend
from ed25519m4.backends.declarations import declarations
from ed25519m4.build import NATIVE, Build
from ed25519m4.build.firmware import Firmware
from ed25519m4.checks.fuzz import Campaign, fuzz, replay
from ed25519m4.cli import main
from ed25519m4.errors import ContractError
from ed25519m4.reference.field import P

KERNELS = NATIVE / "src/kernels"
CHECKED = Build().checked()
ONE_MORE = "em4_words_muladd(wide, wide, 1, b);"  # whose result is overwritten


def test_every_contract_holds_on_the_assembly():
    """test_sanitizers.py does the same for the portable C, and check_builds.py for the M3."""
    assert_agrees(["qemu-user"], CHECKED)


@pytest.mark.parametrize(
    ("header", "renames", "contracts"),
    [
        ("kernels.h", "unchecked.h", "kernel_contracts.c"),
        ("portable/limbs.h", "portable/limbs_unchecked.h", "portable/limb_contracts.c"),
    ],
)
def test_every_kernel_has_a_contract(header, renames, contracts):
    def names(pattern, file):
        return set(re.findall(pattern, (KERNELS / file).read_text(), re.MULTILINE))

    declared = names(r"^\w[\w ]* \*?(em4_\w+)\(", header)
    assert declared == names(r"^#define (em4_\w+) \1_unchecked", renames)
    assert declared == names(r"EM4_(?:CALL_UNCHECKED\(|KEEP_UNCHECKED\(tally, )(\w+)", contracts)


def test_a_normal_build_has_no_trace_of_them():
    def traces(build):
        image = Firmware.of(build).link([*declarations().functions])
        named = any(re.search("contract|unchecked|em4_are_", name) for name in image.symbols)
        return named, any(b"requires " in region.data for region in image.regions)

    assert traces(Build()) == (False, False)
    assert traces(CHECKED) == (True, True)


@pytest.mark.parametrize("name", ["host", "unicorn", *in_long_run("qemu-user", "qemu-system")])
def test_each_backend_names_the_function_and_the_contract(name):
    memory = memoryview(bytearray(36))
    largest, too_large = ((2 * P + excess).to_bytes(32, "little") for excess in (0, 1))
    with open_backend(name, **vars(CHECKED)) as backend:
        with pytest.raises(ContractError, match=r"em4_fe_freeze requires em4_is_element\(a\)"):
            backend.call("em4_fe_freeze", memory[:32], too_large)
        with pytest.raises(ContractError, match=r"em4_fe_freeze requires EM4_SAME_OR_APART"):
            backend.call("em4_fe_freeze", memory[:32], memory[4:])
        backend.call("em4_fe_freeze", memory[:32], largest)


@pytest.mark.parametrize(
    ("fault", "operation", "contract"),
    [
        (
            ("src/kernels/portable/portable_formulas.c", "em4_limbs_carry(&point->e);", ""),
            "em4_point_walk_vartime",
            "em4_limbs_mul requires a->magnitude <= 8 && b->magnitude <= 3",
        ),
        (
            ("src/arithmetic/scalar.c", "uint32_t wide[16];", "uint32_t wide[16]; " + ONE_MORE),
            "em4_scalar_muladd",
            "em4_words_muladd requires em4_are_apart(sum, 4 * (count + 4), x, 4 * count)",
        ),
    ],
    ids=["a limb's magnitude", "aliasing"],
)
def test_the_fuzzer_finds_a_fault_that_changes_no_result(
    planted, tmp_path, fault, operation, contract
):
    campaign = Campaign(("host",), Build(source=planted(*fault)[0]), 0, (operation,))
    assert not fuzz(campaign, rounds=1).mismatches
    mismatch = fuzz(replace(campaign, checked=True), rounds=1).mismatches[operation]
    assert f"broken contract: {contract}" in mismatch.explain()
    assert replay(mismatch.save(tmp_path)).got == mismatch.got


def test_the_assembly_is_held_to_the_range_of_its_output(planted):
    entry = "BEGIN em4_fe_invert_divsteps\n"
    all_ones = "mov r1, #-1\n .rept 8\n str r1, [r0], #4\n .endr\n bx lr\n"
    source, _ = planted("src/kernels/armv7em/invert.S", entry, entry + all_ones)
    with (
        open_backend("unicorn", **vars(Build(source=source).checked())) as backend,
        pytest.raises(ContractError, match=r"em4_fe_invert_divsteps ensures em4_is_element"),
    ):
        backend.call("em4_fe_invert_divsteps", bytearray(32), bytes(32))


def test_the_command_runs_the_checking_build_unasked(planted, tmp_path, capsys):
    source, _ = planted(
        "src/kernels/portable/portable_formulas.c", "em4_limbs_carry(&point->e);", ""
    )
    options = f"--backend host --operation em4_point_comb --rounds 1 --output {tmp_path}"
    assert main(["fuzz", *options.split(), "--source", str(source)]) == 1
    assert "broken contract: em4_limbs_mul requires" in capsys.readouterr().out
