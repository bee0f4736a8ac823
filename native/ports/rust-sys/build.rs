//! Compiles the library's C and assembly. Paths are from the top of the library.

use std::env;

const ASK_ABOUT_DSP: &str = "On this target the DSP extension is optional, and the fast kernels \
    need it. Give the dependency ed25519m4 `features = [\"dsp\"]` if your chip has it, as most do, \
    or `features = [\"no-dsp\"]` for kernels that run without it and are several times slower.";

/// Whether the compiler will use the DSP extension, with the user's `CFLAGS` too.
fn uses_dsp(build: &cc::Build) -> bool {
    let mut compiler = build.get_compiler().to_command();
    let macros = compiler.args(["-E", "-dM", "include/ed25519m4.h"]).output();
    // A compiler that does not run is no reason to ask: compiling will report it.
    macros
        .ok()
        .filter(|x| x.status.success())
        .is_none_or(|x| String::from_utf8_lossy(&x.stdout).contains("__ARM_FEATURE_DSP"))
}

fn main() {
    let mut build = cc::Build::new();
    // Either guess would be wrong for some chips. A warning would not do, since Cargo hides those
    // of a dependency from Git.
    if env::var("TARGET").unwrap().starts_with("thumbv8m.main") && !cfg!(feature = "no-dsp") {
        if cfg!(feature = "dsp") {
            build.flag("-march=armv8-m.main+dsp");
        } else if !uses_dsp(&build) {
            println!("cargo::error={ASK_ABOUT_DSP}");
            return;
        }
    }
    let is_arm = env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "arm");
    let sources = if is_arm {
        "src/**/*.[cS]"
    } else {
        "src/**/*.c"
    };
    build.files(glob::glob(sources).unwrap().map(Result::unwrap));
    // Unoptimized, the library is slow and needs more stack than its manual says.
    let for_size = env::var("OPT_LEVEL").is_ok_and(|level| level == "s" || level == "z");
    build.opt_level_str(if for_size { "s" } else { "2" });
    build.include("include").compile("ed25519m4");
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-changed=include");
}
