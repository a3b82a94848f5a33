"""A table whose columns are in different units is an ordinary matrix."""

import numpy as np
import pandas as pd
import pytest
from mcbench.datasets.file import FileSource
from mcbench.methods.support.errors import InputError

RNG = np.random.default_rng(0)
TOWNS = pd.DataFrame(
    {
        "people": RNG.choice(80_000, 60, replace=False) + 300,
        "schools": RNG.poisson(4, 60),
        "rain": RNG.normal(0.8, 0.1, 60).round(3),
        "coastal": RNG.integers(0, 2, 60),
        "rating": RNG.integers(1, 6, 60),
        "area": RNG.lognormal(5, 1, 60).round(1),
        "census": RNG.choice([2019, 2020], 60),
    },
    index=[f"town {row}" for row in range(60)],
)
GAPPY = TOWNS.mask(RNG.random(TOWNS.shape) < 0.15)


@pytest.fixture
def load(tmp_path):
    def load(frame, index=True, **options):
        frame.to_csv(tmp_path / "table.csv", index=index)
        return FileSource(path=tmp_path / "table.csv", **options).load()

    return load


def assert_holds(dataset, frame):
    cells = dataset.observations
    assert sorted(zip(cells.cols, cells.values, strict=True)) == sorted(frame.melt().dropna().itertuples(index=False))
    assert (cells.shape, dataset.value_range) == (frame.shape, None)


@pytest.mark.parametrize("index", [True, False], ids=["named rows", "numbered rows"])
@pytest.mark.parametrize(
    "frame",
    [TOWNS, GAPPY, TOWNS.iloc[:, [1, 0, 2, 3, 4, 5, 6]], GAPPY[["rating", "census", "coastal", "schools", "rain"]]],
    ids=["full", "blanks", "counts first", "narrow"],
)
def test_a_table_of_measurements_needs_no_option(frame, index, load):
    assert_holds(load(frame, index), frame)


def test_three_measurements_are_not_taken_for_a_long_table(load):
    rng = np.random.default_rng(1)
    people = pd.DataFrame({"age": rng.integers(18, 80, 40), "height": rng.integers(150, 200, 40)})
    people = people.drop_duplicates().assign(weight=lambda frame: rng.normal(70, 9, len(frame)).round(1))
    with pytest.raises(InputError, match=r"may be a long table .* or a matrix"):
        load(people, index=False)
    assert_holds(load(people, index=False, layout="wide"), people)
    ratings = load(people.assign(weight=people.age % 5), index=False).observations
    assert ratings.shape == (people.age.nunique(), people.height.nunique())


def test_a_unit_is_neither_a_stray_nor_a_scale(load):
    frame = GAPPY[["rating", "census", "coastal"]].dropna(how="all")
    assert_holds(load(frame), frame)


@pytest.mark.parametrize("frame", [TOWNS, GAPPY], ids=["full", "blanks"])
def test_a_first_column_of_kinds_does_not_name_the_rows(frame, load):
    kinds = pd.Index(np.resize(["north", "south", "east"], 60), name="region")
    assert_holds(load(frame.set_axis(kinds)), frame)
    assert load(frame.set_axis(kinds), repeats="mean", layout="wide").observations.shape == (3, 7)


def test_line_numbers_beside_the_ids_are_left_out(load):
    assert_holds(load(GAPPY.reset_index(names="country")), GAPPY)


@pytest.mark.parametrize(
    ("column", "values", "message"),
    [
        ("ID", RNG.choice(5000, 60), "'ID' looks like ids"),
        ("entry", RNG.permutation(60) + 500, "'entry' looks like ids"),
        ("Case no.", RNG.choice(50_000, 60, replace=False), "'Case no.' looks like ids"),
        ("all", TOWNS.sum(axis=1), "'all' is the sum of the others"),
        ("Total", TOWNS.people + TOWNS.schools, "'Total' looks like a summary"),
        ("date", 20240101 + np.arange(60) % 28, "'date' looks like timestamps"),
    ],
)
def test_ids_totals_and_dates_are_not_fitted_unasked(column, values, message, load):
    (frame := TOWNS.copy()).insert(3, column, values)
    with pytest.raises(InputError, match=message):
        load(frame)
    assert_holds(load(frame, ignore=column), TOWNS)
    assert_holds(load(frame, layout="wide"), frame)


def test_a_row_of_sums_is_refused_under_any_name(load):
    with pytest.raises(InputError, match="the row 'Gesamt' is the sum of the others"):
        load(pd.concat([TOWNS, TOWNS.sum().to_frame("Gesamt").T]))


@pytest.mark.parametrize(("column", "value", "count"), [("rating", 99, 1), ("rain", 812, 1), ("area", -1, 4)])
def test_a_stray_is_judged_within_its_column(column, value, count, load):
    frame = GAPPY.copy()
    frame.loc[frame.index[:count], column] = value
    with pytest.raises(InputError, match=rf"column '{column}' run from .* but for {value}; set dataset.missing"):
        load(frame)
    assert_holds(load(frame, missing=value), frame.mask(frame == value))
