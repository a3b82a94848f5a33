"""The posterior variance of every entry, in three numbers for each row and each column.

An entry's variance is `own_i * leverage_j + leverage_i * own_j`: a row's uncertainty counts for more in a column with
large factors. The chain's preconditioner gives that form, but treats coordinates as independent, and so says too
little. The sizes are therefore set by the variance that the chain shows at a sample of cells.
"""

import numpy as np

from ..kernels import products
from ..kernels.arrays import Array
from .chain import Chain

_PROBES, _LEAST_PROBES = 2, 10_000
"""Cells that are watched: this many for each row and each column, or this many in all."""
_OBSERVED = 0.02
"""The weight of a watched cell that was observed. Users ask about the others, which are less certain."""
_BLURS = np.geomspace(1 / 64, 2, 15)
_DENSE = 0.02
"""The share of observed cells from which it is worth finding out which of the watched ones are."""


class Variances:
    """Gathers over the chain's points. Arrays follow its rows, and then have one for each side's unseen ids."""

    def __init__(self, chain: Chain) -> None:
        design, train = chain.design, chain.design.train
        self.chain, self.count, long, short = chain, 0, design.long, design.short
        size = max(_PROBES * (long + short), _LEAST_PROBES)
        rows, cols = np.arange(size) * long // size, chain.rng.permutation(size) % short
        self._cells = rows.astype(np.int32), (long + cols).astype(np.int32)
        self._weights = np.ones(size)
        if len(train) > _DENSE * long * short:
            watched = design.oriented(design.codes[0][rows], design.codes[1][cols])
            keys, known = (
                np.ravel_multi_index(at, train.shape) for at in (watched, (train.row_codes, train.col_codes))
            )
            self._weights[known.take(np.searchsorted(known, keys), mode="clip") == keys] = _OBSERVED
        self._mean, self._squares, self._chances = np.zeros((3, size))
        self._own, self._leverage, self._log_noise = np.zeros((3, long + short + 2))

    def add(self, unseen: list[Array], stiff: Array) -> None:
        """Take in the chain's point, the two sides' prior means for unseen ids, and `StiffRows.variances`."""
        chain, entries, self.count = self.chain, np.empty(len(self._mean)), self.count + 1
        products.entries(chain.x, chain.x, *self._cells, entries)
        change = entries - self._mean
        self._mean += change / self.count
        self._squares += change * (entries - self._mean)
        if link := chain.design.loss.link:
            self._chances += link(entries + chain.design.base)
        squares, spreads = np.square(chain.x), np.square(chain.reach)
        for side, (rows, others) in enumerate((chain.sides, chain.sides[::-1])):
            prior = 1 / np.where(chain.precisions[side] > 0, chain.precisions[side], np.inf)
            their_squares, their_spreads = (_column_means(part[others]) for part in (squares, spreads))
            self._own[rows] += np.maximum(spreads[rows] @ their_squares, stiff[rows])
            self._own[side - 2] += prior @ their_squares
            self._leverage[rows] += squares[rows] @ their_spreads
            self._leverage[side - 2] += (unseen[side] ** 2 + prior) @ their_spreads
            self._log_noise[rows] -= (logs := np.log(chain.levels[rows]))
            self._log_noise[side - 2] -= logs[chain.rare[side]].mean()

    def blur(self, sides: list[Array]) -> float:
        """The share of a margin's variance, as `sides` gives it, with which probabilities are the chain's mean ones.

        Where labels are nearly separable, most of the variance is in a margin's size, and leaves its sign in no doubt.
        """
        loss, long = self.chain.design.loss, len(sides[0]) - 1
        if not loss.link:
            return 1.0
        rows, cols = sides[0][self._cells[0]], sides[1][self._cells[1] - long]
        variances = rows[:, 0] * cols[:, 1] + rows[:, 1] * cols[:, 0]
        margins, chances = self._mean + self.chain.design.base, self._chances / self.count
        misses = [
            self._weights @ (loss.link(margins / loss.blurring(share * variances)) - chances) ** 2 for share in _BLURS
        ]
        return float(_BLURS[np.argmin(misses)])

    def sides(self) -> list[Array]:
        """For each side, the columns `own`, `leverage`, and its factor in the variance of the noise."""
        chain, (rows, cols) = self.chain, self._cells
        own, leverage = self._own / self.count + 1e-300, self._leverage + 1e-300
        places = [np.r_[span, len(own) - 2 + side] for side, span in enumerate(chain.sides)]
        for place in places:
            leverage[place] /= leverage[place[:-1]].mean()
        seen = self._squares / max(self.count - 1, 1)
        # One row's few cells are a noisy guide, so rows of like counts are set together, and then each half the way.
        alike = np.round(2 * np.log2(chain.design.counts)).astype(int) * 2 + (np.arange(len(chain.x)) >= cols.min())
        for groups, power in (*[(alike, 1.0)] * 3, (np.arange(len(chain.x)), 0.5)) if self.count > 1 else ():
            parts = own[rows] * leverage[cols], leverage[rows] * own[cols]
            whole = parts[0] + parts[1]
            at, shares = groups[np.r_[rows, cols]], np.concatenate([part / whole * self._weights for part in parts])
            found, expected = (np.bincount(at, shares * ratio) + 1 for ratio in (np.tile(seen / whole, 2), 1))
            own[:-2] *= (found / expected)[groups] ** power
        return [np.c_[own, leverage, np.exp(self._log_noise / self.count)][place] for place in places]


def _column_means(block: Array) -> Array:
    return np.asarray(np.full(len(block), 1 / len(block), block.dtype) @ block)
