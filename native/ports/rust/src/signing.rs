//! Ed25519 key pairs, and signing.

use crate::{Entropy, Error, Keypair, Signature, Signer, VerifyingKey};
use crate::{ffi, protected_result, result};
use core::ptr::null;
use zeroize::{ZeroizeOnDrop, Zeroizing};

/// An Ed25519 key pair.
pub struct SigningKey {
    pair: Zeroizing<ffi::Keypair>,
    public: [u8; 32],
}

impl SigningKey {
    /// A key that signs nothing, for [`Self::derive_protected`] to fill.
    pub fn empty() -> Self {
        Self {
            pair: Zeroizing::new([0; 48]),
            public: [0; 32],
        }
    }

    /// Derives the key pair from its 32-byte seed, which it does not keep.
    pub fn from_bytes(seed: &[u8; 32]) -> Self {
        let mut key = Self::empty();
        ffi::ed25519m4_keygen(&mut key.pair, &mut key.public, seed);
        key
    }

    /// Becomes the key pair of this seed, against power analysis and glitches.
    ///
    /// The secrets are then held in two random shares. It works in place because returning a key
    /// would move it, which passes both shares through the same registers and leaves a copy.
    pub fn derive_protected(&mut self, seed: &[u8; 32], entropy: &Entropy) -> Result<(), Error> {
        let status =
            ffi::ed25519m4_keygen_protected(&mut self.pair, &mut self.public, seed, entropy);
        protected_result(status, &self.public)
    }

    /// Gives the key fresh shares. After an error it is as it was, or signs nothing.
    pub fn refresh(&mut self, entropy: &Entropy) -> Result<(), Error> {
        result(ffi::ed25519m4_refresh_keypair(&mut self.pair, entropy))
    }

    /// Signs against power analysis and glitches. The signature differs with the entropy.
    pub fn sign_protected(&self, message: &[u8], entropy: &Entropy) -> Result<Signature, Error> {
        let mut signature = [0; 64];
        let (start, length) = (message.as_ptr(), message.len());
        // SAFETY: the pointer and the length are those of one slice.
        let status = unsafe {
            ffi::ed25519m4_sign_protected(&mut signature, &self.pair, start, length, entropy)
        };
        protected_result(status, &signature)?;
        Ok(Signature::from_bytes(&signature))
    }

    /// Signs a message that comes in pieces.
    ///
    /// `read` is called twice, and gives the signer the whole message each time. Signing fails if
    /// `read` does, or if it gave other bytes the second time.
    pub fn sign_stream(
        &self,
        read: impl FnMut(&mut StreamSigner) -> Result<(), Error>,
    ) -> Result<Signature, Error> {
        let mut signer = StreamSigner(ffi::Signer::WIPED);
        // SAFETY: an empty context may be a null pointer.
        result(unsafe {
            ffi::ed25519m4_sign_init(&mut signer.0, &self.pair, ffi::PLAIN, null(), 0)
        })?;
        signer.sign(&self.pair, read)
    }

    /// [`Self::sign_stream`], against power analysis and glitches.
    pub fn sign_stream_protected(
        &self,
        entropy: &Entropy,
        read: impl FnMut(&mut StreamSigner) -> Result<(), Error>,
    ) -> Result<Signature, Error> {
        let mut signer = StreamSigner(ffi::Signer::WIPED);
        // SAFETY: an empty context may be a null pointer.
        result(unsafe {
            ffi::ed25519m4_sign_init_protected(
                &mut signer.0,
                &self.pair,
                ffi::PLAIN,
                null(),
                0,
                entropy,
            )
        })?;
        signer.sign(&self.pair, read)
    }
}

impl ZeroizeOnDrop for SigningKey {}

impl Keypair for SigningKey {
    type VerifyingKey = VerifyingKey;

    fn verifying_key(&self) -> VerifyingKey {
        VerifyingKey::from_bytes(&self.public)
    }
}

impl Signer<Signature> for SigningKey {
    /// Fails only if the key or the message was corrupted in memory.
    fn try_sign(&self, message: &[u8]) -> Result<Signature, Error> {
        let mut signature = [0; 64];
        // SAFETY: the pointer and the length are those of one slice.
        result(unsafe {
            ffi::ed25519m4_sign(&mut signature, &self.pair, message.as_ptr(), message.len())
        })?;
        Ok(Signature::from_bytes(&signature))
    }
}

/// Takes the pieces of a message, for [`SigningKey::sign_stream`].
///
/// It holds a nonce, and two signatures with one nonce give the key away. So it is only ever lent,
/// cannot be cloned, and is wiped where it lies.
///
/// ```compile_fail,E0599
/// fn copy(signer: &ed25519m4::StreamSigner) { (*signer).clone(); }
/// ```
pub struct StreamSigner(ffi::Signer);

impl StreamSigner {
    /// Adds the next piece.
    pub fn update(&mut self, piece: &[u8]) {
        // SAFETY: the pointer and the length are those of one slice.
        unsafe { ffi::ed25519m4_sign_update(&mut self.0, piece.as_ptr(), piece.len()) }
    }

    fn sign(
        &mut self,
        pair: &ffi::Keypair,
        mut read: impl FnMut(&mut Self) -> Result<(), Error>,
    ) -> Result<Signature, Error> {
        read(self)?;
        result(ffi::ed25519m4_sign_rewind(&mut self.0))?;
        read(self)?;
        let mut signature = [0; 64];
        let status = ffi::ed25519m4_sign_final(&mut signature, &mut self.0, pair);
        protected_result(status, &signature)?;
        Ok(Signature::from_bytes(&signature))
    }
}

impl Drop for StreamSigner {
    fn drop(&mut self) {
        ffi::ed25519m4_wipe_signer(&mut self.0);
    }
}
