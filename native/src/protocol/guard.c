#include "guard.h"

#include <limits.h>

#include "../arithmetic/words.h"

/* If a function's last instruction is skipped, the core runs on into whatever the linker put next,
 * which may write through the same registers. This puts 10 bytes of undefined instructions there.
 */
#ifdef __thumb__
#define TRAP_AFTER_THIS_FUNCTION()                                                                 \
    __asm__(".subsection 1\n .rept 5\n udf #0\n .endr\n .subsection 0")
#else
#define TRAP_AFTER_THIS_FUNCTION()
#endif

/* A second clearing, which writes only if the first one failed. So a fault here cannot spoil what
 * that did. Without a fault it reads only zeros, so its time shows nothing. */
EM4_OWN_FRAME static void clear_what_is_left(uint8_t *output, size_t length) {
    TRAP_AFTER_THIS_FUNCTION();
    uint32_t any = 0;
    EM4_ROLLED
    for (size_t i = 0; i < length; i++) {
        any |= output[i];
    }
    if (any) {
        em4_bytes_clear(output, length);
    }
}

/* Clears by the guard's copy of the address and length, and then by the caller's, as a fault may
 * have changed either. */
EM4_OWN_FRAME void em4_guard_refuse(em4_guard *guard, void *output, size_t length, int status) {
    EM4_GAP();
    em4_bytes_clear(guard->output, guard->length);
    clear_what_is_left(output, length);
    /* An error is negative, and EM4_RELEASED is not, even if a fault has led here with that. */
    guard->status = status | INT_MIN;
    em4_wipe_registers();
}

EM4_OWN_FRAME void em4_guard_settle(em4_guard *guard, void *output, const void *read_back) {
    guard->status ^= EM4_COMPARING;
    if (EM4_PUBLIC(runs_differ, em4_bytes_differ(read_back, guard->second, guard->length))) {
        em4_guard_refuse(guard, output, guard->length, ED25519M4_ERROR_FAULT);
    } else if (guard->status == (EM4_BLANKED ^ EM4_COMPARING)) {
        /* After a wild return, `guard` may be the output by mistake, which fails the test above. */
        guard->status ^= EM4_COMPARED;
    }
    em4_wipe_registers();
}

/* The first comparison keeps a wrong result from ever lying in the output, where a reset or DMA
 * could find it. The second finds a fault in the copying. */
EM4_OWN_FRAME void em4_guard_release(em4_guard *guard, void *output, const void *first,
                                     size_t length) {
    if (guard->status == EM4_BLANKED && length == guard->length &&
        !EM4_PUBLIC(runs_differ, em4_bytes_differ(first, guard->second, length))) {
        em4_bytes_copy(output, first, length);
        EM4_GAP();
        em4_guard_settle(guard, output, guard->output);
    } else {
        em4_guard_refuse(guard, output, length, ED25519M4_ERROR_FAULT);
    }
}

/* After a fault the status can be any word, even a secret one. */
EM4_OWN_FRAME int em4_guard_status(em4_guard *guard) {
    const int status = guard->status;
    if (status == EM4_RELEASED) {
        return 0;
    }
    return status < 0 && status >= ED25519M4_ERROR_ENTROPY ? status : ED25519M4_ERROR_FAULT;
}

EM4_OWN_FRAME int em4_guard_close(em4_guard *guard) {
    if (em4_guard_status(guard)) {
        clear_what_is_left(guard->output, guard->length);
        /* A fault can lead here after a release, and zeros must not come with success. */
        if (!em4_guard_status(guard)) {
            guard->status = ED25519M4_ERROR_FAULT;
        }
    }
    return em4_guard_status(guard);
}

EM4_END_OF_SOURCE
