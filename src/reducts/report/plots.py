"""Matplotlib figures. None is tied to pyplot or a window, so a page can embed them as well as a file."""

import warnings
from io import BytesIO
from itertools import cycle
from math import ceil, sqrt
from pathlib import Path
from typing import Any

lazy from matplotlib import rc_context
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from matplotlib.text import Text

from reducts.experiments.study import Plot, RankPlot, Ranks
from reducts.formats.writing import check_output, replacing
from reducts.report.evidence import METRICS
from reducts.report.selection import rising_curve
from reducts.report.sentences import FOR_THESE_CUTS
from reducts.report.terminal import plain
from reducts.support.errors import import_extra
lazy from reducts.analysis.curve import Tradeoff
lazy from reducts.api.selection import Selection
lazy from reducts.predict.evidence import Evidence

# A $ in a user's name is no formula.
_VERBATIM: frozendict[str, Any] = frozendict(parse_math=False, usetex=False)
_FEW_POINTS = 25  # up to which each is marked
_MANY_COLUMNS = 40  # from which an axis of sizes is logarithmic
_BAR_STEP = 0.45  # between the bars of a critical-difference diagram, in lines of text


def new_figure(width: float, height: float) -> Figure:
    return import_extra("matplotlib.figure", "plot").Figure((width, height), layout="constrained")


def check_picture(path: Path) -> None:
    """Refuse a picture that could not be made, before the work starts."""
    check_output(path, suffixes=(".png", ".svg", ".pdf"))
    import_extra("matplotlib", "plot")


def save(figure: Figure, path: Path) -> None:
    with replacing(path) as draft:
        _export(figure, draft, format=path.suffix[1:].lower(), dpi=150)


def svg(figure: Figure) -> bytes:
    """The same bytes for the same figure."""
    _export(figure, buffer := BytesIO(), format="svg", metadata=dict.fromkeys(("Date", "Creator")))
    return buffer.getvalue()


def _export(figure: Figure, file: Path | BytesIO, **settings: Any) -> None:
    for text in figure.findobj(Text):
        text.set_text(plain(text.get_text()))  # XML cannot hold control characters.
    # A name may be in any script. In SVG it stays text, for the viewer's fonts to show.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "reducts"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure.savefig(file, **settings)


def draw(plot: Plot | RankPlot) -> Figure:
    """One of a study's plots, as a grid of panels over one legend."""
    if isinstance(plot, RankPlot):
        return _draw_ranks(plot)
    across = ceil(sqrt(len(plot.panels)))
    down = ceil(len(plot.panels) / across)
    figure = new_figure(max(6.5, 3.6 * across + 1.8), max(4, 2.6 * down + 0.9))
    names = dict.fromkeys(name for lines in plot.panels.values() for name in lines)
    dashes = cycle(["-", "--", "-.", ":"])
    styles: Any = {name: {"color": f"C{i}", "linestyle": next(dashes)} for i, name in enumerate(names)}
    drawn = {}
    for place, (panel, lines) in enumerate(plot.panels.items(), 1):
        axes = figure.add_subplot(down, across, place, yscale="log" if plot.log_y else "linear")
        for name, (x, y) in lines.items():
            [drawn[name]] = axes.plot(x, y, marker="." if len(x) <= _FEW_POINTS else "", **styles[name])
        axes.set_title(panel, fontsize="medium", **_VERBATIM)
        axes.locator_params("x", integer=True)
        _tidy(axes)
    figure.suptitle(plot.title, **_VERBATIM)
    figure.supxlabel(plot.x_label, fontsize="medium", **_VERBATIM)
    figure.supylabel(plot.y_label, fontsize="medium", **_VERBATIM)
    # Labels are set afterwards, because a legend skips those that start with an underscore.
    legend = figure.legend(drawn.values(), ["-"] * len(drawn), loc="outside right center", frameon=False)
    for text, name in zip(legend.get_texts(), drawn, strict=True):
        text.set(text=name, **_VERBATIM)
    return figure


