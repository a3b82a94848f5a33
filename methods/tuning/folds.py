"""The parts of the training data that every method, ours or a peer, is tuned on."""

import math

import numpy as np

from ..data.columns import ColumnScales, require_near
from ..data.observations import Observations
from ..support.errors import InputError
from ..support.threads import ThreadPool

type Folds = list[tuple[Observations, Observations]]

HOLDOUT = 0.1
"""The usual share to hold out."""

_ENOUGH_HELD_OUT, _USUAL_FOLDS = 5000, 5
"""Small sets are split several times, until this many observations have been held out or the folds run out."""
_LEAST_HELD_OUT, _MOST_FOLDS = 500, 10
"""Tiny sets get more folds still."""
_WORTH_A_THREAD = 5000
"""With fewer observations, a fit is mostly Python, which runs in one thread at a time."""


def folds(train: Observations, share: float, seed: int, validation: Observations | None = None) -> Folds:
    """Pairs of a part to fit and a disjoint `share` to score on. A cell's observations stay together.

    With a `validation` set, nothing is held out: the one pair is all of `train`, and that set.
    """
    if validation is not None:
        return [(train, _recoded(validation, train))]
    if (total := train.group_count) == 1:
        return [(train, train)]
    size = max(round(share * total), 1)
    usual = min(math.ceil(_ENOUGH_HELD_OUT / size), _USUAL_FOLDS)
    count = min(max(usual, math.ceil(_LEAST_HELD_OUT / size)), _MOST_FOLDS, total // size)
    # A stream of its own: the user's seed may well have drawn their test split too.
    drawn = np.random.default_rng([seed, 1]).choice(total, (count, size), replace=False)
    pairs = []
    for positions in drawn:
        held = np.zeros(total, bool)
        held[positions] = True
        pairs.append(train.divided(held))
    return pairs


def pools(parts: Folds, threads: int | None) -> tuple[ThreadPool, list[ThreadPool]]:
    """The threads that fit the folds at once, and for each fold, those that its own fits have."""
    across = ThreadPool(threads if len(parts[0][0]) >= _WORTH_A_THREAD else 1)
    return across, [ThreadPool(max(across.size // len(parts), 1)) for _ in parts]


def _recoded(validation: Observations, train: Observations) -> Observations:
    """Over the training set's id tables. It is refused if it cannot tell one candidate from another."""
    held = validation.recoded(train.row_ids, train.col_ids)
    sides = (train.row_counts, held.row_codes), (train.col_counts, held.col_codes)
    rows, cols = (np.append(counts, 0).take(codes, mode="clip") > 0 for counts, codes in sides)
    if not (rows & cols).any():
        given, known = ((cells.rows[:1].tolist()[0], cells.cols[:1].tolist()[0]) for cells in (validation, train))
        raise InputError(
            f"no validation cell has both a row and a column of the training data: they are like {given} and the "
            f"training cells like {known}. Check the ids' types (int against str), and that they are not swapped"
        )
    scales, added = ColumnScales.of(train), (0, held.shape[1] - train.shape[1])
    spreads = scales.telling_deviations
    require_near(held, np.pad(scales.means, added), np.pad(spreads, added), "the training data's")
    return held
