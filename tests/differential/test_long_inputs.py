"""One round of fuzzing finds a count that is cut to 8 or 16 bits, wherever it is kept."""

import hashlib

import pytest

from ed25519m4.backends.declarations import declarations
from ed25519m4.build import Build
from ed25519m4.calls.caller import OUT, Caller
from ed25519m4.checks.fuzz import OPERATIONS, Campaign, fuzz, replay
from ed25519m4.checks.fuzz.campaign import LONG_EVERY
from ed25519m4.checks.fuzz.cases import generate
from ed25519m4.checks.fuzz.session import Session
from ed25519m4.errors import Error

LONG = tuple(name for name, operation in OPERATIONS.items() if operation.long)
SHA512 = "src/kernels/armv7em/sha512_blocks.S"


@pytest.mark.parametrize(("load", "bits"), [("ldrb", 8), ("ldrh", 16)])
def test_a_narrow_load_of_the_count_of_blocks_is_found(planted, tmp_path, monkeypatch, load, bits):
    monkeypatch.setattr("ed25519m4.checks.fuzz.shrink.SHRINK_SECONDS", 0)
    source, _ = planted(SHA512, "ldr     r0, [sp, #BLOCKS_LEFT]", f"{load} r0, [sp, #BLOCKS_LEFT]")
    campaign = Campaign(
        ("qemu-user",), Build(source=source), 0, ("sha512_long", "sha512_many_blocks")
    )
    (mismatch,) = fuzz(campaign, rounds=1).mismatches.values()
    assert 128 << bits < mismatch.case.inputs["count"] < 512 << bits
    path = mismatch.save(tmp_path)
    assert len(mismatch.explain()) < 500 and path.stat().st_size < 2000
    assert replay(path).got == mismatch.got


@pytest.mark.parametrize(
    ("file", "old", "new", "operation"),
    [
        ("muladd.S", "subs    r2, #1", "uxth r2, r2\n subs r2, #1", "em4_words_muladd_long"),
        ("walk.S", "ENTER   FRAME", "uxth r2, r2\n ENTER FRAME", "em4_point_walk_vartime_long"),
        ("ladder.S", "ENTER   FRAME", "uxtb r3, r3\n ENTER FRAME", "em4_ladder_long"),
    ],
)
def test_a_narrow_count_in_a_kernel_is_found(planted, file, old, new, operation):
    source, _ = planted(f"src/kernels/armv7em/{file}", old, new)
    with Session(["unicorn"], Build(source=source)) as session:
        assert session.mismatch(generate(operation, session.build.profile, 0, 1))


def test_every_count_that_a_call_takes_is_noticed_if_it_is_cut(backends):
    """A backend that cuts one function's counts to 16 bits stands for every such fault in it."""
    counted = {
        name
        for name, function in declarations().functions.items()
        if any(each.name in ("length", "count", "times") for each in function.parameters)
    }
    host, noticed = backends("host"), set()

    class Narrow:
        name, profile, is_ours = "host", host.profile, True

        def call(self, function, *args):
            if any(isinstance(x, int) and x >> 16 for x in args):
                cut.add(function)
            return host.call(function, *(x % 2**16 if isinstance(x, int) else x for x in args))

    with Session([], Build()) as session:
        session.backends["host"] = Narrow()
        for case in Campaign(operations=LONG).cases(0):
            cut = set()
            if session.mismatch([case]):
                noticed |= cut
    assert noticed == counted - {"em4_sha512_blocks"}  # which the first test covers


def test_long_inputs_are_in_the_first_round_and_in_few_others():
    campaign = Campaign(operations=("sign_long",))
    assert [n for n in range(LONG_EVERY + 2) if list(campaign.cases(n))] == [0, LONG_EVERY]


def test_a_run_in_which_no_backend_holds_an_input_is_refused():
    with pytest.raises(Error, match="run only on host"):
        Campaign(("unicorn",), operations=("sign_many_blocks",))


def test_a_length_that_is_kept_in_32_bits_is_found(planted):
    source, _ = planted("src/hash/hash.c", "uint64_t bits", "uint32_t bits")
    with Session(["unicorn"], Build(source=source)) as session:
        mismatch = session.mismatch(generate("sha512_length_carries", session.build.profile, 0, 1))
    wrong = [name for name, digest in mismatch.got.items() if digest != mismatch.expected[name]]
    assert wrong[0] == "digest past 2^29 bytes"


def test_a_message_of_more_than_2_to_the_32_bits(backends):
    """The fuzzer gets there by resuming a hash. Here every byte is hashed."""
    host, expected, piece = backends("host"), hashlib.sha512(), bytes(range(251)) * 4200
    state = bytearray(*Caller(host)("ed25519m4_sha512_init", OUT))
    for _ in range(2**29 // len(piece) + 1):
        host.call("ed25519m4_sha512_update", state, piece, len(piece))
        expected.update(piece)
    assert Caller(host)("ed25519m4_sha512_final", OUT, bytes(state))[0] == expected.digest()
