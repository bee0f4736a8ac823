//! The calls of the headers in include/ that ports/rust wraps. A status is 0 for success.
#![no_std]

use core::ffi::c_int;

pub const PLAIN: u32 = 0;
pub const VERIFIED: u32 = 0x5c3a96e1;

pub type Entropy = [u8; 128];
pub type Keypair = [u32; 48];
/// An `ed25519m4_point` or an `ed25519m4_ristretto`.
pub type Element = [u32; 32];

// Only C writes to these two, and neither can be copied.
#[repr(C)]
pub struct Signer([u64; 180]);
#[repr(C)]
pub struct Verifier([u64; 63]);

impl Signer {
    pub const WIPED: Self = Self([0; 180]);
}

impl Verifier {
    pub const WIPED: Self = Self([0; 63]);
}

#[repr(C)]
pub struct Verdict {
    pub word: u32,
}

// These take only references to values of the sizes that C expects, so any call is sound.
unsafe extern "C" {
    pub safe fn ed25519m4_keygen(key: &mut Keypair, public_key: &mut [u8; 32], seed: &[u8; 32]);
    pub safe fn ed25519m4_keygen_protected(
        key: &mut Keypair,
        public_key: &mut [u8; 32],
        seed: &[u8; 32],
        entropy: &Entropy,
    ) -> c_int;
    pub safe fn ed25519m4_refresh_keypair(key: &mut Keypair, entropy: &Entropy) -> c_int;
    pub safe fn ed25519m4_check_public_key(public_key: &[u8; 32]) -> c_int;

    pub safe fn ed25519m4_sign_rewind(signer: &mut Signer) -> c_int;
    pub safe fn ed25519m4_sign_final(
        signature: &mut [u8; 64],
        signer: &mut Signer,
        key: &Keypair,
    ) -> c_int;
    pub safe fn ed25519m4_wipe_signer(signer: &mut Signer);

    pub safe fn ed25519m4_verify_init(
        verifier: &mut Verifier,
        signature: &[u8; 64],
        public_key: &[u8; 32],
    );
    pub safe fn ed25519m4_verify_final(verifier: &mut Verifier) -> c_int;
    pub safe fn ed25519m4_verdict_protected(first: &mut Verifier, second: &mut Verifier)
    -> Verdict;

    pub safe fn ed25519m4_x25519_public(public_key: &mut [u8; 32], secret: &[u8; 32]) -> c_int;
    pub safe fn ed25519m4_x25519(
        shared: &mut [u8; 32],
        secret: &[u8; 32],
        peer: &[u8; 32],
    ) -> c_int;
    pub safe fn ed25519m4_x25519_protected(
        shared: &mut [u8; 32],
        secret: &[u8; 32],
        peer: &[u8; 32],
        entropy: &Entropy,
    ) -> c_int;

    pub safe fn ed25519m4_scalar_reduce(result: &mut [u8; 32], wide: &[u8; 64]);
    pub safe fn ed25519m4_scalar_check_canonical(a: &[u8; 32]) -> c_int;
    pub safe fn ed25519m4_scalar_add(result: &mut [u8; 32], a: &[u8; 32], b: &[u8; 32]);
    pub safe fn ed25519m4_scalar_sub(result: &mut [u8; 32], a: &[u8; 32], b: &[u8; 32]);
    pub safe fn ed25519m4_scalar_mul(result: &mut [u8; 32], a: &[u8; 32], b: &[u8; 32]);
    pub safe fn ed25519m4_scalar_invert(result: &mut [u8; 32], a: &[u8; 32]) -> c_int;
    pub safe fn ed25519m4_point_decode(result: &mut Element, encoding: &[u8; 32]) -> c_int;
    pub safe fn ed25519m4_point_decode_any(result: &mut Element, encoding: &[u8; 32]) -> c_int;
    pub safe fn ed25519m4_point_from_x25519(
        result: &mut Element,
        x25519_public_key: &[u8; 32],
        sign: u32,
    ) -> c_int;
    pub safe fn ed25519m4_point_encode(encoding: &mut [u8; 32], p: &Element) -> c_int;
    pub safe fn ed25519m4_point_add(result: &mut Element, p: &Element, q: &Element) -> c_int;
    pub safe fn ed25519m4_point_sub(result: &mut Element, p: &Element, q: &Element) -> c_int;
    pub safe fn ed25519m4_point_check_equal(p: &Element, q: &Element) -> c_int;
    pub safe fn ed25519m4_point_check_prime_order(p: &Element) -> c_int;
    pub safe fn ed25519m4_point_check_not_small_order(p: &Element) -> c_int;
    pub safe fn ed25519m4_point_mul_base(result: &mut Element, a: &[u8; 32]);
    pub safe fn ed25519m4_point_mul(result: &mut Element, a: &[u8; 32], p: &Element) -> c_int;
    pub safe fn ed25519m4_point_double_mul_vartime(
        result: &mut Element,
        a: &[u8; 32],
        b: &[u8; 32],
        p: &Element,
    ) -> c_int;
    pub safe fn ed25519m4_ristretto_decode(result: &mut Element, encoding: &[u8; 32]) -> c_int;
    pub safe fn ed25519m4_ristretto_decode_any(result: &mut Element, encoding: &[u8; 32]) -> c_int;
    pub safe fn ed25519m4_ristretto_from_uniform(result: &mut Element, wide: &[u8; 64]);
    pub safe fn ed25519m4_ristretto_encode(encoding: &mut [u8; 32], p: &Element) -> c_int;
    pub safe fn ed25519m4_ristretto_add(result: &mut Element, p: &Element, q: &Element) -> c_int;
    pub safe fn ed25519m4_ristretto_sub(result: &mut Element, p: &Element, q: &Element) -> c_int;
    pub safe fn ed25519m4_ristretto_check_equal(p: &Element, q: &Element) -> c_int;
    pub safe fn ed25519m4_ristretto_mul_base(result: &mut Element, a: &[u8; 32]);
    pub safe fn ed25519m4_ristretto_mul(result: &mut Element, a: &[u8; 32], p: &Element) -> c_int;
}

