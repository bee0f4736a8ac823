"""The most cycles and stack of each public call, for the tables of docs/c-reference.md."""

import hashlib
from random import Random

from ed25519m4.backends.codes import CTX, VERIFIED
from ed25519m4.backends.unicorn import UnicornBackend
from ed25519m4.bench.text import table
from ed25519m4.build import Build
from ed25519m4.calls.signatures import prepared_key
from ed25519m4.meter import metered
from ed25519m4.profiles import PROFILES
from ed25519m4.reference import ed25519, keypair, x25519, xeddsa
from ed25519m4.reference.protected import ENTROPY_BYTES
from ed25519m4.reference.scalar import encode
from tools.figures import hostile

BLOCK = 128
# No message of up to one block needs more compressions than one of these.
LENGTHS = (BLOCK - 1, BLOCK)
CONTEXT_BYTES = 255
KEY_SAMPLES = 16  # for the calls whose path depends on a public key
PREFIX = "ed25519m4_"
EQUATIONS = {"equation": "em4_verify_reduced", "prepared equation": "em4_verify_reduced_prepared"}


class Inputs:
    """Valid arguments for one call, by the names that the header gives its parameters."""

    def __init__(self, backend, name, length, random):
        self.backend, self.name = backend, name
        seed = bytes(32) if "prepared" in name else random.randbytes(32)
        key, message = ed25519.keygen(seed), random.randbytes(length)
        context, digest = random.randbytes(CONTEXT_BYTES), hashlib.sha512(message).digest()
        signed, dom = message, b""
        # The general calls are measured with Ed25519ctx.
        if name.endswith(("_ctx", "_ph", "_variant")):
            signed = digest if name.endswith("_ph") else message
            dom = (ed25519.dom_ph if name.endswith("_ph") else ed25519.dom_ctx)(context)
        signature = ed25519.sign(key, signed, dom)
        secret, public_key = random.randbytes(32), key.public_key
        if "xeddsa" in name:
            signature = xeddsa.sign(secret, message, digest)
            public_key, _ = xeddsa.calculate_key_pair(secret)
        self.k = ed25519.challenge(signature[:32], public_key, signed, dom)
        self.values = {
            "key": prepared_key(key.public_key) if "prepared" in name else keypair.pack(key),
            "public_key": public_key,
            "x25519_public_key": x25519.public_key(secret),
            "x25519_secret": secret,
            "random": digest,
            "expanded": digest,
            "seed": seed,
            "signature": signature,
            "message": message,
            "length": length,
            "segments": [message],
            "count": 1,
            "digest": digest,
            "context": context,
            "context_length": len(context),
            "secret": secret,
            "peer": x25519.public_key(random.randbytes(32)),
            "shared": bytes(32),
            "entropy": random.randbytes(ENTROPY_BYTES),
            "state": bytearray(backend.declarations.ffi.sizeof("ed25519m4_sha512_state")),
            "variant": CTX,
            "signer": bytearray(backend.declarations.ffi.sizeof("ed25519m4_signer")),
            "verifier": bytearray(backend.declarations.ffi.sizeof("ed25519m4_verifier")),
        }
        self.values["first"] = self.values["second"] = bytes(self.values["verifier"])

    def _call(self, name):
        arguments = []
        for parameter in self.backend.declarations.functions[name].parameters:
            value = self.values[parameter.name]
            copied = parameter.writable and isinstance(value, bytes)
            arguments.append(bytearray(value) if copied else value)
        success = VERIFIED if name == f"{PREFIX}verify_protected" else 0
        assert (self.backend.call(name, *arguments) or 0) == success, name

    def call(self):
        """A step of a stream comes after a message that leaves a block partly filled."""
        stream, *step = self.name.removeprefix(PREFIX).split("_")
        before = ["init", "update"] if step[:1] in (["update"], ["rewind"], ["final"]) else []
        if self.name == f"{PREFIX}sign_final":
            before += ["rewind", "update"]
        for earlier in before:
            self._call(f"{PREFIX}{stream}_{earlier}")
        self._call(self.name)

    def call_equation(self, function):
        key = self.values["key" if "prepared" in function else "public_key"]
        signature = self.values["signature"]
        self.backend.call(function, signature[:32], signature[32:], key, encode(self.k))


def _most(backend, meter, name, equations):
    """A verifying call pays for the slowest equation, in place of that of its own input."""
    random, cycles, stack = Random(name), 0, 0
    verifies = "verify" in name and "_init" not in name and "_update" not in name
    kind = "prepared equation" if "prepared" in name else "equation"
    for length in [0] * KEY_SAMPLES if "public_key" in name else LENGTHS:
        inputs = Inputs(backend, name, length, random)
        inputs.call()
        cost, more_cycles, more_stack = meter.calls[-1], 0, 0
        if verifies:
            inputs.call_equation(EQUATIONS[kind])
            runs = 2 if "protected" in name else 1
            more_cycles = runs * (equations[kind]["cycles"] - meter.calls[-1].cycles)
            more_stack = max(0, equations[kind]["stack"] - meter.calls[-1].stack)
        cycles, stack = max(cycles, cost.cycles + more_cycles), max(stack, cost.stack + more_stack)
    return {"cycles": cycles, "stack": stack}


def measure(profile):
    """Figures by the name of a call, or of a form of the verification equation."""
    with UnicornBackend(Build(PROFILES[profile], compiler="gcc")) as backend:
        with metered(backend.machine) as meter:
            figures = {x: hostile.slowest(backend, meter, "prepared" in x) for x in EQUATIONS}
            for name in backend.declarations.functions:
                if name.startswith(PREFIX):
                    figures[name] = _most(backend, meter, name, figures)
        return figures


def calls_table(recorded, figure):
    names = [name for name in recorded["default"] if name.startswith(PREFIX)]
    rows = [[f"`{PREFIX}`", *(f"`{profile}`" for profile in recorded)]]
    for name in names:
        cells = (f"{figures[name][figure]:,}" for figures in recorded.values())
        rows.append([f"`{name.removeprefix(PREFIX)}`", *cells])
    return table(rows, "<" + ">" * len(recorded))


def hostile_table(recorded):
    """Whole calls: the envelope stands in for the equation's share of the measured maximum."""
    rows = [["Modelled cycles", *(f"`{profile}`" for profile in recorded)]]
    for kind, call in zip(EQUATIONS, ("verify", "verify_prepared"), strict=True):
        cells = (
            f"{x[PREFIX + call]['cycles'] - x[kind]['cycles'] + x[kind]['envelope']:,}"
            for x in recorded.values()
        )
        rows.append([f"`{call}`, envelope", *cells])
    return table(rows, "<" + ">" * len(recorded))
