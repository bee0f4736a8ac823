//! The crate beside ed25519-dalek and x25519-dalek, on the project's edge cases.

use ed25519m4::x25519::SecretKey;
use ed25519m4::{
    Entropy, Error, Keypair, Signature, Signer, SigningKey, StreamSigner, StreamVerifier, Verifier,
    VerifyingKey,
};
use serde_json::Value;
use std::mem::MaybeUninit;

fn cases(section: &str) -> Vec<Value> {
    let document: Value = serde_json::from_str(include_str!("../../edge-cases.json")).unwrap();
    let cases = document[section].as_array().unwrap().clone();
    assert!(!cases.is_empty());
    cases
}

fn bytes<T: TryFrom<Vec<u8>>>(case: &Value, field: &str) -> T {
    hex::decode(case[field].as_str().unwrap())
        .unwrap()
        .try_into()
        .ok()
        .unwrap()
}

fn entropy(start: u8) -> Entropy {
    std::array::from_fn(|i| (i as u8).wrapping_mul(37).wrapping_add(start))
}

/// Gives a signer the message, in pieces of another length at each pass.
fn pieces(message: &[u8]) -> impl FnMut(&mut StreamSigner) -> Result<(), Error> {
    let mut length = 0;
    move |signer| {
        length += 7;
        message
            .chunks(length)
            .for_each(|piece| signer.update(piece));
        Ok(())
    }
}

fn streamed(key: &VerifyingKey, message: &[u8], signature: &Signature) -> StreamVerifier {
    let mut verifier = key.verify_stream(signature);
    message.chunks(3).for_each(|piece| verifier.update(piece));
    verifier
}

#[test]
fn keys_and_signatures_are_daleks() {
    for case in cases("sign") {
        let (seed, message): ([u8; 32], Vec<u8>) = (bytes(&case, "seed"), bytes(&case, "message"));
        let ours = SigningKey::from_bytes(&seed);
        let theirs = ed25519_dalek::SigningKey::from_bytes(&seed);
        assert_eq!(
            ours.verifying_key().to_bytes(),
            theirs.verifying_key().to_bytes()
        );
        assert_eq!(ours.sign(&message), theirs.sign(&message));
        assert_eq!(
            ours.sign_stream(pieces(&message)).unwrap(),
            theirs.sign(&message)
        );
    }
}

#[test]
fn protected_keys_are_daleks_and_their_signatures_are_hedged() {
    for case in cases("sign") {
        let (seed, message): ([u8; 32], Vec<u8>) = (bytes(&case, "seed"), bytes(&case, "message"));
        let theirs = ed25519_dalek::SigningKey::from_bytes(&seed);
        let mut ours = SigningKey::empty();
        ours.derive_protected(&seed, &entropy(1)).unwrap();
        ours.refresh(&entropy(2)).unwrap();
        assert_eq!(
            ours.verifying_key().to_bytes(),
            theirs.verifying_key().to_bytes()
        );
        assert_eq!(ours.sign(&message), theirs.sign(&message));

        let signatures = [
            ours.sign(&message),
            ours.sign_protected(&message, &entropy(3)).unwrap(),
            ours.sign_protected(&message, &entropy(4)).unwrap(),
            ours.sign_stream_protected(&entropy(5), pieces(&message))
                .unwrap(),
            ours.sign_stream_protected(&entropy(6), pieces(&message))
                .unwrap(),
        ];
        for (i, signature) in signatures.iter().enumerate() {
            theirs.verify_strict(&message, signature).unwrap();
            assert!(!signatures[..i].contains(signature));
        }
    }
}

#[test]
fn an_empty_key_signs_nothing() {
    let mut key = SigningKey::empty();
    assert!(key.refresh(&entropy(1)).is_err());
    assert!(key.try_sign(b"a").is_err());
    assert!(key.sign_protected(b"a", &entropy(2)).is_err());
    assert!(key.sign_stream(pieces(b"a")).is_err());
    assert!(
        key.sign_stream_protected(&entropy(3), pieces(b"a"))
            .is_err()
    );
}

#[test]
fn a_stream_that_changes_or_fails_is_not_signed() {
    let key = SigningKey::from_bytes(&[1; 32]);
    // What each pass reads. None is a failure, where the other pass reads nothing too.
    let (a, b, nothing) = (Some("a"), Some("b"), Some(""));
    for passes in [[a, b], [None, nothing], [nothing, None]] {
        let read = || {
            let mut passes = passes.into_iter();
            move |signer: &mut StreamSigner| {
                signer.update(passes.next().unwrap().ok_or_else(Error::new)?.as_bytes());
                Ok(())
            }
        };
        assert!(key.sign_stream(read()).is_err());
        assert!(key.sign_stream_protected(&entropy(1), read()).is_err());
    }
}

