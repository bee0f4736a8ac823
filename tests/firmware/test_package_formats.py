"""The Zephyr module and the PlatformIO manifest against their formats. No Zephyr is built."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import kconfiglib
import pytest
import yaml
from platformio.package.exception import ManifestValidationError
from platformio.package.manifest.parser import ManifestParserFactory
from platformio.package.manifest.schema import ManifestSchema
from programs import tool

from ed25519m4 import __version__
from ed25519m4.build import NATIVE
from ed25519m4.export import export
from ed25519m4.profiles import OPTIONS, PROFILES

CONFIGURABLE = [name for name, option in OPTIONS.items() if not option.shapes_tables]

# What the module uses of Zephyr's Kconfig tree and of its CMake extensions, as they are documented.
ZEPHYR_SYMBOLS = ("FPU", "FPU_SHARING", "MULTITHREADING", "DCACHE")
ZEPHYR_CMAKE = """
cmake_minimum_required(VERSION 3.20)
project(stand_in C ASM)
macro(zephyr_library_named name)
    set(ZEPHYR_CURRENT_LIBRARY ${name})
    add_library(${name} STATIC "")
    target_link_libraries(${name} zephyr_interface)
endmacro()
function(zephyr_include_directories)
    target_include_directories(zephyr_interface INTERFACE ${ARGN})
endfunction()
function(zephyr_library_sources)
    target_sources(${ZEPHYR_CURRENT_LIBRARY} PRIVATE ${ARGN})
endfunction()
function(zephyr_library_compile_definitions)
    target_compile_definitions(${ZEPHYR_CURRENT_LIBRARY} PRIVATE ${ARGN})
