"""The RFCs' values, the edge cases and CCTV, on every backend and in every profile."""

import hashlib

import pytest
from support import in_long_run, vectors

from ed25519m4.backends import BACKENDS
from ed25519m4.calls.caller import OUT, Caller
from ed25519m4.calls.signatures import prepared_key
from ed25519m4.checks.fuzz.operations.verification import sodium_verdict
from ed25519m4.errors import Error
from ed25519m4.profiles import PROFILES

ENTROPY = hashlib.shake_256(b"entropy").digest(128)
TARGETS = [(name, "default") for name in BACKENDS]
TARGETS += [("unicorn", profile) for profile in PROFILES if profile != "default"]
TARGETS += [("qemu-system", "default", "cortex-m3"), ("qemu-system", "default", "cortex-m0plus")]
TARGETS += in_long_run(*(("qemu-system", "default", f"cortex-{x}") for x in ("m0", "m7", "m33")))


@pytest.fixture(params=TARGETS, ids="-".join)
def call(request, backends):
    name, profile, *cpu = request.param
    return Caller(backends(name, profile, cpu=cpu[0]) if cpu else backends(name, profile))


def verify(call, signature, public_key, message):
    return call("ed25519m4_verify", signature, public_key, message, len(message))[0]


def test_signatures(call):
    for case in [*vectors("rfc8032.json", "sign"), *vectors("edge-cases.json", "sign")]:
        key, public_key = call("ed25519m4_keygen", OUT, OUT, case["seed"])
        assert public_key == case["public_key"]
        message, context = case["message"], case.get("context", b"")
        suffix, arguments = {
            "Ed25519": ("", (message, len(message))),
            "Ed25519ctx": ("_ctx", (message, len(message), context, len(context))),
            "Ed25519ph": ("_ph", (hashlib.sha512(message).digest(), context, len(context))),
        }[case.get("variant", "Ed25519")]
        *status, signature = call(f"ed25519m4_sign{suffix}", OUT, key, *arguments)
        assert (any(status), signature) == (False, case["signature"])
        assert call(f"ed25519m4_verify{suffix}", signature, public_key, *arguments) == [0]


def test_verdicts_on_edge_cases(call):
    for case in vectors("edge-cases.json", "verify"):
        signature, public_key, message = case["signature"], case["public_key"], case["message"]
        expected = 0 if case["valid"] else -1
        assert verify(call, signature, public_key, message) == expected, case["name"]
        try:
            key = prepared_key(public_key)
        except Error:
            continue
        verdict = call("ed25519m4_verify_prepared", signature, key, message, len(message))
        assert verdict == [expected], case["name"]


def test_cctv(call, cctv):
    accepted = 0
    for case in cctv:
        inputs = (bytes.fromhex(case["sig"]), bytes.fromhex(case["key"]), case["msg"].encode())
        verdict = verify(call, *inputs)
        assert verdict == sodium_verdict(*inputs), case
        accepted += verdict == 0
    assert (accepted, len(cctv)) == (43, 914)


def test_public_keys(call):
    for case in vectors("edge-cases.json", "public_keys"):
        status = 0 if case["valid"] else -2
        assert call("ed25519m4_check_public_key", case["public_key"]) == [status], case["name"]
        converted = call("ed25519m4_public_key_to_x25519", OUT, case["public_key"])
        assert converted == [status, case["x25519_public_key"] or bytes(32)], case["name"]


def test_x25519(call):
    for case in vectors("rfc7748.json", "x25519"):
        assert call("ed25519m4_x25519", OUT, case["secret"], case["peer"]) == [0, case["shared"]]
    refused = [-2, bytes(32)]
    for case in vectors("edge-cases.json", "x25519"):
        inputs = (case["secret"], case["peer"])
        expected = [0, case["shared"]] if any(case["shared"]) else refused
        if not any(case["secret"]):  # which counts as wiped, so it is spelt another way
            inputs = (1, case["peer"])
        assert call("ed25519m4_x25519_public", OUT, inputs[0]) == [0, case["public_key"]]
        assert call("ed25519m4_x25519", OUT, *inputs) == expected, case["name"]
        protected = call("ed25519m4_x25519_protected", OUT, *inputs, ENTROPY)
        assert protected == (refused if case["on_twist"] else expected), case["name"]


@pytest.mark.parametrize("name", ["host", "qemu-user"])
def test_iterated_x25519(backends, name):
    call = Caller(backends(name))
    results = {case["iterations"]: case["result"] for case in vectors("rfc7748.json", "iterated")}
    k = u = (9).to_bytes(32, "little")
    seen = {}
    for iteration in range(1, 1001):
        k, u = call("ed25519m4_x25519", OUT, k, u)[1], k
        seen[iteration] = k
    assert (seen[1], seen[1000]) == (results[1], results[1000])


def test_xeddsa_takes_the_sign_of_the_key_from_the_signature(call):
    """Made by libsignal, which never negates its scalar."""
    key = bytes.fromhex("5dfedd3b6bd47f6fa28ee15d969d5bb0ea53774d488bdaf9df1c6e0124b3ef22")
    signature = bytes.fromhex(
        "179b168228032300d3a2d3e7bd79ed584a72efed4cba67c7bebb2e787d2a9681"
        "ccc0c633d6b2d4e089a95f1bd8e3a1fa92d8303b5e545957a4d6ba586a46398b"
    )
    assert call("ed25519m4_xeddsa_verify", signature, key, b"prekey", 6) == [0]
    assert call("ed25519m4_xeddsa_verify", signature[:63] + b"\x0b", key, b"prekey", 6) == [-1]
