"""Every operation, by name. The kernels come first, so that a fault is met at its source, and the
long inputs last, so that it is met quickly."""

from ed25519m4.fuzz.operations import (
    curve,
    exchange,
    field,
    hashing,
    long_inputs,
    masking,
    near_misses,
    scalars,
    seedless,
    signing,
    streams,
    verification,
)

OPERATIONS = {
    operation.name: operation
    for module in (
        field,
        scalars,
        hashing,
        masking,
        curve,
        signing,
        verification,
        near_misses,
        streams,
        exchange,
        seedless,
        long_inputs,
    )
    for operation in module.OPERATIONS
}
