/* The request loop as a program for the host, so that an edited library cannot take Python down. */
#define _POSIX_C_SOURCE 200809L

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "requests.h"

/* The workbench finds the arena in the symbol table. */
uint8_t harness_arena[HARNESS_ARENA_BYTES] __attribute__((aligned(16)));

static FILE *replies;

void harness_receive(void *data, size_t length) {
    if (fread(data, 1, length, stdin) != length) {
        _exit(0);
    }
}

void harness_send(const void *data, size_t length) {
    if (fwrite(data, 1, length, replies) != length || fflush(replies)) {
        _exit(0);
    }
}

/* AddressSanitizer calls these, in a build that has it. Its own report would be lost among those of
 * the fuzzer's attempts to shrink the case. */
__attribute__((weak)) void *__asan_get_report_pc(void);

void __asan_on_error(void) {
    harness_report_fault(1, (uint32_t)(uintptr_t)__asan_get_report_pc());
    _exit(1);
}

const char *__asan_default_options(void) {
    return "detect_leaks=0:verify_asan_link_order=0";
}

int main(void) {
    /* What the library prints while it is being debugged must not pass for a reply. */
    replies = fdopen(dup(STDOUT_FILENO), "wb");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    setvbuf(stdout, NULL, _IONBF, 0);
    harness_serve(harness_arena);
    return 1;
}
