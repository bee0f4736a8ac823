/* For Arduino, as ed25519m4.h beside it is. */
#include "../include/ed25519m4_group.h"
