"""Matplotlib figures. None is tied to pyplot or a window, so a page can embed them as well as a file."""

import warnings
from io import BytesIO
from itertools import cycle
from math import ceil, sqrt
from pathlib import Path
from typing import Any

lazy from matplotlib import rc_context
lazy from matplotlib.figure import Figure
lazy from matplotlib.text import Text

from reducts.experiments.study import Plot, RankPlot
from reducts.formats.writing import check_output, replacing
from reducts.report.ranks import draw_ranks
from reducts.report.sentences import FOR_THESE_CUTS
from reducts.report.terminal import plain
from reducts.support.errors import import_extra
lazy from reducts.analysis.curve import Tradeoff

_VERBATIM: frozendict[str, Any] = frozendict(
    parse_math=False, usetex=False
)  # A $ in a user's name is no formula.
_FEW_POINTS = 25  # up to which each is marked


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


def _export(figure: Figure, file: Any, **settings: Any) -> None:
    for text in figure.findobj(Text):
        text.set_text(plain(text.get_text()))  # XML cannot hold control characters.
    # A name may be in any script. In SVG it stays text, for the viewer's fonts to show.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "reducts"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure.savefig(file, **settings)


def draw(plot: Plot | RankPlot) -> Figure:
    """One of a study's plots, as a grid of panels over one legend."""
    if isinstance(plot, RankPlot):
        return draw_ranks(plot, new_figure)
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
        _tidy(axes)
    figure.suptitle(plot.title, **_VERBATIM)
    figure.supxlabel(plot.x_label, fontsize="medium", **_VERBATIM)
    figure.supylabel(plot.y_label, fontsize="medium", **_VERBATIM)
    # Labels are set afterwards, because a legend skips those that start with an underscore.
    legend = figure.legend(drawn.values(), ["-"] * len(drawn), loc="outside right center", frameon=False)
    for text, name in zip(legend.get_texts(), drawn, strict=True):
        text.set(text=name, **_VERBATIM)
    return figure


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
    _tidy(axes)
    axes.legend(loc="upper right" if by_errors else "lower right", frameon=False)
    return figure


def _tidy(axes: Any) -> None:
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
