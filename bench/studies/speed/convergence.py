"""Races to a relative objective error of 1e-4 on one and the same problem."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from itertools import count
from typing import Any

import numpy as np

from ....datasets.synthetic import Synthetic
from ....methods import LocalMax, MaxNorm, Observations, Status, TraceNorm
from ...peers import cmfrec, softimpute
from ...peers.factors import Factors, Triples
from .objective import Objective
from .problems import by_passes, compact, fit_time, load, raw, self_stopped, suboptimality
from .race import Conditions, Entrant, Outcome, Point, Settings, follow, race
from .results import Measurement, RaceResult

GOAL = 1e-4


def speed_up(ours: Outcome, peer: Outcome, target: float) -> Measurement:
    """If the peer stopped short of the goal, the time that it had taken by then gives a lower bound."""
    note = f"{ours.typical.seconds:.3g} s against {peer.typical.seconds:.3g} s"
    note += "" if peer.reached else ", when it was stopped short of the goal"
    return Measurement(
        what=f"times faster than {peer.name}", value=peer.typical.seconds / ours.seconds, at_least=target, note=note
    )


def certified(
    method: Any, train: Triples, outcomes: Sequence[Outcome], conditions: Conditions, *, certifiable: bool = False
) -> list[Measurement]:
    """Our fit with `tol` at the goal, against the `outcomes` of a race, of which the first is ours.

    If the rank leaves room for the optimum, the fit is `certifiable`: it has targets that need a certificate.
    """
    (ours, *peers), (result, record) = outcomes, self_stopped(replace(method, tol=GOAL), train, conditions)
    seconds = math.nan if certifiable and result.status != Status.OPTIMAL else record.seconds
    return [
        fit_time(f"for {ours.name} to stop by itself at tol={GOAL:g}", record),
        Measurement(
            what="the certificate's share of that",
            value=result.certificate_seconds / record.seconds,
            at_most=None if certifiable else 0.25,  # a correction is part of the certificate, and replaces descent
        ),
        Measurement(
            what="that time over the time to first reach the goal",
            value=seconds / ours.seconds,
            at_most=3 if certifiable else None,
        ),
        *(
            Measurement(
                what=f"times faster than {peer.name}, stopping by itself",
                value=peer.typical.seconds / seconds,
                at_least=1 if certifiable else None,
            )
            for peer in peers
        ),
    ]


def _in_r(train: Triples, ridge: float, rank: int, threads: int, error: Callable[[Factors], float]) -> Iterator[Point]:
    """softImpute's progress, with as many BLAS threads as a short trial finds to be faster."""
    mean = float(train.values.mean())
    start = partial(softimpute.session, replace(train, values=train.values - mean), rank=rank, regularization=ridge)

    def trial(threads: int) -> float:
        with start(threads=threads) as advance:
            return advance(2, 0.0)[1]

    with start(threads=min({1, threads}, key=trial)) as advance:
        for steps in count(10, 10):
            factors, seconds = advance(10, 0.0)
            yield Point(steps=steps, seconds=seconds, error=error(replace(factors, mean=mean)))


def trace(
    conditions: Conditions,
    *,
    dataset: str,
    ridge: float,
    rank: int,
    target: float,
    in_r: bool,
    cg_steps: int = 3,
    certifiable: bool = False,
) -> RaceResult:
    """On the training part of an 80/20 split. `ridge` is the peers' lambda, and `cg_steps` cmfrec's fastest setting."""
    data = compact(load(dataset).split(0.2)[0])
    train, threads = raw(data), conditions.threads
    penalty = ridge * math.sqrt(math.prod(data.shape))
    method = TraceNorm(penalty=penalty, rank=rank, offsets="mean", threads=threads)
    error = suboptimality(method, Objective(train=train, penalty=penalty), data, conditions)
    entrants = [Entrant(name="mcbench", solve=by_passes(method, train), error=error, limit=1000)]
    skipped, targets = [], []

    def sweeps(settings: Settings, steps: int) -> Factors:
        return cmfrec.factorize(train, offsets=False, threads=threads, k=rank, lambda_=ridge, niter=steps, **settings)

    peer = cmfrec.Cmfrec(rank=rank, regularization=ridge)
    if reason := peer.unavailable():
        skipped.append(reason)
    else:
        key, inner = (data.fingerprint(), peer), [{"max_cg_steps": cg_steps}]
        entrants.append(Entrant(name=peer.build(), solve=sweeps, error=error, limit=200, candidates=inner, key=key))
        targets.append(target)
    outcomes = race(entrants, GOAL, conditions)

    if in_r and (reason := softimpute.SoftImpute().unavailable()):
        skipped.append(reason)
    elif in_r:
        points = _in_r(train, ridge, rank, threads, error)
        outcomes.append(follow(softimpute.SoftImpute().build(), points, GOAL, limit=300))
        targets.append(50)
    measurements = [speed_up(outcomes[0], *pair) for pair in zip(outcomes[1:], targets, strict=True)]
    measurements += certified(method, train, outcomes, conditions, certifiable=certifiable)
    return RaceResult(measurements=tuple(measurements), outcomes=tuple(outcomes), skipped=tuple(skipped))


