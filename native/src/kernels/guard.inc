/* The steps that guarded_calls.S makes each protected call of. The first of them starts a frame:
 *
 *     sp ->  the first run's memory | the second run's | the evidence | the user's registers
 *
 * Four rules let these steps survive a fault in themselves.
 *
 *   - A FENCE lies between any two steps of which one checks or repeats the other.
 *   - Only r0 is the address of a store to the user's memory, and only once both runs' copies of
 *     that address have been found equal. r5 and r6 hold addresses in the frame, and r1 a source.
 *   - A loop tests its index twice, so no store passes the end of a buffer.
 *   - Nothing is called until the output is zeros. A fault in a callee's sp can return straight to
 *     the user, who must not find the output's old bytes.
 *
 * Where a check fails and neither copy can be trusted, the core traps.
 */
#include "choice.h"
#include "guard_numbers.h"
#include "thumb1.inc"

    .set    USER_BYTES, 40              /* the user's registers */
    .set    TOKEN, 0                    /* each call has its own */

/* A skip that starts before this ends in a trap, and so reaches nothing after it. A failed check
 * jumps back to the trap of the last fence. */
.macro FENCE
    b       8f
9:  EM4_TRAPS 7
8:
.endm

.macro ZERO registers:vararg
    .irp    register, \registers
    movs    \register, #0
    .endr
.endm

/* Thumb-1 moves sp by 508 bytes at most. */
.macro MOVE_SP instruction, sign
    .rept   CALL_FRAME / 256
    \instruction sp, #256
    .cfi_adjust_cfa_offset \sign * 256
    .endr
    .if CALL_FRAME % 256
    \instruction sp, #CALL_FRAME % 256
    .cfi_adjust_cfa_offset \sign * (CALL_FRAME % 256)
    .endif
.endm

/* register = sp + CALL_FRAME, where the user's registers are. */
.macro FIND_SAVED register
    movs    \register, #CALL_FRAME / 32
    lsls    \register, \register, #5
    add     \register, sp
.endm

