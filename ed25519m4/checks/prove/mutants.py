"""Measures the prover: plants the mutation tester's wrong instructions, and tries to prove each.

`python -m ed25519m4.checks.prove.mutants` runs it. A mutant may be harmless, as when it drops a
carry that is always 0, and then it is rightly proved. So the fuzzer hunts each one that is proved.
If it finds a wrong result, then the prover is unsound, or claims too little.
"""

import argparse
import itertools
import sys
from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

from ed25519m4.build import DEFAULT_CPU, Build
from ed25519m4.build.cpus import CPUS
from ed25519m4.checks.fuzz import Campaign
from ed25519m4.checks.fuzz.mutants import Mutant, choose_mutants, hunt, opened
from ed25519m4.checks.prove.campaign import Subject, attempt
from ed25519m4.checks.prove.proofs.guard import WIPE
from ed25519m4.profiles import PROFILES
from ed25519m4.progress import progress_bar

Coverage = Mapping[str, frozenset[int]]  # the addresses that each proof runs, quickest proof first
_SECONDS = 60.0
_subject = cache(Subject)


def coverage(subject: Subject, *patterns: str) -> Coverage:
    """Proves the code as it is. The guard's proofs are left out, as they claim no output."""
    routines = [x.routine for x in subject.proofs(patterns) if WIPE not in x.assumes]
    outcomes = [attempt(subject.code, subject.build.profile, routine) for routine in routines]
    assert not any(outcome.failed for outcome in outcomes), outcomes
    return {x.routine: x.visited for x in sorted(outcomes, key=lambda x: x.seconds)}


def refusal(build: Build, covered: Coverage, mutant: Mutant) -> str | None:
    """The claim that fails with the mutant in place, if one does."""
    address = mutant.address
    code = _subject(build).code.patched(address, mutant.encoding)
    outcomes = (attempt(code, build.profile, x, _SECONDS) for x in covered if address in covered[x])
    return next((outcome.failed for outcome in outcomes if outcome.failed), None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--profile", choices=PROFILES, default="default")
    parser.add_argument("--cpu", choices=CPUS, default=DEFAULT_CPU)
    parser.add_argument("--mutants", type=int, default=240)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=float, default=10.0, help="of fuzzing for each survivor")
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    build = Build(PROFILES[args.profile], cpu=args.cpu)
    covered = coverage(_subject(build))
    visited = frozenset().union(*covered.values())
    everywhere = choose_mutants(opened(build)[1], sys.maxsize, args.seed)
    in_proofs = (mutant for mutant in everywhere if mutant.address in visited)
    mutants = [*itertools.islice(in_proofs, args.mutants)]

    with ProcessPoolExecutor(args.jobs) as executor:
        results = executor.map(partial(refusal, build, covered), mutants)
        claims = [*progress_bar(results, total=len(mutants), unit="mutant")]
        proved = [mutant for mutant, claim in zip(mutants, claims, strict=True) if not claim]
        campaign = Campaign(("unicorn",), build, args.seed)
        times = [*executor.map(partial(hunt, campaign, args.seconds), proved)]

    for claim, count in Counter(filter(None, claims)).most_common():
        print(f"{count:5} not proved: {claim}")
    for mutant, taken in zip(proved, times, strict=True):
        print(f"{'proved, and no effect seen' if taken is None else 'PROVED, YET WRONG'}: {mutant}")
    wrong = len(times) - times.count(None)
    print(
        f"Profile {args.profile}, {args.cpu}: of {len(mutants)} mutants, "
        f"{len(mutants) - len(proved)} were refused and {len(proved)} proved. "
        f"The fuzzer found {wrong} of those to be wrong."
    )
    return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(main())
