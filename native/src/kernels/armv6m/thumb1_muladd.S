/* em4_words_muladd, as in long multiplication by hand: one row for each word of the factor. */
#include "../kernels.h"

#if EM4_MULADD_FROM == EM4_ARMV6M
#include "common.inc"

#define SUM r0
#define X r1
#define CARRY r2
#define FACTOR_LOW r8 /* the halves of the row's word */
#define FACTOR_HIGH r10
#define NEXT_FACTOR r11
#define X_END r12
#define FACTOR_END lr

/* (r4, r3) += 2^16 word */
.macro ADD_SHIFTED word
    lsls    r7, \word, #16
    lsrs    \word, #16
    adds    r3, r7
    adcs    r4, \word
.endm

BEGIN em4_words_muladd
    SAVE_REGISTERS
    lsls    r2, #2
    PUSH_WORDS r2                       /* the bytes of x */
    adds    r2, X
    mov     X_END, r2
    mov     NEXT_FACTOR, r3
    adds    r3, #16
    mov     FACTOR_END, r3
.Lrow:
    mov     r3, NEXT_FACTOR
    ldm     r3!, {r4}
    mov     NEXT_FACTOR, r3
    uxth    r3, r4
    lsrs    r4, #16
    mov     FACTOR_LOW, r3
    mov     FACTOR_HIGH, r4
    movs    CARRY, #0

    /* A product of two words, plus two more words, always fits (r4, r3). */
.Lword:
    ldm     X!, {r4}
    uxth    r3, r4
    lsrs    r4, #16
    mov     r5, FACTOR_HIGH
    mov     r6, FACTOR_LOW
    movs    r7, r3
    muls    r3, r6
    muls    r6, r4
    muls    r4, r5
    muls    r5, r7
    ADD_SHIFTED r5
    ADD_SHIFTED r6
    ldr     r5, [SUM]
    adds    r3, CARRY
    movs    CARRY, #0
    adcs    r4, CARRY
    adds    r3, r5
    adcs    CARRY, r4
    stm     SUM!, {r3}
    cmp     X, X_END
    bne     .Lword

    /* The next row starts one word higher in the sum. */
    stm     SUM!, {CARRY}
    ldr     r3, [sp]
    subs    SUM, r3
    subs    X, r3
    cmp     NEXT_FACTOR, FACTOR_END
    bne     .Lrow
    RELEASE 4
    RESTORE_AND_RETURN
END em4_words_muladd

#endif