def _tuned(method: Any, data: Observations, conditions: Conditions) -> Any:
    """With the penalty that a user would get, so that no norm is raced on an easier problem than its own."""
    key = ("penalty", data.fingerprint(), method)
    tuning = replace(method, certify=False, standardize=False)  # the race is on the values as they are
    penalty = conditions.remembered(key, lambda: tuning.fit(data).params["penalty"])
    return replace(method, penalty=penalty)


def semidefinite(train: Triples, penalty: float, iterations: int) -> Factors:
    """The max norm problem as one would write it in CVXPY, and factors of SCS's answer after so many iterations."""
    import cvxpy as cp

    (n, m), mean = train.shape, float(train.values.mean())
    gram, norm = cp.Variable((n + m, n + m), PSD=True), cp.Variable()
    loss = cp.sum_squares(gram[train.rows, n + train.cols] - (train.values - mean)) / 2
    problem = cp.Problem(cp.Minimize(loss + penalty * norm), [cp.diag(gram) <= norm])
    problem.solve(solver="SCS", max_iters=iterations, eps=1e-12)
    if gram.value is None:  # stopped this early, SCS may take the problem for unbounded
        return Factors(left=np.zeros((n, 1)), right=np.zeros((m, 1)), mean=mean)
    values, vectors = np.linalg.eigh(gram.value)
    both = vectors * np.sqrt(values.clip(0))
    return Factors(left=both[:n], right=both[n:], mean=mean)


def max_norm(conditions: Conditions, *, size: int, target: float) -> RaceResult:
    """The local max paper's simulation, against a general convex solver."""
    design = Synthetic(rows=size, cols=size, rank=4, size=3 * 4 * size, factors="sphere", noise=0.3)
    data = compact(design.read().observations)
    train = raw(data)
    method = _tuned(MaxNorm(rank=30, offsets="mean", threads=conditions.threads), data, conditions)
    objective = Objective(train=train, penalty=method.penalty, zeta_tau=(1.0, 1.0))
    error = suboptimality(method, objective, data, conditions, passes=20_000)
    entrants = [Entrant(name="mcbench", solve=by_passes(method, train), error=error, limit=5000)]
    skipped = tuple(f"{name} is not installed (see docs/peers.md)" for name in ("cvxpy", "scs") if not find_spec(name))

    def iterations(_: Settings, steps: int) -> Factors:
        return semidefinite(train, method.penalty, steps)

    if not skipped:
        name, key = f"CVXPY {version('cvxpy')} with SCS {version('scs')}", (data.fingerprint(), method.penalty)
        entrants.append(Entrant(name=name, solve=iterations, error=error, limit=5000, key=key))
    ours, *peers = race(entrants, GOAL, conditions)
    measurements = (
        *(speed_up(ours, peer, target) for peer in peers),
        *certified(method, train, [ours, *peers], conditions),
    )
    return RaceResult(measurements=measurements, outcomes=(ours, *peers), skipped=skipped)


def norms(conditions: Conditions, *, dataset: str, rank: int) -> RaceResult:
    """What the weights cost: local max, with the paper's best zeta and tau, and max, against our own trace norm."""
    data = load(dataset)
    train = raw(data)
    shared: dict[str, Any] = {"rank": rank, "offsets": "mean", "threads": conditions.threads}
    entrants, methods = [], []
    for name, untuned, zeta_tau in (
        ("trace", TraceNorm(**shared), (1.0, 0.0)),
        ("localmax", LocalMax(zeta=0.05, tau=0.05, **shared), (0.05, 0.05)),
        ("max", MaxNorm(**shared), (1.0, 1.0)),
    ):
        methods.append(method := _tuned(untuned, data, conditions))
        objective = Objective(train=train, penalty=method.penalty, zeta_tau=zeta_tau)
        error = suboptimality(method, objective, data, conditions, passes=4000)
        penalty = [{"penalty": method.penalty}]
        entrants.append(Entrant(name=name, solve=by_passes(method, train), error=error, limit=2000, candidates=penalty))
    base, *others = race(entrants, GOAL, conditions)
    measurements = tuple(
        Measurement(
            what=f"time of {other.name} over that of trace",
            value=other.seconds / base.seconds,
            at_most=target,
            note=f"{other.typical.steps} passes against {base.typical.steps}",
        )
        for other, target in zip(others, (2, 4), strict=True)
    )
    for method in methods:
        _, record = self_stopped(replace(method, tol=GOAL), train, conditions)
        measurements += (fit_time(f"for {method.name} to stop by itself at tol={GOAL:g}", record),)
    return RaceResult(measurements=measurements, outcomes=(base, *others))
