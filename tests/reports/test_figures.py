"""What the figures plot, and how methods look in them."""

import math
from dataclasses import replace
from itertools import pairwise
from xml.etree import ElementTree

import matplotlib as mpl
import pytest
from matplotlib.figure import Figure
from mcbench.reports.comparison import compare
from mcbench.reports.figures import accuracy as accuracy_plots
from mcbench.reports.figures import solver as solver_plots
from mcbench.reports.figures.drawing import draw
from mcbench.reports.figures.palette import METHOD_LOOKS, method_looks
from mcbench.reports.figures.panels import draw_dots, draw_grid, draw_lines
from mcbench.reports.records import CalibrationBin, FrequencyBin, Trial
from mcbench.reports.studies import Dot, DotPanel, DotPlot, Grid, HeatMap, LinePlot, Panel, Series


def line_plot(*series, log=False):
    return LinePlot(title="t", x_label="x", y_label="y", log_x=log, log_y=log, panels=[Panel(series=series)])


def texts(svg):
    return [element.text for element in ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def test_plugins_and_variants_differ_in_colour_and_marker_and_known_methods_keep_theirs():
    named = [("mine", "mine"), ("yours", "yours"), ("trace", "trace"), ("offsets", "offsets")]
    named += [(f"localmax (rank={rank})", "localmax") for rank in range(6)]
    looks = [method_looks(named)[label] for label, _ in named]
    assert len({look.colour for look in looks}) == len({look.marker for look in looks}) == len(named)
    assert looks[2:5] == [METHOD_LOOKS[method] for method in ("trace", "offsets", "localmax")]
    crowd = method_looks([(name, name) for name in (*METHOD_LOOKS, *map(str, range(40)))])
    assert len(set(crowd.values())) == len(METHOD_LOOKS) + 40


def searched(report_of, trials, method="mine"):
    report = report_of({method: 0.9})
    results = [replace(report.results[0], trials=[Trial(params=params, score=score) for params, score in trials])]
    return compare(replace(report, results=results))[0]


def test_the_validation_curve_and_heat_map_show_the_best_trial(report_of):
    report = report_of({"localmax": 0.868})
    best = min(report.results[0].trials, key=lambda trial: trial.score)
    (comparison,) = compare(report)
    point, curve, *others = solver_plots.validation_plot(comparison).panels[0].series
    assert (*point.x, *point.y) == (best.params["penalty"], best.score)
    assert len(curve.x) == 7
    assert [series.style for series in others] == ["faint"] * 11
    (grid,) = solver_plots.zeta_tau_map(comparison).panels
    assert grid.values[grid.y.index(best.params["tau"])][grid.x.index(best.params["zeta"])] == best.score


def test_zeta_by_tau_leaves_out_the_second_stage(report_of):
    stages = [(0.5, 0, 1, 0.909), (0.8, 0, 1, 0.908), (0.8, 0.45, 0.85, 0.904)]
    trials = [({"zeta": zeta, "tau": 0, "power": power, "relief": relief}, s) for zeta, power, relief, s in stages]
    (grid,) = solver_plots.zeta_tau_map(searched(report_of, trials, "adaptive")).panels
    assert grid.values == ((0.909, 0.908),)
    assert "first stage" in grid.title


def test_a_plugins_search_has_a_panel_for_each_option(report_of):
    trials = [({"rank": rank, "ridge": ridge}, rank + ridge) for rank in (2, 5, 10) for ridge in (0, 0.5)]
    ranks, ridges = solver_plots.validation_plot(searched(report_of, trials)).panels
    assert (ranks.x_label, ranks.series[1].x, ranks.series[1].y) == ("rank", (2, 5, 10), (2, 5, 10))
    assert (ridges.series[1].y, ridges.linear_x, ranks.linear_x) == ((2, 2.5), True, False)


def test_choices_that_are_no_numbers_are_named(report_of):
    trials = [({"solver=sgd": 1}, 0.8), ({"solver=als": 1}, 0.9)]
    (panel,) = solver_plots.validation_plot(searched(report_of, trials)).panels
    assert (panel.x_label, panel.x_names, panel.series[1].y) == ("solver", ("als", "sgd"), (0.9, 0.8))


def test_frequency_and_calibration_pool_seeds_by_their_entries(report_of):
    report = report_of({"offsets": 0.9, "max": 0.8}, range(2))
    results = [
        replace(
            result,
            by_frequency=[
                FrequencyBin(axis="row", low=n, high=3 * n, count=count, metrics={"rmse": rmse}) for n in (1, 4)
            ],
            calibration=[CalibrationBin(predicted=0.55, observed=result.seed, count=count)],
        )
        for result, count, rmse in zip(report.results, (1, 3, 1, 3), (1, 1, 1, 3), strict=True)
    ]
    (comparison,) = compare(replace(report, results=results))
    assert accuracy_plots.frequency_plot(comparison).panels[0].series[0].y == pytest.approx([math.sqrt(7) - 1] * 2)
    assert accuracy_plots.calibration_plot(comparison).panels[0].series[0].y == pytest.approx([0.75])


def test_text_is_drawn_as_typed_whatever_the_users_settings(tmp_path):
    label = "$\\x{$ <b>\x00 0.123456"
    plot = DotPlot(title="t", panels=[DotPanel(x_label=label, dots=[Dot(label=label, value=1)])])
    with mpl.rc_context({"text.usetex": True}):
        drawing = draw(plot, METHOD_LOOKS, tmp_path / "a.pdf")
    assert texts(drawing.facets[0]).count(label.replace("\x00", "?")) == 2


def test_a_series_keeps_its_methods_colour_and_each_facet_holds_only_itself(tmp_path):
    panels = [
        Panel(title=name, series=[Series(label=f"{name}!", method=name, x=[1], y=[1])]) for name in ("max", "trace")
    ]
    drawing = draw(replace(line_plot(), panels=panels), METHOD_LOOKS, tmp_path / "a.pdf")
    for svg, own, other in zip(drawing.facets, ("max", "trace"), ("trace", "max"), strict=True):
        assert METHOD_LOOKS[own].colour.encode() in svg
        assert METHOD_LOOKS[other].colour.encode() not in svg


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("plot", "left_out"),
    [
        (line_plot(Series(label="a", x=[1, 2], y=[0, 0], low=[0, 0], high=[0, 0]), log=True), 2),
        (line_plot(Series(label="a", x=[1, 2], y=[1, math.inf], low=[-1, 0], high=[2, 0]), log=True), 1),
        (line_plot(Series(label="a", x=[1, 2], y=[1, 1e300]), log=True), 1),
        (line_plot(Series(label="_a", x=[], y=[])), 0),
        (
            HeatMap(
                title="", x_label="", y_label="", value_label="", panels=[Grid(x=[1], y=["a"], values=[[math.nan]])]
            ),
            0,
        ),
    ],
)
def test_empty_and_degenerate_plots_draw_and_count_what_is_missing(plot, left_out, tmp_path):
    assert draw(plot, METHOD_LOOKS, tmp_path / "a.pdf").left_out == left_out
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


