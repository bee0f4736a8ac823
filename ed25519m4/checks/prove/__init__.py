"""Proves the assembly of a built image right for all inputs. docs/proofs.md says what is claimed.

Each module uses only those before it:

    numbers, arithmetic, bitwise    what a word holds, as an exact polynomial in unknown integers
    diagrams, shares                the same for masked code, whose logic computes sums
    solver, witnesses               decide ranges and congruences of such polynomials, with Z3
    code, state, semantics, machine run Thumb-2 instructions on them
    contracts, routines             what each routine within the assembly promises, and its proof
    predicates, expressions         what the conditions in a kernel's contract say
    wrappers, calls                 read that contract from the C, and hold the kernel to it
    residues, elements, points      the point formulas, as polynomials mod p over those promises
    proofs/, plan                   the claims about each kernel, and the guard
    campaign, counterexamples       run them all, and turn a failure into a case for the fuzzer
"""
