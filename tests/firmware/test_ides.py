"""An export, built by arduino-builder and by PlatformIO, and run on QEMU.

The tools are the real ones. Their platforms come from registries of their own, so arduino/ and
platformio/ stand in for those.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from platformio.dependencies import get_core_dependencies
from programs import SELF_TEST, boot, tool
from support import code_blocks

from ed25519m4 import __version__
from ed25519m4.build import NATIVE
from ed25519m4.build.firmware import HARNESS
from ed25519m4.export import export
from ed25519m4.image import Image
from ed25519m4.profiles import PROFILES

HERE = Path(__file__).parent
USES_THE_GROUP = """#include <ed25519m4_group.h>
int is_reduced(const uint8_t *a) { return !ed25519m4_scalar_check_canonical(a); }
"""


def test_arduino_builds_the_example_sketch(tmp_path):
    library, build = tmp_path / "libraries/ed25519m4", tmp_path / "build"
    export(library, PROFILES["default"])
    assert f"\nversion={__version__}\n" in (library / "library.properties").read_text()
    shutil.copytree(HERE / "arduino", tmp_path / "hardware/test/bare")
    build.mkdir()
    (library / "examples/SignAndVerify/group.cpp").write_text(USES_THE_GROUP)
    options = ["-hardware", "/usr/share/arduino-builder", "-hardware", tmp_path / "hardware"]
    options += ["-tools", "/usr/bin", "-libraries", library.parent, "-fqbn", "test:bare:m4"]
    options += ["-prefs", f"harness={HARNESS}", "-build-path", build]
    tool("arduino-builder", *options, library / "examples/SignAndVerify/SignAndVerify.ino")
    assert boot(build / "sketch.elf") == (0, "The signature is good.\nThe signature is bad.\n")
    assert "em4_assembly_flags" in Image(build / "sketch.elf").symbols


def test_no_header_on_a_users_include_path_has_a_common_name():
    """Arduino and PlatformIO add src/, where a config.h would hide another library's."""
    headers = [
        x for pattern in ("include/*", "src/*.h", "ports/*/*.h") for x in NATIVE.glob(pattern)
    ]
    assert [x.name for x in headers if not x.name.startswith(("ed25519m4", "em4_"))] == []


def install_scons(core):
    """PlatformIO would download it. This hands it the one that pip installed."""
    package = core / "packages/tool-scons"
    package.mkdir(parents=True)
    named = {"name": "tool-scons", "version": get_core_dependencies()["tool-scons"].lstrip("~")}
    spec = {"owner": "platformio", "name": "tool-scons"}
    (package / "package.json").write_text(json.dumps(named))
    (package / ".piopm").write_text(json.dumps(named | {"type": "tool", "spec": spec}))
    (package / "scons.py").write_text("import SCons.Script\nSCons.Script.main()\n")


def test_platformio_builds_with_fpu_registers_from_the_manuals_settings(tmp_path):
    core, project = tmp_path / "core", tmp_path / "project"
    install_scons(core)
    shutil.copytree(HERE / "platformio", core / "platforms/bare")
    export(project / "lib/ed25519m4", PROFILES["cacheless"])
    (project / "src").mkdir()
    for path in (
        *(NATIVE / "examples" / name for name in (*SELF_TEST, "benchmark.c")),
        *(HARNESS / name for name in ("board.h", "startup.c", "semihosting.c", "memory.S")),
    ):
        shutil.copy(path, project / "src")
    (project / "src/group.c").write_text(USES_THE_GROUP)
    (settings,) = code_blocks("firmware.md", "ini")
    scripts = f"    -Wl,-T{HARNESS / 'boards/mps2-an386.ld'},-T{HARNESS / 'sections.ld'}\n"
    (project / "platformio.ini").write_text(f"[env:m4]\nplatform = bare\n{settings}{scripts}")

    def build():
        offline = {"SETTING_ENABLE_TELEMETRY": "no", "DISABLE_UPGRADE_CHECK": "true"}
        variables = {f"PLATFORMIO_{x}": y for x, y in (offline | {"CORE_DIR": str(core)}).items()}
        command = [sys.executable, "-m", "platformio", "run", "--jobs", "1"]
        environment = os.environ | variables
        return subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True)

    done = build()
    assert done.returncode == 0, done.stdout + done.stderr
    image = project / ".pio/build/m4/program.elf"
    assert boot(image)[0] == 0
    assert "vmov" in tool("arm-none-eabi-objdump", "--disassemble=em4_wipe_stack", image)

    (project / "lib/ed25519m4/ports/platformio/same_flags.py").write_text("")
    assert "needs an FPU" in build().stderr
