"""How well a model's ten best columns for a row find what that row liked in the test set."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...datasets.dataset import Dataset
from ...datasets.splits import Split
from ...datasets.triples import cell_keys
from ...methods import Fit
from ...methods.data.ids import locate
from ...methods.data.seen import Seen
from ...methods.kernels.arrays import Array
from ...methods.model.factors import Factors
from ...methods.model.ranking import ColumnTiles, Ranking, best
from .answers import Pairs, predictions

CUTOFF = 10

LIKED = 0.75
"""How far up its scale a rating must be to count as relevant: 4 of 5 stars."""

MOST_ROWS, LEAST_ROWS, MOST_CELLS = 1000, 50, 10_000_000
"""Of the sample. It has fewer than the most rows where they would make more than the most cells."""

BLOCK = 1 << 17
"""Pairs asked about in one call. A plain model gathers two rows of factors for each."""

_STREAM = 0x70B


def ranks_only(method: Any) -> bool:
    """Whether the method's predictions only order a row's columns, and are no estimates of values."""
    return bool(getattr(method, "ranks_only", False))


def can_rank(dataset: Dataset) -> bool:
    """Whether top-10 lists mean anything here: for labels or ratings on a scale, in more than ten columns.

    In a synthetic design nobody chose what to rate, so a hit would be the luck of the sample.
    """
    has_likes = dataset.binary or dataset.value_range is not None
    return has_likes and dataset.truth is None and dataset.observations.shape[1] > CUTOFF


@dataclass(frozen=True, kw_only=True, eq=False)
class RankingTest:
    """A sample of the rows that have a relevant test cell, which depends on the split alone.

    A cell is relevant if its label is positive, or its rating is in the top quarter of the scale. Each row ranks all
    columns that have a training observation, but for its own. They stand in a fixed random order, which breaks ties.
    """

    row_ids: Array
    col_ids: Array
    seen: Seen
    relevant: Array
    """The cells that a list can find, as `row * len(col_ids) + column`."""
    relevant_counts: Array
    """For each row, with the cells in columns that training lacks and so no list can find."""

    @classmethod
    def of(cls, dataset: Dataset, split: Split) -> RankingTest | None:
        """None if the data is not for ranking, or no test cell is relevant. Make it before a method has the split."""
        train, test = split.train, split.test
        if not can_rank(dataset):
            return None
        low, high = (0, 1) if dataset.binary or dataset.value_range is None else dataset.value_range
        liked = test.values >= low + LIKED * (high - low)
        rng, width = np.random.default_rng(_STREAM), train.shape[1]
        cols = rng.permutation(np.flatnonzero(train.col_counts))
        rows = rng.permutation(np.flatnonzero(np.bincount(test.row_codes[liked], minlength=1)))
        rows = np.sort(rows[: np.clip(MOST_CELLS // len(cols), LEAST_ROWS, MOST_ROWS)])
        if not len(rows):
            return None
        row_places, col_places = _places(rows, train.shape[0]), _places(cols, width)
        own = np.flatnonzero(row_places[train.row_codes] >= 0)
        wanted = np.unique(cell_keys(test)[liked & (row_places[test.row_codes] >= 0)])
        wanted = np.setdiff1d(wanted, train.row_codes[own].astype(np.int64) * width + train.col_codes[own], True)
        wanted_rows, wanted_cols = row_places[wanted // width].astype(np.int64), col_places[wanted % width]
        if not len(wanted):
            return None
        return cls(
            row_ids=train.row_ids[rows],
            col_ids=train.col_ids[cols],
            seen=Seen(starts=np.r_[0, np.cumsum(train.row_counts[rows])], cols=col_places[train.col_codes[own]]),
            relevant=(wanted_rows * len(cols) + wanted_cols)[wanted_cols >= 0],
            relevant_counts=np.bincount(wanted_rows, minlength=len(rows)),
        )

    def score(self, model: Any) -> dict[str, float]:
        """Precision, recall and NDCG as means over the rows, and the share of the columns that are in some list."""
        top, judged = self._lists(model), self.relevant_counts > 0
        hit = np.isin(top.row_codes * len(self.col_ids) + top.col_codes, self.relevant)
        discounts, counts = 1 / np.log2(np.arange(CUTOFF) + 2), self.relevant_counts[judged]
        hits = np.bincount(top.row_codes, hit, len(judged))[judged]
        gains = np.bincount(top.row_codes, hit * discounts[top.ranks - 1], len(judged))[judged]
        scores = {
            "precision": hits.mean() / CUTOFF,
            "recall": np.mean(hits / counts),
            "ndcg": np.mean(gains / np.cumsum(discounts)[np.minimum(counts, CUTOFF) - 1]),
            "coverage": len(np.unique(top.col_codes)) / len(self.col_ids),
        }
        return {f"{name}_at_{CUTOFF}": float(score) for name, score in scores.items()}

    def _lists(self, model: Any) -> Ranking:
        codes = np.arange(len(self.row_ids))
        if (factors := self._factors(model)) is not None:
            return best(factors, ColumnTiles(factors), codes, CUTOFF)

        def predict(rows: Array, cols: Array) -> Array:
            return predictions(model.predict, Pairs(self.row_ids[rows], self.col_ids[cols]))

        return best_predicted(predict, self.col_ids, np.arange(len(self.col_ids)), self.seen, codes, CUTOFF)

    def _factors(self, model: Any) -> Factors | None:
        """The sample's part of a model that is one of our own, for the kernel that need not score every cell."""
        if getattr(type(model), "predict", None) is not Fit.predict:
            return None
        rows, cols = locate(model.row_ids, self.row_ids, "rows"), locate(model.col_ids, self.col_ids, "cols")
        if min(rows.min(), cols.min()) < 0:
            return None
        return Factors(
            row_ids=self.row_ids,
            col_ids=self.col_ids,
            row_counts=np.ones(len(rows)),
            col_counts=np.ones(len(cols)),
            row_offsets=model.row_offsets[rows],
            col_offsets=model.col_offsets[cols],
            row_factors=model.row_factors[rows],
            col_factors=model.col_factors[cols],
            seen=self.seen,
            **{name: getattr(model, name) for name in ("mean", "loss", "noise", "row_ridge", "threads")},
        )


