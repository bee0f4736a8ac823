"""Challenges k and responses S that make verification slow, and what they cost.

A real k is a hash, so these go straight to the functions of curve/equation.h. R is solved for,
so that each signature is valid: no check cuts the work short, and the verdict can be checked.

    a digit at every place that the w-NAF allows      slows the additions
    k close to 8l/q, for a small even q               keeps all bits of the half-size scalar
    quotients that are all 1, or very large           slow Euclid's algorithm
    many keys                                         take each path of point decoding
    for a prepared key, columns of either sign        slow the changes of sign
"""

from collections import Counter
from random import Random

from ed25519m4.calls.signatures import multiple, prepared_key
from ed25519m4.reference.half_size import HALF, split
from ed25519m4.reference.prepared import SHAPE
from ed25519m4.reference.scalar import COFACTOR, L, encode

GROUP_ORDER = COFACTOR * L
TRIES = 12  # of each kind of input
KEYS = 16  # for the slowest k and S: decoding A and R takes one of four paths each


def dense(random, bits, width):
    """Below 2^bits, with a w-NAF digit every `width` places. The signs are alike, or random."""
    signs = random.choice([(1,), (-1,), (1, -1)])
    *lower, top = range((bits - 1) % width, bits, width)
    digits = (random.choice(signs) * random.randrange(1, 1 << width - 1, 2) << at for at in lower)
    return ((1 << top) + sum(digits)) % (1 << bits)


def with_quotients(random, quotient):
    """A k for which Euclid's algorithm on (8l, k) goes on with what `quotient()` gives."""
    numerator, denominator = random.getrandbits(20) + 1, 1 << 21
    while denominator < 1 << HALF + 21:
        numerator, denominator = denominator, quotient() * denominator + numerator
    return GROUP_ORDER * numerator // (COFACTOR * numerator + denominator)


def challenges(random, width):
    """One k of each kind."""
    yield random.randrange(L)
    yield dense(random, 252, width)
    # 8l - qk is short and q is even, so rho is k itself: all of its 252 or 253 bits need doubling.
    for q in 8, 10, random.randrange(12, 32, 2):
        for low_bits in HALF - 5, HALF - 6:
            rest = dense(random, low_bits, width)
            yield ((GROUP_ORDER // q >> low_bits) - 1 << low_bits) + rest
    # The longest run of steps, and quotients that the leading words cannot tell.
    yield with_quotients(random, lambda: 1)
    yield with_quotients(random, lambda: (1 << random.choice([16, 17, 33, 60])) - 1)
    yield (1 << HALF) + dense(random, HALF, width)
    # A huge first quotient, whose remainder is short again.
    yield GROUP_ORDER // (2 * random.getrandbits(random.randrange(17, 64)) + 16)


def plain_inputs(random, profile):
    """Each (k, S), where the base point's share of the work is dense as well."""
    for _ in range(TRIES):
        for k in challenges(random, profile.key_width):
            if not profile.half_size_scalars:
                yield k, dense(random, 252, profile.base_width)
                continue
            low, high = (dense(random, bits, profile.base_width) for bits in (HALF, 252 - HALF))
            yield k, ((high << HALF) + low) * pow(abs(split(k)[1]), -1, L) % L


def prepared_inputs(random):
    """The comb's work varies only with the signs of its columns, which the top word gives."""

    def scalar(top_word):
        digits = top_word << 224 | random.getrandbits(224)
        return (2 * digits - SHAPE.offset) % L

    words = (0x0FFF_FFFF, 0x1000_0000, 0x0AAA_AAAA, 0x1555_5555)
    return [(scalar(first), scalar(second)) for first in words for second in words]


def slowest(backend, meter, prepared):
    """Cycles, stack and envelope: the sum of the most that any input spent at each address."""
    random, costs, most, before = Random(0), {}, Counter(), Counter(meter.by_address())
    function = "em4_verify_reduced" + "_prepared" * prepared

    def run(k, S, secret):
        nonlocal most, before
        key = prepared_key(multiple(secret)) if prepared else multiple(secret)
        signature = multiple(S - k * secret), encode(S)
        assert k < L and backend.call(function, *signature, key, encode(k)) == 0, (k, S, secret)
        after = Counter(meter.by_address())
        most, before, costs[k, S, secret] = most | after - before, after, meter.calls[-1]

    for k, S in prepared_inputs(random) if prepared else plain_inputs(random, backend.profile):
        run(k, S, L // 3)
    k, S, _ = max(costs, key=lambda inputs: costs[inputs].cycles)
    for _ in range(0 if prepared else KEYS):
        run(k, S, random.randrange(1, L))
    return {
        "cycles": max(cost.cycles for cost in costs.values()),
        "stack": max(cost.stack for cost in costs.values()),
        "envelope": most.total(),
    }
