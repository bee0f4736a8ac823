"""Looks for the fastest options within a flash budget, without building every combination.

Options mostly touch separate code, so their effects nearly add up. If a smaller comb saves 6 KB and
costs 9,000 cycles, and Fermat's inversion saves 1 KB and costs 50,000, then both together save
about 7 KB and cost about 59,000. So each change is measured alone, sums pick the promising
combinations, and those are then built and measured too. No estimate is ever reported.
"""

from collections.abc import Callable, Collection
from dataclasses import replace
from itertools import product
from math import inf
from typing import Any

from ed25519m4.bench.sweep import Point, comb_of
from ed25519m4.profiles import PROFILES, Profile, comb_bytes

# Blocks and teeth. Each table is about twice the size of the one before.
_SCANNED_COMBS = ((1, 4), (2, 4), (4, 4), (8, 4), (16, 4))
_INDEXED_COMBS = ((1, 5), (2, 5), (2, 6), (2, 7), (2, 8), (4, 8))
# Whether verification uses half-size scalars, and its width for the base point.
_VERIFIERS = ((False, 5), (True, 5), (True, 7))
_OFF_AND_ON = (False, True)
_COMBINATIONS_TO_BUILD = 3

Change = dict[str, Any]


def starting_profiles(given: Change) -> list[Profile]:
    """The profiles to search around, with the options that the user has given."""
    # `paper` is `cacheless` with other values of the options that the search varies.
    names = ["default", "small"]
    is_safe = given.get("no_data_cache", True) or given.get("ram_table")
    if given.get("indexed_lookup", True) and is_safe:
        names.append("cacheless")
    return [PROFILES[name].with_options(**given) for name in names]


def _choices(start: Profile, budget: float) -> list[list[Change]]:
    """Lists of changes, of which a build takes at most one each."""
    combs = [comb_of(*x) for x in (_INDEXED_COMBS if start.indexed_lookup else _SCANNED_COMBS)]
    return [
        [{"comb": comb} for comb in combs if comb_bytes(comb) < budget and not start.ladder],
        [{"half_size_scalars": half, "base_width": width} for half, width in _VERIFIERS],
        [{"divsteps": not start.divsteps}],
        # These two change the same loops, and together decide whether those fit a chip's cache.
        [{"compact": x, "fpu_registers": y} for x, y in product(_OFF_AND_ON, repeat=2)],
    ]


def search(
    start: Profile,
    measure: Callable[[Profile], Point],
    flash_budget: int | None = None,
    fixed: Collection[str] = (),
) -> list[Point]:
    """Each build that was measured around `start`. The options in `fixed` keep their values."""
    budget = inf if flash_budget is None else flash_budget
    points: dict[Profile, Point] = {}

    def point(profile: Profile) -> Point:
        if profile not in points:
            points[profile] = measure(profile)
        return points[profile]

    def changed(*changes: Change) -> Profile:
        values = {name: x for change in changes for name, x in change.items() if name not in fixed}
        return replace(start, **values)

    origin, estimates = point(start), {}
    for changes in product(*([{}, *choice] for choice in _choices(start, budget))):
        alone = [point(changed(change)) for change in changes]
        total = origin.total + sum(x.total - origin.total for x in alone)
        flash = origin.flash + sum(x.flash - origin.flash for x in alone)
        estimates[changed(*changes)] = total, flash

    # A sum that proves too hopeful about flash is allowed for in the next try.
    error = 0
    for _ in range(_COMBINATIONS_TO_BUILD):
        to_beat = min((x.total for x in points.values() if x.flash <= budget), default=inf)
        promising = [
            profile
            for profile, (total, flash) in estimates.items()
            if total < to_beat and flash + error <= budget and profile not in points
        ]
        if not promising:
            break
        best = min(promising, key=estimates.__getitem__)
        error = max(0, point(best).flash - estimates[best][1])
    return list(points.values())
