"""GDB servers for the tests, all on the loopback address: QEMU's, and a relay in front of one."""

import json
import os
import re
import socket
import subprocess
import threading
import time
from contextlib import suppress

LOOPBACK = "127.0.0.1"
PACKET = re.compile(rb"\$([^#]*)#..", re.DOTALL)
# The RAM of each real chip. Under -icount an instruction takes 2^shift ns, which at the machine's
# clock is a little more than one tick of SysTick.
MACHINES = {
    "netduinoplus2": ("0x20000000:128K", 3, 168e6),
    "microbit": ("0x20000000:16K", 6, 16e6),
    "mps2-an505": ("0x38000000:256K", 6, 20e6),
    "mps2-an500": ("0x20000000:256K", 6, 25e6),
    "mps2-an385": ("0x20000000:64K", 6, 25e6),
    "mps3-an547": ("0x21000000:256K", 5, 32e6),
}


def listener():
    server = socket.create_server((LOOPBACK, 0))
    return server, f"{LOOPBACK}:{server.getsockname()[1]}"


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


class Qemu:
    """A machine that runs `firmware`. QEMU inherits its sockets, so no port can be taken first."""

    def __init__(self, machine, firmware, counts_instructions=True):
        self.ram, shift, clock = MACHINES[machine]
        self.ticks_per_instruction = 2**shift * clock / 1e9
        server, self.address = listener()
        self._control, theirs = socket.socketpair()
        with server, theirs:
            self._process = subprocess.Popen(
                [
                    *("qemu-system-arm", "-machine", machine, "-kernel", firmware),
                    *("-display", "none", "-monitor", "none", "-serial", "none"),
                    *(["-icount", f"shift={shift},sleep=off"] * counts_instructions),
                    *(
                        "-chardev",
                        f"socket,id=gdb,fd={server.fileno()},server=on,wait=off,nodelay=on",
                    ),
                    *("-chardev", f"socket,id=qmp,fd={theirs.fileno()}"),
                    *("-gdb", "chardev:gdb", "-mon", "qmp,mode=control"),
                ],
                stdin=subprocess.DEVNULL,
                pass_fds=(server.fileno(), theirs.fileno()),
                start_new_session=True,
            )
        self._control.settimeout(60)
        self._replies = self._control.makefile()
        self.ask("qmp_capabilities")

    @property
    def options(self):
        return ["--board", self.address, "--ram", self.ram]

    def ask(self, command, **arguments):
        self._control.sendall(json.dumps({"execute": command, "arguments": arguments}).encode())
        while not {"return", "error"} & (reply := json.loads(self._replies.readline())).keys():
            pass
        return reply["return"]

    def is_running(self):
        return self.ask("query-status")["running"]

    def memory(self, address, size):
        """As the core sees it."""
        with open(os.memfd_create("memory"), "rb") as file:
            path = f"/proc/{os.getpid()}/fd/{file.fileno()}"
            self.ask("memsave", val=address, size=size, filename=path, **{"cpu-index": 0})
            return file.read()

    def word(self, address):
        return int.from_bytes(self.memory(address, 4), "little")

    def close(self):
        self._process.kill()
        self._process.wait()
        self._replies.close()
        self._control.close()


class Relay:
    """Stands between GDB and a server, as a probe does. `packets` are those that GDB has sent.

    Each waits for `delay` seconds. `on_packet` sees it first, and may `drop` the connection, or set
    `is_silent` as if the network had gone.
    """

    def __init__(self, address, delay=0.0):
        self.packets, self.delay, self.is_silent = [], delay, False
        self.on_packet = lambda packet: None
        self._upstream = LOOPBACK, int(address.rpartition(":")[2])
        self._server, self.address = listener()
        self._sockets = []
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                ends = self._server.accept()[0], socket.create_connection(self._upstream)
                self._sockets += ends
                for end in ends:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                for way in (*ends, True), (*reversed(ends), False):
                    threading.Thread(target=self._carry, args=way, daemon=True).start()

    def _carry(self, source, sink, is_from_gdb):
        unread = b""
        with suppress(OSError):
            while data := source.recv(1 << 16):
                unread += data * is_from_gdb
                while found := PACKET.search(unread):
                    unread = unread[found.end() :]
                    self.packets.append(found[1])
                    self.on_packet(found[1])
                    time.sleep(self.delay)
                if not self.is_silent:
                    sink.sendall(data)
            sink.shutdown(socket.SHUT_RDWR)

    def drop(self):
        for end in self._sockets:
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self):
        self._sockets.append(self._server)
        self.drop()
        for end in self._sockets:
            end.close()
