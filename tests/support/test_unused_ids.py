"""A table of ids that is far longer than the data."""

import numpy as np
from mcbench.methods import Observations


def test_ids_that_no_code_refers_to_are_left_out_on_request():
    given = np.array([900, 7, 900], np.uint16), [2, 0, 0], [1.0, 2.0, 3.0], np.arange(1000)[::-1], ["z", "y", "x"]
    whole, used = Observations.from_codes(*given), Observations.from_codes(*given, drop_unused=True)
    assert (whole.shape, used.shape) == ((1000, 3), (2, 2))
    for cells in (whole, used):
        assert [*zip(cells.rows, cells.cols, cells.values, strict=True)] == [(992, "z", 2), (99, "z", 3), (99, "x", 1)]
