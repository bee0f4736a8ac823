/* The protected calls, and those of a signer and a verifier, from the steps of guard.inc. Arguments go by their
 * numbers in ed25519m4.h, from 0. The offsets are those of the call's struct in guard.h. */
#include "choice.h"

#ifdef __arm__
#include "guard.inc"

    .set    AFTER_ENTROPY, EM4_RUN_BYTES + 128

/* ---- (key, public_key, seed, entropy) ---- */
    .set    SEED, AFTER_ENTROPY
    .set    KEY, SEED + 32
    .set    PUBLIC_KEY, KEY + 144       /* within em4_keypair */
.macro KEYGEN_INPUTS run
    TAKE_ENTROPY \run, 3
    TAKE_SECRET \run, 2, SEED, EM4_SEED_MASK
7:
.endm
OPEN ed25519m4_keygen_protected, 4, KEY+192, EM4_EVIDENCE_BYTES
    TAKE_INPUTS KEYGEN_INPUTS
    BLANK   0, 192
    BLANK   1, 32
    RUN_TWICE em4_keygen_run
    JUDGE   KEY, 192
    CLEAR_IF_REFUSED KEY, 192
    GIVE    0, KEY, 192
    GIVE    1, PUBLIC_KEY, 32
    IF_NOT_GIVEN
    BLANK   0, 192
    BLANK   1, 32
    END_IF_NOT_GIVEN
CLOSE ed25519m4_keygen_protected

/* ---- (key, entropy). The old key pair is a right result too, so an error leaves it. ---- */
    .set    KEY, AFTER_ENTROPY
.macro REFRESH_INPUTS run
    TAKE_ENTROPY \run, 1
7:  TAKE_KEY \run, 0, KEY
.endm
OPEN ed25519m4_refresh_keypair, 2, KEY+192
    TAKE_INPUTS REFRESH_INPUTS
    RUN_TWICE em4_refresh_run
    JUDGE   KEY, 192
    bne     5f
    GIVE    0, KEY, 192
    IF_NOT_GIVEN
    BLANK   0, 192
    END_IF_NOT_GIVEN
CLOSE ed25519m4_refresh_keypair

/* ---- (shared, secret, peer, entropy) ---- */
    .set    SECRET, AFTER_ENTROPY
    .set    PEER, SECRET + 32
    .set    SHARED, PEER + 32
.macro EXCHANGE_INPUTS run
    TAKE_ENTROPY \run, 3
    TAKE_SECRET \run, 1, SECRET, EM4_SECRET_MASK
7:  TAKE    \run, 2, PEER, 32
.endm
OPEN ed25519m4_x25519_protected, 4, SHARED+64, EM4_EVIDENCE_BYTES
    TAKE_INPUTS EXCHANGE_INPUTS
    BLANK   0, 32
    RUN_TWICE em4_exchange_run
    JUDGE   SHARED, 64
    CLEAR_IF_REFUSED SHARED, 64
    GIVE_SHARES 0, SHARED, PEER
    IF_NOT_GIVEN
    BLANK   0, 32
    END_IF_NOT_GIVEN
CLOSE ed25519m4_x25519_protected

/* ---- (signature, key, message, length, entropy) ---- */
    .set    DISTANCES, AFTER_ENTROPY
    .set    COVERED, DISTANCES + 8
    .set    SIGNATURE, COVERED + 64
.macro SIGN_INPUTS run
    TAKE_ENTROPY \run, 4
