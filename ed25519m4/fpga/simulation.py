"""Compiles Verilog with Verilator, and runs it from Python."""

import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from cffi import FFI

from ed25519m4.build.cache import cached, fingerprint
from ed25519m4.build.toolchain import run_tool
from ed25519m4.errors import EmulationError
from ed25519m4.prerequisites import require_program

_HARNESS = Path(__file__).with_name("harness.cpp")
_VERILATOR = ("verilator", "--cc", "--flatten", "-O3", "--prefix", "Vtop", "--output-split", "0")
_COMPILER = ("g++", "-O1", "-w", "-fPIC", "-fno-semantic-interposition", "-pthread")
_NO_PORT = -1
# More than any operation takes.
_PATIENCE = 2_000_000

_ffi = FFI()
_ffi.cdef("""
    void *model_open(void);
    void model_close(void *model);
    void model_set(void *model, int port, uint64_t value);
    uint64_t model_get(void *model, int port);
    uint64_t model_run(void *model, uint64_t most, int port);
    const char *model_state(void *model, size_t *size);
""")


def _library(verilog: str, ports: Sequence[str]) -> Path:
    for tool in _VERILATOR[0], _COMPILER[0]:
        require_program(tool, tool)
    versions = (run_tool([tool, "--version"]) for tool in (_VERILATOR[0], _COMPILER[0]))
    tools = fingerprint(*versions, *_VERILATOR, *_COMPILER)
    include = Path(run_tool(["verilator", "--getenv", "VERILATOR_ROOT"]).strip(), "include")
    compiler = (*_COMPILER, f"-I{include}", f"-I{include / 'vltstd'}")

    def make_runtime(path: Path) -> None:
        sources = (include / name for name in ("verilated.cpp", "verilated_threads.cpp"))
        run_tool([*compiler, "-O0", "-r", *sources, "-o", path])

    def make(path: Path) -> None:
        runtime = cached(f"verilator-{tools}.o", make_runtime)
        with TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "top.v").write_text(verilog)
            run_tool([*_VERILATOR, "--Mdir", ".", "top.v"], folder)
            # As one file, so that Verilator's headers are read once.
            parts = [part.name for part in sorted(folder.glob("*.cpp"))]
            (folder / "all.h").write_text("".join(f'#include "{part}"\n' for part in parts))
            listed = "".join(f"PORT({number}, {port})\n" for number, port in enumerate(ports))
            (folder / "ports.h").write_text(listed)
            inputs = ("-I.", "-include", "all.h", _HARNESS, runtime)
            run_tool([*compiler, "-shared", *inputs, "-o", path], folder)

    return cached(f"fpga-{fingerprint(tools, verilog, _HARNESS.read_bytes())}.so", make)


class Simulation:
    """The first module of some Verilog, just after a reset. Index it by a port's name."""

    def __init__(self, verilog: str) -> None:
        self.cycles = 0
        self._ports = re.findall(
            r"\w+", re.findall(r"^module \w+\((.*?)\);", verilog, re.M | re.S)[0]
        )
        library: Any = _ffi.dlopen(str(_library(verilog, self._ports)))
        self._library = library
        self._model = _ffi.gc(library.model_open(), lambda model: library.model_close(model))
        self.reset()

    def __getitem__(self, port: str) -> int:
        self.run(0)
        return int(self._library.model_get(self._model, self._ports.index(port)))

    def __setitem__(self, port: str, value: int) -> None:
        self._library.model_set(self._model, self._ports.index(port), value)

    def run(self, cycles: int = 1) -> None:
        self.cycles += self._library.model_run(self._model, cycles, _NO_PORT)

    def wait(self, port: str) -> None:
        """Runs until the port is high, which it may be already."""
        self.cycles += self._library.model_run(self._model, _PATIENCE, self._ports.index(port))
        if not self[port]:
            raise EmulationError(f"{port} stayed low for {_PATIENCE:,} cycles")

    def reset(self) -> None:
        self["rst"] = 1
        self.run()
        self["rst"] = 0

    def state(self) -> bytes:
        """All that the design holds. Only states of one simulation can be compared."""
        self.run(0)
        size = _ffi.new("size_t *")
        start = self._library.model_state(self._model, size)
        return bytes(_ffi.buffer(start, size[0]))
