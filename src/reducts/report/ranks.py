"""The critical-difference diagram: methods on a line by mean rank, joined where they do not differ."""

from collections.abc import Callable
from math import ceil
from typing import Any

lazy from matplotlib.figure import Figure

lazy from reducts.experiments.study import RankPlot, Ranks

_VERBATIM: frozendict[str, Any] = frozendict(
    parse_math=False, usetex=False
)  # A $ in a user's name is no formula.
_BAR_STEP = 0.45  # in lines of text


def draw_ranks(plot: RankPlot, new_figure: Callable[[float, float], Figure]) -> Figure:
    """One diagram for each panel, two abreast."""
    across = min(2, len(plot.panels))
    down = ceil(len(plot.panels) / across)
    methods = max(len(ranks.by_method) for ranks in plot.panels.values())
    figure = new_figure(6.5 * across, 0.7 + down * (1.5 + 0.22 * methods))
    for place, (panel, ranks) in enumerate(plot.panels.items(), 1):
        axes = figure.add_subplot(down, across, place)
        axes.set_title(f"{panel} (CD {ranks.critical_difference:.2f})", fontsize="medium", **_VERBATIM)
        _draw(axes, ranks)
    figure.suptitle(plot.title, **_VERBATIM)
    figure.supxlabel(
        "Rank 1 is best. A bar joins methods within the critical difference (CD).", fontsize="small"
    )
    return figure


def _draw(axes: Any, ranks: Ranks) -> None:
    ordered, cliques = sorted(ranks.by_method.items(), key=lambda item: item[1]), ranks.cliques()
    count, first_line = len(ordered), 1 + _BAR_STEP * len(cliques)
    left, right, on_left = 1 - 0.05 * count, 1.05 * count, ceil(count / 2)
    for place, (method, rank) in enumerate(ordered):
        is_left = place < on_left
        edge, depth = (left, first_line + place) if is_left else (right, first_line + count - 1 - place)
        axes.plot([rank, rank, edge], [0, depth, depth], color="grey", linewidth=1, clip_on=False)
        side = "right" if is_left else "left"
        axes.text(edge, depth, f" {method} ({rank:.2f}) ", ha=side, va="center", **_VERBATIM)
    for line, (low, high) in enumerate(cliques, 1):
        axes.plot([low, high], [_BAR_STEP * line] * 2, color="C0", linewidth=4, marker="s", markersize=3)
    axes.set(xlim=(left, right), ylim=(first_line + on_left, 0), xticks=range(1, count + 1), yticks=[])
    axes.xaxis.tick_top()
    axes.spines["top"].set_bounds(1, count)
    axes.spines[["left", "right", "bottom"]].set_visible(False)
