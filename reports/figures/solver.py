"""Figures of the fitting itself: validation curves, zeta-by-tau maps, paths and convergence.

Each shows a method's first seed, since searches on different splits visit different points.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, replace

from ..comparison import Comparison
from ..metrics import metric_name
from ..records import BASELINES, Progress, Result, Trial
from ..studies import Grid, HeatMap, LinePlot, Panel, Series

# Keeps a report on many data sets small; report.json has every method's trials.
_MOST_PANELS = 4
_MOST_CURVES = 8

Setting = tuple[tuple[str, float], ...]


@dataclass(frozen=True, kw_only=True)
class _Search:
    """A tuning run as paths: scores along `parameter`, for each setting of the other parameters."""

    result: Result
    parameter: str
    paths: dict[Setting, dict[float, float]]
    best: Setting

    def series(self, setting: Setting) -> Series:
        x, y = zip(*sorted(self.paths[setting].items()), strict=True)
        if setting != self.best:
            return Series(label="other settings", x=x, y=y, style="faint")
        return Series(label=self.result.label, method=self.result.method, x=x, y=y, hollow=(y.index(min(y)),))

    def curve(self) -> tuple[Series, Series]:
        """The best trial and the widest path. A search often tries only a few close points at its best setting."""
        chosen = self.series(self.best)
        (at,) = chosen.hollow
        widest = self.series(max(self.paths, key=lambda setting: _spread(self.paths[setting])))
        point = replace(chosen, x=(chosen.x[at],), y=(chosen.y[at],), hollow=(0,), style="points")
        return point, replace(chosen, x=widest.x, y=widest.y, hollow=())

    @property
    def y_label(self) -> str:
        return f"validation {metric_name(self.result.tuning_metric)}"


def _spread(path: dict[float, float]) -> float:
    return max(path) / min(path) if min(path) > 0 else math.inf


def _first_runs(comparison: Comparison) -> list[Result]:
    runs = [entry.finished[0] for entry in comparison.entries if entry.finished]
    return [run for run in runs if run.method not in BASELINES] or runs


def _scored(result: Result) -> list[Trial]:
    """Trials that standardised otherwise than the fit did have their penalties in other units, and are left out."""
    chosen = result.params.get("standardize")
    return [t for t in result.trials if math.isfinite(t.score) and t.params.get("standardize", chosen) == chosen]


def _all_positive(panels: tuple[Panel, ...]) -> bool:
    return all(min(series.x) > 0 for panel in panels for series in panel.series)


def _searches(comparison: Comparison) -> list[_Search]:
    searches = []
    for result in _first_runs(comparison):
        trials = _scored(result)
        values: dict[str, set[float]] = defaultdict(set)
        for trial in trials:
            for name, value in trial.params.items():
                values[name].add(value)
        varied = [name for name in values if len(values[name]) > 1 and values[name] != {0, 1}]  # a switch is no axis
        if not varied:
            continue
        parameter = max(varied, key=lambda name: (name in ("penalty", "radius"), len(values[name])))
        paths: dict[Setting, dict[float, float]] = defaultdict(dict)
        for trial in sorted(trials, key=lambda trial: trial.score):
            if parameter in trial.params:
                setting = tuple(sorted(item for item in trial.params.items() if item[0] != parameter))
                paths[setting].setdefault(trial.params[parameter], trial.score)
        searches.append(_Search(result=result, parameter=parameter, paths=dict(paths), best=next(iter(paths))))
    return searches


def validation_plot(comparison: Comparison) -> LinePlot:
    """Each method's validation score against its main parameter."""
    groups: dict[tuple[str, str], list[_Search]] = defaultdict(list)
    for search in _searches(comparison):
        groups[search.parameter, search.y_label].append(search)
    panels = tuple(
        Panel(series=tuple(s for search in group[start:][:_MOST_CURVES] for s in search.curve()), x_label=x, y_label=y)
        for (x, y), group in groups.items()
        for start in range(0, len(group), _MOST_CURVES)
    )
    return LinePlot(
        title="Validation curves",
        panels=panels,
        log_x=_all_positive(panels),
        caption="Scores on held-out training data for the first seed, along the widest path of each search. The open "
        "point is the best trial of all, which lies off the curve if it has other values of the other parameters.",
    )


def paths_plot(comparison: Comparison) -> LinePlot:
    """Every path of the searches that tried more than one."""
    searches = [search for search in _searches(comparison) if len(search.paths) > 1]
    panels = tuple(
        Panel(
            title=search.result.label,
            series=tuple(map(search.series, search.paths)),
            x_label=search.parameter,
            y_label=search.y_label,
        )
        for search in searches[:_MOST_PANELS]
    )
    return LinePlot(
        title="Tuning paths",
        panels=panels,
        log_x=_all_positive(panels),
        caption="One path for each setting of the other parameters that tuning tried on the first seed, with the best "
        "in colour." + f" Only the best {_MOST_PANELS} such methods are shown." * (len(searches) > _MOST_PANELS),
    )


def zeta_tau_map(comparison: Comparison) -> HeatMap:
    """The best validation score at each zeta and tau that was tried."""
    grids = []
    for result in _first_runs(comparison):
        best: dict[tuple[float, float], float] = {}
        for trial in sorted(_scored(result), key=lambda trial: trial.score):
            if {"zeta", "tau"} <= trial.params.keys():
                best.setdefault((trial.params["zeta"], trial.params["tau"]), trial.score)
        if len(best) > 1:
            zetas, taus = sorted({zeta for zeta, _ in best}), sorted({tau for _, tau in best})
            values = tuple(tuple(best.get((zeta, tau), math.nan) for zeta in zetas) for tau in taus)
            title = f"{result.label}: validation {metric_name(result.tuning_metric)}"
            grids.append(Grid(title=title, x=tuple(zetas), y=tuple(taus), values=values))
    return HeatMap(
        title="Zeta by tau",
        x_label="zeta",
        y_label="tau",
        value_label="",
        panels=tuple(grids),
        caption="The best score that tuning reached in each cell on the first seed. Blank cells were not tried, and "
        "the lowest is outlined.",
    )


def _thin(history: list[Progress]) -> list[Progress]:
    return [*history[: -1 : max(1, len(history) // 40)], *history[-1:]]


def convergence_plot(comparison: Comparison) -> LinePlot:
    """The final fit's objective against time, and its gap against passes."""
    gaps, objectives = [], []
    for result in _first_runs(comparison):
        empty = Series(label=result.label, method=result.method, x=(), y=())
        if steps := _thin([step for step in result.history if 0 < step.gap < math.inf]):
            gaps.append(replace(empty, x=tuple(s.passes for s in steps), y=tuple(s.gap for s in steps)))
        last = result.history[-1].objective if result.history else math.nan
        if steps := _thin([step for step in result.history if step.objective != last and last > 0]):
            distances = tuple(abs(step.objective / last - 1) for step in steps)
            objectives.append(replace(empty, x=tuple(step.seconds for step in steps), y=distances))
    panels = (
        Panel(series=tuple(objectives), x_label="seconds", y_label="relative distance from the last objective"),
        Panel(series=tuple(gaps), x_label="passes over the data", y_label="relative duality gap"),
    )
    return LinePlot(
        title="Convergence",
        panels=tuple(panel for panel in panels if sum(len(series.x) for series in panel.series) > 1),
        log_y=True,
        caption="The final fit of the first seed. Only the duality gap, where one was computed, bounds the "
        "distance from the optimum: a fit at its rank cap can settle short of it.",
    )
