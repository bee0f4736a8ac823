"""A leak that is planted right beside something excused is still found, on its own line."""

from ed25519m4.build import Build
from ed25519m4.checks.leakage.campaign import Campaign
from ed25519m4.image.lines import source_line

BARE_BYTES = "src/curve/bare_bytes.h"


def leaking_lines(result):
    addresses = set(result.survey.addresses[result.first_order.leaks].tolist())
    return {source_line(result.image, address) for address in addresses}


def test_only_the_loads_and_the_last_store_of_bare_bytes_are_excused(planted, assessed):
    """All of the loop is one line of source, so each plant is known by how its text starts."""
    joining, storing, counting = '"eors %[word]', '"str" EM4', '"adds %[at]'
    plants = {
        "mov lr": ("mov lr, %[word]", joining),  # a copy of the word just loaded
        "ldr lr": ("ldr lr, [%[in], %[at]]", joining),  # a third and a fourth load
        "str ": ("str.w %[word], [%[out], %[at]]", storing),  # the output as scratch space
        "teq": ("teq %[at], %[at]; teq %[word], %[at]", counting),  # the stored word as an operand
        "ldr r12": ("ldr ip, [%[out], %[at]];" * 2, counting),  # two loads of the output
    }
    source, _ = planted(BARE_BYTES, '"cc",', '"cc", "ip", "lr",')
    for code, mark in plants.values():
        planted(BARE_BYTES, mark, f'"{code};" {mark}')
    result = assessed(Campaign("x25519", Build(source=source), 512))
    addresses = result.survey.addresses[result.first_order.leaks].tolist()
    texts = {result.image.instruction_at(address).text() for address in addresses}
    assert [plant for plant in plants if not any(x.startswith(plant) for x in texts)] == []
    assert (len(result.survey.taking_in), len(result.survey.handing_back)) == (2 * 8, 3 * 8)


def test_the_public_key_hides_no_secret_that_is_mixed_with_it(planted, assessed):
    """The sum is of a word of the public key and a word of the scalar, which is never bare."""
    mark = "    if (EM4_PUBLIC(product_is_sound"
    mixing = """volatile uint32_t sum = point.affine.y.w[0] + scalar->masked[0];
    em4_wipe_registers();
    """
    planted("src/curve/fixed_base.c", mark, mixing + mark)
    one_bit = "sum = (sum - scalar->mask[0]) >> 8 & 1;\n"
    source, line = planted("src/curve/fixed_base.c", mark, one_bit + mark)
    result = assessed(Campaign("keygen", Build(source=source), 512))
    assert line in leaking_lines(result)
    assert not any("em4_point_encode" in peak.stack for peak in result.peaks)


def test_the_public_key_hides_no_secret_in_its_scale(planted, assessed):
    """The same point, with the scalar for its g."""
    mark = "    recode_blinded(digits, again, entropy);"
    scaling = """em4_fe_invert_divsteps(&lambda, &out->g); em4_fe_mul(&out->e, &out->e, &lambda);
    em4_shares_unmask(out->g.w, scalar); em4_fe_mul(&out->e, &out->e, &out->g);"""
    source, _ = planted("src/curve/fixed_base_comb.c", mark, scaling + mark)
    result = assessed(Campaign("keygen", Build(source=source), 256))
    assert any("em4_point_encode" in peak.stack for peak in result.peaks)
