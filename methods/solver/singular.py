"""The singular value decomposition of a product of two tall factors, from their Gram matrices."""

import numpy as np

from ..kernels.arrays import Array


def singular_turns(left_gram: Array, right_gram: Array, rank: int) -> tuple[Array, Array, Array]:
    """What to multiply each factor by to get the roots of the `rank` strongest directions, and their strengths.

    Directions that the product lacks come last, as zeros.
    """
    roots, inverses = [], []
    for gram in (left_gram, right_gram):
        lengths = np.sqrt(np.abs(np.diag(gram))) + 1e-150  # scaled by these, columns of any size are resolved
        values, vectors = np.linalg.eigh(gram / np.outer(lengths, lengths))
        sizes = np.sqrt(np.maximum(values, 0)) * (values > 1e-13)
        roots.append(lengths[:, None] * vectors * sizes)
        inverses.append(vectors / np.where(sizes > 0, sizes, np.inf) / lengths[:, None])
    before, strengths, after = np.linalg.svd(roots[0].T @ roots[1])
    scales = np.sqrt(strengths[:rank])
    return inverses[0] @ before[:, :rank] * scales, inverses[1] @ after[:rank].T * scales, strengths[:rank]
