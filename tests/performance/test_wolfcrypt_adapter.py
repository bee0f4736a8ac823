"""The adapter that measures wolfCrypt keeps up with our header. This needs none of wolfCrypt."""

import pytest

from ed25519m4.build import DEFAULT_CPU, NATIVE
from ed25519m4.build.toolchain import cross_toolchain, run_tool
from ed25519m4.errors import BuildError
from tools.figures.record import HERE

# Just the types that the adapter names. wolfCrypt's functions stay undeclared.
STAND_IN = """\
#include <string.h>
typedef struct { char k[32], p[32], privKeySet, pubKeySet; } ed25519_key;
typedef unsigned word32, wc_Sha512;
"""


def compile_adapter(library, folder):
    headers = folder / "wolfssl/wolfcrypt"
    headers.mkdir(parents=True)
    for name in "settings", "curve25519", "ed25519", "sha512":
        (headers / f"{name}.h").write_text(STAND_IN if name == "settings" else "")
    flags = "-fsyntax-only", "-Wno-implicit-function-declaration", f"-I{library}/include"
    compiler = cross_toolchain("gcc", DEFAULT_CPU, use_fpu=False).compiler
    run_tool([*compiler, *flags, f"-I{folder}", HERE / "wolfcrypt_adapter.c"])


def test_it_fits_the_header(tmp_path):
    compile_adapter(NATIVE, tmp_path)


def test_a_changed_call_is_noticed(planted, tmp_path):
    library, _ = planted("include/ed25519m4.h", "int ed25519m4_sign(", "void ed25519m4_sign(")
    with pytest.raises(BuildError, match=r"conflicting types for .ed25519m4_sign"):
        compile_adapter(library, tmp_path)
