"""What an instruction costs on a Cortex-M0+ with the one-cycle multiplier.

The counts are those of its Technical Reference Manual. None depends on a neighbour or an operand.
"""

from functools import cache

from ed25519m4.image.decoder import decode
from ed25519m4.meter.timing import Price, Role, cortex_m4


@cache
def cortex_m0plus(encoding: bytes) -> Price:
    instruction, cycles, taken = decode(encoding), 1, 1
    if instruction.transfer:
        cycles, taken = 1 + len(instruction.transfer.registers), 2  # only a pop can load pc
    elif instruction.name in ("bl", "mrs", "msr"):
        cycles, taken = 3, 0
    # The meter follows the depth of the stack by the results.
    results = cortex_m4(encoding).results
    return Price(
        instruction.size, Role.OTHER, cycles, taken, results=results, ignores_alignment=True
    )
