"""Which faults a campaign tries, and in what order."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from random import Random
from typing import TypeVar

from ed25519m4.checks.glitch.faults import Fault, Site

SAMPLED_VISITS = 32  # sampling would end after as many as `--visits 32` tries

_Item = TypeVar("_Item")


def in_turn(streams: Iterable[Iterator[_Item]]) -> Iterator[_Item]:
    """One item from each stream, then another from each, until all have ended."""
    live = streams
    while True:
        remaining = []
        for stream in live:
            for item in islice(stream, 1):
                remaining.append(stream)
                yield item
        if not (live := remaining):
            return


def batches(faults: Iterator[Fault], size: int) -> Iterator[list[Fault]]:
    while batch := list(islice(faults, size)):
        yield batch


def every_fault(sites: Sequence[Site], visits: int, random: Random) -> Iterator[Fault]:
    """Each way of each instruction, at up to so many visits."""
    for site in sites:
        for way in site.ways:
            yield from site.faults(way, visits, random)


def sampled_faults(sites: Sequence[Site], random: Random) -> Iterator[Fault]:
    """The same faults, in sweeps that take the most rarely run instructions first.

    Checks and verdicts run once or twice, and so does most of what can go wrong unnoticed. A sweep
    tries two faults at each instruction: a single skip while any is left, and one of another way.
    """

    def shuffled(site: Site, is_skip: bool) -> Iterator[Fault]:
        ways = [way for way in site.ways if (way.kind == "skip") == is_skip]
        random.shuffle(ways)
        yield from in_turn(site.faults(way, SAMPLED_VISITS, random) for way in ways)

    order = sorted(sites, key=lambda site: site.visits * (1 + random.random()))
    return in_turn(chain.from_iterable((shuffled(x, True), shuffled(x, False)) for x in order))