#[test]
fn a_protected_verdict_needs_both_passes() {
    let key = SigningKey::from_bytes(&[1; 32]);
    let signature = key.sign(b"good");
    let pass = |message| streamed(&key.verifying_key(), message, &signature);
    assert!(
        !pass(b"good")
            .finalize_protected(pass(b"evil"))
            .is_verified()
    );
    assert!(
        !pass(b"evil")
            .finalize_protected(pass(b"good"))
            .is_verified()
    );
    assert_eq!(
        nonzero_bytes(pass(b"good").finalize_protected(pass(b"good"))),
        (4, 0)
    );
}

#[test]
fn verdicts_are_those_of_verify_strict() {
    for case in cases("verify") {
        let (key, message): ([u8; 32], Vec<u8>) =
            (bytes(&case, "public_key"), bytes(&case, "message"));
        let signature = Signature::from_bytes(&bytes(&case, "signature"));
        let public = VerifyingKey::from_bytes(&key);
        let ours = public.verify(&message, &signature).is_ok();
        let pass = || streamed(&public, &message, &signature);
        let other_forms = [
            pass().finalize_and_verify().is_ok(),
            pass().finalize_protected(pass()).is_verified(),
            public.verify_protected(&message, &signature).is_verified(),
        ];
        assert_eq!(other_forms, [ours; 3], "{}", case["name"]);
        let theirs = ed25519_dalek::VerifyingKey::from_bytes(&key)
            .and_then(|key| key.verify_strict(&message, &signature));
        assert_eq!(case["valid"], ours, "{}", case["name"]);
        assert_eq!(theirs.is_ok(), ours, "{}", case["name"]);
    }
    for case in cases("public_keys") {
        let key = VerifyingKey::from_bytes(&bytes(&case, "public_key"));
        assert_eq!(case["valid"], key.check().is_ok(), "{}", case["name"]);
    }
}

#[test]
fn shared_secrets_are_daleks() {
    for case in cases("x25519") {
        let peer = bytes(&case, "peer");
        for secret in [bytes(&case, "secret"), [0; 32]] {
            let key = SecretKey::from_bytes(&secret);
            let base = x25519_dalek::X25519_BASEPOINT_BYTES;
            assert_eq!(key.public_key(), x25519_dalek::x25519(secret, base));
            let ours = key
                .diffie_hellman(&peer)
                .ok()
                .map(|shared| *shared.as_bytes());
            let theirs = x25519_dalek::x25519(secret, peer);
            assert_eq!(
                ours,
                (theirs != [0; 32]).then_some(theirs),
                "{}",
                case["name"]
            );

            assert_eq!(
                key.public_key_protected(&entropy(1)).unwrap(),
                key.public_key()
            );
            let protected = key.diffie_hellman_protected(&peer, &entropy(2));
            let expected = ours.filter(|_| case["on_twist"] == false);
            assert_eq!(
                protected.ok().map(|shared| *shared.as_bytes()),
                expected,
                "{}",
                case["name"]
            );
        }
    }
}

/// How many of a value's bytes are not zero, before and after it is dropped.
fn nonzero_bytes<T>(value: T) -> (usize, usize) {
    let mut place = MaybeUninit::new(value);
    let start = place.as_mut_ptr();
    // SAFETY: the types have no padding, and their storage outlives the drop.
    let count = || {
        (0..size_of::<T>())
            .filter(|&i| unsafe { start.cast::<u8>().add(i).read_volatile() } != 0)
            .count()
    };
    let before = count();
    unsafe { start.drop_in_place() };
    (before, count())
}

#[test]
fn dropping_wipes_every_secret() {
    let key = SecretKey::from_bytes(&[1; 32]);
    let (before, after) = nonzero_bytes(key.diffie_hellman(&[2; 32]).unwrap());
    assert!(before > 24 && after == 0);
    assert_eq!(nonzero_bytes(key), (32, 0));

    let key = SigningKey::from_bytes(&[1; 32]);
    let public = key
        .verifying_key()
        .to_bytes()
        .iter()
        .filter(|&&byte| byte != 0)
        .count();
    let (before, after) = nonzero_bytes(key);
    assert!(before > 96 && after == public);
}
