"""A test file is checked as the training file is, and against it."""

import numpy as np
import pandas as pd
import pytest
from mcbench.datasets.file import FileSource
from mcbench.methods.support.errors import InputError


def ratings(height, width):
    rng = np.random.default_rng(0)
    rows, cols = np.divmod(rng.choice(height * width, 500, replace=False), width)
    frame = pd.DataFrame({"a": rows + 1, "b": cols + 1, "c": rng.integers(1, 6, 500)})
    return frame[:400], frame[400:]


TRAIN, TEST = ratings(20, 60)
SQUARE_TRAIN, SQUARE_TEST = ratings(30, 30)
LIKED = TRAIN.assign(c=(TRAIN.c > 3).astype(int))


@pytest.fixture
def load(tmp_path):
    def load(train, test, header=False, **options):
        for name, frame in (("train.csv", train), ("test.csv", test)):
            frame.to_csv(tmp_path / name, index=False, header=header)
        return FileSource(path=tmp_path / "train.csv", test_path=tmp_path / "test.csv", **options).load()

    return load


@pytest.mark.parametrize(
    ("train", "test", "options", "message"),
    [
        (TRAIN, TEST[:3].assign(c=[4, 99, 2]), {}, "1 to 5, but for 99"),
        (TRAIN, TEST[:3].assign(c=[4, 99, 2]), {"value_range": [1, 5]}, "2 to 99, outside dataset.value_range"),
        (TRAIN, TEST.assign(c=TEST.c * 2), {}, r"2 to 10, and the training file's from 1 to 5.*value_range=\[1,10\]"),
        (TRAIN, TEST[["b", "a", "c"]], {}, "swapped: .* ids are not in the training file"),
        (SQUARE_TRAIN, SQUARE_TEST[["b", "a", "c"]], {}, "swapped: .* other values in the training file"),
        (TRAIN, TEST + np.array([100, 100, 0]), {}, "no id in common"),
        (TRAIN, TEST.assign(a=TEST.a.map("{:04}".format)), {}, "no row id in common.* '1' where this has '0001'"),
        (TRAIN, TEST.assign(c=np.where(TEST.c > 3, "yes", "no")), {}, "this file holds labels.*from 1 to 5"),
        (TRAIN, TEST.assign(c=TEST.c // 4), {"threshold": 4}, "this file holds labels"),
        (LIKED, TEST, {}, "the training file holds labels.*from 1 to 5"),
    ],
)
def test_a_test_file_that_does_not_go_with_the_training_file_is_refused(train, test, options, message, load):
    with pytest.raises(InputError, match=rf"test\.csv: .*{message}"):
        load(train, test, **options)


def test_naming_the_sides_overrules_a_suspected_swap(load):
    assert load(TRAIN, TEST[["b", "a", "c"]], row=1, col=2).split().test.rows.astype(int).max() == TEST.b.max()


def test_a_test_cell_on_the_diagonal_adds_no_rows(load):
    assert load(TRAIN[TRAIN.a != TRAIN.b], TEST[:1].assign(a=3, b=3)).observations.shape == (20, 60)


@pytest.mark.parametrize(("option", "value"), [("test_fraction", 0.5), ("folds", 3), ("split", "kfold")])
def test_a_test_file_leaves_no_split_to_choose(option, value, load):
    with pytest.raises(InputError, match=f"{option}={value} would have no effect"):
        load(TRAIN, TEST, **{option: value})


def test_two_classes_are_coded_as_in_training(load):
    dataset = load(LIKED, TEST.assign(c=np.where(TEST.c > 3, 1, -1)))
    assert dataset.binary
    assert sorted(dataset.split().test.values) == sorted(TEST.c > 3)


def test_ids_written_as_floats_are_the_training_ids(load):
    assert load(TRAIN, TEST.astype(float)).fingerprint == load(TRAIN, TEST).fingerprint
    split = load(TRAIN.astype(float), TEST).split()
    assert set(split.test.rows) <= set(split.train.rows) == {f"{row}.0" for row in range(1, 21)}


def test_a_cold_start_is_allowed_and_said(load):
    dataset = load(TRAIN, TEST.assign(a=TEST.a + 20))
    assert len(dataset.split().test) == len(TEST)
    assert "cold start" in dataset.notes[-1]


def test_numbered_rows_must_be_the_same_rows(load):
    train, test = (frame.pivot(index="a", columns="b", values="c").add_prefix("q") for frame in (TRAIN, TEST))
    assert len(load(train, test, header=True).split().test) == len(TEST)
    with pytest.raises(InputError, match="15 rows and the training file 20, and neither has row ids"):
        load(train, test[5:], header=True)
