/* STM32F407VG, as on the STM32F4DISCOVERY, without its core-coupled RAM. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 1M
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 128K
}
