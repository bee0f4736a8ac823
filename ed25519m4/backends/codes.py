"""The numbers of the public headers. A test compares them, so that nothing waits for a header."""

ERROR_SIGNATURE = -1
ERROR_PUBLIC_KEY = -2
ERROR_CONTEXT = -3
ERROR_FAULT = -4
ERROR_MESSAGE = -5
ERROR_ORDER = -6
ERROR_ENTROPY = -7
ERROR_POINT = -8
ERROR_SCALAR = -9
ERROR_DIFFERENT = -10

PLAIN = 0
CTX = 3
PH = 5
PH_DIGEST = 6

VERIFIED = 0x5C3A96E1

ENTROPY_BYTES = 128
