"""`bayes` by itself, and racing to the error at which Gibbs samplers end. Choices are made on validation data."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from ....datasets.named import Named
from ....methods import Bayes, Fit
from ...comparison.fitting import recorded
from ...peers.base import Peer, Settings
from ...peers.factors import Triples
from ...peers.myfm import MyFM
from ...peers.smurff import Smurff
from .accuracy import judge, parts
from .convergence import speed_up
from .costs import peak
from .problems import beside, fit, load, raw
from .race import Conditions, Entrant, Outcome, Point, medians, race
from .results import Measurement, RaceResult

TARGET = 50
_LEAST_STEPS, _MOST_STEPS = 16, 1024


def alone(conditions: Conditions, *, dataset: str, seconds: float, **split: Any) -> RaceResult:
    """The default fit's time, memory and test error, on the first split that the data set's options `split` give."""
    halves = Named(name=dataset, **split).load().split(0)
    [(result, record)] = medians([partial(fit, Bayes(threads=conditions.threads), raw(halves.train))], conditions)
    error = Measurement(what="test RMSE", value=judge(halves.train, halves.test)(result))
    return RaceResult(measurements=(Measurement(what="seconds", value=record.seconds, at_most=seconds), peak(2), error))


def against_myfm(conditions: Conditions, *, dataset: str, sweeps: int = 200) -> RaceResult:
    """myFM has the pattern of observed cells on both sides, as we do."""
    settings: Settings = {"implicit": True, "ordinal": False, "epochs": sweeps}
    return against(MyFM(threads=conditions.threads), settings, conditions, dataset)


def against_smurff(conditions: Conditions, *, dataset: str, sweeps: int = 200) -> RaceResult:
    """SMURFF has the variant that its tuning prefers on MovieLens-100K."""
    settings = {"residuals": False, "adaptive": False, "precision": 1.6, "epochs": sweeps}
    return against(Smurff(threads=conditions.threads), settings, conditions, dataset)


def against(
    peer: Peer, settings: Settings, conditions: Conditions, dataset: str, ranks: Sequence[int] = (14, 30)
) -> RaceResult:
    """The peer runs once, to its end. Ours is the quickest of `ranks`, with the fewest steps that reach its error."""
    if reason := peer.unavailable():
        return RaceResult(skipped=(reason,))
    train, validation, test = parts(load(dataset), 0.1, 0.1)
    triples, error, test_error = raw(train), judge(train, validation), judge(train, test)
    entries, record = recorded(partial(peer.solve, triples, settings), peer)
    end = Point(steps=int(settings["epochs"]), seconds=record.seconds, error=error(entries))
    theirs = Outcome(
        name=peer.build(), settings=settings, reached=True, runs=[end], curve=[], test_error=test_error(entries)
    )
    del entries  # hundreds of draws, which our timed runs should not share the memory with
    entrants = [
        Entrant(
            name=f"mcbench bayes, rank {rank}",
            solve=partial(_chain, triples, rank, conditions.threads),
            error=error,
            test_error=test_error,
            limit=_MOST_STEPS,
            fewest=_LEAST_STEPS,
        )
        for rank in ranks
    ]
    contenders = race(entrants, end.error, conditions)
    ours = min(contenders, key=lambda outcome: (not outcome.reached, outcome.typical.seconds))
    note = f"against {theirs.test_error:.4f} for {theirs.name}"
    measurements = (
        speed_up(ours, theirs, TARGET),
        Measurement(what=f"test RMSE of {ours.name}", value=ours.test_error, note=note),
        beside("bayes with no options", Bayes(threads=conditions.threads), triples, conditions, test_error),
    )
    return RaceResult(measurements=measurements, outcomes=(*contenders, theirs), error="validation RMSE")


def _chain(train: Triples, rank: int, threads: int, _: object, steps: int) -> Fit:
    return fit(Bayes(rank=rank, steps=steps, threads=threads), train)
