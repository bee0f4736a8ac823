//! Links for the QEMU board that runs this target's code.

use std::{env, fs};

fn main() {
    // Arm's MPS2 with a Cortex-M33 starts in the secure state, and so at other addresses.
    let is_m33 = env::var("TARGET").unwrap().starts_with("thumbv8m");
    let (flash, ram) = if is_m33 {
        (0x1000_0000, 0x3800_0000)
    } else {
        (0, 0x2000_0000)
    };
    let memory = format!(
        "MEMORY {{ FLASH : ORIGIN = {flash}, LENGTH = 4M\n RAM : ORIGIN = {ram}, LENGTH = 2M }}"
    );
    let folder = env::var("OUT_DIR").unwrap();
    fs::write(format!("{folder}/memory.x"), memory).unwrap();
    println!("cargo::rustc-link-search={folder}");
    println!("cargo::rustc-link-arg=-Tlink.x");
}
