"""An operation for each public call, from the table of calls."""

from functools import partial

from ed25519m4.calls.caller import Caller
from ed25519m4.calls.draw import Draw
from ed25519m4.calls.entry import Call, Inputs, Outputs, Value, Way
from ed25519m4.calls.oracles import HARD
from ed25519m4.calls.table import CALLS
from ed25519m4.calls.values import Values
from ed25519m4.checks.fuzz.operations.base import Has, Operation


def _is_step(call: Call) -> bool:
    """Hard inputs take a whole call down each of its ways. A step needs the right calls before."""
    return bool(call.usual.before)


def _generate(call: Call, draw: Draw) -> Inputs:
    if not isinstance(call.inputs, str):
        return call.inputs(draw)
    inputs = {name: HARD[name](draw) for name in call.inputs.split()}
    return inputs | {"way": draw.randrange(len(call.ways))} if _is_step(call) else inputs


def _way(call: Call, inputs: Inputs) -> tuple[Way, Values]:
    number = inputs.get("way", 0)
    way = list(call.ways.values())[number % len(call.ways) if isinstance(number, int) else 0]
    # A way that must be refused is so because of what it gives.
    given = {**inputs, **way.given} if way.status is not None else inputs
    return way, call.values("", way, **given)


def _run(call: Call, caller: Caller, **inputs: Value) -> Outputs:
    way, values = _way(call, inputs)
    outputs = call.run(caller, values, way)
    if call.accepts and outputs["status"] == call.success:
        # The reference must not pass for being equally wrong.
        is_accepted = call.accepts(values)
        outputs["for libsodium"] = "right" if is_accepted else f"wrong from {caller.backend.name}"
    return outputs


def _expect(call: Call, **inputs: Value) -> Outputs | None:
    return call.oracle(_way(call, inputs)[1]) if call.oracle else None


def _is_standard(call: Call, **inputs: Value) -> bool:
    way, values = _way(call, inputs)
    return way.status is None and call.is_standard(values)


def _fit(call: Call, has: Has, inputs: Inputs) -> Inputs | None:
    usable = [n for n, way in enumerate(call.ways.values()) if all(map(has, call.steps(way)))]
    number = inputs.get("way")
    if not isinstance(number, int) or number in usable:
        return inputs
    return {**inputs, "way": usable[number % len(usable)]} if usable else None


OPERATIONS = tuple(
    Operation(
        call.name,
        call.cases,
        partial(_generate, call),
        partial(_run, call),
        partial(_expect, call),
        is_standard=partial(_is_standard, call),
        fit=partial(_fit, call),
    )
    for call in CALLS.values()
)
