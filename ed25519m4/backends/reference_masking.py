"""The native core's functions that handle shares, as the reference computes them."""

import struct

from ed25519m4.reference import keypair, masking, protected
from ed25519m4.reference.masking import XorShares
from ed25519m4.reference.scalar import decode, encode


def _shares(data: bytes | memoryview) -> XorShares:
    return XorShares(decode(bytes(data[:32])), decode(bytes(data[32:64])))


class ReferenceMasking:
    """The masking kernels of kernels.h, and the functions of conversions.h."""

    def em4_masked_sum(self, out: memoryview, a: bytes, b: bytes, helpers: bytes) -> None:
        total = masking.masked_sum(decode(a), decode(b), _shares(out).mask, decode(helpers), 8)
        out[:32] = encode(total.masked)

    def em4_sha512_masked(
        self, out: memoryview, seed: bytes, helpers: bytes, initial: bytes, constants: bytes
    ) -> None:
        mask = _shares(out).mask | _shares(out[64:]).mask << 256
        tables = struct.unpack("<8Q", initial), struct.unpack("<80Q", constants)
        digest = masking.sha512_of_seed(_shares(seed), mask, decode(helpers), *tables)
        out[64:96], out[:32] = map(encode, divmod(digest.masked, 2**256))

    def em4_xor_shares_load(self, out: memoryview, masked: bytes, mask: bytes) -> None:
        out[:] = masked + mask

    def em4_xor_shares_are_zero(self, shares: bytes, entropy: bytes) -> int:
        return masking.is_zero(_shares(shares), protected.randomness(entropy).helpers)

    def em4_clamp_into_shares(self, out: memoryview, masked: memoryview, entropy: bytes) -> None:
        drawn = protected.randomness(entropy)
        share = masking.clamped(XorShares(decode(bytes(masked)), drawn.mask), drawn.helpers)
        out[:] = keypair.shares(share - drawn.mask, drawn.mask)

    def em4_field_mask(self, out: memoryview, entropy: bytes) -> None:
        out[:] = encode(masking.field_mask(protected.randomness(entropy).mask))

    def em4_field_to_xor_shares(self, out: memoryview, masked: bytes, entropy: bytes) -> None:
        drawn = protected.randomness(entropy)
        shares = masking.field_to_xor(
            decode(masked), drawn.mask, decode(drawn.hedge), drawn.helpers
        )
        out[:] = b"".join(map(encode, shares))
