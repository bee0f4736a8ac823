"""A GDB server of the tests' own, for what QEMU lacks: a DWT, caches, and other servers' habits.

Its chip is Unicorn's Cortex-M4, and its DWT reads the meter. So a count must equal the model.
"""

import math
import socket
import struct
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from servers import PACKET, listener
from unicorn import UC_HOOK_INTR, UcError, arm_const

from ed25519m4.backends.machine import Machine
from ed25519m4.image import Image, Region
from ed25519m4.meter import Meter
from ed25519m4.meter.chips import CHIPS

FLASH, RAM = range(0x0800_0000, 0x0804_0000), range(0x2000_0000, 0x2002_0000)
CPUID, CCR, SHPR3, DEMCR = 0xE000_ED00, 0xE000_ED14, 0xE000_ED20, 0xE000_EDFC
DWT_CTRL, DWT_CYCCNT, IDCODE, FLASH_ACR = 0xE000_1000, 0xE000_1004, 0xE004_2000, 0x4002_3C00
CLIDR, CCSIDR, ID_ISAR3, MVFR0 = 0xE000_ED78, 0xE000_ED80, 0xE000_ED6C, 0xE000_EF40
_SYSTEM = range(0xE000_0000, 0xE010_0000)
_NAMES = [*(f"r{n}" for n in range(13)), "sp", "lr", "pc", "xPSR", "primask"]
_IDS = [getattr(arm_const, f"UC_ARM_REG_{name.upper()}") for name in _NAMES]
_PC = arm_const.UC_ARM_REG_PC
_DESCRIPTION = (
    '<target><architecture>arm</architecture><feature name="org.gnu.gdb.arm.m-profile">'
    + "".join(f'<reg name="{name}" bitsize="32"/>' for name in _NAMES)
    + "</feature></target>"
)


@dataclass(frozen=True)
class Habits:
    """`monitor` says of each command whether it resets, and whether the chip then runs."""

    ram_in_map: tuple[range, ...] | None
    monitor: dict[str, tuple[bool, bool]]
    detaching_resumes: bool = False
    hides_errors: bool = False
    has_software_breakpoints: bool = True
    must_attach: bool = False
    defers_removals: bool = False  # of breakpoints, until the next step or run


_RESETS = {"reset halt": (True, False), "reset": (True, True)}
SERVERS = {
    "openocd": Habits((range(FLASH.start), range(FLASH.stop, 2**32)), _RESETS, hides_errors=True),
    "pyocd": Habits(
        (range(0x1000_0000, 0x1004_0000), RAM, range(0x4000_0000, 0x6000_0000)),
        _RESETS | {"go": (False, True)},
        detaching_resumes=True,
        defers_removals=True,
    ),
    "probe-rs": Habits((RAM,), _RESETS, has_software_breakpoints=False),
    "j-link": Habits(
        None, {"reset halt": (True, False), "reset": (True, False), "go": (False, True)}
    ),
    "black-magic": Habits((RAM,), {}, detaching_resumes=True, must_attach=True),
}


class _Memory(Image):
    def __init__(self, flashed):
        super().__init__(Path("chip"), b"")
        self.symbol_table = []
        stored = bytearray(b"\xff" * len(FLASH))
        for segment in flashed.elf().iter_segments("PT_LOAD") if flashed else ():
            at = segment["p_paddr"] - FLASH.start
            stored[at : at + segment["p_filesz"]] = segment.data()
        self.regions = [
            Region(FLASH.start, len(FLASH), bytes(stored), False, True, True),
            Region(RAM.start, len(RAM), bytes(len(RAM)), True, True, False),
        ]


