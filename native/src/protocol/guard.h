/* How the protected calls survive one fault, such as a skipped instruction or a wrong result.
 *
 * A call does its work in two runs that share nothing, not even the registers that bring its
 * arguments. One fault spoils one run at most, so the runs then disagree. If the fault strikes the
 * comparison or what follows it instead, both runs were sound, and the output is read back to see
 * that it arrived. Each such call has this shape:
 *
 *     em4_guard_start(&guard, output, length);  and volatile copies of the arguments, for each run
 *     EM4_GAP();
 *     work(&guard);
 *     return em4_guard_close(&guard);
 *
 * The work ends in em4_guard_release or em4_guard_refuse. Both clear the registers, or a wild
 * return could start the call anew with the output's address among its arguments. The guard's
 * status starts as a fault, so work that is skipped or cut short is refused too.
 *
 * A fault in sp can make any inner function return straight to the user, who must not then take
 * the output's old bytes for a result. So the work calls nothing until it has cleared the output
 * with em4_guard_blank. As the output may overlap an input, it first copies the inputs, once for
 * each run (see keeping.h).
 *
 * The guard's own address waits in volatile variables. With `to_close`, no glitch can skip both the
 * work and the instruction that finds that address. With `to_work`, the compiler need not move an
 * argument out of its register before both copies are made.
 */
#ifndef EM4_GUARD_H
#define EM4_GUARD_H

#include "../em4_compiler.h"
#include "../em4_contracts.h"
#include "ed25519m4.h"

/* One glitch can skip up to 10 bytes of instructions. These 12 keep it from reaching both what
 * comes before them and what comes after. */
#ifdef __thumb__
#define EM4_GAP() __asm__ volatile("nop\n nop\n nop\n nop\n nop\n nop" : : : "memory")
#else
#define EM4_GAP() __asm__ volatile("" : : : "memory")
#endif

/* Starts a call. A skipped move leaves a register's old value, and the user may well have
 * left the address of the message there. The work would then write over the message. This clears
 * ten registers, which are all but the four with arguments. The compiler chooses them, as a build
 * may reserve some. */
#ifdef __thumb2__
#define EM4_FORGET_REGISTERS()                                                                     \
    do {                                                                                           \
        uint32_t a, b, c, d, e, f, g, h, i, j;                                                     \
        __asm__ volatile(                                                                          \
            ".irp each, %0, %1, %2, %3, %4, %5, %6, %7, %8, %9\n mov \\each, #0\n .endr"           \
            : "=r"(a), "=r"(b), "=r"(c), "=r"(d), "=r"(e), "=r"(f), "=r"(g), "=r"(h), "=r"(i),     \
              "=r"(j)                                                                              \
            :                                                                                      \
            : "memory");                                                                           \
    } while (0)
#else
#define EM4_FORGET_REGISTERS()
#endif

/* A guard's status once the output is right. It is not 0, of which memory is full: a fault in the
 * guard's own address must not find success there. */
#define EM4_RELEASED 0x3a6c59b2

/* The status becomes EM4_RELEASED in three steps: the clearing, and before and after the last
 * comparison. So a wild jump from elsewhere to one of them does not release the output. */
#define EM4_BLANKED (EM4_RELEASED & 0x000000ff)
#define EM4_COMPARING (EM4_RELEASED & 0x0000ff00)
#define EM4_COMPARED (EM4_RELEASED & 0xffff0000)

/* The second run's arguments. They are volatile, or the compiler would see that both runs have the
 * same ones, and keep one copy. */
typedef volatile struct {
    void *output;
    size_t length;
    const void *second; /* the second run's result; the work puts its address here */
    int status;         /* EM4_RELEASED, a step towards it, or an error */
} em4_guard;

EM4_ALWAYS_INLINE void em4_guard_start(em4_guard *guard, void *output, size_t length) {
    guard->output = output;
    guard->length = length;
    guard->status = ED25519M4_ERROR_FAULT;
}

/* Clears the output. The guard will release nothing if the zeros went elsewhere, as they may lie in
 * what both runs then read. The loop keeps a count as well as an address, and the empty asm stops
 * the compiler from merging them. A fault in either then leaves `next` away from the output's end.
 *
 * A second clearing undoes the status of the first. A wild jump could otherwise go back, and copy
 * the zeros for an input. */
EM4_ALWAYS_INLINE void em4_guard_blank(em4_guard *guard) {
    volatile uint8_t *next = guard->output;
    size_t length = guard->length;
    EM4_ROLLED
    while (length--) {
        *next++ = 0;
        __asm__("" : "+r"(next));
    }
    if (next == (uint8_t *)guard->output + guard->length) {
        guard->status ^= ED25519M4_ERROR_FAULT ^ EM4_BLANKED;
        EM4_GAP();
    }
}

/* Makes one run's result differ from the other's, until the work overwrites it. One call
 * gives both runs their results: the point multiplication, which checks itself. If a fault skipped
 * that call, both buffers would otherwise keep their zeros, and agree. Mark it early, so that no
 * one jump passes over both the mark and that call. */
static inline void em4_mark_unset(uint8_t *bytes) {
    bytes[0] = 0x5a;
    EM4_GAP();
}

/* Writes the first run's result to the output, and compares it there with the second run's. It
 * refuses unless they agree. The length is a multiple of 4. */
void em4_guard_release(em4_guard *guard, void *output, const void *first, size_t length);

/* The last step of a release. It refuses unless what was read back is the second run's result. */
void em4_guard_settle(em4_guard *guard, void *output, const void *read_back);

/* Ends the work with an error, and clears the output. */
void em4_guard_refuse(em4_guard *guard, void *output, size_t length, int status);

/* 0 if the guard has released its output, and otherwise the error. */
int em4_guard_status(em4_guard *guard);

/* The same, but after an error it also sees to it that the output is zeros. */
int em4_guard_close(em4_guard *guard);

#endif
