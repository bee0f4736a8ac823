/* Another library, with faults. Its hash goes wrong in a way that the message's length chooses. */
#include <stddef.h>
#include <stdint.h>

enum { CRASHES = 1, HANGS, STRAYS, OVERFLOWS, RESETS };

void ed25519m4_sha512(uint8_t *digest, const uint8_t *message, size_t length) {
    (void)message;
    volatile uint8_t *below_the_stack = (uint8_t *)&digest - 8192;
    switch (length) {
    case CRASHES:
        __builtin_trap();
    case HANGS:
        for (;;) {
        }
    case STRAYS:
        *(volatile uint8_t *)message ^= 1;
        break;
    case OVERFLOWS:
        for (int at = 0; at < 256; at++) {
            below_the_stack[at] = 0;
        }
        break;
    case RESETS: /* as a watchdog would, in the middle of a call */
        *(volatile uint32_t *)0xe000ed0c = 0x05fa0004;
        for (;;) {
        }
    }
    digest[0] = 42;
}

/* It is wrong, and takes longer for some secrets. */
int ed25519m4_x25519_public(uint8_t *public_key, const uint8_t *secret) {
    public_key[0] = 0;
    if (secret[5] & 4) {
        __asm__ volatile("nop; nop; nop; nop; nop; nop; nop; nop");
    }
    return 0;
}
