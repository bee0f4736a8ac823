"""Puts reference/ and native/ inside the package, and compiles the C that runs on the host.

The compiled files are plain shared libraries, which cffi opens.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import unicorn
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

UNICORN = Path(unicorn.__file__).parent


class BuildUnlessEditable(build_ext):
    """An editable install compiles on demand instead, so that it follows edits to the C."""

    def finalize_options(self):
        super().finalize_options()
        if self.editable_mode:
            self.extensions = []

    def run(self):
        super().run()
        if self.extensions:
            # Reading the headers takes longer than importing the package, so it is done now.
            sys.path.insert(0, str(Path.cwd()))
            from ed25519m4.backends.declarations import declarations

            ffi = declarations(Path("native")).ffi
            ffi.set_source("ed25519m4.backends._headers", None)
            ffi.emit_python_code(str(Path(self.build_lib, "ed25519m4/backends/_headers.py")))


core = Extension(
    "ed25519m4.backends._core",
    sources=[*sorted(map(str, Path("native/src").rglob("*.c"))), "native/harness/immutable.c"],
    include_dirs=["native/include"],
    extra_compile_args=["-std=c99", "-O2", "-g0", "-fno-semantic-interposition"],
)
hooks = [
    Extension(
        ".".join((*source.parent.parts, f"_{source.stem}")),
        sources=[str(source)],
        include_dirs=[str(UNICORN / "include")],
        extra_objects=[str(path) for path in UNICORN.glob("lib/libunicorn.*2*")],
    )
    for source in sorted(Path("ed25519m4").rglob("*.c"))
    if "native" not in source.parts
]

# Setuptools would reuse build/ in the checkout. After a `git pull`, the package would then keep
# sources that have since moved, and compiled code whose headers have since changed.
with TemporaryDirectory() as scratch:
    setup(
        packages=sorted(
            {*find_packages(include=["ed25519m4*"]), "ed25519m4.reference", "ed25519m4.native"}
        ),
        package_dir={
            "ed25519m4": "ed25519m4",
            "ed25519m4.reference": "reference",
            "ed25519m4.native": "native",
        },
        package_data={
            "": ["py.typed", "*.c", "*.cpp", "*.h", "*.json"],
            "ed25519m4.native": ["**/*"],
        },
        include_package_data=False,
        ext_modules=[core, *hooks],
        options={"build": {"build_base": scratch}},
        cmdclass={"build_ext": BuildUnlessEditable},
    )
