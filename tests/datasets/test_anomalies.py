"""A file that would read without a fault, but as something else than it means, is refused with the remedy."""

import numpy as np
import pandas as pd
import pytest
from mcbench.datasets.file import FileSource
from mcbench.datasets.reading.outliers import find_outliers, in_different_units
from mcbench.methods.support.errors import InputError

RNG = np.random.default_rng(0)
STARS = np.where(RNG.random((40, 12)) < 0.5, RNG.integers(2, 11, (40, 12)) / 2, np.nan)
WIDE = pd.DataFrame(STARS, pd.Index([f"p{row}" for row in range(40)], name="Name"), [f"q{col}" for col in range(12)])
ROWS, COLS = np.nonzero(~np.isnan(STARS))
LONG = pd.DataFrame({"Kunde": ROWS + 1, "Artikel": COLS + 1, "Note": STARS[ROWS, COLS]})
AGES = RNG.integers(18, 80, 40)


@pytest.fixture
def load(tmp_path):
    def load(frame, **options):
        frame.to_csv(tmp_path / "file.csv", index=frame.index.name is not None)
        return FileSource(path=tmp_path / "file.csv", **options).load()

    return load


@pytest.mark.parametrize(
    ("frame", "message", "remedy"),
    [
        (WIDE.assign(Konto=RNG.choice(90_000, 40, replace=False)), "'Konto' looks like ids", {"ignore": "Konto"}),
        (WIDE.assign(storeId=AGES), "'storeId' looks like ids.*dataset.ignore", {"ignore": "storeId"}),
        (WIDE.assign(sent=1.7e9 + AGES), "'sent' looks like timestamps.*dataset.ignore", {"ignore": "sent"}),
        (WIDE.assign(Summe=WIDE.sum(axis=1)), "'Summe' is the sum of the others", {"ignore": "Summe"}),
        (WIDE.fillna(-1), r"1 to 5, but for -1; set dataset.missing=-1 ", {"missing": -1}),
        (WIDE.fillna(9), r"1 to 5, but for 9; set dataset.missing=9 ", {"missing": 9}),
        (WIDE.assign(Total=WIDE.mean(axis=1)), "summary.*dataset.ignore", {"ignore": [14]}),
        (WIDE.fillna(0), "dataset.missing=0", {"missing": 0}),
        (WIDE.fillna({"q1": -9, "q2": -8}).fillna(-9), r"dataset.missing=\[-9,-8\]", {"missing": [-9, -8]}),
        (pd.concat([LONG, LONG[:1].assign(Kunde=41, Note=99)]), r"1 to 5, but for 99", {"missing": [99]}),
        (LONG[["Kunde", "Note", "Artikel"]], "dataset.value=2", {"value": 2}),
        (LONG[["Note", "Kunde", "Artikel"]], "dataset.value=1", {"value": 1}),
        (LONG.assign(Jahr=2020 + ROWS % 3).iloc[:, [0, 1, 3, 2]], r"\['Jahr', 'Note'\]", {"value": "Note"}),
        (LONG.assign(Jahr=2020 + ROWS % 3).iloc[:, [0, 1, 3, 2]], "dataset.value", {"ignore": "Jahr"}),
    ],
)
def test_the_remedy_in_the_message_gives_the_ratings(frame, message, remedy, load):
    with pytest.raises(InputError, match=message):
        load(frame)
    cells = load(frame, **remedy).observations
    assert cells.shape == STARS.shape
    assert sorted(cells.values) == sorted(LONG.Note)


def test_a_doubt_can_be_overruled(load):
    dataset = load(WIDE.fillna(0), layout="wide")
    assert len(dataset.observations) == STARS.size
    assert "are 0" in dataset.notes[-1]
    assert load(LONG.replace({"Note": {5: 99}}), value_range=[1, 99]).value_range == (1, 99)


@pytest.mark.parametrize(
    "values",
    [
        RNG.integers(0, 2, STARS.shape),
        RNG.integers(0, 5, STARS.shape),
        RNG.normal(size=(40, 1)) * RNG.normal(size=12),
        np.where(np.isnan(STARS), np.nan, RNG.pareto(0.5, STARS.shape)),
        np.resize(np.repeat(np.arange(-1, 6), [1, 3, 8, 12, 9, 5, 2]), STARS.shape[::-1]).T,
        np.outer(np.arange(1, 41), np.arange(1, 13)),
    ],
    ids=["labels", "a scale from 0", "rank one", "heavy tails", "a tail down to -1", "a multiplication table"],
)
def test_ordinary_matrices_raise_no_doubt(values, load):
    assert len(load(pd.DataFrame(values, WIDE.index, WIDE.columns)).observations) == np.isfinite(values).sum()


NORMAL = RNG.normal(5, 0.5, len(LONG)).round(3)


@pytest.mark.parametrize("slips", [[2_000_000], [-480.5], [5012, 4871]])
def test_a_slip_among_continuous_values_is_named(slips, load):
    frame = LONG.assign(Note=np.r_[slips, NORMAL[len(slips) :]])
    with pytest.raises(InputError, match=rf"but for {','.join(map(str, sorted(slips)))}; set .?dataset.missing"):
        load(frame)
    assert sorted(load(frame, missing=slips).observations.values) == sorted(NORMAL[len(slips) :])


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng, size: rng.lognormal(3, 2, size),
        lambda rng, size: rng.pareto(0.7, size),
        lambda rng, size: rng.standard_cauchy(size),
        lambda rng, size: rng.zipf(1.6, size).astype(float),
        lambda rng, size: rng.lognormal(3, 2, size) * (rng.random(size) < 0.3),
    ],
    ids=["amounts", "pareto", "cauchy", "counts", "mostly zeros"],
)
@pytest.mark.parametrize("size", [200, 3000])
def test_a_heavy_tail_is_no_slip(draw, size):
    cols = np.arange(size) % 5
    for seed in range(40):
        values = draw(np.random.default_rng(seed), size)
        assert find_outliers(cols, values, in_different_units(cols, values)) is None


def test_repeats_all_over_point_to_the_choice_of_columns(load):
    with pytest.raises(InputError, match=r"check how it was read .*columns from 'Note'"):
        load(LONG.assign(Note=LONG.Note.astype(int))[["Kunde", "Note", "Artikel"]])


TIMES = 1_600_000_000 + 977 * np.arange(len(LONG))
TYPED = ["user_id:token", "item_id:token", "timestamp:float", "rating:float"]


@pytest.mark.parametrize("header", [TYPED, ["who", "what", "when", "mark"], False])
@pytest.mark.parametrize("times", [TIMES, TIMES * 1000, 20240101 + ROWS % 28], ids=["s", "ms", "dates"])
def test_timestamps_are_not_values(header, times, tmp_path):
    frame, path = LONG.assign(when=times).iloc[:, [0, 1, 3, 2]], tmp_path / "log.inter"
    frame.to_csv(path, sep="\t", header=header, index=False)
    assert sorted(FileSource(path=path).load().observations.values) == sorted(LONG.Note)
    frame.iloc[:, :3].to_csv(path, sep="\t", header=header and header[:3], index=False)
    with pytest.raises(InputError, match=r"times \(column 3\) but no values.*dataset.value=3"):
        FileSource(path=path).load()
    assert FileSource(path=path, value=3).load().observations.values.max() == times.max()
