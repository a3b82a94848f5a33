"""An exact Gibbs sampler for the model of `Bayes(pattern=False)`, which shares no code with it."""

import numpy as np
from scipy import stats
from scipy.special import gammaincc, gammainccinv, gammaln

SHAPES = np.geomspace(3, 1e3, 40)


def entries(table, rank, noise, sweeps, rng):
    """Draws of the true matrix. `noise` is the deviation that scales the priors on the precisions."""
    seen, centre = ~np.isnan(table), np.nanmean(table)
    values, rates = np.where(seen, table - centre, 0), 0.1 * np.r_[noise**2, [noise] * rank]
    sides = [rng.normal(0, 0.3, (size, 1 + rank)) for size in table.shape]
    levels, tau = [np.ones(size) for size in table.shape], 1.0
    own_levels = levels.copy()
    precisions, kept = [np.ones(1 + rank) for _ in sides], [0.5, 0.5]
    for _ in range(sweeps):
        for side, (mask, data) in enumerate([(seen, values), (seen.T, values.T)]):
            own, other, size = sides[side], sides[1 - side], len(mask)
            along = own.sum(axis=0) / np.sqrt(size)
            cut = stats.gamma(1 + (1 + rank) / 2, scale=2 / (along**2 @ precisions[side]))
            kept[side] = cut.ppf(rng.random() * cut.cdf(1))
            left = (own**2).sum(axis=0) - (1 - kept[side]) * along**2
            precision = precisions[side] = rng.gamma(0.5 + size / 2, 1 / (rates + left / 2))
            mean = rng.normal((1 - kept[side]) * along, np.sqrt((1 - kept[side]) / precision)) / np.sqrt(size)

            design, weights = (
                np.c_[np.ones(len(other)), other[:, 1:]],
                tau * mask * np.outer(levels[side], levels[1 - side]),
            )
            covariance = np.linalg.inv(np.einsum("ij,jk,jl->ikl", weights, design, design) + np.diag(precision))
            pull = weights * (data - other[:, 0]) @ design + precision * mean
            own[:] = np.einsum("ikl,il->ik", covariance, pull)
            own += np.einsum("ikl,il->ik", np.linalg.cholesky(covariance), rng.normal(size=own.shape))

            squares = (mask * (data - other[:, 0] - own @ design.T) ** 2) @ levels[1 - side] / 2
            halves = mask.sum(axis=1) / 2
            tau = rng.gamma(halves.sum() - 1, 1 / (squares @ levels[side]))
            alike = np.floor(np.log2(2 * halves)) == np.arange(10)[:, None]
            shared = rng.gamma(20 + alike @ halves, 1 / (20 + tau * alike @ (squares * own_levels[side]))) @ alike
            least, squares = (0.25, 0.0)[side], tau * shared * squares
            shape = _shape(halves, squares, least, rng)
            tails = rng.random(size) * gammaincc(shape + halves, (shape + squares) * least)
            own_levels[side] = gammainccinv(shape + halves, tails) / (shape + squares)
            levels[side] = shared * own_levels[side]
        yield centre + sides[0][:, :1] + sides[1][:, 0] + sides[0][:, 1:] @ sides[1][:, 1:].T


def _shape(halves, squares, least, rng):
    """With the levels, which are cut below `least`, integrated out."""
    at = SHAPES[:, None]
    logs = at * np.log(at) - gammaln(at) + gammaln(at + halves) - (at + halves) * np.log(at + squares)
    logs = (logs + np.log(gammaincc(at + halves, (at + squares) * least) / gammaincc(at, at * least))).sum(axis=1)
    return SHAPES[np.argmax(logs - np.log(SHAPES / 30) ** 2 / (2 * 1.5**2) + rng.gumbel(size=len(SHAPES)))]
