"""Properties of the native core, on inputs that Hypothesis chooses without the fuzzer's help."""

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey
from hypothesis import given
from hypothesis import strategies as st

from ed25519m4.calls.caller import OUT, Caller
from ed25519m4.reference.field import P

secrets = st.binary(min_size=32, max_size=32)
entropies = st.binary(min_size=128, max_size=128)
messages = st.binary(max_size=300)
placements = st.integers(0, 2**64)
words = st.sampled_from([0, 1, 2**31 - 1, 2**31, 2**32 - 1]) | st.integers(0, 2**32 - 1)
elements = st.lists(words, min_size=8, max_size=8).map(
    lambda limbs: min(2 * P, sum(limb << 32 * i for i, limb in enumerate(limbs)))
)


@given(secrets, messages, placements)
def test_signatures_are_pycas(native_backend, seed, message, placement):
    call, theirs = Caller(native_backend, placement), Ed25519PrivateKey.from_private_bytes(seed)
    key, public_key = call("ed25519m4_keygen", OUT, OUT, seed)
    assert public_key == theirs.public_key().public_bytes_raw()
    assert call("ed25519m4_sign", OUT, key, message, len(message)) == [0, theirs.sign(message)]


@given(secrets, messages, st.integers(0, 511))
def test_no_bit_of_a_signature_is_free(native_backend, seed, message, bit):
    call, key = Caller(native_backend), Ed25519PrivateKey.from_private_bytes(seed)
    signature = int.from_bytes(key.sign(message), "little")
    rest = (key.public_key().public_bytes_raw(), message, len(message))
    assert call("ed25519m4_verify", signature, *rest) == [0]
    assert call("ed25519m4_verify", signature ^ 1 << bit, *rest) == [-1]


@given(secrets.filter(any), secrets.filter(any), entropies, placements)
def test_both_sides_share_pycas_secret(native_backend, ours, theirs, entropy, placement):
    call = Caller(native_backend, placement)
    key, peer = map(X25519PrivateKey.from_private_bytes, (ours, theirs))
    expected = [0, key.exchange(peer.public_key())]
    public_keys = [call("ed25519m4_x25519_public", OUT, secret)[1] for secret in (ours, theirs)]
    assert call("ed25519m4_x25519", OUT, ours, public_keys[1]) == expected
    assert call("ed25519m4_x25519_protected", OUT, theirs, public_keys[0], entropy) == expected


@given(secrets, messages, entropies)
def test_repeated_entropy_never_repeats_a_nonce(native_backend, seed, message, entropy):
    call = Caller(native_backend)
    _, key, _ = call("ed25519m4_keygen_protected", OUT, OUT, seed, entropy)
    commitments = set()
    for text in message, message + b"\0":
        _, signature = call("ed25519m4_sign_protected", OUT, key, text, len(text), entropy)
        Ed25519PrivateKey.from_private_bytes(seed).public_key().verify(signature, text)
        commitments.add(signature[:32])
    assert len(commitments) == 2


@given(elements, elements)
def test_results_of_field_kernels_are_good_inputs(native_backend, a, b):
    def kernel(name, *inputs):
        return Caller(native_backend)(f"em4_fe_{name}", OUT, *inputs)[0]

    product = kernel("mul", kernel("add", a, b), kernel("sub", a, b))
    difference = kernel("sub", kernel("square", a, 1), kernel("square", b, 1))
    expected = ((a * a - b * b) % P).to_bytes(32, "little")
    assert kernel("freeze", product) == kernel("freeze", difference) == expected
