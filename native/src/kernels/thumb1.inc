/* For the assembly that every Arm core runs, whichever kernels it has. It needs only Thumb-1, so it
 * assembles even where the build gives assembly no -mcpu, as Arduino's may. */
    .syntax unified
    .thumb
    .cfi_sections .debug_frame

.macro EM4_FUNCTION name
    .section .text.\name, "ax", %progbits
    .p2align 2
    .global \name
    .type   \name, %function
\name:
    .cfi_startproc
#ifdef __ARM_FEATURE_BTI_DEFAULT
    bti                                 /* a linker's veneer may jump here through a register */
#endif
.endm

.macro EM4_END_FUNCTION name
    .cfi_endproc
    .size   \name, . - \name
.endm

/* Undefined instructions. A glitch skips 16 bytes at most, so it cannot pass eight of them. */
.macro EM4_TRAPS count=8
    .rept   \count
    .inst.n 0xde00
    .endr
.endm

/* The user's bytes may have any alignment. */
#ifdef __ARM_FEATURE_UNALIGNED
#define EM4_UNIT 4
#define EM4_LOAD ldr
#define EM4_STORE str
#else
#define EM4_UNIT 1
#define EM4_LOAD ldrb
#define EM4_STORE strb
#endif
