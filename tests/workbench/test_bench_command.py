"""`ed25519m4 bench`, as a user runs it."""

import json
import re
import shutil

import pytest
from support import in_long_run

from ed25519m4.bench import COMMON_CALLS, measure
from ed25519m4.bench.operations import KERNELS, OPERATIONS
from ed25519m4.build import NATIVE, Build
from ed25519m4.build.cpus import CPUS
from ed25519m4.build.firmware import Firmware
from ed25519m4.cli import main
from ed25519m4.meter import MODELS, metered
from ed25519m4.profiles import PROFILES


def bench(capsys, *words):
    status = main(["bench", "--samples", "1", *map(str, words)])
    return status, *capsys.readouterr()


def test_text_and_json_tell_the_same(capsys):
    status, text, _ = bench(capsys, "--clock", 24, "--functions", "sign")
    report = json.loads(bench(capsys, "--json", "--clock", 24)[1])
    assert status == 0
    assert "Modelled" in text and report["timing"] == "modelled"
    assert list(report["operations"]) == list(OPERATIONS)
    assert list(report["kernels"]) == list(KERNELS)
    sign = report["operations"]["sign"]
    row = next(line for line in text.splitlines() if line.startswith("| Sign "))
    cells = [cell.strip() for cell in row.split("|")]
    for figure in (sign["cycles"], sign["stack"], sign["flash"]):
        assert f"{figure:,}" in cells
    assert f"{sign['cycles'] / 24_000:.2f} ms" in cells
    assert sign["microseconds"] == sign["cycles"] / 24
    assert "239,322 Owens et al." in text and "157,000" in row
    assert sum(sign["by_function"].values()) == sign["cycles"]
    assert "ed25519m4_sha512" in sign["by_function"]
    assert re.search(r"^\| ed25519m4_sign .*%", text, re.MULTILINE)


def test_chip_adds_its_stalls_to_the_same_cycles(capsys):
    plain = json.loads(bench(capsys, "--json")[1])["operations"]["sign"]
    report = json.loads(bench(capsys, "--json", "--chip", "stm32f407")[1])
    sign = report["operations"]["sign"]
    assert plain["stalls"] == 0 < sign["stalls"] == sign["cycles"] - plain["cycles"]
    assert sum(sign["stalls_by_function"].values()) == sign["stalls"]
    assert sign["microseconds"] == sign["cycles"] / 168
    assert report["targets"]["cycles"]["sign"] == 168_000
    text = bench(capsys, "--chip", "STM32F407", "--functions", "sign")[1]
    assert f"{sign['cycles'] / 168_000:.2f} ms" in text and "254,426 Owens et al." in text
    stalls = sign["stalls_by_function"]["ed25519m4_sign"]
    assert re.search(rf"^\| ed25519m4_sign .*% \| +{stalls} \|", text, re.MULTILINE)
    assert "data cache off" not in text
    assert "data cache off" in bench(capsys, "--chip", "stm32l476", "--profile", "cacheless")[1]


@pytest.mark.parametrize(
    "cpu", in_long_run(*(x for x in CPUS if x not in MODELS)) or ["cortex-m33"]
)
def test_a_core_without_a_timing_model_gets_no_cycles(capsys, monkeypatch, cpu):
    # The others would take seconds on the smallest cores.
    monkeypatch.setattr("ed25519m4.bench.OPERATIONS", {x: OPERATIONS[x] for x in COMMON_CALLS})
    status, text, error = bench(capsys, "--cpu", cpu, "--functions")
    assert (status, error) == (0, "")
    assert f"{cpu.title()} has no timing model" in text and "| Instructions |" in text
    assert "Modelled" not in text and "Published" not in text and "Target" not in text
    assert ("Cortex-M33's build" in text) == (cpu == "cortex-m55")

    report = json.loads(bench(capsys, "--cpu", cpu, "--json")[1])
    sign = report["operations"]["sign"]
    assert (report["cpu"], report["timing"], "cycles" in sign) == (cpu, None, False)
    assert sum(sign["by_function"].values()) == sign["instructions"]
    assert all(f" {sign[figure]:,} |" in text for figure in ("instructions", "stack", "flash"))
    assert min(sign["stack"], sign["flash"]) > 1000


