"""Observations that give each other away stay on one side of a split."""

import numpy as np
import pytest
from mcbench import methods as m

from .samples import low_rank


def cells(observations):
    return set(zip(observations.rows.tolist(), observations.cols.tolist(), strict=True))


def test_repeats_of_a_cell_stay_together_unless_they_are_independent():
    data = low_rank(12, 9, 400)
    rest, held = data.split(0.3)
    assert not cells(rest) & cells(held)
    assert len(cells(held)) == round(0.3 * len(cells(data)))
    rest, held = data.split(0.3, independent=True)
    assert cells(rest) & cells(held)
    assert len(held) == 120


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("as_labels", [False, True])
def test_mirror_images_in_a_symmetric_matrix_stay_together(sign, as_labels):
    matrix = np.random.default_rng(0).standard_normal((20, 20))
    matrix[matrix > 1] = np.nan
    data = m.Observations.from_matrix(np.r_[matrix + sign * matrix.T, np.full((1, 20), np.nan)])
    rest, held = (data.binarized(0) if as_labels else data).split(0.3)
    assert cells(held) == {(j, i) for i, j in cells(held)}
    assert not cells(rest) & cells(held)


def test_a_square_matrix_that_is_not_symmetric_has_no_groups():
    assert m.Observations.from_matrix(np.random.default_rng(0).standard_normal((20, 20))).groups is None


@pytest.mark.parametrize("hidden", [0.002, 0.05, 0.7])
@pytest.mark.parametrize("names", [range(30), [f"v{at:02}" for at in range(30)]])
def test_blanks_on_one_side_of_the_diagonal_do_not_part_the_other_pairs(hidden, names):
    rng = np.random.default_rng(0)
    matrix = rng.standard_normal((30, 30))
    rows, cols = np.nonzero(rng.random(matrix.shape) > hidden)
    rest, held = m.Observations(rows, np.array(names)[cols], (matrix + matrix.T)[rows, cols]).split(0.3)
    mirrors = set(zip(held.col_codes.tolist(), held.row_codes.tolist(), strict=True))
    assert not mirrors & set(zip(rest.row_codes.tolist(), rest.col_codes.tolist(), strict=True))
