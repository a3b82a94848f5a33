"""Draw a plot once, then save it whole as a PDF and facet by facet as SVG, so that the page can reflow."""

import io
import math
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D, Bbox

from ..studies import DotPlot, HeatMap, LinePlot, Plot
from .palette import MARKERS, Look
from .panels import LABEL_WIDTH, draw_dots, draw_grid, draw_lines, fit_text, left_out, line

COLUMN_WIDTH = 3.25
"""A facet's width in inches, which is that of a column in a two-column paper."""

_NARROWEST_FACET, _RIGHT, _BOTTOM = 2.6, 0.15, 0.42
_GREYS = ("#000000", "#555555", "#999999")
_DASHES = ((4.0, 2.0), (1.0, 1.5), (6.0, 1.5, 1.0, 1.5), (9.0, 3.0))
_LEGEND: dict[str, Any] = {"labelspacing": 0.4, "columnspacing": 1.0, "handletextpad": 0.5, "borderaxespad": 0.1}
_STYLE: dict[Any, Any] = {
    **sns.axes_style("whitegrid", {"grid.color": "#e8e8e8", "axes.spines.top": False, "axes.spines.right": False}),
    **sns.plotting_context("paper"),
    **dict.fromkeys(("font.size", "axes.labelsize", "legend.fontsize"), 7.5),
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize"), 7),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 0),
    **dict.fromkeys(("axes.linewidth", "grid.linewidth"), 0.6),
    "font.sans-serif": ["DejaVu Sans"],
    "text.parse_math": False,  # a dollar sign in a name is a dollar sign
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "axes.formatter.limits": (-4, 6),
    "figure.autolayout": False,
    "figure.constrained_layout.use": False,
    "savefig.bbox": "standard",
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
    "svg.fonttype": "none",
    "svg.hashsalt": "mcbench",
}


@dataclass(frozen=True, kw_only=True)
class LegendEntry:
    """A legend entry for the page; `outline` is the marker as SVG polygon points."""

    label: str
    look: Look
    outline: str
    joined: bool


@dataclass(frozen=True, kw_only=True)
class Drawing:
    """A plot for the page: an SVG for each facet, the legend, and how many points the axes cannot show.

    It is `shifted` if curves that coincide were moved apart.
    """

    facets: tuple[bytes, ...]
    keys: tuple[LegendEntry, ...]
    left_out: int
    shifted: bool


def _looks(plot: Plot, methods: Mapping[str, Look]) -> dict[str, Look]:
    """Methods keep their own look; other labels, such as sizes, take the steps of one colour map in order."""
    styles: dict[str, tuple[str, str]] = {}
    if isinstance(plot, LinePlot):
        styles = {series.label: (series.style, series.method) for panel in plot.panels for series in panel.series}
    elif isinstance(plot, DotPlot):
        styles = {dot.label: ("points", dot.method) for panel in plot.panels for dot in panel.dots}
    looks: dict[str, Look] = {}
    plain = []
    for label, (style, method) in styles.items():
        own = methods.get(label) or methods.get(method)
        if style == "faint":
            looks[label] = Look("#bbbbbb")
        elif style == "reference":
            colour = own.colour if own else "#555555"
            alike = _GREYS if colour in _GREYS else (colour,)
            used = sum(bool(look.dashes) and look.colour in alike for look in looks.values())
            looks[label] = Look(colour, dashes=_DASHES[used % len(_DASHES)])
        elif own:
            taken = [look.marker for look in looks.values() if look.colour == own.colour]
            looks[label] = own if label in methods else Look(own.colour, min(own.marker + MARKERS, key=taken.count))
        else:
            plain.append(label)
    for index, colour in enumerate(sns.color_palette("viridis", len(plain)).as_hex()):
        looks[plain[index]] = Look(colour, MARKERS[index % len(MARKERS)])
    return {label: looks[label] for label in styles}