def test_instructions_are_counted_and_not_priced(backends):
    """The M4 and the M7 run the same assembly, whose loads take two cycles by the M4's rules."""
    counted = measure(backends("unicorn", cpu="cortex-m7"), KERNELS["multiply"], 1)
    with metered(backends("unicorn").machine) as meter:
        priced = measure(backends("unicorn"), KERNELS["multiply"], 1)
    assert counted.cycles == meter.instructions < priced.cycles == meter.cycles


def test_python_warns_of_cycles_by_another_cores_rules(backends):
    backend = backends("unicorn", cpu="cortex-m7")
    with metered(backend.machine) as meter:
        backend.call("ed25519m4_sha512", bytearray(64), b"", 0)
    assert "instructions" in repr(meter) and "cycles" not in repr(meter)
    for figure in lambda: meter.cycles, meter.by_function, meter.by_address:
        with pytest.warns(UserWarning, match="cortex-m7 has no timing model"):
            figure()


def test_a_linked_image_has_the_same_cycles_and_only_its_own_calls(capsys, backends):
    image = Firmware.of(Build()).link(["ed25519m4_x25519"])
    report = json.loads(bench(capsys, "--elf", image.path, "--json")[1])
    ((name, figures),) = report["operations"].items()
    assert (name, figures["flash"], report["flash"]) == ("x25519", None, image.flash)
    assert figures["cycles"] == measure(backends("unicorn"), OPERATIONS[name], 1).cycles
    assert "The whole image" in bench(capsys, "--elf", image.path)[1]


def test_clang_builds_it_too(capsys):
    status, text, _ = bench(capsys, "--compiler", "clang")
    assert status == 0 and "clang version" in text


@pytest.mark.parametrize(
    ("function", "body"),
    [
        ("ed25519m4_x25519_public", "void {}(unsigned char *out) {{ *out = 0; }}"),
        ("ed25519m4_verify_prepared", "int {}(void) {{ return 0; }}"),
    ],
)
def test_wrong_result_gives_no_figures(capsys, tmp_path, function, body):
    source = shutil.copytree(NATIVE, tmp_path / "native")
    for path in source.glob("src/**/*.c"):
        path.write_text(path.read_text().replace(f" {function}(", " replaced("))
    (source / "src/planted.c").write_text(body.format(function))
    status, text, complaint = bench(capsys, "--source", source)
    assert (status, text) == (1, "")
    assert f"{function} gave a wrong result" in complaint


def test_sweep_names_the_fastest_within_a_budget(capsys, tmp_path):
    own = ",".join(map(str, PROFILES["default"].comb))
    result = json.loads(bench(capsys, "--json", "--sweep", "1,3,85", own)[1])
    small, large = result["combs"]
    assert small["flash"] < large["flash"] and small["sign"] > large["sign"]
    assert result["fastest"] == large
    plot = tmp_path / "combs.png"
    words = ("--sweep", "1,3,85", own, "--flash-budget", small["flash"], "--plot", plot)
    assert bench(capsys, *words)[1].endswith("--comb 1,3,85\n")
    assert plot.read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("--samples 0", "--samples must be"),
        ("--clock 0", "--clock must be"),
        ("--clock nan", "--clock must be"),
        ("--cpu cortex-m7 --clock 24", "cortex-m7 has no timing model"),
        ("--cpu cortex-m7 --sweep", "cortex-m7 has no timing model"),
        ("--cpu cortex-m7 --chip stm32f407", "is a Cortex-M4, and this build is for cortex-m7"),
        ("--cpu cortex-m55 --chip stm32f407", "is a Cortex-M4, and this build is for cortex-m55"),
        ("--comb 1,1,1", "covers 1 bits"),
        ("--sweep 1,1,1", "covers 1 bits"),
        ("--sweep --clock 24", "do not apply"),
        ("--plot no/such/folder.png", "there is no folder"),
        ("--source no/such/folder", "not a copy of the library"),
        ("--indexed-lookup", "data cache"),
    ],
)
def test_bad_options_get_one_line(capsys, words, complaint):
    status, text, error = bench(capsys, *words.split())
    assert (status, text) == (2, "")
    assert complaint in error and error.count("\n") == 1
