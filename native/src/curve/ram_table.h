/* A comb in RAM (ED25519M4_RAM_TABLE) has two dangers that one in flash has not.
 *
 * A stray write can damage it. One message, signed before and after, would then have one nonce and
 * two challenges, and that gives the key away (see protocol/keypair.h). Two tests rule it out:
 *
 *   - Before the comb runs, a fingerprint of each entry's first word must be right. That finds
 *     entries which were moved or replaced, and which are still points of the curve.
 *   - Afterwards, the product must be on the curve. Other damage to an entry that was used all but
 *     always takes it off. Testing every word beforehand would cost more than the RAM saves.
 *
 * And some cores cache their RAM, which would show the addresses of indexed lookup. em4_config.h
 * refuses those, but flags for a Cortex-M4 or M33 make code that they run too. So unless the build
 * states that no cache is in the way, the core itself is asked. */
#ifndef EM4_RAM_TABLE_H
#define EM4_RAM_TABLE_H

#include <stdint.h>

/* The first test, and the question to the core. Returns 1 or 0, which depends on no secret. The
 * fingerprint is as em4_tables.h defines it. */
uint32_t em4_ram_table_is_usable(const uint32_t *table, uint32_t entries, uint32_t fingerprint);

#endif
