/* Comes between a board's script and sections.ld, and needs the symbol slot_offset.
 * The loader runs no code in RAM, so routines that are meant for RAM stay in its flash. */
SECTIONS {
    .loader ORIGIN(FLASH) : {
        KEEP(*(.vectors))
        *(.RamFunc .RamFunc.*)
    } > FLASH
}

ASSERT(board_data_image + (board_data_end - board_data_start) <= ORIGIN(FLASH) + slot_offset,
       "the loader does not fit before its slot")
ASSERT(ORIGIN(FLASH) % slot_offset == 0 && ORIGIN(FLASH) + slot_offset < 0x40000000,
       "the loader's regions of the MPU need flash below 0x40000000, at a multiple of slot_offset")