def _draw_ranks(plot: RankPlot) -> Figure:
    """Critical-difference diagrams: methods on a line by mean rank, joined where they do not differ."""
    across = min(2, len(plot.panels))
    down = ceil(len(plot.panels) / across)
    methods = max(len(ranks.by_method) for ranks in plot.panels.values())
    figure = new_figure(6.5 * across, 0.7 + down * (1.5 + 0.22 * methods))
    for place, (panel, ranks) in enumerate(plot.panels.items(), 1):
        axes = figure.add_subplot(down, across, place)
        axes.set_title(f"{panel} (CD {ranks.critical_difference:.2f})", fontsize="medium", **_VERBATIM)
        _draw_diagram(axes, ranks)
    figure.suptitle(plot.title, **_VERBATIM)
    figure.supxlabel(
        "Rank 1 is best. A bar joins methods within the critical difference (CD).", fontsize="small"
    )
    return figure


def _draw_diagram(axes: Axes, ranks: Ranks) -> None:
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


def draw_tradeoff(curve: Tradeoff) -> Figure:
    """Dependency or errors against size or cost. A hollow point is not proven to be the best."""
    figure, by_errors = new_figure(6.5, 3.6), curve.full_errors is not None
    axes = figure.add_subplot(xlabel="cost" if curve.by_cost else "columns")
    places = [
        (p.cost if curve.by_cost else p.size, p.errors if by_errors else p.dependency) for p in curve.points
    ]
    axes.axhline(
        curve.full_errors or 0 if by_errors else curve.full_dependency,
        color="grey",
        ls=":",
        label="all columns",
    )
    axes.plot(*zip(*places, strict=True), color="C0", drawstyle="steps-post" if curve.by_cost else "default")
    for proven, label, fill in (
        (True, "proven best" + FOR_THESE_CUTS * curve.for_these_cuts, "C0"),
        (False, "best found", "white"),
    ):
        if chosen := [place for place, p in zip(places, curve.points, strict=True) if p.proven == proven]:
            axes.plot(*zip(*chosen, strict=True), "o", color="C0", markerfacecolor=fill, label=label)
    axes.set(ylabel="errors") if by_errors else axes.set(ylabel="dependency", ylim=(-0.03, 1.05))
    axes.locator_params("x", integer=True)
    _tidy(axes)
    axes.legend(loc="upper right" if by_errors else "lower right", frameon=False)
    return figure


def draw_selection(selection: Selection) -> Figure:
    """The held-out score against the size or the price."""
    evidence, curve = selection.evidence, rising_curve(selection)
    assert evidence is not None
    figure = new_figure(6.5, 3.4)
    axes = figure.add_subplot(
        xlabel="cost" if selection.priced else "tests" if selection.groups else "columns",
        ylabel=f"held-out {METRICS[evidence.metric]}",
    )
    if not selection.priced and curve[0].cost and curve[-1].cost >= _MANY_COLUMNS:
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter("{x:,.0f}")
    else:
        axes.locator_params("x", integer=not selection.priced)
    axes.axhline(100 * (evidence.full_score or 0), color="grey", linestyle=":", label="all columns")
    axes.plot([point.cost for point in curve], [100 * (point.score or 0) for point in curve], ".-")
    axes.plot(selection.cost, 100 * evidence.score, "o", color="C1", markersize=9, label="kept")
    _tidy(axes)
    axes.legend(loc="lower right", frameon=False)
    return figure


def draw_diagnosis(evidence: Evidence) -> Figure:
    """The ROC curve with its operating point, beside the calibration."""
    figure = new_figure(7.4, 3.7)
    roc = figure.add_subplot(1, 2, 1, xlabel="1 - specificity", ylabel="sensitivity")
    risks = figure.add_subplot(1, 2, 2, xlabel="predicted risk", ylabel="observed share")
    roc.plot(*zip(*evidence.full_roc or (), strict=True), color="grey", label="all columns")
    roc.plot(*zip(*evidence.roc or (), strict=True), color="C0", label="kept")
    if point := evidence.operating_point:
        roc.plot(
            1 - (point.specificity or 0), point.sensitivity or 0, "o", color="C1", label="operating point"
        )
    roc.legend(loc="lower right", frameon=False)
    risks.plot(*zip(*evidence.calibration or (), strict=True), "o-")
    for axes, end in (roc, 1), (risks, max(map(max, evidence.calibration or [(1,)]))):
        axes.plot([0, end], [0, end], color="grey", linestyle=":", linewidth=1)
        _tidy(axes)
    return figure


def _tidy(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
