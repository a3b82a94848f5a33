"""Races to the error on held-out data that LIBMF attains. Every choice is made on validation data."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from statistics import median
from typing import Any

from ....methods import AdaptiveNorm, Fit, Observations, SmoothedTraceNorm
from ....methods.objective.losses import LOSSES
from ...peers.base import Entries, PeerFit
from ...peers.libmf import LibMF, OneBitLibMF
from .convergence import speed_up
from .problems import beside, by_passes, load, raw
from .race import Conditions, Entrant, Settings, race
from .results import Measurement, RaceResult

MARGIN = 1e-4
"""LIBMF varies from run to run. The goal is its median error plus this, or it would often miss its own mark."""


def _grid(**values: Sequence[float]) -> list[Settings]:
    return [dict(zip(values, point, strict=True)) for point in product(*values.values())]


def judge(train: Observations, held: Observations) -> Callable[[Fit | Entries], float]:
    """The error on `held` of our fit or a peer's: RMSE after clipping to the scale, or log loss."""
    binary, scale = train.is_binary, (train.values.min(), train.values.max())
    loss = LOSSES["logistic" if binary else "squared"]

    def error(result: Fit | Entries) -> float:
        if isinstance(result, Fit):
            predicted = result.predict(held.row_codes, held.col_codes)
        else:
            predicted = PeerFit(entries=result, train=train, params={}).predict(held.rows, held.cols)
        return loss.error(predicted if binary else predicted.clip(*scale), held.values)

    return error


def _against_libmf(
    conditions: Conditions,
    split: tuple[Observations, Observations, Observations],
    peer: LibMF,
    ridges: Sequence[float],
    our_ridges: Sequence[float],
    mark_on_test: float | None,
) -> RaceResult:
    """`peer` sets the goal, tuned if need be. A ridge is a penalty for each observation, as LIBMF states it."""
    if reason := peer.unavailable():
        return RaceResult(skipped=(reason,))
    train, validation, test = split
    triples, error, test_error = raw(train), judge(train, validation), judge(train, test)

    def mark() -> tuple[float, dict[str, Any]]:
        params = peer.fit(train, validation=validation).params
        tuned = {name: params[name] for name in ("regularization", "step", "epochs")}
        return median(error(peer.solve(triples, tuned)) for _ in range(5)), tuned

    key = (train.fingerprint(), validation.fingerprint(), peer, peer.build())
    best, settings = conditions.remembered(key, mark)
    epochs = settings.pop("epochs")
    entrant = partial(Entrant, error=error, test_error=test_error)
    loss = "logistic" if peer.binary else "squared"
    shared: dict[str, Any] = {"loss": loss, "rank": 30, "offsets": "both", "threads": conditions.threads}
    ways = (
        (SmoothedTraceNorm(**shared), {"zeta": (0.3, 0.5)}),
        (AdaptiveNorm(zeta=0.3, tau=0, relief=0.8, **shared), {"power": (0.5, 0.3)}),
    )
    entrants = [
        entrant(
            name=f"mcbench {method.name}",
            solve=by_passes(method, triples),
            limit=32,
            candidates=_grid(penalty=[ridge * len(train) for ridge in our_ridges], **shapes),
        )
        for method, shapes in ways
    ]
    rival = entrant(
        name=peer.build(),
        solve=lambda settings, steps: peer.solve(triples, {**settings, "epochs": steps}),
        limit=3 * epochs,
        candidates=[settings, *_grid(regularization=ridges, step=(0.07, 0.1, 0.15, 0.2))],
        key=key,
    )
    *contenders, theirs = race([*entrants, rival], best + MARGIN, conditions)
    ours = min(contenders, key=lambda outcome: (not outcome.reached, outcome.typical.seconds))
    metric = "log loss" if peer.binary else "RMSE"
    note = f"{ours.test_error:.4f} against LIBMF's {theirs.test_error:.4f}"
    measurements = (
        speed_up(ours, theirs, 2),
        Measurement(what=f"test {metric} of {ours.name}", value=ours.test_error, at_most=mark_on_test, note=note),
        beside(ours.name, replace(ways[contenders.index(ours)][0], **ours.settings), triples, conditions, test_error),
    )
    return RaceResult(measurements=measurements, outcomes=(*contenders, theirs), error=f"validation {metric}")


def parts(data: Observations, validation: float, test: float) -> tuple[Observations, Observations, Observations]:
    """The training, validation and test sets, given the shares of the last two."""
    rest, tested = data.split(test, 0)
    return (*rest.split(validation / (1 - test), 1), tested)


def rmse(conditions: Conditions, *, dataset: str) -> RaceResult:
    """The local max paper's split sizes. The goal is LIBMF's error with the settings that give it .7823 on 10M."""
    peer = LibMF(rank=32, regularization=0.04, epochs=20, residuals=False, threads=conditions.threads)
    split = parts(load(dataset), 0.01, 0.1)
    return _against_libmf(conditions, split, peer, (0.025, 0.032, 0.04), (0.05, 0.043, 0.058), 0.7823)


def log_loss(conditions: Conditions, *, dataset: str) -> RaceResult:
    """Labels are ratings of 4 and up, split 80/10/10. The goal is the best that tuning finds for LIBMF."""
    peer = OneBitLibMF(rank=32, step=None, budget=30, threads=conditions.threads)
    split = parts(load(dataset, threshold=4), 0.1, 0.1)
    return _against_libmf(conditions, split, peer, (0.015, 0.02, 0.025), (0.041, 0.036, 0.047), None)
