"""The project's checks. They run in the current environment, which tests/run prepares."""

import os
import sys
from itertools import product
from pathlib import Path

import nox

nox.options.default_venv_backend = "none"


def python(session, *arguments):
    session.run(sys.executable, *arguments)


def c_sources():
    """The C that is written by hand."""
    folders = map(Path, ("native", "ed25519m4", "tests", "tools"))
    found = {path.resolve() for folder in folders for path in folder.rglob("*.[ch]")}
    return sorted(str(path.relative_to(Path.cwd())) for path in found if "tables" not in path.parts)


@nox.session(name="format")
def check_format(session):
    """Check the formatting; `-- --fix` rewrites it."""
    fix = "--fix" in session.posargs
    python(session, "-m", "ruff", "format", *([] if fix else ["--check"]))
    clang_format = Path(sys.executable).with_name("clang-format")
    mode = ["-i"] if fix else ["--dry-run", "--Werror"]
    session.run(clang_format, *mode, *c_sources(), log=False)


@nox.session
def lint(session):
    """Lint the Python."""
    python(session, "-m", "ruff", "check")


@nox.session
def types(session):
    """Check the annotations."""
    python(session, "-m", "mypy")


@nox.session
def tests(session):
    """Run the tests on every core; arguments after `--` go to pytest."""
    python(session, "-m", "pytest", "-n", "auto", "--dist", "loadfile", *session.posargs)


@nox.session(default=False)
def quick(session):
    """Lint, and run the reference's tests and the main checks of the default build, in a minute."""
    lint(session)
    python(session, "-m", "pytest", "-n", "auto", "@tests/quick.txt", *session.posargs)


@nox.session(default=False)
def every_build(session):
    """Run the tests with their whole matrices of compilers, flags, profiles and cores."""
    session.env["ED25519M4_EVERY_BUILD"] = "1"
    tests(session)


@nox.session(default=False)
def record(session):
    """Record the modelled figures, and write the pages of docs/ that show them."""
    python(session, "-m", "tools.figures.record")


@nox.session(default=False)
def wolfcrypt(session):
    """Measure wolfCrypt's Thumb-2 code beside ours (needs cargo); `-- --record` keeps it."""
    python(session, "-m", "tools.figures.wolfcrypt", *session.posargs)


@nox.session(default=False)
def libsodium(session):
    """Measure libsodium's group calls beside the port's (needs cargo); `-- --record` keeps it."""
    python(session, "-m", "tools.figures.libsodium", *session.posargs)


@nox.session(default=False)
def monocypher(session):
    """Measure Monocypher on each core, and record that (needs cargo)."""
    python(session, "-m", "tools.figures.monocypher")


@nox.session(default=False)
def builds(session):
    """Fuzz every profile with both compilers, every kernel set, and a spread of options."""
    python(
        session,
        "-m",
        "pytest",
        "-n",
        "auto",
        "tests/differential/check_builds.py",
        *session.posargs,
    )


@nox.session(default=False)
def mutants(session):
    """Plant wrong instructions in the assembly, and see how many the fuzzer finds."""
    python(session, "-m", "ed25519m4.checks.fuzz.mutants", *session.posargs)


@nox.session(default=False)
def proofs(session):
    """Prove the assembly of every profile with both compilers, for the M4, M3 and M0+."""
    profiles = "default", "cacheless", "paper", "small"
    builds = [*product(profiles, ["cortex-m4"])]
    builds += product(("default", "small"), ("cortex-m3", "cortex-m0plus"))
    for (profile, cpu), compiler in product(builds, ("gcc", "clang")):
        options = "--profile", profile, "--cpu", cpu, "--compiler", compiler
        python(session, "-m", "ed25519m4", "prove", *options, *session.posargs)


@nox.session(default=False)
def proof_mutants(session):
    """Plant wrong instructions in the assembly, and see that the prover refuses them."""
    command = ("-m", "ed25519m4.checks.prove.mutants", *session.posargs)
    for profile in "default", "small", "cacheless":
        python(session, *command, "--profile", profile)
    python(session, *command, "--cpu", "cortex-m3")


@nox.session(default=False)
def host(session):
    """Time the key classes on this machine, beside PyNaCl."""
    python(session, "-m", "tools.figures.host")


@nox.session(default=False)
def leakage(session):
    """Run the full TVLA campaigns, and write the plots and the tables of docs/security.md."""
    python(session, "-m", "tools.figures.tvla_figures")


@nox.session(default=False)
def glitches(session):
    """Sample all faults in 16 builds, and try every skip and wrong return in two of them."""
    command = ("-m", "ed25519m4", "glitch", *session.posargs)
    checks = "tests/glitch/check_near_returns.py", "tests/glitch/check_defences.py"
    python(session, "-m", "pytest", "-n", "auto", *checks)
    profiles = "default", "cacheless", "paper", "small"
    for profile, compiler, level in product(profiles, ("gcc", "clang"), ("s", "2")):
        python(session, *command, "--profile", profile, "--compiler", compiler, "-O", level)
    for kind, profile in product(("return", "skip"), ("default", "small")):
        python(session, *command, "--profile", profile, "--faults", kind, "--visits", "32")


@nox.session(default=False)
def random_builds(session):
    """Run `check` on 30 random builds; `-- --first N --count N` runs a part."""
    python(session, "-m", "tools.random_builds", *session.posargs)


@nox.session(default=False)
def cores(session):
    """Run the constant-time check on every build for the Cortex-M0, M0+, M23 and M3."""
    session.env["ED25519M4_EVERY_BUILD"] = "1"
    python(session, "-m", "pytest", "tests/cores/test_safe_builds.py", *session.posargs)


@nox.session(default=False)
def mbedtls(session):
    """Test the PSA driver inside Mbed TLS on an emulated core, with TLS 1.3 (needs cargo)."""
    python(session, "-m", "pytest", "-s", "tests/firmware/check_mbedtls.py", *session.posargs)


@nox.session(default=False)
def rust(session):
    """Test the crate beside dalek, and for thumbv7em on QEMU (needs micromamba)."""
    prefix = session.cache_dir.resolve() / "rust"
    if not (prefix / "lib/rustlib/src").is_dir():
        source = "--override-channels", "--channel", "conda-forge"
        session.run("micromamba", "create", "-qy", "--prefix", prefix, *source, "rust", "rust-src")
    session.env["PATH"] = f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"
    python(session, "-m", "pytest", "tests/firmware/check_rust.py", *session.posargs)


@nox.session(default=False)
def synthesis(session):
    """Synthesize the FPGA cores and route the light one; check the targets and docs/fpga.md."""
    python(session, "-m", "pytest", "tests/fpga/check_synthesis.py", *session.posargs)


@nox.session(default=False)
def fpga_fuzz(session):
    """Fuzz every FPGA core, with each adder, for 1,000 cases; arguments go to `fpga fuzz`."""
    wide = [[core, "--adder", x] for core in ("balanced", "fast") for x in ("ripple", "compact")]
    for core in ["light"], *wide:
        for protection in [], ["--protected"]:
            command = ("-m", "ed25519m4", "fpga", "fuzz", *core, *protection, "--cases", "1000")
            python(session, *command, *session.posargs)
