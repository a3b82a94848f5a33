"""Draw one facet of a plot on Matplotlib axes."""

import math
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon, Rectangle
from matplotlib.ticker import FixedLocator, FuncFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox, ScaledTranslation
from numpy.typing import ArrayLike, NDArray

from ..markup import number, one_line
from ..studies import DotPanel, Grid, HeatMap, LinePlot, Panel, Series
from .palette import Look

_MOST_MARKERS = 14
LABEL_WIDTH = 24
_DIGIT = 0.062  # its width in a tick label, in inches
# In points: curves this close hide each other, and are moved this far apart.
_CLOSE, _SHIFT = 2.5, 3.0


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
        markersize=(3.8 if joined else 5.2) * (1.5 if look.marker == "*" else 1.0),
        markeredgewidth=0,
        linestyle=(0, look.dashes) if joined else "none",
        linewidth=1.05 if look.marker else 0.85,
        zorder=3 if look.marker else 2,
    )


def _label(axes: Axes, title: str, x_label: str, y_label: str) -> None:
    # Fixed positions spare Matplotlib from measuring every tick label, which is most of the time to draw.
    box = _inches(axes)
    room = int(15 * (box.width + 0.15))
    size = 8 if len(title) <= room else 7
    axes.set_title(fit_text(title, room * 8 // size, 2), y=1.0, pad=3, loc="left", fontsize=size)
    axes.set_xlabel(fit_text(x_label, int(17 * (box.width + 0.3))))
    axes.set_ylabel(fit_text(y_label, 32, 2))
    axes.xaxis.set_label_coords(0.5, -0.25 / box.height)
    axes.yaxis.set_label_coords(-0.45 / box.width, 0.5)


def _inches(axes: Axes) -> Bbox:
    return axes.get_position().transformed(axes.figure.transFigure).transformed(axes.figure.dpi_scale_trans.inverted())


def _log_tick(value: float, _: object) -> str:
    mantissa, _, exponent = f"{value:.3e}".partition("e")
    return f"{value:,g}" if 1e-3 <= value < 1e5 else f"{float(mantissa):g}e{int(exponent)}"


def _ticks(axis: Axis, *, log: bool) -> None:
    low, high = axis.get_view_interval()
    decades = math.log10(high / low) if log else 0.0
    subs = (1.0,) if decades > 2.2 else (1.0, 2.0, 5.0)
    axis.set_major_locator(
        LogLocator(subs=subs, numticks=7) if decades > 0.8 else MaxNLocator(5, steps=[1, 2, 5, 10], min_n_ticks=3)
    )
    axis.set_minor_locator(NullLocator())
    if log:
        axis.set_major_formatter(FuncFormatter(_log_tick))


def _thin_x_ticks(axes: Axes) -> None:
    """Drop each tick whose label would run into the last, as even steps do at the right of a logarithmic axis."""
    low, high = axes.get_xlim()
    ticks = [tick for tick in axes.xaxis.get_majorticklocs() if low <= tick <= high]
    labels = axes.xaxis.get_major_formatter().format_ticks(ticks)
    kept, end = [], -math.inf
    for tick, label in zip(ticks, labels, strict=True):
        middle, half = axes.transData.transform((tick, 1))[0] / axes.figure.dpi, _DIGIT * len(label) / 2
        if middle - half > end:
            kept.append(tick)
            end = middle + half + _DIGIT / 2
    axes.xaxis.set_major_locator(FixedLocator(kept))


def _drawable(values: ArrayLike, log: bool) -> NDArray[np.float64]:
    array = np.asarray(values, dtype=np.float64)
    # The error of a fit that diverged can be finite, and still overflow an axis's margins.
    return np.where((np.abs(array) < 1e100) & ((array > 0) | (not log)), array, np.nan)


def _is_log_x(panel: Panel, plot: LinePlot) -> bool:
    return plot.log_x and not (panel.linear_x or panel.x_names)


def left_out(plot: LinePlot) -> int:
    """How many points the plot's axes cannot show."""
    return sum(
        int(np.isnan(_drawable(series.x, _is_log_x(panel, plot)) + _drawable(series.y, plot.log_y)).sum())
        for panel in plot.panels
        for series in panel.series
    )


def _draw_series(axes: Axes, series: Series, look: Look, plot: LinePlot, log_x: bool) -> list[Line2D]:
    """Draw a series. Its curve comes first among the lines that are returned."""
    x, y = _drawable(series.x, log_x), _drawable(series.y, plot.log_y)
    drawn = [axes.add_line(line(look, x, y, joined=series.style != "points"))]
    if series.style == "line":
        drawn[0].set_markevery(len(x) // _MOST_MARKERS or 1)
    if series.low:
        # An interval that reaches zero runs off the bottom of a logarithmic axis.
        ends = np.column_stack([series.low, series.high, np.full(len(x), np.nan)])
        ends[np.isnan(y)] = np.nan
        if plot.bands:
            if plot.log_y:
                ends[:, 0] = np.maximum(ends[:, 0], y / 1000)
            outline = np.column_stack([np.r_[x, x[::-1]], np.r_[ends[:, 0], ends[::-1, 1]]])
            if len(outline := outline[np.isfinite(outline).all(axis=1)]):
                axes.add_artist(Polygon(outline, facecolor=look.colour, alpha=0.2, linewidth=0))
            if plot.log_y:
                ends[:, 0] = np.maximum(ends[:, 0], y / 3)  # a band that nears zero must not stretch the axis
        else:
            drawn.append(Line2D(np.repeat(x, 3), ends.ravel(), color=look.colour, linewidth=0.85))
            axes.add_artist(drawn[-1])
        axes.update_datalim(np.column_stack([np.repeat(x, 3), _drawable(ends.ravel(), plot.log_y)]))
    if series.hollow:
        hollow = line(look, x[list(series.hollow)], y[list(series.hollow)], joined=False)
        hollow.set(markerfacecolor="white", markeredgewidth=0.9, zorder=4)
        drawn.append(axes.add_line(hollow))
    return drawn


def _pull_apart(axes: Axes, curves: Sequence[list[Line2D]], *, every: bool) -> bool:
    """Shift sideways the curves that coincide, or `every` one, and widen those below so that they show."""
    groups: list[tuple[NDArray[np.float64], list[list[Line2D]]]] = []
    for lines in curves:
        points = axes.transData.transform(np.asarray(lines[0].get_xydata())) * 72 / axes.figure.dpi
        for first, members in groups:
            close = (np.linalg.norm(points[:, None] - first, axis=2) < _CLOSE).any(axis=1)
            if every or close.sum() >= max(2, 0.7 * len(points)):
                members.append(lines)
                break
        else:
            groups.append((points, [lines]))
    crowded = [members for _, members in groups if len(members) > 1]
    for members in crowded:
        step = min(_SHIFT, 4 * _SHIFT / len(members)) * (1 + every)
        for place, lines in enumerate(members):
            shift = ScaledTranslation(step * (place - (len(members) - 1) / 2) / 72, 0, axes.figure.dpi_scale_trans)
            for each in lines:
                each.set_transform(axes.transData + shift)
            lines[0].set_linewidth(0.7 + min(0.9, 2.0 / len(members)) * place)
    return bool(crowded) and not every


def draw_lines(axes: Axes, panel: Panel, plot: LinePlot, looks: Mapping[str, Look]) -> bool:
    """Draw a facet of a line plot, and say whether curves that coincide were moved apart."""
    log_x = _is_log_x(panel, plot)
    # Earlier series matter more, so they go on top.
    drawn = [(each, _draw_series(axes, each, looks[each.label], plot, log_x)) for each in reversed(panel.series)][::-1]
    filled = bool(np.isfinite(axes.dataLim.get_points()).all())
    if log_x and filled:
        axes.set_xscale("log")
    if plot.log_y and filled:
        axes.set_yscale("log")
    axes.autoscale_view()
    _ticks(axes.xaxis, log=log_x and filled)
    _ticks(axes.yaxis, log=plot.log_y and filled)
    if log_x and filled:
        _thin_x_ticks(axes)
    if panel.x_names:
        room = max(4, int(19 * _inches(axes).width / len(panel.x_names)))
        names = [
            fit_text(name, 16).replace("\N{EN DASH}", "\N{EN DASH}\n")
            if "\N{EN DASH}" in name
            else fit_text(name, room, 2)
            for name in panel.x_names
        ]
        axes.set_xticks(range(len(names)), names, fontsize=6, linespacing=0.9)
        axes.set_xlim(-0.4, len(names) - 0.6)
        axes.tick_params(axis="x", pad=2.5)
    _label(axes, panel.title, panel.x_label or plot.x_label, panel.y_label or plot.y_label)
    if panel.x_names:
        _pull_apart(axes, [lines for each, lines in drawn if each.style == "points" and not each.hollow], every=True)
    return _pull_apart(axes, [lines for each, lines in drawn if each.style == "line"], every=False)


def draw_dots(axes: Axes, panel: DotPanel, looks: Mapping[str, Look]) -> None:
    """Draw a facet of a dot plot."""
    for row, dot in enumerate(panel.dots):
        look = looks[dot.label]
        if dot.off_scale:
            above = dot.value > panel.dots[0].value
            text = f"{number(dot.value)} \N{RIGHTWARDS ARROW}" if above else f"\N{LEFTWARDS ARROW} {number(dot.value)}"
            where: dict[str, Any] = {"ha": "right" if above else "left", "transform": axes.get_yaxis_transform()}
            axes.text(float(above), row, text, va="center", size=7, backgroundcolor="white", zorder=1.8, **where)
            continue
        axes.add_line(line(Look(look.colour), (dot.value - dot.margin, dot.value + dot.margin), (row, row)))
        axes.add_line(line(look, (dot.value,), (row,), joined=False))
    if math.isfinite(panel.reference):
        ends = (-0.6, sum(not dot.off_scale for dot in panel.dots) - 0.4)
        axes.add_line(line(Look("#555555", dashes=(4, 2)), (panel.reference, panel.reference), ends))
    axes.set_yticks(range(len(panel.dots)), [fit_text(dot.label, LABEL_WIDTH) for dot in panel.dots])
    axes.set_ylim(len(panel.dots) - 0.4, -0.6)
    axes.autoscale_view(scaley=False)
    axes.xaxis.set_major_locator(MaxNLocator(max(2, round(1.8 * _inches(axes).width)), steps=[1, 2, 5, 10]))
    _label(axes, panel.title, panel.x_label, "")


def draw_grid(axes: Axes, grid: Grid, plot: HeatMap) -> None:
    """Darker is better. Cells carry their values where those fit, and a colour bar stands in where they do not."""
    values = _drawable(grid.values, log=False).reshape(len(grid.y), len(grid.x))
    width = _inches(axes).width
    if np.isfinite(values).any():
        colours = sns.color_palette("crest_r" if plot.lower_is_better else "crest", as_cmap=True)
        mesh = axes.pcolormesh(values, cmap=colours, edgecolors="white", linewidth=0.4)
        texts = {cell: number(float(value)) for cell, value in np.ndenumerate(values) if not math.isnan(value)}
        if len(grid.x) * (max(map(len, texts.values())) + 1) <= 24 * width and len(grid.y) <= 12:
            for (row, column), text in texts.items():
                dark = sns.utils.relative_luminance(mesh.to_rgba(values[row, column])) < 0.2
                size = min(7, 120 * width / (len(grid.x) * (len(text) + 1)))
                colour = "white" if dark else "black"
                axes.text(column + 0.5, row + 0.5, text, ha="center", va="center", size=size, color=colour)
        else:
            box = axes.get_position()
            axes.set_position((box.x0, box.y0, 0.82 * box.width, box.height))
            bar = axes.figure.colorbar(mesh, cax=axes.inset_axes((1.03, 0, 0.04, 1)), ticks=MaxNLocator(4))
            bar.outline.set_visible(False)
        best = np.nanargmin(values if plot.lower_is_better else -values)
        row, column = divmod(int(best), len(grid.x))
        axes.add_patch(Rectangle((column, row), 1, 1, fill=False, edgecolor="#e69f00", linewidth=1.5, clip_on=False))
    for axis, ticks, room in ((axes.xaxis, grid.x, 15 * width), (axes.yaxis, grid.y, 70)):
        names = [fit_text(tick, 8) if isinstance(tick, str) else f"{tick:.3g}" for tick in ticks]
        step = math.ceil(len(names) * (max(map(len, names), default=0) + 1) / room) or 1
        axis.set_ticks(np.arange(0, len(names), step) + 0.5, names[::step])
    axes.grid(visible=False)
    axes.spines[:].set_visible(False)
    _label(axes, ": ".join(filter(None, (grid.title, plot.value_label))), plot.x_label, plot.y_label)
