"""The MovieLens-100K table of Davenport, Plan, van den Berg and Wootters (2014): is a rating above the mean?"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ....methods import Observations, Offsets, OneBitMaxConstrained, OneBitTraceConstrained
from ....methods.support.checks import Count
from ....reports.schema import Value
from ....reports.statistics import over_splits
from ....reports.studies import Dot, DotPanel, DotPlot, Study, Table, Verdict
from ...comparison.fitting import recorded_fit
from ...comparison.metrics import score_labels
from ...execution.context import Context
from ..evidence import below_zero, signed
from ..options import Repeats
from .cost import Cost, cost_table
from .holdout import Holdout, OnRatings

Classifier = OneBitTraceConstrained | OneBitMaxConstrained | Offsets

PUBLISHED_OVERALL, PUBLISHED_BY_RATING = 73.0, {1.0: 79.0, 2.0: 73.0, 3.0: 58.0, 4.0: 75.0, 5.0: 89.0}
"""Accuracies in percent on ml100k, at a radius that was chosen on the test set."""

BASELINE = "offsets"
_FIXED: dict[str, Any] = {"gamma": math.inf, "rank": 30, "offset_penalty": 1.25, "certify": False}
"""As in the paper, only the radius is chosen."""
METHODS: dict[str, Classifier] = {
    "onebit_trace": OneBitTraceConstrained(offsets="none", **_FIXED),
    "onebit_max": OneBitMaxConstrained(offsets="none", **_FIXED),
    "onebit_trace with offsets": OneBitTraceConstrained(offsets="both", **_FIXED),
    BASELINE: Offsets(loss="logistic", offset_penalty=_FIXED["offset_penalty"]),
}
"""The first is the paper's."""


@dataclass(frozen=True, kw_only=True)
class Accuracy:
    """In percent. `by_rating` has the ratings that the test set has."""

    overall: float
    by_rating: dict[float, float]
    radius: float
    cost: Cost


@dataclass(frozen=True, kw_only=True)
class Classification:
    """Tune on the validation set, fit on it and the training set together, and score on the test set."""

    data: Holdout
    name: str

    @property
    def label(self) -> str:
        return f"{self.data.label}: {self.name}"

    def run(self, threads: int) -> Accuracy:
        parts, method = self.data.parts(), replace(METHODS[self.name], threads=threads)
        mean, test = float(parts.known.values.mean()), parts.test

        def labelled(ratings: Observations) -> Observations:
            return ratings.binarized(math.nextafter(mean, math.inf))

        cost = Cost()
        if not isinstance(method, Offsets):
            tuned = cost.count(recorded_fit(method, labelled(parts.train), validation=labelled(parts.validation)))
            method = replace(method, radius=tuned.params["radius"])
        fit = cost.count(recorded_fit(method, labelled(parts.known)))
        margins = fit.predict_at(test.row_codes, test.col_codes)
        right = 100 * score_labels(test.values > mean, margins, None).losses["accuracy"]
        return Accuracy(
            overall=float(right.mean()),
            by_rating={
                rating: float(right[test.values == rating].mean()) for rating in np.unique(test.values).tolist()
            },
            radius=fit.params.get("radius", math.nan),
            cost=cost,
        )


@dataclass(frozen=True, kw_only=True)
class Signs(OnRatings):
    """Each of `METHODS` on `splits` random splits."""

    dataset: str = "ml100k"
    validation: Count = 5000
    test: Count = 5000
    splits: Repeats = 10

    def run(self, context: Context) -> Sequence[Study]:
        splits = self.holdouts(context, self.splits)
        units = [Classification(data=data, name=name) for data in splits for name in METHODS]
        results = context.run(units, spread=True)
        runs = {name: results[position :: len(METHODS)] for position, name in enumerate(METHODS)}
        overall = {name: np.array([run.overall for run in trials]) for name, trials in runs.items()}
        overlap, rivals = splits[0].overlap, [name for name in METHODS if name != BASELINE]
        gains = [over_splits(overall[name] - overall[BASELINE], overlap) for name in rivals]
        outcomes = below_zero([replace(gain, value=-gain.value) for gain in gains])
        published = PUBLISHED_OVERALL if self.dataset == "ml100k" else math.nan
        dots = tuple(
            Dot(label=name, method=METHODS[name].name, value=values.mean(), margin=over_splits(values, overlap).margin)
            for name, values in overall.items()
        )
        study = Study(
            title=f"1-bit ratings on {self.dataset}",
            finding=("" if math.isnan(published) else f"Published accuracy: {published:g}%, tuned on the test set. ")
            + f"Here, tuned on validation: {overall[rivals[0]].mean():.1f}%. Row and column offsets alone give "
            f"{overall[BASELINE].mean():.1f}%, so the gain over them is {signed(gains[0], 1)} points.",
            protocol=f"Davenport, Plan, van den Berg and Wootters (2014). {self.splits} random splits of "
            f"{self.dataset} each keep {self.test:,} ratings for the test. The label says whether a rating is above "
            f"the mean of the others. The link is logistic, with no entry bound. The radius is chosen by log loss on "
            f"{self.validation:,} of those others, and then all of them are fitted.",
            verdicts=tuple(
                Verdict(claim=f"{name} beats offsets alone", outcome=outcome, evidence=f"{signed(gain, 1)} points")
                for name, gain, outcome in zip(rivals, gains, outcomes, strict=True)
            ),
            tables=(_table(runs, dots, published), cost_table(result.cost for result in results)),
            figures=(
                DotPlot(
                    title="Accuracy on the sign of a rating",
                    panels=(DotPanel(dots=dots, x_label="test accuracy, %", reference=published),),
                    caption="Means with 95% intervals. A dashed line marks the published figure.",
                ),
            ),
        )
        return [study]


def _table(runs: dict[str, list[Accuracy]], dots: Sequence[Dot], published: float) -> Table:
    ratings = sorted({rating for run in runs[BASELINE] for rating in run.by_rating})
    rows: list[tuple[Value, ...]] = [
        (
            dot.label,
            *(
                float(np.nanmean([run.by_rating.get(rating, math.nan) for run in runs[dot.label]]))
                for rating in ratings
            ),
            dot.value,
            dot.margin,
            float(np.mean([run.radius for run in runs[dot.label]])),
        )
        for dot in dots
    ]
    if not math.isnan(published):
        rows.insert(0, ("published", *map(PUBLISHED_BY_RATING.get, ratings), published, math.nan, math.nan))
    return Table(
        title="Sign accuracy",
        columns=("method", *(f"rating {rating:g}" for rating in ratings), "overall", "95% margin", "radius"),
        rows=tuple(rows),
        note="Test accuracy in percent, by the original rating.",
        digits=(1, *(3 for _ in ratings), 3, 1, 3),
    )
