"""A sweep is one data set, drawn as curves."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from mcbench.reports import contents
from mcbench.reports.comparison import compare
from mcbench.reports.figures.curves import sweep_plots
from mcbench.reports.records import DataSummary, Report, Result
from mcbench.reports.studies import LinePlot
from mcbench.reports.summary import chapter_answer
from mcbench.reports.sweeps import chapters
from mcbench.reports.tables.records import data_table
from mcbench.reports.tables.scores import slopes_table
from scipy import stats

SIZES = (1000, 2000, 4000, 8000)


def swept(seeds=5, draw=0, ranks=(None,), **values):
    """True errors are 100 / n_train, times a rank and a noise that lasts in part over a seed; twice that for trace."""
    rng, datasets, results = np.random.default_rng(draw), [], []
    lasting = rng.normal(size=seeds)
    for point in (dict(zip(values, each, strict=True)) for each in itertools.product(*values.values())):
        name = "design" + f" ({', '.join(f'{key}={value}' for key, value in point.items())})" * bool(point)
        size = point.get("size", 1000)
        datasets.append(
            DataSummary(name=name, family="design", n_rows=9, n_cols=9, n_observations=size, resampling="independent")
        )
        for (method, rank), seed in itertools.product([*(("mine", r) for r in ranks), ("trace", None)], range(seeds)):
            error = (
                125 / size * (rank or 1) * (1 + (method == "trace")) * math.exp(0.1 * (lasting[seed] + rng.normal()))
            )
            keys = {f"dataset.{key}": value for key, value in point.items()} | ({"method.rank": rank} if rank else {})
            metrics = {"rmse": math.sqrt(1 + error), "true_mse": error, "oracle_mse": 62.5 / size}
            fields = {
                "variant": f"rank={rank}" if rank else "",
                "swept": keys,
                "metrics": metrics,
                "n_train": 0.8 * size,
            }
            results.append(Result(dataset=name, method=method, seed=seed, status="finished", **fields))
    return Report(datasets=datasets, results=results)


def chapter(report):
    (found,) = chapters(compare(report))
    return found


def test_sizes_make_one_data_set_with_a_few_tables_and_figures():
    found = chapter(swept(size=SIZES))
    items = [
        item for item in contents.of_chapter(found) if getattr(item, "panels", None) or getattr(item, "rows", None)
    ]
    assert [isinstance(item, LinePlot) for item in items] == [True] * 3 + [False] * 4
    assert data_table([found]).rows[0][:4] == ("design", 9, 9, "1,000 to 8,000")
    assert chapter_answer(found).headline.startswith("mine scores best at 4 of 4 points")


def test_a_size_sweep_is_drawn_against_the_training_size_with_t_bands_and_the_oracle():
    report = swept(size=SIZES[::-1])
    truth, ratio, *_ = sweep_plots(chapter(report))
    mine, _, oracle = truth.panels[0].series
    errors = np.reshape([result.metrics["true_mse"] for result in report.results if result.method == "mine"], (4, 5))[
        ::-1
    ]
    assert mine.x == (800, 1600, 3200, 6400)
    assert np.array([mine.low, mine.high]) == pytest.approx(
        np.array(stats.ttest_1samp(errors, 0, axis=1).confidence_interval())
    )
    assert mine.label == f"mine, slope {stats.linregress(np.log(mine.x), np.log(errors.mean(axis=1))).slope:.2f}"
    assert oracle.label == "oracle, slope -1.00"
    assert ratio.panels[0].series[0].y == pytest.approx(np.divide(mine.y, oracle.y))
    assert (truth.bands, truth.log_x, truth.log_y) == (True, True, True)


def test_a_slopes_interval_covers_the_true_slope():
    covered = []
    for draw in range(150):
        (axis,) = chapter(swept(3, draw, size=SIZES[::3])).axes
        low, high = axis.slope(axis.curves[0], "true_mse").interval
        covered.append(low < -1 < high)
    assert 0.9 < np.mean(covered) < 0.99


def test_one_draw_has_a_slope_and_no_band():
    found = chapter(swept(1, size=SIZES))
    plot = next(sweep_plots(found))
    assert not plot.panels[0].series[0].low
    assert "repeats=5" in plot.caption
    assert slopes_table(found, *found.axes).columns == ("metric", "method", "log-log slope", "R²")


def test_a_methods_key_is_an_axis_with_the_other_methods_level():
    plot = next(sweep_plots(chapter(swept(ranks=(1, 2, 4)))))
    mine, _, trace = plot.panels[0].series
    assert (plot.x_label, mine.x, trace.x, trace.style) == ("method.rank", (1, 2, 4), (1, 4), "reference")
    assert float(mine.label.removeprefix("mine, slope ")) == pytest.approx(1, abs=0.1)


def test_a_bent_curve_has_its_slope_only_beside_its_r_squared():
    report = swept(ranks=(1, 2, 4))
    dip = [replace(r, metrics=r.metrics | {"true_mse": 1e-4}) if r.variant == "rank=2" else r for r in report.results]
    found = chapter(replace(report, results=dip))
    mine = next(sweep_plots(found)).panels[0].series[0]
    line = stats.linregress(np.log(mine.x), np.log(mine.y))
    *_, slope, _, r_squared = slopes_table(found, *found.axes).rows[0]
    assert (mine.label, slope, r_squared) == ("mine", pytest.approx(line.slope), pytest.approx(line.rvalue**2))


def test_each_of_several_keys_is_an_axis_with_the_others_as_panels_or_curves():
    plots = {
        plot.x_label: plot
        for plot in list(sweep_plots(chapter(swept(2, ranks=(1, 2), size=SIZES, noise=(0, 1.5)))))[::4]
    }
    by_size, by_noise, by_rank = (plots[key] for key in ("training observations", "dataset.noise", "method.rank"))
    assert [panel.title for panel in by_size.panels] == ["noise=0", "noise=1.5"]
    assert [series.label for series in by_size.panels[0].series] == [
        "mine (rank=1)",
        "mine (rank=2)",
        "trace",
        "oracle",
    ]
    assert (by_noise.log_x, by_noise.panels[0].series[0].x) == (False, (0, 1.5))
    assert len(by_rank.panels) == 8


def test_values_that_are_not_numbers_are_named_and_have_no_slope():
    found = chapter(swept(sampling=("uniform", "skewed", None)))
    assert next(sweep_plots(found)).panels[0].x_names == ("uniform", "skewed", "null")
    assert not slopes_table(found, *found.axes).rows


def test_a_crash_leaves_a_point_out_of_its_curve_and_is_told():
    report = swept(size=SIZES)
    found = chapter(
        replace(report, results=[replace(report.results[0], status="crashed", metrics={}), *report.results[1:]])
    )
    assert [len(series.x) for series in next(sweep_plots(found)).panels[0].series] == [4, 3, 4]
    assert chapter_answer(found).warnings == ("At size=1000: mine crashed in 1 of 5 runs and is not ranked.",)


def test_a_studys_data_sets_are_left_to_it():
    report = swept(size=SIZES)
    assert compare(replace(report, datasets=[replace(data, study="phase") for data in report.datasets])) == ()
