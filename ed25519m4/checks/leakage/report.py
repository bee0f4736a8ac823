"""The result of a campaign or an attack, for programs and for people."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from ed25519m4.checks.leakage.assessment import (
    REPEATED_THRESHOLD,
    THRESHOLD,
    Assessment,
    Peak,
    TTest,
)
from ed25519m4.checks.leakage.attack import Outcome
from ed25519m4.checks.leakage.campaign import Campaign

_MOST_SECOND_ORDER_PEAKS = 5
# With fewer traces, t has such heavy tails that one of a million samples may pass a threshold.
_ENOUGH_TRACES = 100


def _settings(campaign: Campaign, call: str, traces: int) -> dict[str, Any]:
    return {"call": call, "traces": traces, "seed": campaign.seed, "noise": campaign.noise}


def _heights(test: TTest) -> str:
    return f"|t| reaches {test.highest:.1f}, and {test.highest_repeated:.1f} in both halves"


def _table(peaks: list[Peak]) -> Iterator[str]:
    if peaks:
        yield f"{'|t|':>9} {'samples':>8}  function"
    for peak in peaks:
        path = " > ".join(peak.stack[1:] or peak.stack)
        yield f"{peak.t:9.1f} {peak.count:8,}  {path} ({peak.line}): {', '.join(peak.effects)}"


def summary(campaign: Campaign, result: Assessment) -> dict[str, Any]:
    """Plain data, for JSON."""
    second = result.second_order
    return {
        **_settings(campaign, result.target.call, result.traces),
        "threshold": THRESHOLD,
        "threshold_in_both_halves": REPEATED_THRESHOLD,
        "window": result.target.describe_window(),
        "samples": len(result.t),
        "bare_instructions": list(map(asdict, result.bare_instructions)),
        "highest_t_in_window": round(result.highest, 1),
        "highest_t_in_both_halves": round(result.first_order.highest_repeated, 1),
        "peaks": list(map(asdict, result.peaks)),
        "second_order": {
            "highest_t": round(second.highest, 1),
            "highest_t_in_both_halves": round(second.highest_repeated, 1),
            "peaks": list(map(asdict, result.peaks_of(second))),
        },
    }


def text(result: Assessment) -> Iterator[str]:
    """Lines that give what was excused and every leak."""
    yield f"Window: {result.target.describe_window()}: {len(result.t):,} samples"
    yield f"A leak is |t| above {THRESHOLD}, or above {REPEATED_THRESHOLD} in both halves.\n"
    if result.target.has_public_key:
        yield "Excused: the public key, which is made the same in both sets"
    for x in result.bare_instructions:
        place = f"{x.function} ({x.line})"
        yield f"Excused: `{x.text}` {x.role} bare bytes, in {x.count} samples: {place}"

    first, second = result.first_order, result.second_order
    yield f"\nSecond order, not judged: {len(second.leaks):,} samples leak; {_heights(second)}"
    highest_first = sorted(result.peaks_of(second), key=lambda peak: -peak.t)
    yield from _table(highest_first[:_MOST_SECOND_ORDER_PEAKS])
    yield f"\nFirst order: {len(first.leaks):,} samples leak; {_heights(first)}"
    yield from _table(result.peaks)
    if result.peaks and result.traces < _ENOUGH_TRACES:
        yield f"With under {_ENOUGH_TRACES} traces, chance alone gives such peaks: take more."


def attack_summary(campaign: Campaign, outcome: Outcome) -> dict[str, Any]:
    return {
        **_settings(campaign, outcome.call, outcome.traces),
        "public_key": outcome.public_key.hex(),
        "guessed_prefix": outcome.guessed_prefix.hex(),
        "right_bytes": outcome.right_bytes,
        "scalar": outcome.scalar and f"{outcome.scalar:#x}",
    }


def attack_text(outcome: Outcome) -> Iterator[str]:
    yield f"Public key:     {outcome.public_key.hex()}"
    yield f"Guessed prefix: {outcome.guessed_prefix.hex()} ({outcome.right_bytes} bytes right)"
    if outcome.scalar is None:
        yield "The attack did not find the private key."
    else:
        yield f"Secret scalar:  {outcome.scalar:#x}"
        yield "The attack found the private key: that scalar gives the public key."
