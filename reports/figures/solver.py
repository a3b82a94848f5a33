"""Figures of the fitting itself: validation curves, zeta-by-tau maps and convergence.

Each shows a method's first seed, since searches on different splits visit different points.
"""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

from ..comparison import Comparison
from ..markup import paragraph, setting
from ..metrics import metric_name
from ..records import BASELINES, Progress, Result
from ..schema import is_number
from ..studies import Grid, HeatMap, LinePlot, Panel, Series

# Keeps a report on many data sets small; report.json has every method's trials.
_MOST_PANELS = 6
_LEAST_POINTS = 3
_PATH_OPTIONS = ("penalty", "radius")


def _first_runs(comparison: Comparison) -> dict[str, Result]:
    """By label, with the focal method first and without the baselines, unless there is nothing else."""
    runs = {entry.label: entry.finished[0] for entry in (*comparison.focal, *comparison.entries) if entry.finished}
    return {label: run for label, run in runs.items() if run.method not in BASELINES} or runs


@dataclass(frozen=True)
class _Trial:
    """A trial whose options may be text."""

    params: dict[str, Any]
    score: float


def _scored(result: Result) -> list[_Trial]:
    """Best first. Trials that standardised otherwise than the fit did are in other units, and are left out."""
    chosen = result.params.get("standardize")
    trials = [_Trial(options, trial.score) for options, trial in zip(result.tried, result.trials, strict=True)]
    kept = [t for t in trials if math.isfinite(t.score) and t.params.get("standardize", chosen) == chosen]
    return sorted(kept, key=lambda trial: trial.score)


def _first_stage(trials: list[_Trial]) -> list[_Trial]:
    """A second stage lowers the score at the one setting where it was tried, which would make that look decisive."""
    single = [t for t in trials if (t.params.get("power", 0), t.params.get("relief", 1)) == (0, 1)]
    return single or trials


def _profile(trials: list[_Trial], option: str) -> dict[Any, float]:
    """The best score at each value of an option, best first."""
    best: dict[Any, float] = {}
    for trial in trials:
        if option in trial.params:
            best.setdefault(trial.params[option], trial.score)
    return best


def _curve(blank: Series, scores: dict[float, float]) -> Series:
    return replace(blank, x=tuple(sorted(scores)), y=tuple(scores[x] for x in sorted(scores)))


def _best_point(blank: Series, scores: dict[float, float]) -> Series:
    x = min(scores, key=scores.__getitem__)
    return replace(blank, x=(x,), y=(scores[x],), hollow=(0,), style="points")


def _paths_panel(blank: Series, trials: list[_Trial], option: str) -> Panel | None:
    """A path along `option` for each setting of the other options, if the search walked such paths."""
    overall = _profile(trials, option)
    if not all(is_number(value) and value > 0 for value in overall):
        return None
    settings: dict[str, list[_Trial]] = defaultdict(list)
    for trial in trials:
        settings[repr(sorted(item for item in trial.params.items() if item[0] != option))].append(trial)
    paths = [path for group in settings.values() if len(path := _profile(group, option)) > 1]
    if not (long := [path for path in paths if len(path) >= _LEAST_POINTS]):
        return None
    # A search often tries only a few close points at its best setting, which show no curve.
    widths = [math.log(max(path) / min(path)) for path in long]
    wide = [path for path, width in zip(long, widths, strict=True) if width >= max(widths) / 2]
    best = min(wide, key=lambda path: min(path.values()))
    faint = replace(blank, label="other settings", method="", style="faint")
    others = (_curve(faint, path) for path in paths if path is not best)
    return Panel(series=(_best_point(blank, overall), _curve(blank, best), *others), x_label=option)


def _option_panel(blank: Series, trials: list[_Trial], option: str) -> Panel | None:
    """The best score at each value of `option`. A random search's values are not joined, since the rest vary too."""
    scores = _profile(trials, option)
    if len(scores) < 2 or scores.keys() == {0, 1}:  # a switch is no axis
        return None
    names = () if all(map(is_number, scores)) else tuple(map(setting, sorted(scores, key=str)))
    if names:
        scores = {names.index(setting(value)): score for value, score in scores.items()}
    scattered = 2 * len(scores) > len(trials) and any(
        len(_profile(trials, o)) > 1 for o in trials[0].params if o != option
    )
    curve = _curve(replace(blank, style="points" if names or scattered else "line"), scores)
    return Panel(series=(_best_point(blank, scores), curve), x_label=option, x_names=names, linear_x=min(scores) <= 0)


