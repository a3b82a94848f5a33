"""SMURFF (Vander Aa and others): Bayesian probabilistic matrix factorisation by Gibbs sampling, with OpenMP."""

import tempfile
import warnings
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import ndtr

from ...methods import Observations
from ...methods.support.checks import Count, Positive
from ...methods.support.errors import InputError
from ...methods.support.threads import ThreadPool
from .base import Entries, Peer, Settings, fit_residuals, spread_of
from .factors import Samples, Triples, log_odds

_MOST_SIGNAL = 1e4
"""The highest ratio of signal to noise that adaptive noise may reach. SMURFF's own 10 would blur clean data."""


@dataclass(frozen=True, kw_only=True)
class Smurff(Peer):
    """It samples its own regularisation, and averages all `epochs` but the first fifth.

    The noise level is `adaptive`, or else has a fixed `precision`, for values of unit variance. It has no offsets, so
    with `residuals` it fits what the `offsets` baseline leaves over.
    """

    rank: Count = 32
    epochs: Count | None = 200
    budget: Count = 8
    residuals: bool | None = None
    adaptive: bool | None = None
    precision: Positive | None = None

    module = package = "smurff"

    def variants(self, train: Observations) -> list[Settings]:
        if self.binary:
            if (self.residuals, self.adaptive, self.precision) != (None, None, None):
                raise InputError("residuals, adaptive and precision are for smurff on values, and not on labels")
            return [{"epochs": 200}]
        noises: list[Settings] = [{"adaptive": True}, {"adaptive": False, "precision": 1.6}]
        return [{"residuals": on, **noise, "epochs": 200} for noise in noises for on in (False, True)]

    def warm_up(self) -> None:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):  # from its docstrings
            super().warm_up()

    def solve(self, train: Triples, settings: Settings) -> Entries:
        solve = partial(self._sample, settings=settings)
        return fit_residuals(train, solve) if settings.get("residuals") else solve(train)

    def _sample(self, train: Triples, settings: Settings) -> Entries:
        self.warm_up()
        import smurff

        mean, spread = float(train.values.mean()), spread_of(train.values)
        if self.binary:
            values, noise = np.where(train.values > 0, 1.0, -1.0), smurff.ProbitNoise(0.0)
        elif settings["adaptive"]:
            values, noise = (train.values - mean) / spread, smurff.AdaptiveNoise(1.0, _MOST_SIGNAL)
        else:
            values, noise = (train.values - mean) / spread, smurff.FixedNoise(settings["precision"])
        # Built from its parts, since SciPy would add up the observations of a repeated cell.
        order, counts = np.lexsort((train.cols, train.rows)), train.counts()
        matrix = csr_matrix((values[order], train.cols[order], np.r_[0, np.cumsum(counts[0])]), train.shape)
        epochs = int(settings["epochs"])
        with tempfile.TemporaryDirectory() as folder:  # its samples can be had from a file alone
            session = smurff.TrainSession(
                num_latent=self.rank,
                num_threads=ThreadPool(self.threads).size,
                burnin=epochs // 5,
                nsamples=epochs - epochs // 5,
                seed=self.seed,
                verbose=0,
                save_freq=1,
                save_name=str(Path(folder, "samples.hdf5")),
            )
            session.setTrain(matrix, noise)
            session.init()
            while session.step():
                pass
            saved = session.makePredictSession()
            draws = [sample.latents for sample in saved.samples]
            saved.h5_file.close()
        # A row without data has the prior's mean, which is about that of the other rows.
        left, right = (
            [np.vstack([draw[side], draw[side].mean(axis=0)], dtype=np.float32) for draw in draws] for side in (0, 1)
        )
        if self.binary:
            return log_odds(Samples(left=left, right=right, link=lambda _, scores: ndtr(scores)))
        return Samples(left=left, right=right, link=lambda _, scores: mean + spread * scores)


class OneBitSmurff(Smurff):
    """Probit link. It has no variants."""

    binary = True
