"""add_to_mbedtls.py on a stand-in for TF-PSA-Crypto 1.0, whose source no package registry has.

The stand-in has that core's folders, and the names by which the script finds its places.
check_mbedtls.py tests the rest of the script and the driver in a real Mbed TLS 3.6.
"""

import json
import subprocess
import sys

import pytest
from programs import WARNINGS, tool

from ed25519m4.build import NATIVE
from ed25519m4.build.toolchain import host_toolchain

PORT = NATIVE / "ports/psa"
CORE = "tf-psa-crypto/core/psa_crypto.c"

# Each interruptible call, its built-in code, and how it passes the key's attributes to that.
INTERRUPTIBLE = (
    ("psa_generate_key_iop_setup", "mbedtls_psa_ecp_generate_key_iop_setup", "attributes"),
    ("psa_export_public_key_iop_setup", "mbedtls_psa_ecp_export_iop_setup", "&key_attributes"),
    ("psa_key_agreement_iop_setup", "mbedtls_psa_key_agreement_iop_setup", "&slot->attr"),
)

SETUP = """
#define {built_in}(context, key, length) (built_in_calls++, (void)(key), 0)
psa_status_t {name}(const key *attributes)
{{
    key key_attributes = *attributes;
    struct {{ key attr; }} slot[1] = {{{{key_attributes}}}};
    (void)slot;
    psa_status_t status = {built_in}(&operation->context,
        {argument}, 32);
    return status;
}}
"""

START = """
#include <stdio.h>
typedef int psa_status_t;
typedef struct { int type, bits; } key;
enum { PSA_ERROR_NOT_SUPPORTED = -134 };
static int built_in_calls;
#define psa_get_key_type(key) (key)->type
#define psa_get_key_bits(key) (key)->bits
#define ed25519m4_psa_owns(type, bits) ((type) == 0x7141 && (bits) == 255)

#if 0 /* edited, and left to check_mbedtls.py to run */
psa_status_t psa_sign_verify_check_alg(void)
{
}
psa_status_t psa_generate_derived_key_internal(void)
{
#if defined(PSA_WANT_KEY_TYPE_ECC_KEY_PAIR_DERIVE)
    if (PSA_KEY_TYPE_IS_ECC(type)) {}
#endif
}
#endif
"""


@pytest.fixture
def root(tmp_path):
    """As a checkout of Mbed TLS 4: the wrappers are only templates until it is built."""
    names = json.loads((PORT / "ed25519m4_psa.json").read_text())["capabilities"][0]["entry_points"]
    wrapper = "psa_driver_wrapper_{}(int key) {{\ncase PSA_KEY_LOCATION_LOCAL_STORAGE:\n}}\n"
    setups = [SETUP.format(name=x, built_in=y, argument=z) for x, y, z in INTERRUPTIBLE]
    template = "tf-psa-crypto/scripts/psa_crypto_driver_wrappers.h.jinja"
    for path, text in (
        (CORE, START + "".join(setups)),
        (template, "/* BEGIN-driver headers */\n" + "".join(map(wrapper.format, names))),
    ):
        (tmp_path / path).parent.mkdir(parents=True)
        (tmp_path / path).write_text(text)
    return tmp_path


def add_driver(root):
    command = [sys.executable, PORT / "add_to_mbedtls.py", root]
    return subprocess.run(command, capture_output=True, text=True)


def test_interruptible_calls_keep_our_keys_from_the_built_in_code(root):
    assert add_driver(root).stdout.count("Edited") == 2
    again = add_driver(root)
    assert (again.returncode, again.stdout) == (0, "")
    calls = [
        f'printf("%d ", {name}(&(key){{0x7141, {bits}}})); printf("%d ", built_in_calls);'
        for bits in (255, 448)
        for name, _, _ in INTERRUPTIBLE
    ]
    (root / "main.c").write_text(f'#include "{CORE}"\nint main(void) {{ {"".join(calls)} }}\n')
    tool(*host_toolchain().compiler, *WARNINGS, "main.c", "-o", "main", folder=root)
    assert tool(root / "main") == "-134 0 -134 0 -134 0 0 1 0 2 0 3 "


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("= mbedtls_psa_key_agreement_iop", "= elsewhere", "psa_key_agreement_iop_setup"),
        ("PSA_KEY_TYPE_IS_ECC", "IS_CURVE", "psa_generate_derived_key_internal"),
        ("psa_sign_verify_check_alg", "renamed", "psa_sign_verify_check_alg"),
    ],
)
def test_a_core_of_another_shape_is_left_as_it_was(root, old, new, named):
    def contents():
        return {path: path.read_bytes() for path in root.rglob("psa_crypto*")}

    (root / CORE).write_text((root / CORE).read_text().replace(old, new))
    before, done = contents(), add_driver(root)
    assert (done.returncode, contents()) == (1, before)
    assert done.stderr.endswith(f"no known place for {named}\n")
