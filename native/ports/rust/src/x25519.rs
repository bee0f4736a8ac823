//! X25519 key agreement.

use crate::{Entropy, Error, ffi, protected_result, result};
use zeroize::{ZeroizeOnDrop, Zeroizing};

/// An X25519 secret key.
pub struct SecretKey(Zeroizing<[u8; 32]>);

impl SecretKey {
    /// Takes any 32 bytes.
    pub fn from_bytes(bytes: &[u8; 32]) -> Self {
        let mut key = Self(Zeroizing::new(*bytes));
        // X25519 sets this bit anyway. Without it, the library takes 32 zeros for a wiped secret.
        key.0[31] |= 0x40;
        key
    }

    /// What to send to the peer.
    pub fn public_key(&self) -> [u8; 32] {
        let mut public_key = [0; 32];
        // Only a secret of zeros fails.
        ffi::ed25519m4_x25519_public(&mut public_key, &self.0);
        public_key
    }

    /// Fails for a peer of small order, with which the shared secret would be zeros.
    pub fn diffie_hellman(&self, peer: &[u8; 32]) -> Result<SharedSecret, Error> {
        let mut shared = SharedSecret(Zeroizing::new([0; 32]));
        result(ffi::ed25519m4_x25519(&mut shared.0, &self.0, peer))?;
        Ok(shared)
    }

    /// [`Self::public_key`], against power analysis and glitches.
    pub fn public_key_protected(&self, entropy: &Entropy) -> Result<[u8; 32], Error> {
        let mut base_point = [0; 32];
        base_point[0] = 9;
        Ok(*self.diffie_hellman_protected(&base_point, entropy)?.0)
    }

    /// [`Self::diffie_hellman`], against power analysis and glitches. It also fails for a peer on
    /// the curve's twist.
    pub fn diffie_hellman_protected(
        &self,
        peer: &[u8; 32],
        entropy: &Entropy,
    ) -> Result<SharedSecret, Error> {
        let mut shared = SharedSecret(Zeroizing::new([0; 32]));
        let status = ffi::ed25519m4_x25519_protected(&mut shared.0, &self.0, peer, entropy);
        protected_result(status, shared.as_bytes())?;
        Ok(shared)
    }
}

impl ZeroizeOnDrop for SecretKey {}

/// The result of a key agreement.
pub struct SharedSecret(Zeroizing<[u8; 32]>);

impl SharedSecret {
    /// Derive keys from these bytes with a KDF. They are not uniform enough to be a key themselves.
    pub fn as_bytes(&self) -> &[u8; 32] {
        &self.0
    }
}

impl ZeroizeOnDrop for SharedSecret {}
