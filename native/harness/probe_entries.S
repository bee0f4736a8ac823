/* Where the debugger starts the program of probe.c, where that stops, and what it times. */
    .syntax unified
    .thumb

#define CCR 0xe000ed14
#define CCSIDR 0xe000ed80
#define AIRCR 0xe000ed0c

.macro entry name
    .global \name
    .type \name, %function
\name:
.endm

.macro take_own_stack
    ldr r0, =probe_setup
    ldr r0, [r0]
    mov sp, r0
.endm

    .section .vectors, "ax", %progbits
    .balign 4
/* With interrupts masked, every fault becomes a HardFault, so the table can end there. */
    .global probe_vectors, probe_setup
probe_vectors:
    .word 0, 0, probe_stop, probe_stop
probe_setup:
    .space 7 * 4

/* The debugger steps over the first instruction, so that no interrupt comes before it. */
    entry probe_start
    cpsid i
    movs r0, #0
    msr control, r0
#if PROBE_IS_ARMV8
    .inst.w 0xf380880a /* msr msplim, r0: a Cortex-M33 with no DSP gets the code of an M3 */
#endif
    isb
    take_own_stack
    bl probe_prepare
    b probe_stop

    entry probe_resume
    take_own_stack
    bl probe_serve
    b probe_stop

/* Keys must not outlive the session: this clears the RAM from the batch upwards. */
    entry probe_wipe
    take_own_stack
    ldr r1, =probe_setup
    ldr r1, [r1, #12]
    movs r2, #0
1:  stm r1!, {r2}
    cmp r1, r0
    blo 1b

/* The debugger has a breakpoint here. If that has gone, so has the debugger: reset the chip. */
    entry probe_stop
    nop
    ldr r0, =AIRCR
    ldr r1, =0x05fa0004
    str r1, [r0]
1:  b 1b
    .ltorg

#ifdef __thumb2__
/* Writes each set and way of the data cache to the register at CCSIDR + `operation`. The caches of
 * these cores have lines of 32 bytes, in four ways. It uses r0 to r3 and r12, and no RAM. */
.macro each_line operation
    ldr r0, =CCSIDR
    movs r1, #0
    str r1, [r0, #4] /* CSSELR: the data cache */
    dsb
    ldr r1, [r0]
    ubfx r2, r1, #13, #15
1:  movs r3, #3
2:  lsl r12, r2, #5
    orr r12, r12, r3, lsl #30
    str r12, [r0, #\operation]
    subs r3, #1
    bpl 2b
    subs r2, #1
    bpl 1b
    dsb
.endm

/* Sets or clears the `caches` of the call at r4 in CCR. */
.macro switch_caches operation
    ldr r0, =CCR
    ldr r1, [r0]
    ldr r2, [r4, #28]
    \operation r1, r2
    str r1, [r0]
    dsb
    isb
.endm
#endif

/* r0 = a struct probe_call. The core's caches are on only during the call, and start empty. So
 * every call finds them alike, and the debugger never meets a line that is not yet in RAM. */
    .text
    .balign 4
    entry probe_timed
    push {r4-r7, lr}
    movs r4, r0
#ifdef __thumb2__
    ldr r0, [r4, #28]
    cbz r0, 3f
    each_line 0x1e0 /* DCISW */
    str r0, [r0, #0x1d0] /* ICIALLU */
    dsb
    switch_caches orr
3:
#endif
    mov r7, sp
    ldr r0, [r4, #20]
    mov sp, r0
    ldr r0, [r4, #16]
    mov r12, r0
    ldr r0, =probe_nothing
    mov lr, r0
    ldr r5, [r4, #24]
    movs r3, r4
    ldm r3, {r0-r3}
    str r5, [r5] /* restarts SysTick, so that it reaches zero only in a call that is too long */
    dsb
    .balign 4
    ldr r6, [r5]
    bx r12
    .balign 4
    .word 0 /* so that the jump to the next label is one, as it is to any other */
/* Every call returns here. So a call of this label runs nothing, and its count is the overhead. */
    entry probe_nothing
    ldr r1, [r5]
    mov sp, r7
    str r6, [r4, #32]
    str r1, [r4, #36]
    str r0, [r4, #40]
#ifdef __thumb2__
    ldr r0, [r4, #28]
    cbz r0, 3f
    switch_caches bic
    each_line 0x1f4 /* DCCISW */
3:
#endif
    pop {r4-r7, pc}
    .ltorg

/* probe_NAME(a, b, addend) runs one multiply 16 times, always on those operands. */
.macro multiply name, operands:vararg
    .balign 4
    entry probe_\name
    push {r4, r5, lr}
    movs r3, #16
1:  movs r4, r1
    movs r5, r2
    \name \operands
    subs r3, #1
    bne 1b
    pop {r4, r5, pc}
.endm

    multiply muls, r4, r0, r4
#ifdef __thumb2__
    multiply mla, r4, r0, r1, r5
#endif
#ifdef __ARM_FEATURE_DSP
    .irp name, umull, umlal, umaal, smull, smlal
    multiply \name, r4, r5, r0, r1
    .endr
#endif
