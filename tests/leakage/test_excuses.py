"""A leak that is planted right beside something excused is still found, on its own line."""

from ed25519m4.build import Build
from ed25519m4.checks.leakage.bench import Bench
from ed25519m4.checks.leakage.campaign import Campaign
from ed25519m4.checks.leakage.excuses import survey
from ed25519m4.checks.leakage.power import EFFECTS
from ed25519m4.image import Image
from ed25519m4.image.lines import source_line

# r0 is the shared secret, and r1 the secret. With each instruction, the effects that are excused.
LOADED, STORED = ["weight", "register"], ["weight", "memory", "operand buses"]
EXCHANGE = {
    "ldr r2, [r1]": LOADED,
    "mov r3, r2": [],
    "ldr r3, [r1]": LOADED,
    "ldr r12, [r1]": [],  # a third load
    "str r2, [r1, #4]": [],
    "ldr r2, [r1, #4]": [],  # no longer the caller's bytes
    "str r3, [r0]": [],  # the output as scratch space
    "eors r2, r3": LOADED,
    "str r2, [r0]": STORED,
    "cmp r2, r3": [],
    "ldr r2, [r0]": LOADED,
    "ldr r3, [r0]": [],  # a second load of the output
    "movs r0, #0": [],
    "bx lr": [],
}


def leaking_lines(result):
    addresses = set(result.survey.addresses[result.first_order.leaks].tolist())
    return {source_line(result.image, address) for address in addresses}


def test_only_the_loads_and_the_last_store_of_bare_bytes_are_excused(assemble):
    image, call = Image(assemble(EXCHANGE).path), "ed25519m4_x25519_protected"
    image.symbols[call] = image.symbols["f0"]
    found = survey(Bench(image), [(call, ("shared", "secret"))], {"secret": bytes(32)}, 100)
    excused = {text: [] for text in EXCHANGE}
    for sample in found.bare:
        text = image.instruction_at(int(found.addresses[sample])).text()
        excused[text].append(EFFECTS[found.effects[sample]])
    assert excused == EXCHANGE


def test_the_public_key_hides_no_secret_that_is_mixed_with_it(planted, assessed):
    """The sum is of a word of the public key and a word of the scalar, which is never bare."""
    mark = "    em4_affine_encode(bytes, affine);"
    mixing = """volatile uint32_t sum = affine->y.w[0] + scalar->masked[0];
    em4_wipe_registers();
    """
    planted("src/curve/fixed_base.c", mark, mixing + mark)
    one_bit = "sum = (sum - scalar->mask[0]) >> 8 & 1; sum = 0; em4_wipe_registers();\n"
    source, line = planted("src/curve/fixed_base.c", mark, one_bit + mark)
    result = assessed(Campaign("keygen", Build(source=source), 512))
    assert line in leaking_lines(result)
    assert not any("em4_affine_encode" in peak.stack for peak in result.peaks)


def test_the_public_key_hides_no_secret_in_its_scale(planted, assessed):
    """The same point, with the scalar for its g."""
    mark = "    return !EM4_PUBLIC(product_is_sound"
    scaling = """em4_fe inverse;
    em4_fe_invert_divsteps(&inverse, &out->g); em4_fe_mul(&out->e, &out->e, &inverse);
    em4_shares_unmask(out->g.w, scalar); em4_fe_mul(&out->e, &out->e, &out->g);"""
    source, _ = planted("src/curve/fixed_base_comb.c", mark, scaling + mark)
    result = assessed(Campaign("keygen", Build(source=source), 256))
    assert any("em4_point_encode" in peak.stack for peak in result.peaks)
