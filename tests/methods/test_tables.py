"""A frame of measurements is a matrix or is refused, and is never taken for a long table."""

import numpy as np
import pandas as pd
import pytest
from mcbench.methods.data.inputs import as_observations

RNG = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "age": RNG.integers(18, 80, 100),
        "height": RNG.integers(150, 200, 100),
        "weight": RNG.normal(70, 9, 100),
        "income": RNG.choice(90_000, 100, replace=False),
        "score": RNG.integers(1, 6, 100),
        "children": RNG.poisson(1, 100),
        "pulse": RNG.integers(50, 100, 100),
    }
)
THREE = PEOPLE[["age", "height", "weight"]]
ROWS, COLS = np.divmod(RNG.choice(30 * 40, 400, replace=False), 40)
LONG = pd.DataFrame({"who": ROWS, "what": COLS, "mark": RNG.normal(size=400)})


@pytest.mark.parametrize(
    "frame",
    [
        THREE,
        THREE[:15],
        THREE.sort_values("age"),
        THREE.assign(age=[f"p{row}" for row in range(100)]),
        THREE.assign(age=np.resize(["f", "m"], 100)),
        PEOPLE.assign(patient_id=np.arange(100.0) * 37),
        PEOPLE.assign(entry=RNG.permutation(100)),
        LONG.assign(mark=1_600_000_000 + ROWS).rename(columns={"mark": "timestamp"}),
    ],
    ids=["three", "few", "sorted", "names", "sexes", "named ids", "serial numbers", "clicks"],
)
def test_what_may_not_be_values_and_ids_is_refused(frame):
    with pytest.raises(ValueError, match="from_frame"):
        as_observations(frame)


@pytest.mark.parametrize(
    "table",
    [
        PEOPLE,
        PEOPLE.mask(RNG.random(PEOPLE.shape) < 0.15),
        THREE.assign(age=THREE.age.mask(np.arange(100) < 15)),
        THREE.assign(age=THREE.age.mask(np.arange(100) < 15)).to_numpy(),
    ],
    ids=["full", "blanks", "three", "array"],
)
def test_a_table_in_mixed_units_is_a_matrix(table):
    cells, matrix = as_observations(table), np.asarray(table, float)
    assert cells.shape == table.shape
    assert sorted(cells.values) == sorted(matrix[~np.isnan(matrix)])


@pytest.mark.parametrize(
    "frame",
    [
        LONG,
        LONG + np.array([500, 7000, 0]).astype(int),
        pd.concat([LONG, LONG[:80]]),
        LONG.assign(who=LONG.who.map("u{}".format), what=LONG.what + 900)[:60],
        (LONG[:12] + 100).set_axis(["store_id", "productId", "sales"], axis=1),
    ],
    ids=["codes", "no pair twice", "repeats", "text and numbers", "named ids"],
)
def test_a_long_table_needs_no_usual_names(frame):
    cells = as_observations(frame)
    assert sorted(zip(cells.rows, cells.cols, cells.values, strict=True)) == sorted(frame.itertuples(index=False))
