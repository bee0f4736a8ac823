"""Each variant works whole and in pieces, with a prepared key, and with protection."""

import copy
import pickle
from hashlib import sha512

import pytest
from cryptography.exceptions import AlreadyFinalized, InvalidSignature
from support import vectors

from ed25519m4 import Ed25519PrivateKey
from ed25519m4.errors import Error

CASES = vectors("rfc8032.json", "sign")
KEY = bytes(range(32))


def options_of(case):
    if case["variant"] == "Ed25519":
        return {}
    return {"context": case["context"], "prehash": case["variant"] == "Ed25519ph"}


def feed(stream, message, size):
    for start in range(0, len(message), size):
        stream.update(message[start : start + size])
    return stream


def streamed(key, message, again=None, **options):
    signer = feed(key.signer(**options), message, 7)
    signer.rewind()
    return feed(signer, message if again is None else again, 200).sign()


def whole(key, message, context=None, prehash=False):
    if prehash:
        return key.sign_prehashed(sha512(message).digest(), context=context)
    return key.sign(message, context=context)


def verify_whole(public, signature, message, context=None, prehash=False):
    if prehash:
        public.verify_prehashed(signature, sha512(message).digest(), context=context)
    else:
        public.verify(signature, message, context=context)


def verify_streamed(public, signature, message, **options):
    feed(public.verifier(signature, **options), message, 100).verify()


@pytest.mark.parametrize("name", ["host", "unicorn"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["variant"])
def test_every_combination_agrees_with_the_rfc(backends, name, case):
    message, options = case["message"], options_of(case)
    key, protected = (
        Ed25519PrivateKey(case["seed"], backend=backends(name), protected=x) for x in (False, True)
    )
    assert whole(key, message, **options) == streamed(key, message, **options) == case["signature"]
    hedged = {sign(protected, message, **options) for sign in (whole, streamed)}
    assert len(hedged - {case["signature"]}) == 2
    for public in key.public_key(), key.public_key().prepare():
        for verify in verify_whole, verify_streamed:
            for signature in *hedged, case["signature"]:
                verify(public, signature, message, **options)
            with pytest.raises(InvalidSignature):
                verify(public, case["signature"], message + b"!", **options)


@pytest.mark.parametrize("protected", [False, True])
@pytest.mark.parametrize("options", [{}, {"context": b"odd"}, {"prehash": True}])
def test_any_change_between_the_passes_is_refused(protected, options):
    key, message = Ed25519PrivateKey(KEY, protected=protected), bytes(150) + b"\1" + bytes(9)
    changed = [message[:at] + b"\2" + message[at + 1 :] for at in range(len(message))]
    changed += [message[:size] for size in (0, 144, 150, 159)]
    changed += [message + b"\0", message + b"\1", bytes(16) + message, message[::-1]]
    for again in changed:
        with pytest.raises(ValueError, match="message changed"):
            streamed(key, message, again, **options)


def test_only_plain_ed25519ph_signs_in_one_pass():
    key = Ed25519PrivateKey(KEY)
    assert feed(key.signer(prehash=True), b"log", 1).sign() == whole(key, b"log", b"", True)
    protected = Ed25519PrivateKey(KEY, protected=True)
    for signer in key.signer(), protected.signer(prehash=True):
        with pytest.raises(Error, match="twice"):
            feed(signer, b"log", 1).sign()
        with pytest.raises(AlreadyFinalized):
            signer.update(b"log")


def test_a_protected_key_gets_fresh_shares_for_each_signature():
    key, pairs = Ed25519PrivateKey(KEY, protected=True), set()
    for sign in whole, streamed, whole:
        sign(key, b"")
        pairs.add(key._pair)
    assert len(pairs) == 3


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy, pickle.dumps])
def test_a_stream_is_never_duplicated(duplicate):
    key = Ed25519PrivateKey(KEY)
    signer, verifier = feed(key.signer(), b"log", 1), key.public_key().verifier(key.sign(b"log"))
    signer.rewind()
    for stream in signer, verifier:
        with pytest.raises(TypeError, match=r"cannot copy or pickle a (signer|verifier)"):
            duplicate(stream)
    feed(verifier, b"log", 1).verify()
    assert feed(signer, b"log", 1).sign() == key.sign(b"log")