def test_scores_have_their_intervals_and_the_frontier_keeps_the_best_so_far(report_of):
    report = report_of({"offsets": 0.9, "max": 0.8, "trace": 0.85})
    results = [replace(result, fit_seconds=seconds) for seconds, result in enumerate(report.results, 1)]
    (comparison,) = compare(replace(report, results=results))
    best, last = comparison.scores["max"], comparison.behind(comparison.ranked[-1]).estimate
    scores, gaps = accuracy_plots.scores_plot(comparison).panels
    assert (scores.dots[0].value, scores.dots[0].margin) == (best.value, best.margin)
    assert (gaps.dots[-1].value, gaps.dots[-1].margin) == (last.value, last.margin)
    frontier = accuracy_plots.time_plot(comparison).panels[0].series[-1]
    assert dict(zip(frontier.x, frontier.y, strict=True)) == {
        1: comparison.scores["offsets"].value,
        2: best.value,
        3: best.value,
    }


def test_convergence_plots_the_objective_by_seconds_and_the_gap_by_passes(report_of):
    report = report_of({"max": 0.8})
    history = report.results[0].history
    (objective,), (gap,) = (panel.series for panel in solver_plots.convergence_plot(compare(report)[0]).panels)
    assert objective.x == tuple(step.seconds for step in history[:-1])
    assert list(zip(gap.x, gap.y, strict=True)) == [(step.passes, step.gap) for step in history]