// This reads as many words from `table` as `layout` says.
unsafe extern "C" {
    pub fn ed25519m4_point_mul_table(
        result: &mut Element,
        a: &[u8; 32],
        table: *const u32,
        layout: u32,
    ) -> c_int;
}

// Each of these reads `length` bytes from a pointer.
unsafe extern "C" {
    pub fn ed25519m4_sign(
        signature: &mut [u8; 64],
        key: &Keypair,
        message: *const u8,
        length: usize,
    ) -> c_int;
    pub fn ed25519m4_sign_protected(
        signature: &mut [u8; 64],
        key: &Keypair,
        message: *const u8,
        length: usize,
        entropy: &Entropy,
    ) -> c_int;
    pub fn ed25519m4_sign_init(
        signer: &mut Signer,
        key: &Keypair,
        variant: u32,
        context: *const u8,
        length: usize,
    ) -> c_int;
    pub fn ed25519m4_sign_init_protected(
        signer: &mut Signer,
        key: &Keypair,
        variant: u32,
        context: *const u8,
        length: usize,
        entropy: &Entropy,
    ) -> c_int;
    pub fn ed25519m4_sign_update(signer: &mut Signer, message: *const u8, length: usize);

    pub fn ed25519m4_verify(
        signature: &[u8; 64],
        public_key: &[u8; 32],
        message: *const u8,
        length: usize,
    ) -> c_int;
    pub fn ed25519m4_verify_protected(
        signature: &[u8; 64],
        public_key: &[u8; 32],
        message: *const u8,
        length: usize,
    ) -> Verdict;
    pub fn ed25519m4_verify_update(verifier: &mut Verifier, message: *const u8, length: usize);
}
