//! Prints a key, signatures, verdicts, shared secrets and a point, for check_rust.py to compare.
#![no_std]
#![no_main]

use cortex_m_semihosting::{debug, hprintln};
use ed25519m4::group::{Ristretto, Scalar};
use ed25519m4::x25519::SecretKey;
use ed25519m4::{Keypair, Signer, SigningKey, Verifier};
use panic_semihosting as _;

#[cortex_m_rt::entry]
fn main() -> ! {
    let key = SigningKey::from_bytes(&[1; 32]);
    let (public, signature) = (key.verifying_key(), key.sign(b"firmware"));
    hprintln!("{:?}\n{:?}", public.to_bytes(), signature.to_bytes());
    for message in [b"firmware", b"malware!"] {
        let pass = || {
            let mut verifier = public.verify_stream(&signature);
            message.chunks(3).for_each(|piece| verifier.update(piece));
            verifier
        };
        let verdicts = [
            public.verify(message, &signature).is_ok(),
            public.verify_protected(message, &signature).is_verified(),
            pass().finalize_and_verify().is_ok(),
            pass().finalize_protected(pass()).is_verified(),
        ];
        hprintln!("{:?}", verdicts);
    }
    let peer = SecretKey::from_bytes(&[3; 32]).public_key();
    let secret = SecretKey::from_bytes(&[2; 32]);
    let entropy = core::array::from_fn(|i| (i * 37) as u8);
    for shared in [
        secret.diffie_hellman(&peer),
        secret.diffie_hellman_protected(&peer, &entropy),
    ] {
        hprintln!("{:?}", shared.unwrap().as_bytes());
    }
    let product = Scalar::from(7) * Ristretto::from_uniform(&[4; 64]);
    hprintln!("{:?}", product.to_bytes());

    let mut key = SigningKey::empty();
    key.derive_protected(&[1; 32], &entropy).unwrap();
    key.refresh(&entropy).unwrap();
    let streamed = key.sign_stream_protected(&entropy, |signer| {
        b"firmware".chunks(3).for_each(|piece| signer.update(piece));
        Ok(())
    });
    for hedged in [key.sign_protected(b"firmware", &entropy), streamed] {
        hprintln!("{:?}", hedged.unwrap().to_bytes());
    }
    debug::exit(debug::EXIT_SUCCESS);
    unreachable!()
}
