"""Numbers and byte strings that reach the carries which uniform ones reach once in 2^32 tries."""

from math import isqrt
from random import Random

from ed25519m4.profiles import Profile
from ed25519m4.reference.field import SQRT_MINUS_ONE, P
from ed25519m4.reference.protected import ENTROPY_BYTES
from ed25519m4.reference.scalar import COFACTOR, L

# Mostly the assembly's words; then half words, and the limbs of divsteps and of the portable C.
_LIMB_WIDTHS = (32,) * 10 + (16, 26, 30, 51, 64)
_FIELD_LANDMARKS = (0, P, 2 * P, 2**255, 2**256, 2**254, P // 2, 3 * P // 2)
# SHA-512 needs another block at 112 bytes, and fills one at 128.
_BLOCK_EDGES = (112, 128, 240, 256, 384)


def square_root(value: int) -> int | None:
    """A root modulo p, if there is one."""
    root = pow(value, (P + 3) // 8, P)
    roots = (root, root * SQRT_MINUS_ONE.value % P)
    return next((x for x in roots if (x * x - value) % P == 0), None)


def quotient(a: int, b: int) -> int:
    """a/b modulo p, or 0 if b is 0."""
    return a * pow(b, -1, P) % P if b % P else 0


class Draw(Random):
    """A seeded source of inputs for the library that a profile describes."""

    profile: Profile

    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def offset(self) -> int:
        """A small step to either side."""
        size = self.choice((0, 1, 2, 19, 38, 80, 1500, 2**32, 2**64))
        return self.choice((1, -1)) * (size if self.chance(0.3) else self.randint(0, size))

    def number(self, bits: int) -> int:
        """Below 2^bits: uniform, near a round number, in long runs, or of extreme limbs."""
        style = self.random()
        if style < 0.12:
            return self.getrandbits(bits)
        if style < 0.24:
            power = self.choice((self.randint(0, bits), 32 * self.randint(0, bits // 32)))
            value = self.choice((1, -1)) * (1 << power) + self.offset()
        elif style < 0.5:
            # A small carry or borrow runs up from the lowest word, and stops at a chosen one.
            stop = 32 * self.randint(1, max(1, bits // 32 - 1))
            value = (self.getrandbits(bits) << stop) + self.randint(-40, 20)
        elif style < 0.6:
            value = 0
            for _ in range(self.randint(1, 6)):
                value ^= (1 << self.randint(0, bits)) - 1
        else:
            value = self._limbs(bits)
        return value % (1 << bits)

    def _limbs(self, bits: int) -> int:
        width = self.choice(_LIMB_WIDTHS)
        ones, small = (1 << width) - 1, self.randint(2, 40)
        usual, rarity = self.choice((0, ones, ones)), self.choice((0.15, 0.4, 1.0))
        extremes = (0, ones, 1, ones - 1, ones >> 1, (ones >> 1) + 1, small, ones - small)
        value = 0
        for shift in range(0, bits, width):
            limb = usual
            if self.random() < rarity:
                limb = self.getrandbits(width) if self.chance(0.3) else self.choice(extremes)
            value |= limb << shift
        return value

    def element(self) -> int:
        """A field element as the kernels take it, from 0 to 2p."""
        near = self.chance(0.2)
        value = self.choice(_FIELD_LANDMARKS) + self.offset() if near else self.number(256)
        return abs(value) if value <= 2 * P else 2 * P - (value - 2 * P) % P

    def unit(self) -> int:
        """An element that is not 0 modulo p."""
        value = self.element()
        return value if value % P else 1

    def spelling(self, value: int) -> int:
        """Any of the numbers from 0 to 2p that stand for a value."""
        value %= P
        return value + P * self.randint(0, 1 if value else 2)

    def cofactor(self, a: int) -> int:
        """An element whose product with `a` is extreme, before or after its reduction."""
        style = self.random()
        if style < 0.35:
            return self.spelling(quotient(self.element(), a))
        if style < 0.45 and a:
            return min(2 * P, self.number(256 + a.bit_length()) // a)
        if style < 0.55 and a % 2:
            return min(2 * P, self.number(256) * pow(a, -1, 2**256) % 2**256)
        return self.element()

    def root(self) -> int:
        """An element whose square is extreme, before or after its reduction."""
        style = self.random()
        if style < 0.3 and (root := square_root(self.element())) is not None:
            return self.spelling(self.choice((root, -root)))
        return min(2 * P, isqrt(self.number(512))) if style > 0.85 else self.element()

    def around_order(self, bits: int) -> int:
        """Below 2^bits, and often next to a multiple of l."""
        if self.chance(0.5):
            return self.number(bits)
        rest = self.offset() if self.chance(0.6) else self.number(252)
        return (self.number(bits - 252) * L + rest) % (1 << bits)

    def scalar(self) -> int:
        """Below l."""
        return self.around_order(253) % L

    def challenge(self) -> int:
        """Below l, and often with a skewed lattice: near a simple fraction of 8l, or short."""
        style = self.random()
        if style < 0.35:
            denominator = COFACTOR + 1 + self.number(self.choice((3, 8, 16, 33, 64, 127, 130)))
            numerator = self.randint(1, denominator // COFACTOR)
            distance = self.offset() if self.chance(0.5) else self.number(self.randint(1, 200))
            return (COFACTOR * L * numerator // denominator + distance) % L
        if style < 0.55:
            # Euclid's algorithm meets these quotients: long runs of 1, or some very large.
            numerator, denominator, large = 0, 1, self.choice((0, 0.03, 0.5))
            while denominator < 2**135:
                term = 1 + (self.number(self.randint(1, 40)) if self.chance(large) else 0)
                numerator, denominator = denominator, term * denominator + numerator
            return COFACTOR * L * numerator // (COFACTOR * denominator + numerator)
        return self.number(self.randint(1, 252)) if style < 0.65 else self.scalar()

    def string(self, length: int) -> bytes:
        if self.chance(0.7) or not length:
            return self.randbytes(length)
        return self.number(8 * length).to_bytes(length, "little")

    def message(self) -> bytes:
        """Often of a length that ends a hash at a block's edge, after 0, 32 or 64 other bytes."""
        edge = self.choice(_BLOCK_EDGES) - self.choice((0, 32, 64)) + self.randint(-2, 2)
        return self.string(self.choice((0, edge, edge, self.randint(1, 64), self.randint(1, 600))))

    def cuts(self) -> list[int]:
        """Lengths of the first pieces of a message."""
        lengths = (0, 1, 63, 64, 127, 128, 129, self.randint(0, 300))
        return self.choices(lengths, k=self.randint(0, 4))

    def context(self) -> bytes:
        """Sometimes too short for Ed25519ctx, or too long."""
        return self.string(self.choice((0, 0, 1, 255, 256, 257, *self.sample(range(256), 4))))

    def entropy(self) -> bytes:
        """Good, extreme, or stuck: zeros, ones, or one value for every case."""
        style = self.random()
        if style < 0.3:
            return self.choice((b"\0", b"\xff", b"\x5a")) * ENTROPY_BYTES
        return b"".join(self.string(32) for _ in range(ENTROPY_BYTES // 32))
