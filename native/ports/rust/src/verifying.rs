//! Ed25519 public keys, and verifying.

use crate::{Error, Signature, Verifier, ffi, result};
use zeroize::Zeroize;

/// An Ed25519 public key.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VerifyingKey([u8; 32]);

impl VerifyingKey {
    /// Takes any 32 bytes, at no cost. A weak or malformed key verifies nothing.
    pub const fn from_bytes(bytes: &[u8; 32]) -> Self {
        Self(*bytes)
    }

    /// The key's encoding.
    pub const fn to_bytes(&self) -> [u8; 32] {
        self.0
    }

    /// Succeeds for the canonical encoding of a point of prime order, as every honest key is.
    pub fn check(&self) -> Result<(), Error> {
        result(ffi::ed25519m4_check_public_key(&self.0))
    }

    /// Verifies twice, so that no single glitch gives a forgery the good verdict.
    // Inlined, so that no code of Rust's lies between the caller and the C, for a glitch to strike.
    #[inline(always)]
    pub fn verify_protected(&self, message: &[u8], signature: &Signature) -> Verdict {
        let (start, length) = (message.as_ptr(), message.len());
        // SAFETY: the pointer and the length are those of one slice.
        Verdict(unsafe {
            ffi::ed25519m4_verify_protected(&signature.to_bytes(), &self.0, start, length)
        })
    }

    /// Starts to verify a message that comes in pieces.
    pub fn verify_stream(&self, signature: &Signature) -> StreamVerifier {
        let mut verifier = StreamVerifier(ffi::Verifier::WIPED);
        ffi::ed25519m4_verify_init(&mut verifier.0, &signature.to_bytes(), &self.0);
        verifier
    }
}

impl Verifier<Signature> for VerifyingKey {
    /// Gives the verdicts of libsodium, and of ed25519-dalek's `verify_strict`.
    fn verify(&self, message: &[u8], signature: &Signature) -> Result<(), Error> {
        // SAFETY: the pointer and the length are those of one slice.
        result(unsafe {
            ffi::ed25519m4_verify(
                &signature.to_bytes(),
                &self.0,
                message.as_ptr(),
                message.len(),
            )
        })
    }
}

/// Takes the pieces of a message, from [`VerifyingKey::verify_stream`].
///
/// It cannot be cloned, so that one pass over a message never stands for two.
///
/// ```compile_fail,E0599
/// fn copy(verifier: ed25519m4::StreamVerifier) { verifier.clone(); }
/// ```
#[must_use = "nothing is verified until it is finalized"]
pub struct StreamVerifier(ffi::Verifier);

impl StreamVerifier {
    /// Adds the next piece.
    pub fn update(&mut self, piece: &[u8]) {
        // SAFETY: the pointer and the length are those of one slice.
        unsafe { ffi::ed25519m4_verify_update(&mut self.0, piece.as_ptr(), piece.len()) }
    }

    /// Gives what `verify` would for all the pieces together.
    pub fn finalize_and_verify(mut self) -> Result<(), Error> {
        result(ffi::ed25519m4_verify_final(&mut self.0))
    }

    /// The verdict is good if both verifiers accept. Give each a pass of its own over the message,
    /// or one glitch in the reading deceives both.
    #[inline(always)]
    pub fn finalize_protected(mut self, mut second: Self) -> Verdict {
        // Each verifier keeps its half of the verdict. The statuses could be forged.
        ffi::ed25519m4_verify_final(&mut self.0);
        ffi::ed25519m4_verify_final(&mut second.0);
        Verdict(ffi::ed25519m4_verdict_protected(&mut self.0, &mut second.0))
    }
}

/// The outcome of a protected verification: a whole word, where a `Result` would be one bit.
#[must_use = "the signature may be forged"]
pub struct Verdict(ffi::Verdict);

impl Verdict {
    /// Whether the signature is good.
    ///
    /// A glitch can skip the branch on one answer, so ask again before each step that trusts the
    /// message. Each call reads the word anew, and the compiler cannot merge two of them.
    #[inline(always)]
    #[must_use]
    pub fn is_verified(&self) -> bool {
        // SAFETY: it reads through a reference.
        let word = || unsafe { core::ptr::read_volatile(&self.0.word) };
        // All calls may share one register for the constant. If a glitch leaves 0 in that, the
        // first test still refuses a forgery, whose word is 0.
        word() != 0 && word() == ffi::VERIFIED
    }
}

impl Drop for Verdict {
    /// A good word that stayed on the stack would become the next verdict, if a store is skipped.
    fn drop(&mut self) {
        self.0.word.zeroize();
    }
}