/* r4 is the user's sp. */
.macro KEEP_ARGUMENTS run, count
    .irp    number, 0, 1, 2, 3
    .if \number < \count
    str     r\number, [sp, #\run + 4 * \number]
    .endif
    .endr
    .irp    number, 4, 5
    .if \number < \count
    ldr     r7, [r4, #4 * (\number - 4)]
    str     r7, [sp, #\run + 4 * \number]
    .endif
    .endr
.endm

/* Starts a call that has `count` arguments, and runs of `bytes` each. It leaves the first run's
 * memory at sp + FIRST, and the second's at sp + SECOND. */
.macro OPEN name, count, bytes, evidence=0
    .set    FIRST, 0
    .set    SECOND, \bytes
    .set    CALL_FRAME, (2 * SECOND + \evidence + 31) / 32 * 32
    .set    TOKEN, TOKEN + 1
    EM4_FUNCTION \name
    mov     r12, sp
    push    {r3-r7, lr}                 /* r3 keeps sp a multiple of 8 */
    .cfi_def_cfa_offset 24
    .irp    number, 4, 5, 6, 7
    .cfi_offset \number, 4 * \number - 36
    .endr
    .cfi_offset lr, -4
    mov     r4, r8
    mov     r5, r9
    mov     r6, r10
    mov     r7, r11
    push    {r4-r7}
    .cfi_def_cfa_offset USER_BYTES
    .irp    number, 8, 9, 10, 11
    .cfi_offset \number, 4 * \number - 72
    .endr
    MOVE_SP sub, 1
    ZERO    r5, r6
    mov     r8, r5
    FENCE
    FIND_SAVED r4
    adds    r4, #USER_BYTES
    cmp     r4, r12
    bne     9b
    KEEP_ARGUMENTS FIRST, \count
    FENCE
    mov     r4, r12
    KEEP_ARGUMENTS SECOND, \count
.endm

/* Between them, r2 goes down through the offsets of a buffer. COUNT comes first, and then a FENCE
 * if the loop stores to the user's memory. */
.macro COUNT bytes, unit=EM4_UNIT
    .set    STEP, \unit
    .set    LAST, \bytes - \unit
    movs    r2, #LAST
.endm

.macro LOOP
1:  cmp     r2, #LAST
    bhi     9b
.endm

.macro END_LOOP
    subs    r2, #STEP
    bhs     1b
.endm

/* Copies the bytes that an argument points to, to an offset in the run's memory. */
.macro TAKE run, argument, to, bytes
    ldr     r1, [sp, #\run + 4 * \argument]
    add     r5, sp, #\run + \to
    COUNT   \bytes
    LOOP
    EM4_LOAD r3, [r1, r2]
    EM4_STORE r3, [r5, r2]
    END_LOOP
.endm

/* The same for a key pair, which is aligned. */
.macro TAKE_KEY run, argument, to
    ldr     r1, [sp, #\run + 4 * \argument]
    add     r5, sp, #\run + \to
    movs    r2, #192 / 16
1:  ldmia   r1!, {r3, r4, r6, r7}
    stmia   r5!, {r3, r4, r6, r7}
    subs    r2, #1
    bne     1b
    ZERO    r3, r4, r6, r7
.endm

/* Takes the entropy, which follows em4_run. If it is null, this jumps to the next label 7. */
.macro TAKE_ENTROPY run, argument
    ldr     r1, [sp, #\run + 4 * \argument]
    movs    r3, #0
    cmp     r1, #1
    adcs    r3, r3
    str     r3, [sp, #\run + EM4_RUN_HAS_ENTROPY]
    beq     7f
    TAKE    \run, \argument, EM4_RUN_BYTES, 128
.endm

/* The 32 bytes at `out` = those at `in` ^ the mask at r6. Either `in` or `out` is a bare secret.
 *
 * The power drawn shows the xor of two values in a row in a register or on a bus. So a bare word's
 * neighbours there must be random: its xor with a constant would show it. And two shares must not
 * be neighbours, as their xor is the secret. r7 is another word of the mask, which serves as that
 * neighbour. `ands` puts it on both operand buses, and on the bus for results. It masks neither
 * this word nor the one before it. */
.macro APPLY_MASK out, in
    LOOP
    EM4_LOAD r4, [r6, r2]
    movs    r7, #2 * EM4_UNIT
    eors    r7, r2
    EM4_LOAD r7, [r6, r7]
    EM4_LOAD r3, [\in, r2]
    ands    r7, r7
    eors    r3, r4
    ands    r7, r7
    EM4_STORE r7, [\out, r2]            /* the core also keeps the last word that it stored */
    EM4_STORE r3, [\out, r2]
    ands    r7, r7
    END_LOOP
    EM4_LOAD r3, [r6, #12]              /* a random word follows the last, in r3 and on both buses */
    EM4_STORE r3, [r6, #12]
    ZERO    r3, r4, r7
.endm

/* Takes a secret of 32 bytes, xored with the entropy from the offset `mask` on. */
.macro TAKE_SECRET run, argument, to, mask
    ldr     r1, [sp, #\run + 4 * \argument]
    add     r5, sp, #\run + \to
    add     r6, sp, #\run + EM4_RUN_BYTES + \mask
    COUNT   32
    APPLY_MASK r5, r1
.endm

/* Runs the macro `inputs` for each run. From then on r8 is the call's token. A wrong return to
 * here would take the cleared output for an input, and one into another call would write that
 * call's kind of result. The token stops both. */
.macro TAKE_INPUTS inputs
    \inputs SECOND
    FENCE
    \inputs FIRST
    ZERO    r3
    cmp     r3, r8
    bne     9b
    movs    r3, #TOKEN
    mov     r8, r3
.endm

/* r0 = an argument that is an output of `bytes`, ready for a LOOP. */
.macro FIND_OUTPUT argument, bytes
    ldr     r0, [sp, #FIRST + 4 * \argument]
    ldr     r1, [sp, #SECOND + 4 * \argument]
    COUNT   \bytes
    FENCE
    cmp     r0, r1
    bne     9b
    movs    r3, #TOKEN
    cmp     r3, r8
    bne     9b
.endm

.macro BLANK argument, bytes
    FIND_OUTPUT \argument, \bytes
    ZERO    r3
    LOOP
    EM4_STORE r3, [r0, r2]
    END_LOOP
.endm

/* Leaves nothing of the user's, or of the other run, in a register that a run uses. */
.macro CLEAR_REGISTERS
#ifdef EM4_THUMB2_ASSEMBLY
    ZERO    r0, r1, r2, r3, r4, r5, r6, r7
    mov     r11, r0
    mov     r12, r0
    mov     r9, r0
    mov     r10, r0
#else
    ZERO    r0
    mov     r11, r0
    bl      em4_guard_set_r9
#endif
.endm

.macro RUN run, work, wipes=1
    CLEAR_REGISTERS
    add     r1, sp, #2 * SECOND
    str     r1, [sp, #\run + EM4_RUN_EVIDENCE]
    movs    r1, #\run / SECOND
    str     r1, [sp, #\run + EM4_RUN_IS_SECOND]
    add     r0, sp, #\run
    bl      \work
    str     r0, [sp, #\run + EM4_RUN_STATUS]
    .if \wipes
    ldr     r0, [sp, #\run + EM4_RUN_FRAMES]
    bl      em4_wipe_stack
    .endif
.endm

.macro RUN_TWICE work
    RUN     FIRST, \work
    RUN     SECOND, \work
.endm

/* r7 = 0 if the bytes at r1 equal those at r6. */
.macro COMPARE bytes, unit=4, load=ldr
    ZERO    r7
    COUNT   \bytes, \unit
1:  \load   r3, [r1, r2]
    \load   r4, [r6, r2]
    eors    r3, r4
    orrs    r7, r3
    END_LOOP
$t.em4_public.runs_differ.r7.\@:
    ZERO    r3, r4
.endm

/* r11 = the call's status: a run's error, or ERROR_FAULT if their results differ, or else 0. The
 * flags then tell whether it is 0. After a fault a run's status can be any word, even a secret. */
.macro JUDGE result=0, bytes=0
    .if \bytes
    add     r1, sp, #FIRST + \result
    add     r6, sp, #SECOND + \result
    .endif
    ldr     r7, [sp, #FIRST + EM4_RUN_STATUS]
    cmp     r7, #0
    bne     2f
    ldr     r7, [sp, #SECOND + EM4_RUN_STATUS]
    cmp     r7, #0
    .if \bytes
    bne     2f
    COMPARE \bytes
    cmp     r7, #0
    beq     4f
    b       3f
    .else
    beq     4f
    .endif
2:  negs    r3, r7
    cmp     r3, #EM4_LAST_ERROR
    bls     4f
3:  movs    r7, #EM4_FAULT
    negs    r7, r7
4:  mov     r11, r7
    cmp     r7, #0
.endm

.macro CLEAR_RESULT at, bytes
    add     r5, sp, #\at
    ZERO    r3
    COUNT   \bytes, 4
    LOOP
    str     r3, [r5, r2]
    END_LOOP
.endm

/* After an error, both results become zeros, which the steps that follow then release. A skip that
 * leads here by mistake ends in the fence. */
.macro CLEAR_IF_REFUSED result, bytes
    beq     2f
    FENCE
    mov     r3, r11
    cmp     r3, #0
    beq     9b
    CLEAR_RESULT FIRST+\result, \bytes
    FENCE
    CLEAR_RESULT SECOND+\result, \bytes
2:
.endm

/* Writes the first run's result to an output, and then compares the output with the second run's.
 * If they differ, it jumps to the next label 6. */
.macro GIVE argument, result, bytes
    add     r5, sp, #FIRST + \result
    FIND_OUTPUT \argument, \bytes
    LOOP
    EM4_LOAD r3, [r5, r2]
    EM4_STORE r3, [r0, r2]
    END_LOOP
    FENCE
    ldr     r1, [sp, #SECOND + 4 * \argument]
    add     r6, sp, #SECOND + \result
    COMPARE \bytes, EM4_UNIT, EM4_LOAD
    cmp     r7, #0
    bne     6f
.endm

/* The same for em4_xor_shares, which are joined only in the output. That is read back under the
 * second run's mask, into 32 bytes at `scratch` that held nothing secret. */
.macro GIVE_SHARES argument, result, scratch
    add     r5, sp, #FIRST + \result
    add     r6, sp, #FIRST + \result + 32
    FIND_OUTPUT \argument, 32
    APPLY_MASK r0, r5
    FENCE
    ldr     r1, [sp, #SECOND + 4 * \argument]
    add     r5, sp, #SECOND + \scratch
    add     r6, sp, #SECOND + \result + 32
    COUNT   32
    APPLY_MASK r5, r1
    add     r1, sp, #SECOND + \scratch
    add     r6, sp, #SECOND + \result
    COMPARE 32
    cmp     r7, #0
    bne     6f
.endm

/* Only a fault leads between these two, so the steps there meet no other. */
.macro IF_NOT_GIVEN
    b       5f
    EM4_TRAPS
6:
.endm

.macro END_IF_NOT_GIVEN
    movs    r3, #EM4_FAULT
    negs    r3, r3
    mov     r11, r3
5:
.endm

/* Wipes the frame, and returns r11. */
.macro CLOSE name, wipes=1
#ifndef EM4_THUMB2_ASSEMBLY
    FIND_SAVED r0
    ldr     r0, [r0, #4]
    bl      em4_guard_set_r9
#endif
    MOVE_SP add, -1
    .if \wipes
    movs    r0, #CALL_FRAME / 32
    lsls    r0, r0, #5
    bl      em4_wipe_stack
    .endif
    mov     r0, r11
    pop     {r4-r7}
    .cfi_def_cfa_offset 24
    .irp    number, 8, 9, 10, 11
    .cfi_register \number, \number - 4
    .endr
    mov     r8, r4
#ifdef EM4_THUMB2_ASSEMBLY
    mov     r9, r5
#endif
    mov     r10, r6
    mov     r11, r7
    pop     {r3-r7, pc}
    EM4_TRAPS
    EM4_END_FUNCTION \name
.endm
