// Calls each header from C++, and runs the self-test.
#include "board.h"
#include "ed25519m4.h"
#include "ed25519m4_group.h"
#include "ed25519m4_mcuboot.h"

extern "C" {
#include "self_test.h"
}

int board_main() {
    static workspace memory;
    const known_answers &known = self_test_answers;
    self_test_start(&memory, 1);
    bool right = self_test_run(&memory) == 0 &&
                 ed25519m4_verify(known.signature, known.public_key, known.message, 32) == 0 &&
                 ed25519m4_scalar_check_canonical(known.signature + 32) == 0 &&
                 ED25519_verify(known.message, 32, known.signature, known.public_key) == 1;
    board_print(right ? "right\n" : "wrong\n");
    return !right;
}

#ifdef __linux__
#include <stdio.h>

void board_print(const char *text) {
    fputs(text, stdout);
}

int main() {
    return board_main();
}
#endif
