#ifndef EM4_SCALAR_INVERSE_H
#define EM4_SCALAR_INVERSE_H

#include <stdint.h>

/* out = 1/a mod l, or 0 if a is 0, for an a below l. `out` may be a. Constant time. */
void em4_scalar_invert(uint32_t out[8], const uint32_t a[8]);

#endif
