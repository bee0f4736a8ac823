/* STM32L476xG, as on the NUCLEO-L476RG, without its second RAM. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 1M
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 96K
}