7:  TAKE    \run, 0, COVERED, 64
    .irp    argument, 1, 2
    ldr     r3, [sp, #\run + 4 * \argument]
    subs    r3, r1, r3
    str     r3, [sp, #\run + DISTANCES + 4 * (\argument - 1)]
    .endr
.endm
OPEN ed25519m4_sign_protected, 5, SIGNATURE+64, EM4_EVIDENCE_BYTES
    TAKE_INPUTS SIGN_INPUTS
    BLANK   0, 64
    RUN_TWICE em4_sign_run
    JUDGE   SIGNATURE, 64
    CLEAR_IF_REFUSED SIGNATURE, 64
    GIVE    0, SIGNATURE, 64
    IF_NOT_GIVEN
    BLANK   0, 64
    END_IF_NOT_GIVEN
CLOSE ed25519m4_sign_protected

/* ---- (signer, key, variant, context, context_length, entropy) ---- */
    .set    KEY, AFTER_ENTROPY
.macro SIGN_INIT_INPUTS run
    TAKE_ENTROPY \run, 5
7:  TAKE_KEY \run, 1, KEY
.endm
OPEN ed25519m4_sign_init_protected, 6, KEY+192
    TAKE_INPUTS SIGN_INIT_INPUTS
    RUN_TWICE em4_sign_init_run
    JUDGE
CLOSE ed25519m4_sign_init_protected

/* ---- (signer, message, length). Its frame holds no secret, so one wipe serves. ---- */
OPEN ed25519m4_sign_update, 3, EM4_RUN_BYTES
    RUN     FIRST, em4_sign_update_run, wipes=0
    RUN     SECOND, em4_sign_update_run
CLOSE ed25519m4_sign_update, wipes=0

/* ---- (signer) ---- */
OPEN ed25519m4_sign_rewind, 1, EM4_RUN_BYTES, EM4_EVIDENCE_BYTES
    RUN_TWICE em4_sign_rewind_run
    JUDGE
CLOSE ed25519m4_sign_rewind

/* ---- (signature, signer, key) ---- */
    .set    KEY, EM4_RUN_BYTES
    .set    SIGNATURE, KEY + 192
.macro SIGN_FINAL_INPUTS run
    TAKE_KEY \run, 2, KEY
.endm
OPEN ed25519m4_sign_final, 3, SIGNATURE+64
    TAKE_INPUTS SIGN_FINAL_INPUTS
    BLANK   0, 64
    RUN_TWICE em4_sign_final_run
    JUDGE   SIGNATURE, 64
    CLEAR_IF_REFUSED SIGNATURE, 64
    GIVE    0, SIGNATURE, 64
    IF_NOT_GIVEN
    BLANK   0, 64
    END_IF_NOT_GIVEN
CLOSE ed25519m4_sign_final

/* ---- (signature, public_key, message, length) ----
 * Each run is ed25519m4_verify, and gives half of the verdict's bits if it accepts. A fault can make
 * one accept, but the other's half is then missing. The good word is nowhere in the code as a whole,
 * so no skip can leave it behind. The wipe keeps a later call from finding a half on the stack. */
    .set    SIGNATURE, EM4_RUN_BYTES
    .set    PUBLIC_KEY, SIGNATURE + 64
.macro VERIFY_INPUTS run
    TAKE    \run, 0, SIGNATURE, 64
    TAKE    \run, 1, PUBLIC_KEY, 32
    ZERO    r3
    str     r3, [sp, #\run + EM4_RUN_STATUS]
.endm
.macro VERIFY run, half
    CLEAR_REGISTERS
    add     r0, sp, #\run + SIGNATURE
    add     r1, sp, #\run + PUBLIC_KEY
    ldr     r2, [sp, #\run + 4 * 2]
    ldr     r3, [sp, #\run + 4 * 3]
    bl      ed25519m4_verify
    cmp     r0, #0
    bne     2f
    .irp    shift, 24, 16, 8, 0
    lsls    r0, r0, #8
    adds    r0, #((EM4_VERIFIED & \half) >> \shift) & 0xff
    .endr
    str     r0, [sp, #\run + EM4_RUN_STATUS]
2:
.endm
OPEN ed25519m4_verify_protected, 4, PUBLIC_KEY+32
    TAKE_INPUTS VERIFY_INPUTS
    VERIFY  FIRST, EM4_FIRST_HALF
    VERIFY  SECOND, EM4_SECOND_HALF
    ldr     r0, [sp, #FIRST + EM4_RUN_STATUS]
    ldr     r1, [sp, #SECOND + EM4_RUN_STATUS]
    orrs    r0, r1
    mov     r11, r0
CLOSE ed25519m4_verify_protected

/* ---- The calls of a verifier ----
 * The user's code feeds two verifiers, so a fault in one must not spoil that code's variables. In C,
 * a skipped return runs on into the next function, which can return with sp still lowered. Here the
 * user's address is only on the stack, so no return with a wrong sp finds it. */
.macro VERIFIER_CALL name, arguments
EM4_FUNCTION ed25519m4_\name
    push    {r4, lr}
    .cfi_def_cfa_offset 8
    .cfi_offset r4, -8
    .cfi_offset lr, -4
    .if \arguments > 4
    ldr     r4, [sp, #12]
    mov     lr, r4
    ldr     r4, [sp, #8]
    push    {r4, lr}
    .cfi_def_cfa_offset 16
    bl      em4_\name
    add     sp, #8
    .cfi_def_cfa_offset 8
    .else
    bl      em4_\name
    .endif
    pop     {r4, pc}
    EM4_TRAPS
EM4_END_FUNCTION ed25519m4_\name
.endm
VERIFIER_CALL verify_init, 3
VERIFIER_CALL verify_init_variant, 6
VERIFIER_CALL verify_update, 3
VERIFIER_CALL verify_final, 1
VERIFIER_CALL verify_final_prepared, 2
#endif
