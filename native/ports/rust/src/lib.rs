//! Ed25519 and X25519 for Arm Cortex-M4, with no heap and no `std`.
//!
//! ```
//! use ed25519m4::{Keypair, Signer, SigningKey, Verifier};
//!
//! let seed = [7; 32]; // take yours from a true random number generator
//! let key = SigningKey::from_bytes(&seed);
//! let signature = key.sign(b"firmware");
//! assert!(key.verifying_key().verify(b"firmware", &signature).is_ok());
//! ```
//!
//! Secrets are zeroized when they are dropped. Moving a value may leave a copy that nothing wipes,
//! so keep a key in one place and pass references to it.
#![no_std]
#![deny(missing_docs)]

pub mod group;
mod signing;
mod verifying;
pub mod x25519;

use core::ffi::c_int;
pub use ed25519::Signature;
pub use ed25519::signature::{self, Error, Keypair, Signer, Verifier};
use ed25519m4_sys as ffi;
pub use signing::{SigningKey, StreamSigner};
pub use verifying::{StreamVerifier, Verdict, VerifyingKey};

/// What a protected call hides its secrets with: secret, random, and fresh for each call.
pub type Entropy = [u8; 128];

fn result(status: c_int) -> Result<(), Error> {
    if status == 0 {
        Ok(())
    } else {
        Err(Error::new())
    }
}

/// A glitch can forge a protected call's status, but leaves its output right or all zeros.
fn protected_result(status: c_int, output: &[u8]) -> Result<(), Error> {
    // The output may be secret, so the search must not stop at the first byte that is not zero.
    let bits = output
        .iter()
        .fold(0, |bits, byte| core::hint::black_box(bits | byte));
    result(status | c_int::from(bits == 0))
}

#[test]
fn zeros_are_an_error_whatever_the_status() {
    assert!(protected_result(0, &[0, 0]).is_err());
    assert!(protected_result(-4, &[0, 1]).is_err());
    assert!(protected_result(0, &[0, 1]).is_ok());
}