def _keys(plot: Plot, looks: Mapping[str, Look]) -> tuple[LegendEntry, ...]:
    if not isinstance(plot, LinePlot):
        return ()
    joined = {series.label: series.style != "points" for panel in plot.panels for series in panel.series}
    keys = []
    for label in sorted(filter(None, looks), key=lambda label: not looks[label].marker):
        marker = MarkerStyle(looks[label].marker)
        # Curves are flattened to the nearest unit, so the marker is enlarged first.
        path = marker.get_path().transformed(marker.get_transform() + Affine2D().scale(100))
        corners = [corner for polygon in path.to_polygons() for corner in np.asarray(polygon) / (10, -10)]
        outline = " ".join(f"{x:.1f},{y:.1f}" for x, y in corners)
        keys.append(LegendEntry(label=label, look=looks[label], outline=outline, joined=joined[label]))
    return tuple(keys)


def _facet_shape(plot: Plot) -> tuple[float, float, float]:
    """The left margin, top margin and whole height of a facet."""
    titled = any(panel.title for panel in plot.panels) or (isinstance(plot, HeatMap) and plot.value_label)
    top = 0.32 if titled else 0.12
    if not isinstance(plot, DotPlot):
        return 0.72, top, 1.75 + top + _BOTTOM
    longest = max((len(dot.label) for panel in plot.panels for dot in panel.dots), default=0)
    rows = max(len(panel.dots) for panel in plot.panels)
    return max(0.72, 0.15 + 0.058 * min(longest, LABEL_WIDTH)), top, 0.22 + 0.17 * rows + top + _BOTTOM


def _draw_facet(axes: Axes, plot: Plot, index: int, looks: Mapping[str, Look]) -> bool:
    """Draw one facet, and say whether any of its curves were shifted."""
    if isinstance(plot, LinePlot):
        return draw_lines(axes, plot.panels[index], plot, looks)
    if isinstance(plot, DotPlot):
        draw_dots(axes, plot.panels[index], looks)
    else:
        draw_grid(axes, plot.panels[index], plot)
    return False


def draw(plot: Plot, methods: Mapping[str, Look], pdf: Path, width: float | None = None) -> Drawing:
    """Write the plot to `pdf`, and return its facets and legend for the page.

    The PDF is `width` inches wide, with facets side by side if two fit. By default each facet has a column's width.
    """
    looks = _looks(plot, methods)
    keys = _keys(plot, looks)
    left, top, height = _facet_shape(plot)
    columns = min(len(plot.panels), 1 if width and width < 2 * _NARROWEST_FACET else 2)
    facet = width / columns if width else COLUMN_WIDTH
    labels = [fit_text(key.label, int(17 * columns * facet) - 8) for key in keys]
    key_columns = max(1, int(columns * facet / (0.42 + 0.047 * max(map(len, labels), default=0))))
    legend_height = 0.145 * math.ceil(len(keys) / key_columns) + 0.1 * bool(keys)
    size = (columns * facet, math.ceil(len(plot.panels) / columns) * height + legend_height)

    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # The browser finds its own font for such a character; the PDF shows a box.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=size)
        cells, shifted = [], False
        for index in range(len(plot.panels)):
            x, y = index % columns * facet, size[1] - (index // columns + 1) * height
            inner = (x + left, y + _BOTTOM, facet - left - _RIGHT, height - top - _BOTTOM)
            axes = figure.add_axes((inner[0] / size[0], inner[1] / size[1], inner[2] / size[0], inner[3] / size[1]))
            shifted |= _draw_facet(axes, plot, index, looks)
            cells.append((axes, Bbox.from_bounds(x, y, facet, height)))
        if keys:
            handles = [line(key.look, joined=key.joined) for key in keys]
            figure.legend(handles, labels, loc="lower center", ncols=key_columns, frameon=False, **_LEGEND)
        # This Times-like font suits a paper, and embedding DejaVu Sans would take as long as all the drawing.
        with mpl.rc_context({"font.sans-serif": ["STIXGeneral"]}):
            figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})

        for artist in (*figure.axes, *figure.legends):
            artist.set_visible(False)
        facets = []
        for axes, cell in cells:
            stream = io.BytesIO()
            axes.set_visible(True)
            metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
            figure.savefig(stream, format="svg", bbox_inches=cell, metadata=metadata)
            axes.set_visible(False)
            facets.append(stream.getvalue())
    missing = left_out(plot) if isinstance(plot, LinePlot) else 0
    return Drawing(facets=tuple(facets), keys=keys, left_out=missing, shifted=shifted)