def _search_panels(label: str, result: Result) -> list[Panel]:
    trials, blank = _scored(result), Series(label=label, method=result.method, x=(), y=())
    options = list(dict.fromkeys(name for options in result.tried for name in options))
    paths = [panel for name in _PATH_OPTIONS if (panel := _paths_panel(blank, trials, name))]
    if paths:  # the other options show as paths, and only a rank that was really searched gets a panel
        trials = _first_stage(trials)
        options = ["rank"] * (len(_profile(trials, "rank")) > _LEAST_POINTS)
    panels = [*paths, *filter(None, (_option_panel(blank, trials, name) for name in options))]
    return [replace(panel, title=label, y_label=f"validation {metric_name(result.tuning_metric)}") for panel in panels]


def validation_plot(comparison: Comparison) -> LinePlot:
    """Each search's validation scores, in panels of its own, since penalties of different methods do not compare."""
    found = [panel for run in _first_runs(comparison).items() for panel in _search_panels(*run)]
    panels = found[:_MOST_PANELS]
    scores = [score for panel in panels for series in panel.series for score in series.y]
    faint = any(series.style == "faint" for panel in panels for series in panel.series)
    others = any(panel.x_label not in _PATH_OPTIONS for panel in panels)
    notes = [
        "Scores on held-out training data for the first seed. The open point is the best trial.",
        "Along a penalty or radius, the best wide path is in colour; grey ones differ in the other options." * faint,
        "Along any other option, each point is the best trial with that value." * others,
        f"Only the first {_MOST_PANELS} of {len(found)} panels are shown." * (len(found) > _MOST_PANELS),
    ]
    return LinePlot(
        title="Validation curves",
        panels=tuple(panels),
        log_x=True,
        log_y=bool(scores) and 0 < 10 * min(scores) < max(scores),
        caption=paragraph(notes),
    )


def zeta_tau_map(comparison: Comparison) -> HeatMap:
    """The best validation score at each zeta and tau that was tried."""
    grids = []
    for label, result in _first_runs(comparison).items():
        best: dict[tuple[Any, Any], float] = {}
        trials = _scored(result)
        for trial in (single := _first_stage(trials)):
            if all(map(is_number, cell := (trial.params.get("zeta"), trial.params.get("tau")))):
                best.setdefault(cell, trial.score)
        if len(best) > 1:
            zetas, taus = sorted({zeta for zeta, _ in best}), sorted({tau for _, tau in best})
            values = tuple(tuple(best.get((zeta, tau), math.nan) for zeta in zetas) for tau in taus)
            stage = ", first stage" * (len(single) < len(trials))
            title = f"{label}{stage}: validation {metric_name(result.tuning_metric)}"
            grids.append(Grid(title=title, x=tuple(zetas), y=tuple(taus), values=values))
    notes = [
        "The best score that tuning reached in each cell on the first seed.",
        "Blank cells were not tried, and the lowest is outlined. Colours span each panel's own range, however small.",
        f"Only the best {_MOST_PANELS} methods are shown." * (len(grids) > _MOST_PANELS),
    ]
    return HeatMap(
        title="Zeta by tau",
        x_label="zeta",
        y_label="tau",
        value_label="",
        panels=tuple(grids[:_MOST_PANELS]),
        caption=paragraph(notes),
    )


def _thin(history: list[Progress]) -> list[Progress]:
    """At most about 40 steps, or none if there are too few to make a curve."""
    return [*history[: -1 : max(1, len(history) // 40)], *history[-1:]] * (len(history) >= _LEAST_POINTS)


def convergence_plot(comparison: Comparison) -> LinePlot:
    """The final fit's objective against time, and its gap against passes if that was computed often enough."""
    gaps, objectives = [], []
    for label, result in _first_runs(comparison).items():
        empty = Series(label=label, method=result.method, x=(), y=())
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
        panels=tuple(panel for panel in panels if panel.series),
        log_y=True,
        caption="The final fit of the first seed. An objective can settle short of the optimum: only the duality "
        "gap, which the solver table gives where there is one, bounds that distance.",
    )
