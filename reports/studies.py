"""Tables, figures and verdicts as plain data, so that an experiment needs no plotting code."""

import math
from dataclasses import field
from typing import Annotated, Literal

from pydantic import Field

from .schema import Value, record


@record
class Table:
    """Rows under named columns. Floats are shown to `digits` significant digits (one number, or one a column).

    A column with `decimals` has that many instead. A column in `margins` is the ± of the one before it, and shares its
    cells except in CSV. `bold` lists (row, column) positions, and `missing` stands for a number that is not there.

    A `folded` table is detail: the page folds it away and the terminal leaves it out. A study's table that names a
    CSV `file` is also written there, beside results.csv.
    """

    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[Value, ...], ...]
    note: str = ""
    digits: int | tuple[int, ...] = 4
    decimals: dict[int, int] = field(default_factory=dict)
    margins: tuple[int, ...] = ()
    bold: tuple[tuple[int, int], ...] = ()
    missing: str = ""
    folded: bool = False
    file: Annotated[str, Field(pattern=r"^([a-z_]+\.csv)?$")] = ""

    def __post_init__(self) -> None:
        if any(len(row) != len(self.columns) for row in self.rows):
            raise ValueError(f"table {self.title!r} needs {len(self.columns)} cells in every row")
        if isinstance(self.digits, tuple) and len(self.digits) != len(self.columns):
            raise ValueError(f"table {self.title!r} needs digits for {len(self.columns)} columns")
        shown = set(range(len(self.columns))) - set(self.margins)
        if not all(index - 1 in shown and index < len(self.columns) for index in self.margins):
            raise ValueError(f"table {self.title!r} has a margin that follows no column of values")
        if not all(0 <= row < len(self.rows) and column in shown for row, column in self.bold):
            raise ValueError(f"table {self.title!r} marks a bold cell that it does not have")


@record
class Series:
    """Points (x, y), with an interval from `low` to `high` if given.

    The style "line" joins them, "points" does not, "reference" is a dashed line for an envelope or a published curve,
    and "faint" is a thin grey line in the background. A series takes the colour of `method` if that is set, else that
    of its label. The points at the positions in `hollow` are drawn open; the caption should say why.
    """

    label: str
    x: tuple[float, ...]
    y: tuple[float, ...]
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    style: Literal["line", "points", "reference", "faint"] = "line"
    method: str = ""
    hollow: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        size = len(self.x)
        if len(self.y) != size or (len(self.low), len(self.high)) not in ((0, 0), (size, size)):
            raise ValueError(f"series {self.label!r} needs x, y and any low and high of one length")
        if not all(0 <= position < size for position in self.hollow):
            raise ValueError(f"series {self.label!r} marks a hollow point that it does not have")


@record
class Panel:
    """One facet of a line plot. Its axis labels replace the plot's, and `x_names` name the positions 0, 1, 2...

    With `linear_x`, or with names, its x axis is linear even in a logarithmic plot.
    """

    series: tuple[Series, ...]
    title: str = ""
    x_label: str = ""
    y_label: str = ""
    x_names: tuple[str, ...] = ()
    linear_x: bool = False


@record
class LinePlot:
    """Facets with one legend. A logarithmic axis leaves out values that are not positive, and says so.

    Intervals are bars, or shaded `bands`.
    """

    title: str
    x_label: str = ""
    y_label: str = ""
    panels: tuple[Panel, ...]
    log_x: bool = False
    log_y: bool = False
    bands: bool = False
    caption: str = ""


@record
class Grid:
    """One facet of a heat map: `values[i][j]` belongs to `y[i]` and `x[j]`, and is NaN where nothing was measured."""

    x: tuple[float | str, ...]
    y: tuple[float | str, ...]
    values: tuple[tuple[float, ...], ...]
    title: str = ""

    def __post_init__(self) -> None:
        if len(self.values) != len(self.y) or any(len(row) != len(self.x) for row in self.values):
            raise ValueError(f"grid {self.title!r} needs {len(self.y)} rows of {len(self.x)} values")


@record
class HeatMap:
    """Facets of values over two parameters, with the best cell of each outlined."""

    title: str
    x_label: str
    y_label: str
    value_label: str
    panels: tuple[Grid, ...]
    lower_is_better: bool = True
    caption: str = ""


@record
class Dot:
    """A labelled value, coloured like a series, with an interval of `margin` on each side unless that is NaN.

    One that is `off_scale` is written at the edge, so that it does not stretch the axis.
    """

    label: str
    value: float
    margin: float = math.nan
    method: str = ""
    off_scale: bool = False


@record
class DotPanel:
    """One facet of a dot plot, with a dashed line at `reference` unless that is NaN."""

    dots: tuple[Dot, ...]
    x_label: str
    title: str = ""
    reference: float = math.nan


@record
class DotPlot:
    """Facets with a row for each dot, from the top down."""

    title: str
    panels: tuple[DotPanel, ...]
    caption: str = ""


Plot = LinePlot | HeatMap | DotPlot


@record
class Verdict:
    """A claim and what the evidence says of it. A `control` is a claim known to be false, which should be violated."""

    claim: str
    outcome: Literal["consistent", "violated", "inconclusive"]
    evidence: str = ""
    control: bool = False


@record
class Study:
    """A rate check or a reproduction. `finding` is its answer in a few plain sentences, shown at the report's top.

    In its LaTeX tables, plain formulas such as "x^-1/2" and "zeta >= 0.1" are set as mathematics, unless `formulas`
    is false. The names of methods and data sets always stay text.
    """

    title: str
    finding: str
    protocol: str = ""
    verdicts: tuple[Verdict, ...] = ()
    tables: tuple[Table, ...] = ()
    figures: tuple[Plot, ...] = ()
    formulas: bool = True
