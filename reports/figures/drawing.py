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

# Inches. A facet is as wide as a phone's screen, or one column of a paper.
_WIDTH, _RIGHT, _BOTTOM = 4.3, 0.2, 0.55
_DASHES = ((4.0, 2.0), (1.0, 1.5), (6.0, 1.5, 1.0, 1.5), (9.0, 3.0))
_STYLE: dict[Any, Any] = {
    **sns.axes_style("whitegrid", {"grid.color": "#e8e8e8", "axes.spines.top": False, "axes.spines.right": False}),
    **sns.plotting_context("paper", font_scale=1.04),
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
    """A plot for the page: an SVG for each facet, the legend, and how many points the axes cannot show."""

    facets: tuple[bytes, ...]
    keys: tuple[LegendEntry, ...]
    left_out: int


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
            used = sum(bool(look.dashes) and look.colour == colour for look in looks.values())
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
    top = 0.42 if titled else 0.18
    if not isinstance(plot, DotPlot):
        return 1.02, top, 2.25 + top + _BOTTOM
    longest = max((len(dot.label) for panel in plot.panels for dot in panel.dots), default=0)
    rows = max(len(panel.dots) for panel in plot.panels)
    return max(1.02, 0.2 + 0.078 * min(longest, LABEL_WIDTH)), top, 0.3 + 0.22 * rows + top + _BOTTOM


def _draw_facet(axes: Axes, plot: Plot, index: int, looks: Mapping[str, Look]) -> None:
    if isinstance(plot, LinePlot):
        draw_lines(axes, plot.panels[index], plot, looks)
    elif isinstance(plot, DotPlot):
        draw_dots(axes, plot.panels[index], looks)
    else:
        draw_grid(axes, plot.panels[index], plot)


def draw(plot: Plot, methods: Mapping[str, Look], pdf: Path) -> Drawing:
    """Write the plot to `pdf`, and return its facets and legend for the page."""
    looks = _looks(plot, methods)
    keys = _keys(plot, looks)
    left, top, height = _facet_shape(plot)
    columns = min(len(plot.panels), 2)
    labels = [fit_text(key.label, 50) for key in keys]
    key_columns = max(1, int(columns * _WIDTH / (0.65 + 0.07 * max(map(len, labels), default=0))))
    legend_height = 0.19 * math.ceil(len(keys) / key_columns) + 0.15 * bool(keys)
    size = (columns * _WIDTH, math.ceil(len(plot.panels) / columns) * height + legend_height)

    with mpl.rc_context(_STYLE), warnings.catch_warnings():
        # The browser finds its own font for such a character; the PDF shows a box.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = Figure(figsize=size)
        cells = []
        for index in range(len(plot.panels)):
            x, y = index % columns * _WIDTH, size[1] - (index // columns + 1) * height
            inner = (x + left, y + _BOTTOM, _WIDTH - left - _RIGHT, height - top - _BOTTOM)
            axes = figure.add_axes((inner[0] / size[0], inner[1] / size[1], inner[2] / size[0], inner[3] / size[1]))
            _draw_facet(axes, plot, index, looks)
            cells.append((axes, Bbox.from_bounds(x, y, _WIDTH, height)))
        if keys:
            handles = [line(key.look, joined=key.joined) for key in keys]
            figure.legend(handles, labels, loc="lower center", ncols=key_columns, frameon=False, labelspacing=0.4)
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
    return Drawing(facets=tuple(facets), keys=keys, left_out=left_out(plot) if isinstance(plot, LinePlot) else 0)
