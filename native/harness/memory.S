/* memcpy and memset, which are all that the library needs from a C library, and their EABI names.
 *
 * They are assembly so that every compiler and optimization level is measured with the same code,
 * and Armv6-M so that every core runs it. Like a small C library's, they move words when they can.
 */
    .syntax unified
    .thumb

.macro entry name
    .global \name
    .type \name, %function
\name:
.endm

/* r0 = destination, r1 = source, r2 = length. Copies downwards, and returns r0. */
    .section .text.memcpy, "ax", %progbits
    .balign 4
    entry __aeabi_memcpy
    entry __aeabi_memcpy4
    entry __aeabi_memcpy8
    entry memcpy
    movs r3, r0
    orrs r3, r1
    orrs r3, r2
    lsls r3, r3, #30
    beq 2f
    b 4f
1:  ldr r3, [r1, r2]
    str r3, [r0, r2]
2:  subs r2, #4
    bhs 1b
    bx lr
3:  ldrb r3, [r1, r2]
    strb r3, [r0, r2]
4:  subs r2, #1
    bhs 3b
    bx lr

/* r0 = destination, r1 = byte, r2 = length. The EABI forms take the length first. */
    .section .text.memset, "ax", %progbits
    .balign 4
    entry __aeabi_memclr
    entry __aeabi_memclr4
    entry __aeabi_memclr8
    movs r2, #0
    entry __aeabi_memset
    entry __aeabi_memset4
    entry __aeabi_memset8
    movs r3, r1
    movs r1, r2
    movs r2, r3
    entry memset
    movs r3, r0
    orrs r3, r2
    lsls r3, r3, #30
    orrs r3, r1
    beq 2f
    b 4f
1:  str r1, [r0, r2]
2:  subs r2, #4
    bhs 1b
    bx lr
3:  strb r1, [r0, r2]
4:  subs r2, #1
    bhs 3b
    bx lr

/* What -fstack-protector needs. */
    .section .text.__stack_chk_fail, "ax", %progbits
    .balign 4
    .weak __stack_chk_fail, __stack_chk_guard
    .type __stack_chk_fail, %function
__stack_chk_fail:
    udf #0
    .section .rodata.__stack_chk_guard, "a", %progbits
    .balign 4
__stack_chk_guard:
    .word 0x5afec0de