def _places(chosen: Array, size: int) -> Array:
    """For each of `size` positions, its place in `chosen`, or -1."""
    places = np.full(size, -1, np.int32)
    places[chosen] = np.arange(len(chosen))
    return places


def best_predicted(
    predict: Callable[[Array, Array], Array], col_ids: Array, cols: Array, seen: Seen | None, codes: Array, n: int
) -> Ranking:
    """`Fit.top_n_at` for a model that can only `predict` pairs of positions: the best `n` of the columns at `cols`."""
    n, step = min(n, len(cols)), BLOCK // len(cols) + 1
    parts = []
    for start in range(0, len(codes), step):
        rows = codes[start : start + step]
        scores = np.full((len(rows), len(col_ids)), -np.inf)
        scores[:, cols] = predict(np.repeat(rows, len(cols)), np.tile(cols, len(rows))).reshape(len(rows), -1)
        for line, row in zip(scores, rows, strict=True):
            if seen is not None and row >= 0:
                line[seen.cols[seen.starts[row] : seen.starts[row + 1]]] = -np.inf
        least = np.partition(scores, -n)[:, -n, None]
        above, tied = scores > least, (scores == least) & (least > -np.inf)
        lines, found = np.nonzero(above | (tied & (tied.cumsum(axis=1) <= n - above.sum(axis=1, keepdims=True))))
        order = np.lexsort((-scores[lines, found], lines))
        parts.append((lines + start, found[order], scores[lines, found[order]]))
    lines, found, scores = map(np.concatenate, zip(*parts, strict=True))
    ranks = np.arange(len(lines)) - np.searchsorted(lines, lines) + 1
    return Ranking(row_ids=codes, col_ids=col_ids, row_codes=lines, col_codes=found, ranks=ranks, scores=scores)