@pytest.mark.parametrize(("lower_is_better", "corner"), [(True, (2, 0)), (False, (0, 1))])
def test_a_heat_map_outlines_its_best_cell(lower_is_better, corner):
    grid = Grid(x=[1, 2, 3], y=[1, 2], values=[[math.nan, 2, 1], [9, 3, 4]])
    plot = HeatMap(title="", x_label="", y_label="", value_label="", panels=[grid], lower_is_better=lower_is_better)
    axes = Figure().add_subplot()
    draw_grid(axes, grid, plot)
    assert [patch.get_xy() for patch in axes.patches] == [corner]


def test_a_gap_that_was_computed_only_twice_gets_no_panel(report_of):
    report = report_of({"max": 0.8})
    history = [replace(step, gap=0.1 if step.passes > 50 else math.nan) for step in report.results[0].history]
    (comparison,) = compare(replace(report, results=[replace(report.results[0], history=history)]))
    assert [panel.x_label for panel in solver_plots.convergence_plot(comparison).panels] == ["seconds"]


def test_a_choice_between_two_variants_is_no_axis(report_of):
    trials = [({"implicit": on}, 0.9 - on / 10) for on in (0, 1)]
    assert solver_plots.validation_plot(searched(report_of, trials)).panels == ()


def test_trials_in_other_units_are_left_out(report_of):
    report = report_of({"trace": 0.6})
    trials = [Trial(params={"standardize": on, "penalty": p}, score=1) for on, p in ((0, 1e6), (1, 20), (1, 10))]
    (comparison,) = compare(
        replace(report, results=[replace(report.results[0], trials=trials, params={"standardize": True})])
    )
    assert {x for series in solver_plots.validation_plot(comparison).panels[0].series for x in series.x} == {10, 20}


@pytest.mark.parametrize(
    ("levels", "off_scale"),
    [
        ({"max": 0.87, "trace": 0.88, "offsets": 0.89, "mean": 1.05}, ["mean"]),
        ({"max": 0.55, "trace": 0.56, "offsets": 1.04, "mean": 1.05}, ["offsets", "mean"]),
        ({"max": 0.55, "offsets": 1.04, "mean": 1.3}, ["mean"]),
        ({"max": 0.55, "trace": 0.56, "mine": 0.9, "diverged": 40}, ["diverged"]),
    ],
)
def test_what_is_far_behind_does_not_squash_the_contenders(report_of, levels, off_scale):
    (comparison,) = compare(report_of(levels))
    scores = accuracy_plots.scores_plot(comparison).panels[0]
    assert [dot.label for dot in scores.dots if dot.off_scale] == off_scale
    axes = Figure().add_subplot()
    draw_dots(axes, scores, method_looks((name, name) for name in levels))
    assert axes.get_xlim()[1] < levels[off_scale[0]]
    assert off_scale[0] in accuracy_plots.time_plot(comparison).caption


def test_curves_that_coincide_are_moved_apart_and_no_others():
    lines = [
        Series(label=label, x=[1, 2, 3], y=y)
        for label, y in (("max", [1, 2, 3]), ("trace", [1, 2, 3]), ("mean", [3, 1, 1]))
    ]
    plot, axes = line_plot(*lines), Figure().add_subplot()
    assert draw_lines(axes, plot.panels[0], plot, METHOD_LOOKS)
    apart, under, over = (drawn.get_transform().transform((1, 1))[0] for drawn in axes.lines)
    assert over < apart == axes.transData.transform((1, 1))[0] < under


@pytest.mark.parametrize(("facets", "width", "points"), [(1, None, 234), (2, None, 468), (2, 3.25, 234), (2, 5.5, 396)])
def test_a_figure_has_the_width_of_a_column_or_the_one_asked_for(tmp_path, facets, width, points):
    plot = line_plot(Series(label="a", x=[1], y=[1]))
    draw(replace(plot, panels=plot.panels * facets), METHOD_LOOKS, tmp_path / "a.pdf", width)
    assert f"/MediaBox [ 0 0 {points} ".encode() in (tmp_path / "a.pdf").read_bytes()


def test_the_tick_labels_of_a_short_logarithmic_axis_do_not_overlap():
    axes = Figure(figsize=(3, 2)).add_subplot()
    plot = line_plot(Series(label="a", x=[3200, 6400, 12800], y=[3, 2, 1]), log=True)
    draw_lines(axes, plot.panels[0], plot, {"a": METHOD_LOOKS["trace"]})
    axes.tick_params(labelsize=7)
    boxes = [label.get_window_extent() for label in axes.get_xticklabels()]
    assert len(boxes) >= 3
    assert all(left.x1 + 2 < right.x0 for left, right in pairwise(boxes))
