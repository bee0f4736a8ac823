"""A case, a mismatch, and the JSON file that keeps one."""

import hashlib
import itertools
import json
import shlex
import struct
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ed25519m4.backends import BACKENDS
from ed25519m4.build import Build
from ed25519m4.calls.draw import Draw
from ed25519m4.checks.fuzz.operations import OPERATIONS
from ed25519m4.checks.fuzz.operations.base import Inputs, Outputs, Value
from ed25519m4.errors import Error
from ed25519m4.outputs import Output, make_folder
from ed25519m4.profiles import Profile

FORMAT = 1
MOST_BYTES = 1 << 24  # of a file; the fuzzer's largest has under a hundredth of that
ANY_LENGTH = ("message", "context")  # every other byte string has one length

# How an oracle refuses inputs that shrinking or an edit took outside the operation's contract.
UNFIT = (Error, ValueError, OverflowError, struct.error)


@dataclass(frozen=True)
class Case:
    """The inputs of one operation, and the number that places its buffers."""

    operation: str
    inputs: Inputs
    placement: int = 0


def generate(operation: str, profile: Profile, seed: object, count: int) -> Iterator[Case]:
    """The same arguments give the same cases."""
    draw = Draw(f"{seed}/{operation}")
    draw.profile = profile
    for _ in range(count):
        yield Case(operation, OPERATIONS[operation].generate(draw), draw.getrandbits(64))


def _spelt(value: Value | str) -> Any:
    if isinstance(value, list):
        return [hex(number) for number in value]
    if isinstance(value, bytes):
        return value.hex()
    return value if isinstance(value, str) or value < 2**16 else hex(value)


def _spelt_values(values: Outputs) -> dict[str, Any]:
    return {name: _spelt(value) for name, value in values.items()}


@dataclass(frozen=True)
class Mismatch:
    """A case on which a backend and the oracle differ."""

    case: Case
    backend: str
    build: Build
    oracle: str
    expected: Outputs
    got: Outputs
    reach: tuple[str, ...] = ()  # the options that name its board, which are not saved

    def explain(self) -> str:
        """Names the operation and the backend, and shows the inputs and what differs."""
        lines = [
            f"{self.case.operation} on {self.backend} (profile {self.build.profile.title}) "
            f"differs from {self.oracle}"
        ]
        rows = [("input", name, value) for name, value in _spelt_values(self.case.inputs).items()]
        for role, own, other in (
            ("expected", self.expected, self.got),
            ("got", self.got, self.expected),
        ):
            rows += [(role, n, _spelt(value)) for n, value in own.items() if other.get(n) != value]
        lines += [f"  {role:<9}{name}: {value}" for role, name, value in rows]
        if self.case.placement:
            lines.append("  It depends on where the buffers lie: alignment, overlap or neighbours.")
        return "\n".join(lines)

    def replay_command(self, folder: Path) -> str:
        """Saves it there."""
        path = self.save(folder).absolute()
        return shlex.join(["ed25519m4", "fuzz", "--replay", str(path), *self.reach])

    def save(self, folder: Path) -> Path:
        """Writes a file that is named after its content, and so replaces no other case."""
        build = {
            name: str(x) if isinstance(x, Path) else x for name, x in asdict(self.build).items()
        }
        document = {
            "format": FORMAT,
            "operation": self.case.operation,
            "inputs": _spelt_values(self.case.inputs),
            "placement": hex(self.case.placement),
            "backend": self.backend,
            "build": {name: x for name, x in build.items() if x or name not in ("flags", "elf")},
            "oracle": self.oracle,
            "expected": _spelt_values(self.expected),
            "got": _spelt_values(self.got),
        }
        content = json.dumps(document, indent=1).encode() + b"\n"
        digest = hashlib.sha256(content).hexdigest()[:8]
        stem = f"{self.case.operation}-{self.backend}-{digest}"
        make_folder(folder)
        path, copies = folder / f"{stem}.json", itertools.count(2)
        # The user may have edited an earlier copy of this case.
        while path.is_file() and path.read_bytes() != content:
            path = folder / f"{stem}-{next(copies)}.json"
        if not path.is_file():
            Output(path).write(content)
        return path


def _number(name: str, value: object) -> int:
    number = int(str(value), 0)
    if number < 0:
        raise ValueError(f"{name} must not be negative")
    return number


def _read(name: str, value: Any, sample: Value) -> Value:
    if isinstance(sample, list):
        return [_number(name, item) for item in value]
    if isinstance(sample, int):
        return _number(name, value)
    data = bytes.fromhex(value)
    if name not in ANY_LENGTH and len(data) != len(sample):
        raise ValueError(f"{name} must have {len(sample)} bytes")
    return data


def load(path: Path) -> tuple[Case, str, Build]:
    """A saved case, with its backend and its build."""
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    try:
        if len(content) > MOST_BYTES:
            raise ValueError(f"it is larger than {MOST_BYTES:,} bytes")
        document = json.loads(content)
        if document["format"] != FORMAT:
            raise ValueError(f"it has format {document['format']}, and this version reads {FORMAT}")
        fields = {**document["build"], "profile": Profile(**document["build"]["profile"])}
        build, operation = Build(**fields), document["operation"]
        (sample,) = generate(operation, build.profile, 0, 1)
        inputs = {n: _read(n, document["inputs"][n], like) for n, like in sample.inputs.items()}
        case = Case(operation, inputs, _number("placement", document["placement"]))
        backend, able = str(document["backend"]), OPERATIONS[operation].backends
        # Only the host has some operations, wherever their case was found.
        return case, "host" if backend in BACKENDS and backend not in able else backend, build
    except KeyError as error:
        raise Error(f"{path} is not a saved case: {error} is missing or unknown") from None
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        raise Error(f"{path} is not a saved case: {error}") from None


def with_code(build: Build, source: Path | None, elf: Path | None) -> Build:
    """A saved case's build, with other code if any is given."""
    return Build(elf=elf) if elf else replace(build, source=source, elf=None) if source else build
