"""The benchmark firmware prints the model's figure for its own image beside each count."""

import re

import pytest
from programs import SELF_TEST, examples, firmware, tool

from ed25519m4.backends.machine import ARENA, Machine
from ed25519m4.bench.firmware import MODEL, Board
from ed25519m4.build import Build
from ed25519m4.cli import main
from ed25519m4.export import export
from ed25519m4.meter import metered
from ed25519m4.meter.chips import CHIPS
from ed25519m4.profiles import PROFILES

BENCHMARK = examples("benchmark.c", *SELF_TEST)


def linked(board, build=None, files=BENCHMARK, flags=()):
    scripts = (f"boards/{board}.ld", "sections.ld")
    return firmware(files, build, flags).link(["board_reset"], scripts).path


def printed(path):
    """What the firmware prints where a counter runs: {heading: {call: (counted, modelled)}}."""
    board = Board(path)
    board.run()
    return {
        table.splitlines()[0]: {
            name: (int(counted), modelled != "-" and int(modelled))
            for counted, modelled, name in re.findall(r"(?m)^ *(\d+) +(\d+|-)  (.*)", table)
        }
        for table in board.console.split("\n\n")[1:]
    }


def predicted(image, folder):
    assert main(["predict", str(image), "-o", str(folder / "predicted.elf")]) == 0
    return folder / "predicted.elf"


@pytest.mark.parametrize(
    ("chip", "profile", "compiler", "heading"),
    [
        ("stm32f407", "cacheless", "gcc", "5 wait states, data cache off"),
        ("stm32l476", "default", "clang", "4 wait states"),
    ],
)
def test_model_is_that_of_the_image(tmp_path, chip, profile, compiler, heading):
    image = linked(chip, Build(PROFILES[profile], compiler=compiler))
    output = predicted(image, tmp_path)
    tables = printed(output)
    assert list(tables) == ["0 wait states", heading]

    # The same calls of the same image, metered directly. The firmware adds only their arguments.
    machine = Machine(Board(image).image)
    machine.engine.mem_write(ARENA, bytes(range(96)))
    models = None, CHIPS[chip].running(PROFILES[profile])
    for rows, model in zip(tables.values(), models, strict=True):
        assert len(rows) > 20
        assert all(counted == modelled > 0 for counted, modelled in rows.values())
        for name in "x25519", "x25519_public":
            with metered(machine, model) as meter:
                machine.call(f"ed25519m4_{name}", [ARENA, ARENA + 32, ARENA + 64])
            assert rows[name][1] == pytest.approx(meter.cycles, abs=100)

    before, after = image.read_bytes(), output.read_bytes()
    changed = [at for at, (x, y) in enumerate(zip(before, after, strict=True)) if x != y]
    assert changed[-1] - changed[0] < machine.image.sizes[MODEL]


def test_figures_come_only_from_the_step_even_under_lto(tmp_path):
    image = linked("mps2-an386", flags=["-flto"])
    (_, rows), (remedy, _) = printed(image).items()
    assert {modelled for _, modelled in rows.values()} == {False}
    assert "ed25519m4 predict" in remedy
    filled = {name: (counted, counted) for name, (counted, _) in rows.items()}
    assert printed(predicted(image, tmp_path)) == {"0 wait states": filled}


def test_code_in_ram_is_modelled_where_it_runs():
    in_flash, in_ram = (
        [
            rows["x25519"][0]
            for rows in printed(linked("stm32f407", Build(defines=x))).values()
            if rows
        ]
        for x in ((), ("ED25519M4_KERNEL_SECTION=.RamFunc",))
    )
    assert in_ram[0] == pytest.approx(in_flash[0], rel=0.01)
    assert in_ram[1] == pytest.approx(in_ram[0], rel=0.01) and in_ram[1] < in_flash[1]


def test_cmake_takes_the_step_before_it_writes_the_binary(tmp_path):
    export(tmp_path / "lib", PROFILES["default"], examples=True)
    tool("cmake", "-S", "lib/examples", "-B", "build", "-DBOARD=stm32f411", folder=tmp_path)
    tool("cmake", "--build", "build", "--target", "benchmark", folder=tmp_path)
    elf = tmp_path / "build/benchmark.elf"
    fast, slow = (rows["x25519"] for rows in printed(elf).values())
    assert fast[0] == fast[1] < slow[0] == slow[1]
    (flash,) = (region.data for region in Board(elf).image.regions if region.data)
    assert elf.with_suffix(".bin").read_bytes() == flash


def test_firmware_that_fails_gets_no_figures(tmp_path, capsys):
    answers = BENCHMARK["harness/known_answers.c"].replace(b".shared = {\n", b".shared = {\n1 ^ ")
    image = linked("mps2-an386", files=BENCHMARK | {"harness/known_answers.c": answers})
    assert main(["predict", str(image), "-o", str(tmp_path / "out.elf")]) == 1
    assert "WRONG: x25519" in capsys.readouterr().err
    assert not (tmp_path / "out.elf").exists()


def test_other_files_are_refused(backends, tmp_path, capsys):
    for path, complaint in [
        (__file__, "is not an ELF file"),
        (backends("unicorn").image.path, "is not the examples' benchmark"),
        (tmp_path / "missing.elf", "No such file"),
    ]:
        assert main(["predict", str(path), "-o", str(tmp_path / "out.elf")]) == 2
        assert complaint in capsys.readouterr().err
