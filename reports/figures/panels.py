"""Draw one facet of a plot on Matplotlib axes."""

import math
import textwrap
from collections.abc import Mapping

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike, NDArray

from ..markup import number, one_line
from ..studies import DotPanel, Grid, HeatMap, LinePlot, Panel, Series
from .palette import Look

_MOST_MARKERS = 14
LABEL_WIDTH = 26


def fit_text(text: str, width: int, lines: int = 1) -> str:
    """Wrap text to the room that it has, and cut out the middle of what is too long, since ends tell names apart."""
    text, room = one_line(text), width * lines - 6 * (lines - 1)
    if len(text) > room:
        text = text[: room // 2] + "\N{HORIZONTAL ELLIPSIS}" + text[len(text) - (room - 1) // 2 :]
    return textwrap.fill(text, width)


def line(look: Look, x: ArrayLike = (), y: ArrayLike = (), *, joined: bool = True) -> Line2D:
    """A curve, or its points alone. Without points it is a handle for a legend."""
    return Line2D(
        np.asarray(x),
        np.asarray(y),
        color=look.colour,
        marker=look.marker,
        markersize=(5 if joined else 7) * (1.5 if look.marker == "*" else 1.0),
        markeredgewidth=0,
        linestyle=(0, look.dashes) if joined else "none",
        linewidth=1.4 if look.marker else 1.1,
        zorder=3 if look.marker else 2,
    )


def _label(axes: Axes, title: str, x_label: str, y_label: str) -> None:
    # Fixed positions spare Matplotlib from measuring every tick label, which is most of the time to draw.
    axes.set_title(fit_text(title, 44, 2), y=1.0, loc="left", fontsize=10 if len(title) <= 44 else 9)
    axes.set_xlabel(fit_text(x_label, 48))
    axes.set_ylabel(fit_text(y_label, 32, 2))
    box = axes.get_position().transformed(axes.figure.transFigure).transformed(axes.figure.dpi_scale_trans.inverted())
    axes.xaxis.set_label_coords(0.5, -0.33 / box.height)
    axes.yaxis.set_label_coords(-0.66 / box.width, 0.5)


def _log_tick(value: float, _: object) -> str:
    mantissa, _, exponent = f"{value:.3e}".partition("e")
    return f"{value:g}" if 1e-3 <= value < 1e4 else f"{float(mantissa):g}e{int(exponent)}"


def _ticks(axis: Axis, *, log: bool) -> None:
    low, high = axis.get_view_interval()
    decades = math.log10(high / low) if log else 0.0
    subs = (1.0,) if decades > 2.2 else (1.0, 2.0, 5.0)
    axis.set_major_locator(LogLocator(subs=subs, numticks=7) if decades > 0.8 else MaxNLocator(5, steps=[1, 2, 5, 10]))
    axis.set_minor_locator(NullLocator())
    if log:
        axis.set_major_formatter(FuncFormatter(_log_tick))


def _drawable(values: ArrayLike, log: bool) -> NDArray[np.float64]:
    array = np.asarray(values, dtype=np.float64)
    return np.where(np.isfinite(array) & ((array > 0) | (not log)), array, np.nan)


def left_out(plot: LinePlot) -> int:
    """How many points the plot's axes cannot show."""
    return sum(
        int(np.isnan(_drawable(series.x, plot.log_x) + _drawable(series.y, plot.log_y)).sum())
        for panel in plot.panels
        for series in panel.series
    )


def _draw_series(axes: Axes, series: Series, look: Look, plot: LinePlot) -> None:
    x, y = _drawable(series.x, plot.log_x), _drawable(series.y, plot.log_y)
    drawn = line(look, x, y, joined=series.style != "points")
    if series.style == "line":
        drawn.set_markevery(math.ceil(len(x) / _MOST_MARKERS) or 1)
    axes.add_line(drawn)
    if series.low:
        # An interval that reaches zero runs off the bottom of a logarithmic axis.
        ends = np.column_stack([series.low, series.high, np.full(len(x), np.nan)]).ravel()
        ends[np.repeat(np.isnan(y), 3)] = np.nan
        axes.add_artist(Line2D(np.repeat(x, 3), ends, color=look.colour, linewidth=1.1))
        axes.update_datalim(np.column_stack([np.repeat(x, 3), _drawable(ends, plot.log_y)]))
    if series.hollow:
        hollow = line(look, x[list(series.hollow)], y[list(series.hollow)], joined=False)
        hollow.set(markerfacecolor="white", markeredgewidth=1.2, zorder=4)
        axes.add_line(hollow)


def draw_lines(axes: Axes, panel: Panel, plot: LinePlot, looks: Mapping[str, Look]) -> None:
    """Draw a facet of a line plot."""
    # Earlier series matter more, so they go on top.
    for series in reversed(panel.series):
        _draw_series(axes, series, looks[series.label], plot)
    filled = bool(np.isfinite(axes.dataLim.get_points()).all())
    log_x, log_y = plot.log_x and filled, plot.log_y and filled
    if log_x:
        axes.set_xscale("log")
    if log_y:
        axes.set_yscale("log")
    axes.autoscale_view()
    _ticks(axes.xaxis, log=log_x)
    _ticks(axes.yaxis, log=log_y)
    if panel.x_names:
        names = [fit_text(name, 16).replace("\N{EN DASH}", "\N{EN DASH}\n") for name in panel.x_names]
        axes.set_xticks(range(len(names)), names, fontsize=7.5, linespacing=0.9)
        axes.tick_params(axis="x", pad=1.5)
    _label(axes, panel.title, panel.x_label or plot.x_label, panel.y_label or plot.y_label)


def draw_dots(axes: Axes, panel: DotPanel, looks: Mapping[str, Look]) -> None:
    """Draw a facet of a dot plot."""
    for row, dot in enumerate(panel.dots):
        look = looks[dot.label]
        axes.add_line(line(Look(look.colour), (dot.value - dot.margin, dot.value + dot.margin), (row, row)))
        axes.add_line(line(look, (dot.value,), (row,), joined=False))
    if math.isfinite(panel.reference):
        ends = (-0.6, len(panel.dots) - 0.4)
        axes.add_line(line(Look("#555555", dashes=(4, 2)), (panel.reference, panel.reference), ends))
    axes.set_yticks(range(len(panel.dots)), [fit_text(dot.label, LABEL_WIDTH) for dot in panel.dots])
    axes.set_ylim(len(panel.dots) - 0.4, -0.6)
    axes.autoscale_view(scaley=False)
    axes.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    _label(axes, panel.title, panel.x_label, "")


def draw_grid(axes: Axes, grid: Grid, plot: HeatMap) -> None:
    """Darker is better. Cells carry their values where those fit, and a colour bar stands in where they do not."""
    values = _drawable(grid.values, log=False).reshape(len(grid.y), len(grid.x))
    if np.isfinite(values).any():
        colours = sns.color_palette("crest_r" if plot.lower_is_better else "crest", as_cmap=True)
        mesh = axes.pcolormesh(values, cmap=colours, edgecolors="white", linewidth=0.4)
        texts = {cell: number(float(value)) for cell, value in np.ndenumerate(values) if not math.isnan(value)}
        if len(grid.x) * (max(map(len, texts.values())) + 1) <= 56 and len(grid.y) <= 12:
            for (row, column), text in texts.items():
                dark = sns.utils.relative_luminance(mesh.to_rgba(values[row, column])) < 0.2
                size = min(9, 380 / (len(grid.x) * (len(text) + 1)))
                colour = "white" if dark else "black"
                axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=size, color=colour)
        else:
            box = axes.get_position()
            axes.set_position((box.x0, box.y0, 0.82 * box.width, box.height))
            bar = axes.figure.colorbar(mesh, cax=axes.inset_axes((1.03, 0, 0.04, 1)), ticks=MaxNLocator(4))
            bar.outline.set_visible(False)
        best = np.nanargmin(values if plot.lower_is_better else -values)
        row, column = divmod(int(best), len(grid.x))
        axes.add_patch(Rectangle((column, row), 1, 1, fill=False, edgecolor="#e69f00", linewidth=2, clip_on=False))
    for axis, ticks, room in ((axes.xaxis, grid.x, 36), (axes.yaxis, grid.y, 70)):
        names = [fit_text(tick, 8) if isinstance(tick, str) else f"{tick:.3g}" for tick in ticks]
        step = math.ceil(len(names) * (max(map(len, names), default=0) + 1) / room) or 1
        axis.set_ticks(np.arange(0, len(names), step) + 0.5, names[::step])
    axes.grid(visible=False)
    axes.spines[:].set_visible(False)
    _label(axes, ": ".join(filter(None, (grid.title, plot.value_label))), plot.x_label, plot.y_label)
