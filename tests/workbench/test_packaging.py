"""A wheel, an sdist and a git URL each install outside the checkout, and run `bench`."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest
from support import CHECKOUT, in_long_run

MOVED = "ed25519m4/native/src/moved.c"

HOST_CHECK = """
import hashlib
from ed25519m4.backends import open_backend
digest = bytearray(64)
open_backend("host").call("ed25519m4_sha512", digest, b"abc", 3)
assert digest == hashlib.sha512(b"abc").digest()
"""

FIRST_SIGNATURE = """
import sys
from ed25519m4 import Ed25519PrivateKey
key = Ed25519PrivateKey.generate()
key.public_key().verify(key.sign(b"abc"), b"abc")
slow = {"pycparser", "ed25519m4.reference", "ed25519m4.build.toolchain"} & set(sys.modules)
assert not slow, slow
"""


def run(*command, cwd, **environment):
    # The checkout on PYTHONPATH would hide what was installed.
    environment = os.environ | {"PYTHONPATH": ""} | environment
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def distributions(tmp_path_factory):
    """What to hand to pip, made from a copy of the working tree."""
    copy = tmp_path_factory.mktemp("distributions") / "project"
    untracked = shutil.ignore_patterns(".git", ".venv", ".nox", ".*_cache", "*.egg-info", "dist")
    shutil.copytree(CHECKOUT, copy, symlinks=True, ignore=untracked)
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Copy"]):
        run("git", *identity, *words, cwd=copy)
    # Where an earlier `pip install .` would have left a source that has since moved.
    earlier = copy / f"build/lib.{sysconfig.get_platform()}-{sys.implementation.cache_tag}"
    (earlier / MOVED).parent.mkdir(parents=True, exist_ok=True)
    (earlier / MOVED).touch()
    run(sys.executable, "-m", "build", "--no-isolation", "--sdist", "--wheel", cwd=copy)
    (wheel,), (sdist,) = copy.glob("dist/*.whl"), copy.glob("dist/*.tar.gz")
    return {"wheel": wheel, "sdist": sdist, "git": f"git+{copy.as_uri()}"}


@pytest.mark.parametrize("kind", ["wheel", *in_long_run("sdist", "git")])
def test_installs_and_runs(distributions, tmp_path, kind):
    venv.create(tmp_path, symlinks=True)
    python, (site,) = tmp_path / "bin/python", tmp_path.glob("lib/python*/site-packages")
    # This lends our dependencies, but not our editable install, whose own .pth is not read.
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    offline = ("--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir")
    install = ("-m", "pip", "install", "--ignore-installed", *offline, distributions[kind])
    run(python, *install, cwd=tmp_path)

    top_level = {path.name for path in site.iterdir() if path.suffix not in (".pth", ".dist-info")}
    assert top_level == {"ed25519m4"}
    assert (site / "ed25519m4/py.typed").is_file()
    assert not (site / MOVED).exists()
    # Once installed, neither the meter nor the host backend needs a host compiler.
    bench = (tmp_path / "bin/ed25519m4", "bench", "--json", "--samples", "1")
    report = json.loads(run(*bench, cwd=tmp_path, CC="no-compiler"))
    assert report["operations"]["verify"]["cycles"] > 100_000
    run(python, "-c", HOST_CHECK, cwd=tmp_path, CC="no-compiler")
    run(python, "-c", FIRST_SIGNATURE, cwd=tmp_path, CC="no-compiler")
    with pytest.raises(AssertionError, match="run it at the top of one"):
        run(python, "-m", "ed25519m4.tables", cwd=tmp_path)
