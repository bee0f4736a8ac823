/* The nRF51822 of a BBC micro:bit, with a Cortex-M0. */
MEMORY {
    FLASH (rx) : ORIGIN = 0, LENGTH = 256K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 16K
}

/* The 16 MiB in which the qemu-system backend passes arguments. It asks QEMU for that much more. */
harness_arena = 0x21000000;
