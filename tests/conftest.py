"""Fixtures that the whole suite shares."""

import gc
import json
import os
import re
import shutil
import signal
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import in_long_run

from ed25519m4.backends import BACKENDS, open_backend
from ed25519m4.build import NATIVE
from ed25519m4.profiles import PROFILES

# Each core has a test to run already, so further threads and processes only cost their start.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
if "PYTEST_XDIST_WORKER" in os.environ and not in_long_run(True):
    os.cpu_count = lambda: 1
gc.set_threshold(100_000)

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def cctv():
    """C2SP's Ed25519 edge cases as a list of dicts, from the folder that ED25519M4_CCTV names."""
    folder = os.environ.get("ED25519M4_CCTV")
    if not folder:
        pytest.skip("ED25519M4_CCTV does not name a folder with ed25519vectors.json")
    return json.loads(Path(folder, "ed25519vectors.json").read_text())


@pytest.fixture
def planted(tmp_path):
    """`planted(file, old, new)` edits a copy of the library, and gives it with the `file:line`.

    `old` is sought in the code alone, so no edit to a comment or to spacing can move or lose it.
    """
    source = shutil.copytree(NATIVE, tmp_path / "edited library")

    def plant(file, old, new, every=False):
        text = (source / file).read_text()
        code = re.sub(r"(?s)/\*.*?\*/", lambda x: re.sub(".", " ", x[0]), text)
        words = re.split(r"(?<=\S)\s+(?=\S)", old)
        found = [*re.finditer(r"\s+".join(map(re.escape, words)), code)][: None if every else 1]
        assert found, f"{file} has no {old!r}"
        for each in reversed(found):
            text = text[: each.start()] + new + text[each.end() :]
        (source / file).write_text(text)
        return source, f"{file}:{len((code[: found[0].start()] + '.').splitlines())}"

    return plant


@pytest.fixture(scope="session")
def backends():
    """`backends(name, profile, **build)` opens each backend once. A profile may be a name."""
    with ExitStack() as opened:

        @cache
        def get(name, profile="default", **build):
            return opened.enter_context(open_backend(name, PROFILES.get(profile, profile), **build))

        yield get


@pytest.fixture(scope="session", params=BACKENDS)
def backend(request, backends):
    """Each backend in turn, with the default profile."""
    return backends(request.param)


@pytest.fixture(scope="session", params=[name for name in BACKENDS if name != "reference"])
def native_backend(request, backends):
    """Each backend that runs the native core, with the default profile."""
    return backends(request.param)
