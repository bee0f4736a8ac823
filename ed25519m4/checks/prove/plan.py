"""Every proof, and which of them an image needs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from ed25519m4.backends.reference_kernels import protected_shape
from ed25519m4.checks.fuzz import OPERATIONS
from ed25519m4.checks.prove import contracts
from ed25519m4.checks.prove.code import Code
from ed25519m4.checks.prove.numbers import Number
from ed25519m4.checks.prove.proofs import arithmetic, curve, divsteps, guard, loops, masking, sha512
from ed25519m4.checks.prove.routines import prove_contract
from ed25519m4.profiles import Profile
from ed25519m4.reference.comb import Shape

_MULADD_COUNTS = range(1, 10)  # the library uses 8 and 9
_LADDER_BITS = (1, 255)


@dataclass(frozen=True)
class Proof:
    """`prove` raises NotProvedError unless the claim holds, given the claims of `assumes`."""

    routine: str
    claim: str
    prove: Callable[[Code], None]
    fuzzed_as: str = ""  # the fuzzer's operation that is most likely to show a fault
    assumes: tuple[str, ...] = ()


def _of_contract(contract: contracts.Contract) -> Proof:
    prove = partial(prove_contract, contract=contract)
    return Proof(contract.routine, "its contract", prove, contract.fuzzed_as)


def _of_formulas(formulas: Mapping[str, Callable[..., Number]], *assumes: str) -> Iterator[Proof]:
    for routine, formula in formulas.items():
        prove = partial(arithmetic.prove_formula, routine=routine, formula=formula)
        kernel = routine.replace("_limbs_", "_fe_")
        yield Proof(routine, "its contract", prove, kernel if kernel in OPERATIONS else "", assumes)


def _each(*proofs: Callable[[Code], None]) -> Callable[[Code], None]:
    def prove(code: Code) -> None:
        for proof in proofs:
            proof(code)

    return prove


def _point_proofs(profile: Profile, field_routines: tuple[str, ...]) -> Iterator[Proof]:
    def of_kernel(routine: str, claim: str, prove: Callable[[Code], None]) -> Proof:
        return Proof(routine, claim, prove, routine, field_routines)

    yield of_kernel(
        "em4_ladder",
        "the reference's steps, for 1 and 255 bits",
        _each(*(partial(curve.prove_ladder, profile=profile, bits=n) for n in _LADDER_BITS)),
    )
    for routine, shape, is_protected in (
        ("em4_point_comb_protected", protected_shape(profile), True),
        ("em4_point_comb", Shape(*profile.comb), False),
    ):
        prove = partial(curve.prove_comb, profile=profile, shape=shape, is_protected=is_protected)
        yield of_kernel(routine, "the sum of the entries that the digits name", prove)
    yield of_kernel(
        "em4_point_walk_vartime",
        "the reference's doubling and addition, for each kind of step",
        partial(curve.prove_walks, profile=profile),
    )
    yield of_kernel(
        "em4_odd_multiples_vartime",
        "each entry is its multiple",
        partial(curve.prove_odd_multiples, profile=profile),
    )


def _guard_proofs(profile: Profile) -> Iterator[Proof]:
    def of_guard(routine: str, prove: Callable[..., None]) -> Proof:
        claim = "its calling convention and wipe, on every path"
        return Proof(routine, claim, partial(prove, profile=profile), assumes=(guard.WIPE,))

    wipe = partial(guard.prove_wipe, profile=profile)
    yield Proof(guard.WIPE, "zeros on the stack, and cleared registers, for 5 sizes", wipe)
    yield Proof("em4_guard_read", "an exact copy, for 23 lengths", guard.prove_read)
    yield of_guard("em4_guard_and_wipe", guard.prove_plain_guard)
    for routine in guard.GUARDED:
        yield of_guard(routine, partial(guard.prove_protected_call, routine=routine))
    yield of_guard("ed25519m4_verify_protected", guard.prove_protected_verification)
    for name in guard.VERIFIER_CALLS:
        prove = partial(guard.prove_verifier_call, name=name)
        yield Proof(f"ed25519m4_verify_{name}", "its calling convention", prove)


def all_proofs(profile: Profile) -> dict[str, Proof]:
    """By routine, for every kernel set. A routine comes after those that it assumes."""
    field = [*map(_of_contract, contracts.accumulator_contracts(profile))]
    halves = "em4_half_product", "em4_half_square"
    muladds = (partial(arithmetic.prove_muladd, count=n) for n in _MULADD_COUNTS)
    proofs = [
        *field,
        *_of_formulas(arithmetic.FIELD_KERNELS),
        Proof(
            "em4_fe_square",
            "its contract, for 1 to 3 squarings",
            loops.prove_squarings,
            "em4_fe_square",
        ),
        *(
            Proof(x, "its contract", partial(arithmetic.prove_half_product, routine=x))
            for x in halves
        ),
        *_of_formulas(arithmetic.LIMB_ROUTINES, *halves),
        Proof(
            "em4_words_muladd",
            "its contract, for 1 to 9 words",
            _each(*muladds),
            "em4_words_muladd",
        ),
        Proof(
            "em4_polynomial_absorb",
            "its contract, for 1 to 3 chunks",
            loops.prove_polynomial,
            "em4_polynomial_absorb",
        ),
        Proof(
            "em4_half_batch",
            "the matrix of 15 divsteps",
            divsteps.prove_half_batch,
            "em4_fe_invert_divsteps",
        ),
        Proof(
            "em4_apply_matrix",
            "the matrix times the pair, over 2^30",
            divsteps.prove_apply_matrix,
            "em4_fe_invert_divsteps",
        ),
        Proof(
            "em4_fe_invert_divsteps",
            "600 divsteps, and the inverse that they give",
            divsteps.prove_inversion,
            "em4_fe_invert_divsteps",
            ("em4_half_batch", "em4_apply_matrix"),
        ),
        *_point_proofs(profile, tuple(proof.routine for proof in field)),
        Proof(
            "em4_sha512_blocks",
            "the reference's compression, for 2 blocks",
            sha512.prove_sha512,
            "em4_sha512_blocks",
        ),
        Proof(
            "em4_masked_sum",
            "the shares join to the sum",
            masking.prove_masked_sum,
            "em4_masked_sum",
        ),
        Proof(
            "em4_sha512_masked",
            "the shares join to the reference's digest",
            masking.prove_masked_sha512,
            "em4_sha512_masked",
        ),
        *_guard_proofs(profile),
    ]
    return {proof.routine: proof for proof in proofs}
