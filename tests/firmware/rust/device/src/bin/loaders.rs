//! Three boot loaders, in which check_rust.py skips instructions. It calls them directly.
#![no_std]
#![no_main]

use core::hint::black_box;
use ed25519m4::{Signature, Verifier, VerifyingKey};
use panic_semihosting as _;

#[repr(C)]
struct Slot {
    key: [u8; 32],
    signature: [u8; 64],
    image: [u8; 8],
    /// The two steps of a boot. It takes both to start the image.
    steps: [u32; 2],
}

impl Slot {
    #[inline(always)]
    fn claim(&self) -> (VerifyingKey, Signature) {
        (
            VerifyingKey::from_bytes(&self.key),
            Signature::from_bytes(&self.signature),
        )
    }

    #[inline(always)]
    fn boot(&mut self, is_verified: impl Fn() -> bool) {
        if is_verified() {
            take_step(&mut self.steps[0]);
            if is_verified() {
                take_step(&mut self.steps[1]);
            }
        }
    }
}

#[inline(never)]
fn take_step(step: &mut u32) {
    *black_box(step) = 1;
}

#[unsafe(no_mangle)]
extern "C" fn plain(slot: &mut Slot) {
    let (key, signature) = slot.claim();
    let result = key.verify(&slot.image, &signature);
    slot.boot(|| result.is_ok());
}

#[unsafe(no_mangle)]
extern "C" fn protected(slot: &mut Slot) {
    let (key, signature) = slot.claim();
    let verdict = key.verify_protected(&slot.image, &signature);
    slot.boot(|| verdict.is_verified());
}

#[unsafe(no_mangle)]
extern "C" fn streamed(slot: &mut Slot) {
    let (key, signature) = slot.claim();
    let (mut first, mut second) = (key.verify_stream(&signature), key.verify_stream(&signature));
    first.update(&slot.image);
    second.update(&slot.image);
    let verdict = first.finalize_protected(second);
    slot.boot(|| verdict.is_verified());
}

#[cortex_m_rt::entry]
fn main() -> ! {
    loop {
        black_box([plain, protected, streamed]);
    }
}
