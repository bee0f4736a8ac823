"""Plots of t against time."""

from collections.abc import Mapping
from io import BytesIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ed25519m4.checks.leakage.assessment import THRESHOLD, Assessment
from ed25519m4.checks.leakage.moments import Values
from ed25519m4.outputs import PLOT_METADATA

_COLUMNS = 700
_JUDGED, _BARE, _LIMIT = "#1f5fa8", "#a0a0a0", "#c62828"


def _draw_range(axes: Axes, t: Values, color: str, label: str) -> None:
    """A bar from the lowest to the highest value in each column, so that no peak is lost."""
    starts = np.arange(0, len(t), -(-len(t) // _COLUMNS))
    lowest, highest = np.minimum.reduceat(t, starts), np.maximum.reduceat(t, starts)
    axes.vlines(starts, lowest, highest, color, linewidth=1, antialiased=False, label=label)


def _draw(axes: Axes, title: str, result: Assessment) -> None:
    is_bare = np.isin(np.arange(len(result.t)), result.survey.bare)
    _draw_range(axes, result.t * is_bare, _BARE, "the caller's bare bytes, excused")
    _draw_range(axes, result.t * ~is_bare, _JUDGED, "all else")
    axes.axhline(THRESHOLD, color=_LIMIT, linewidth=0.8, label=f"threshold ±{THRESHOLD}")
    axes.axhline(-THRESHOLD, color=_LIMIT, linewidth=0.8)
    verdict = f"{'passes' if result.passed else 'fails'}, |t| up to {result.highest:,.1f}"
    axes.set_title(f"{title}: {verdict}", loc="left", size=10)
    axes.set_yscale("symlog", linthresh=10)
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    limit = 1.5 * max(100, abs(result.t).max())
    axes.set(xlim=(-len(result.t) / 100, 1.01 * len(result.t)), ylim=(-limit, limit), ylabel="t")


def png(results: Mapping[str, Assessment]) -> bytes:
    """A plot with a panel for each result, under its title."""
    figure = Figure(figsize=(9, 0.7 + 1.7 * len(results)), dpi=90, layout="constrained")
    for row, (title, result) in enumerate(results.items(), 1):
        axes = figure.add_subplot(len(results), 1, row)
        _draw(axes, title, result)
    axes.set_xlabel("sample of the simulated trace")
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside lower center", ncols=3, frameon=False)
    figure.savefig(image := BytesIO(), format="png", metadata=PLOT_METADATA)
    return image.getvalue()
