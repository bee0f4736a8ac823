"""Compiles the manual's C examples with warnings as errors, and runs them on a board model."""

from nacl.signing import SigningKey
from programs import WARNINGS, firmware, link_and_boot

from ed25519m4.tables import c_text, prepared_key_source

SIGNER, IMAGE = SigningKey(bytes(32)), bytes(range(250)) * 4

# What the page tells the reader to supply.
SURROUNDINGS = """
#include "board.h"
#include "ed25519m4_group.h"
#define memcmp compare
static int compare(const uint8_t *a, const uint8_t *b, size_t length) {
    int difference = 0;
    while (length--) difference |= a[length] ^ b[length];
    return difference;
}
static void random_bytes(uint8_t *bytes, size_t length) {
    static uint32_t state;
    while (length--) bytes[length] = (uint8_t)((state = state * 69069 + 1) >> 24);
}
"""


def failing(examples, image=IMAGE, key_source=None):
    """The numbers of the examples that fail. `key_source` defines SIGNER's key as `boot_key`."""
    key_source = key_source or prepared_key_source(bytes(SIGNER.verify_key), "boot_key")
    signature = c_text.braces(SIGNER.sign(IMAGE).signature, 8)
    lines = [
        *(f'#pragma GCC diagnostic error "{x}"' for x in WARNINGS if x != "-Werror"),
        '#pragma GCC diagnostic error "-Wunused-result"',
        SURROUNDINGS,
        f"const uint8_t image[] = {c_text.braces(image, 8)}, image_signature[] = {signature};",
        "const size_t image_length = sizeof image;",
        *(f"static int example{n}(void) {{\n{body}}}" for n, body in enumerate(examples)),
        "int board_main(void) {",
        *(f'if (example{n}()) board_print("{n} ");' for n in range(len(examples))),
        "return 0; }",
    ]
    files = {
        "harness/examples.c": "\n".join(lines).encode(),
        "boot_key.c": key_source.encode(),
    }
    status, text = link_and_boot(firmware(files))
    assert status == 0, text
    return list(map(int, text.split()))
