"""Gives a board's STM32 the wait states and caches of one of the modelled chips.

Wait states count cycles. So a slow clock with the flash settings of a fast one takes the same
cycles as the fast one does, and the clock can stay as it is.
"""

from ed25519m4.backends.board import BoardBackend
from ed25519m4.errors import BoardError
from ed25519m4.meter.chips import Chip

# The address of FLASH_ACR, and the device's number in DBGMCU_IDCODE.
_REGISTERS = {"STM32F407": (0x4002_3C00, 0x413), "STM32L476": (0x4002_2000, 0x415)}
_IDCODE = 0xE004_2000
_WAIT_STATES, _PREFETCH, _CODE_CACHE, _DATA_CACHE = 7, 1 << 8, 1 << 9, 1 << 10
_EMPTY_CACHES = 3 << 11


def set_flash(board: BoardBackend, chip: Chip) -> None:
    """On another chip that address may be anything, so the chip must first say what it is."""
    target, (control, device) = board.target, _REGISTERS[chip.name]
    if target.cpu != "cortex-m4" or target.word_or_zero(_IDCODE) & 0xFFF != device:
        raise BoardError(f"the board's chip is no {chip.name}: leave out --chip")
    if (found := target.gdb.word(control) & _WAIT_STATES) > chip.wait_states:
        raise BoardError(
            f"the firmware has set {found} wait states, and may need them, where the model of the "
            f"{chip.name} has {chip.wait_states}: leave out --chip"
        )
    caches = _CODE_CACHE * bool(chip.code_lines) | _DATA_CACHE * bool(chip.data_lines)
    # The caches can be emptied only while they are off.
    for bits in 0, _EMPTY_CACHES, 0, caches | _PREFETCH * chip.prefetch:
        target.gdb.set_word(control, chip.wait_states | bits)
    if target.gdb.word(control) & _WAIT_STATES != chip.wait_states:
        raise BoardError(f"the flash of the {chip.name} has not taken its wait states")
    board.flash_setting = f"the flash set as for the {chip}"