class Simulated:
    """`fixed` are registers that always read so. The DWT follows the rules of `timed_as`.

    `on_run` is called before the chip runs, and `on_count` gives extra cycles at each reading of
    the DWT. `writes` has each write to a register of the system, by the core or by GDB.
    `is_patched` while a breakpoint is in RAM. GDB first finds the chip stopped by `signal`.
    """

    def __init__(self, kind="pyocd", flashed=None, fixed=(), timed_as="cortex-m4"):
        self.habits, self._machine = SERVERS[kind], Machine(_Memory(flashed))
        self.fixed = {CPUID: 0x410F_C241, IDCODE: 0x1000_6413, MVFR0: 0x1011_0021, **dict(fixed)}
        self.registers, self.writes, self.resets = {}, [], 0
        self.is_running, self.is_reachable, self.data_lines = True, True, 8
        self.on_run, self.on_count = lambda: None, lambda: 0
        self._is_attached, self._breakpoint, self._extra = not self.habits.must_attach, 0, 0
        self.is_patched, self.signal = False, 5
        self._machine._watchdog.seconds_left = math.inf
        self._machine.cpu, self.engine = timed_as, self._machine.engine
        self.engine.mmio_map(
            *(_SYSTEM.start, len(_SYSTEM)),
            *(lambda _, at, *__: self._load(_SYSTEM.start + at), None),
            *(lambda _, at, size, value, __: self._store(_SYSTEM.start + at, value), None),
        )
        self.engine.hook_add(UC_HOOK_INTR, lambda engine, *_: engine.emu_stop())  # at a BKPT
        self._server, self.address = listener()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    @property
    def options(self):
        return ["--board", self.address]

    # ---- The chip ----

    def _load(self, address):
        is_on = self.registers.get(DEMCR, 0) >> 24 & self.registers.get(DWT_CTRL, 0) & 1
        if address == DWT_CYCCNT and is_on and address not in self.fixed:
            self._extra += self.on_count()
            # It starts so that it wraps round during a call.
            return (self._meter.elapsed + self._extra - 5000) % 2**32
        return self.fixed.get(address, self.registers.get(address, 0))

    def _store(self, address, value):
        self.registers[address] = value
        self.writes.append((address, value))

    def reset(self):
        self.registers = {DEMCR: self.registers.get(DEMCR, 0)}
        self.engine.reg_write(_PC, FLASH.start | 1)
        self.resets += 1

    def _run(self):
        resets = self.resets
        self.on_run()
        if self.resets > resets or not self.is_reachable:
            return "S05"
        control = self.registers.get(FLASH_ACR, 0)
        flash = replace(CHIPS["stm32f407"], wait_states=control & 7, prefetch=bool(control & 256))
        flash = replace(
            flash,
            code_lines=64 * (control >> 9 & 1),
            data_lines=self.data_lines * (control >> 10 & 1),
        )
        self._meter = meter = Meter(self._machine, flash if control else None)
        with self._machine.observed(meter.observe, *meter.hooks), meter.observe(""):
            start = self.engine.reg_read(_PC) | 1
            self.engine.emu_start(start, self._breakpoint)
        return "S05"

    def _read(self, address, size):
        with suppress(UcError):
            if self.is_reachable and (address in _SYSTEM or address == FLASH_ACR):
                return struct.pack("<I", self._load(address))[:size].hex()
            if self.is_reachable:
                return self.engine.mem_read(address, size).hex()
        return "00" * size if self.habits.hides_errors else "E01"

    def _write(self, address, data):
        if address in _SYSTEM or address == FLASH_ACR:
            self._store(address, int.from_bytes(data, "little"))
        elif address in RAM and address + len(data) <= RAM.stop:
            self.engine.mem_write(address, data)
        else:
            self.writes.append((address, data))
            return "OK" if self.habits.hides_errors else "E01"
        return "OK"

    # ---- The protocol ----

    def _memory_map(self):
        ram = (
            f'<memory type="ram" start="{x.start}" length="{len(x)}"/>'
            for x in self.habits.ram_in_map
        )
        return (
            f'<memory-map>{"".join(ram)}<memory type="flash" start="{FLASH.start}" '
            f'length="{len(FLASH)}"><property name="blocksize">1024</property></memory>'
            "</memory-map>"
        )

    def _monitor(self, command):
        if command not in self.habits.monitor:
            return "OK" if command == "swdp_scan" and self.habits.must_attach else "E01"
        resets, self.is_running = self.habits.monitor[command]
        if resets:
            self.reset()
        return "OK"

    def _query(self, packet):
        if packet.startswith("qSupported"):
            has_map = self.habits.ram_in_map is not None
            return "PacketSize=4000;qXfer:features:read+" + ";qXfer:memory-map:read+" * has_map
        if packet.startswith("qXfer"):
            return "l" + (_DESCRIPTION if "features" in packet else self._memory_map())
        if packet.startswith("qRcmd"):
            return self._monitor(bytes.fromhex(packet[6:]).decode())
        if packet.startswith(("vAttach", "vRun")) and self.habits.must_attach:
            self._is_attached, self.is_running = self.is_reachable, False
            if packet.startswith("vRun"):
                self.reset()
            return "T05thread:1;" if self._is_attached else "E01"
        threads = {"qC": "QC1", "qfThreadInfo": "m1", "qsThreadInfo": "l", "T1": "OK"}
        return "OK" if packet.startswith("vKill") else threads.get(packet, "") * self._is_attached

    def _answer(self, packet):
        head, _, data = packet[1:].replace("=", ":").partition(":")
        match packet[0]:
            case "?":
                self.is_running = not self._is_attached
                return f"S{self.signal:02x}" if self._is_attached else "W00"
            case "g":
                return struct.pack(f"<{len(_IDS)}I", *map(self.engine.reg_read, _IDS)).hex()
            case "P":
                register, value = _IDS[int(head, 16)], int.from_bytes(bytes.fromhex(data), "little")
                self.engine.reg_write(register, value | (register == _PC))
            case "m":
                return self._read(*(int(x, 16) for x in head.split(",")))
            case "M":
                return self._write(int(head.split(",")[0], 16), bytes.fromhex(data))
            case "Z" | "z" if head[0] == "0" and self.habits.has_software_breakpoints:
                self._breakpoint = int(head.split(",")[1], 16) * (packet[0] == "Z")
                self.is_patched = packet[0] == "Z" or self.habits.defers_removals
            case "s":
                self.is_patched = bool(self._breakpoint)
                self.engine.ctl_flush_tb()
                self.engine.emu_start(self.engine.reg_read(_PC) | 1, 0, count=1)
                return "S05"
            case "c":
                return self._run()
            case "D":
                self.is_running |= self.habits.detaching_resumes
            case "!" | "H":
                pass
            case _:
                return self._query(packet)
        return "OK"

    def _serve(self):
        with suppress(OSError):
            while True:
                with self._server.accept()[0] as connection:
                    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    unread = b""
                    while data := connection.recv(1 << 16):
                        unread += data
                        while found := PACKET.search(unread):
                            unread = unread[found.end() :]
                            connection.sendall(b"+")
                            reply = self._answer(found[1].decode("latin-1")).encode()
                            connection.sendall(b"$%s#%02x" % (reply, sum(reply) % 256))

    def close(self):
        self._server.shutdown(socket.SHUT_RDWR)
        self._server.close()
        self._thread.join(10)
