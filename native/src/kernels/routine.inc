/* How a routine of any kernel set starts and ends. The macros here emit no instruction. */

#include "same_flags.h"
#include "unchecked.h"

#if EM4_KERNEL_SET != EM4_PORTABLE
    .syntax unified
    .thumb

#include "unwind.inc"

/* Makes the link fail if C and assembly had different options: see same_flags.h. This word refers
 * to the symbol that spells the assembly's options. All files share one copy of it, and BEGIN ties
 * each routine to it by a relocation that changes no byte (R_ARM_NONE), so the linker keeps it.
 * That relocation cannot name the symbol itself, because LLD would then let it stay undefined. */
    .section .rodata.em4_assembly_flags, "aG", %progbits, em4_assembly_flags, comdat
    .p2align 2
    .weak   em4_assembly_flags
    .hidden em4_assembly_flags, EM4_SAME_FLAGS
em4_assembly_flags:
    .word   EM4_SAME_FLAGS - .

.macro ALIGN
#if ED25519M4_COMPACT
    .p2align 1
#else
    .p2align 2
#endif
.endm

/* Each routine has its own section, so that the linker drops what nothing calls. A build can give
 * their names another start, such as .RamFunc, which its linker script puts in RAM. */
#ifndef ED25519M4_KERNEL_SECTION
#define ED25519M4_KERNEL_SECTION .text
#endif

.macro SECTION_OF name, start=ED25519M4_KERNEL_SECTION
    .section \start\().\name, "ax", %progbits
    ALIGN
.endm

.macro BEGIN name, start=ED25519M4_KERNEL_SECTION
    SECTION_OF \name, \start
    .reloc  ., R_ARM_NONE, em4_assembly_flags
    LABEL \name
.endm

/* An entry point. Routines call each other with values in any register but r12, which is never an
 * argument and never lives across a call. A linker script may put any two routines far apart, such
 * as one in flash and one in RAM, and the linker then joins them by a veneer: a few instructions
 * of its own, which may overwrite r12. Hidden symbols keep calls out of a shared library's PLT. */
.macro LABEL name
    .global \name
    .hidden \name
    .type \name, %function
    .thumb_func
\name:
$t.em4_assembly.\name:                  /* see em4_description.h */
    BEGIN_UNWIND
.endm

.macro END name
    .size \name, . - \name
    END_UNWIND
.endm

#endif