endfunction()
set(APPLICATION_SOURCE_DIR ${CMAKE_SOURCE_DIR}/boot/zephyr)
add_library(zephyr_interface INTERFACE)
zephyr_library_named(app)
target_sources(app PRIVATE application.c)
add_subdirectory(kernel)
"""
# As in Zephyr, this target has another folder than `app`, and so other properties for each source.
ZEPHYR_KERNEL = """
zephyr_library_named(zephyr)
target_sources(zephyr PRIVATE ../application.c)
add_subdirectory(${MODULE} module)
"""
# The two ways in which MCUboot then adds its sources and its headers.
MCUBOOT_CMAKE = {
    "up to 2.3": """
        file(GLOB_RECURSE sources boot/*.c ext/*.c)
        target_sources(app PRIVATE ${sources})
        target_include_directories(app PRIVATE mcuboot_headers)
    """,
    "from 2.4": """
        file(GLOB_RECURSE sources boot/*.c ext/*.c)
        target_sources(zephyr PRIVATE ${sources})
        zephyr_include_directories(mcuboot_headers)
    """,
}


@pytest.fixture(scope="module", params=["native", "exported"])
def library(request, tmp_path_factory):
    """A folder, and its profile."""
    if request.param == "native":
        return NATIVE.resolve(), PROFILES["default"]
    folder = tmp_path_factory.mktemp("exported")
    weak = replace(PROFILES["paper"], blinding=False, unsafe_weak_protection=True)
    profile = replace(weak, ladder=True, compact=True, divsteps=False)
    export(folder, profile)
    return folder, profile


def configured(folder, tmp_path, **settings):
    """The value of each of the module's symbols that is set, as Zephyr would give it to CMake."""
    build = yaml.safe_load((folder / "zephyr/module.yml").read_text())["build"]
    root = tmp_path / "Kconfig"
    stand_ins = "".join(f'config {name}\n\tbool "{name}"\n' for name in ZEPHYR_SYMBOLS)
    root.write_text(f'{stand_ins}source "{folder / build["kconfig"]}"\n')
    tree = kconfiglib.Kconfig(str(root), warn_to_stderr=False)
    used = {symbol for node in tree.node_iter() for symbol in node.referenced}
    assert all(x.nodes or x.is_constant or x.name.isdigit() for x in used)
    for name, value in {"ED25519M4": "y", "MULTITHREADING": "y", **settings}.items():
        tree.syms[name].set_value(value)
    values = {x.name: x.str_value for x in tree.unique_defined_syms if x.name not in ZEPHYR_SYMBOLS}
    assert tree.warnings == []
    return {name: value for name, value in values.items() if value not in ("", "n")}


def compile_commands(folder, tmp_path, config, application=""):
    (tmp_path / "CMakeLists.txt").write_text(ZEPHYR_CMAKE + application)
    (tmp_path / "kernel").mkdir(exist_ok=True)
    (tmp_path / "kernel/CMakeLists.txt").write_text(ZEPHYR_KERNEL)
    (tmp_path / "application.c").touch()
    options = [f"-DCONFIG_{name}={value}" for name, value in config.items()]
    options += [f"-DMODULE={folder / 'zephyr'}", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON"]
    tool("cmake", "-S", tmp_path, "-B", tmp_path / "build", *options)
    entries = json.loads((tmp_path / "build/compile_commands.json").read_text())
    commands = {entry["file"]: set(entry["command"].split()) for entry in entries}
    del commands[str(tmp_path / "application.c")]
    return commands


def test_zephyr_module_file(library):
    folder, _ = library
    module = yaml.safe_load((folder / "zephyr/module.yml").read_text())
    assert set(module) == {"name", "build"} and set(module["build"]) == {"cmake", "kconfig"}
    assert (folder / module["build"]["cmake"] / "CMakeLists.txt").is_file()


def test_zephyr_compiles_every_source_with_the_folders_own_options(library, tmp_path):
    folder, profile = library
    config = configured(folder, tmp_path, FPU="y", FPU_SHARING="y")
    commands = compile_commands(folder, tmp_path, config)
    assert set(commands) == set(map(str, folder.glob("src/**/*.[cS]")))
    macros = replace(profile, no_data_cache=False).macros(*CONFIGURABLE) | {"ED25519M4_PORTABLE": 0}
    expected = {f"-D{macro}={value}" for macro, value in macros.items()}
    for words in commands.values():
        assert {word for word in words if word.startswith("-D")} == expected
        assert f"-I{folder / 'include'}" in words


def test_zephyr_settings_reach_the_compiler(tmp_path):
    settings = {"PORTABLE": "y", "KEY_WIDTH": "3", "DIVSTEPS": "n"}
    folder = NATIVE.resolve()
    config = configured(folder, tmp_path, **{f"ED25519M4_{x}": y for x, y in settings.items()})
    words = compile_commands(folder, tmp_path, config)
    assert words[str(folder / "src/protocol/verify.c")] >= {
        "-DED25519M4_PORTABLE=1",
        "-DED25519M4_KEY_WIDTH=3",
        "-DED25519M4_DIVSTEPS=0",
    }


@pytest.mark.parametrize("release", MCUBOOT_CMAKE)
@pytest.mark.parametrize("tinycrypt", ["y", ""])
def test_zephyr_compiles_ours_in_place_of_mcuboots_files(release, tinycrypt, tmp_path):
    """Empty files stand in for MCUboot's."""
    replaced = "ext/fiat/src/curve25519.c", "boot/bootutil/src/ed25519_psa.c"
    sha512, other = "ext/tinycrypt-sha512/lib/source/sha512.c", "boot/bootutil/src/loader.c"
    for name in *replaced, sha512, other:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    config = configured(NATIVE, tmp_path, ED25519M4_MCUBOOT="y") | {"BOOT_USE_TINYCRYPT": tinycrypt}
    folder = NATIVE.resolve()
    commands = compile_commands(folder, tmp_path, config, MCUBOOT_CMAKE[release])
    compiled = {
        Path(source).name: words
        for source, words in commands.items()
        if not Path(source).is_relative_to(folder / "src")
    }
    hashing = "ed25519m4_tinycrypt_sha512.c" if tinycrypt else "sha512.c"
    assert set(compiled) == {"ed25519m4_mcuboot.c", hashing, "loader.c"}
    for words in compiled.values():
        assert words >= {f"-I{tmp_path / 'mcuboot_headers'}", f"-I{folder / 'include'}"}


def test_kconfig_withholds_what_the_system_makes_unsafe(library, tmp_path):
    asked = {"ED25519M4_FPU_REGISTERS": "y", "ED25519M4_NO_DATA_CACHE": "y"}
    folder, _ = library
    assert set(asked) <= set(configured(folder, tmp_path, FPU="y", FPU_SHARING="y", **asked))
    assert not set(asked) & set(configured(folder, tmp_path, FPU="y", DCACHE="y", **asked))
    assert configured(folder, tmp_path, ED25519M4="n") == {}


@pytest.mark.parametrize(
    ("profile", "setting", "statement", "complaint"),
    [
        ("cacheless", {}, "NO_DATA_CACHE", "CONFIG_ED25519M4_NO_DATA_CACHE=y"),
        ("default", {"ED25519M4_BLINDING": "n"}, "UNSAFE_WEAK_PROTECTION", "may leak the key"),
    ],
)
def test_zephyr_builds_what_is_unsafe_only_after_a_statement(
    profile, setting, statement, complaint, tmp_path
):
    """Nothing here sets DCACHE, just as on an STM32 whose cache Zephyr turns on."""
    folder = tmp_path / "library"
    export(folder, PROFILES[profile])
    source = folder / "src/kernels/same_flags.c"
    for stated in "n", "y":
        settings = setting | ({f"ED25519M4_{statement}": "y"} if stated == "y" else {})
        config = {f"ED25519M4_{statement}": ""} | configured(folder, tmp_path, **settings)
        words = compile_commands(folder, tmp_path, config)[str(source)]
        command = ["cc", "-E", *(word for word in words if word.startswith("-D")), source]
        done = subprocess.run(command, capture_output=True, text=True)
        assert (done.returncode, complaint in done.stderr) == (
            (0, False) if stated == "y" else (1, True)
        )


def test_platformio_accepts_the_manifest(library, monkeypatch):
    # The schema would download the list of licences.
    licences = {"licenses": [{"licenseId": "MIT"}]}
    monkeypatch.setattr(ManifestSchema, "load_spdx_licenses", staticmethod(lambda: licences))
    folder, _ = library
    parsed = ManifestParserFactory.new_from_dir(str(folder)).as_dict()
    manifest = ManifestSchema().load_manifest(parsed)
    assert (manifest["name"], manifest["version"]) == ("ed25519m4", __version__)
    assert (folder / parsed["build"]["includeDir"] / manifest["headers"][0]).is_file()
    assert (folder / parsed["build"]["srcDir"] / "protocol/verify.c").is_file()
    with pytest.raises(ManifestValidationError):
        ManifestSchema().load_manifest(parsed | {"version": "first"})
