"""Every operation, by name. The kernels come first, so that a fault is met at its source, and the
long inputs last, so that it is met quickly."""

from ed25519m4.checks.fuzz.operations import (
    curve,
    field,
    hashing,
    long_inputs,
    masking,
    near_misses,
    public,
    scalars,
    signing,
    streams,
    tampering,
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
        public,
        signing,
        verification,
        near_misses,
        streams,
        long_inputs,
        tampering,
    )
    for operation in module.OPERATIONS
}
