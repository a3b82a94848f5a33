"""The answer in words: which method won, by how much, how sure, and at what cost."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from .comparison import ENOUGH_SPLITS, Comparison, Entry, mean
from .markup import number
from .metrics import metric_name, sign
from .records import BASELINES
from .studies import Study

STATUS_MEANINGS = {
    "optimal": "the duality gap is within the tolerance",
    "rank_limited": "stationary at the rank cap, with a gap above the tolerance",
    "stationary": "converged, with no certificate",
    "budget": "ran out of passes before converging",
    "finished": "the method reports no solver status",
    "crashed": "raised an error and has no score",
}


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What one data set showed, in a headline and the sentences that support it."""

    dataset: str
    headline: str
    details: tuple[str, ...]


def answer(comparison: Comparison) -> Answer:
    """The answer for one data set."""
    details = [*_margins(comparison), _certainty(comparison), _cost(comparison)] if comparison.ranked else []
    if comparison.metric == "scaled_rmse":
        details.append("The columns differ widely in spread, so errors are in standard deviations of their column.")
    details += [_why_unranked(comparison, entry) for entry in comparison.unranked]
    return Answer(dataset=comparison.data.name, headline=_headline(comparison), details=tuple(details))


def overall(comparisons: Sequence[Comparison]) -> str:
    """One paragraph for many data sets. It counts outcomes; every test is within a data set."""
    contested = [comparison for comparison in comparisons if len(comparison.ranked) > 1]
    swept = sum(comparison.settings_tried > 1 for comparison in contested)
    left_out = (
        f"On {plural(swept, 'data set')} the test set picked the best of a method's settings: no winner is named."
    )
    contested = [comparison for comparison in contested if comparison.settings_tried == 1]
    if not contested:
        return left_out if swept else "No data set has two methods to compare."
    firsts = Counter(comparison.ranked[0].label for comparison in contested)
    clear = sum(not comparison.tied for comparison in contested)
    (leader, wins), *others = firsts.most_common()
    rest = "".join(f", {label} on {count}" for label, count in others)
    return (
        f"{leader} scores best on {wins} of {plural(len(contested), 'data set')}{rest}. "
        f"The best method is clearly ahead of all others on {clear or 'none'} of them."
    ) + f" {left_out}" * (swept > 0)


def plural(count: int, noun: str) -> str:
    """A count with its noun, as in "2 splits"."""
    return f"{count:,} {noun}" + "s" * (count != 1)


def _join(entries: Sequence[Entry]) -> str:
    labels = [entry.label for entry in entries]
    if len(labels) > 4:
        labels[3:] = [f"{len(labels) - 3} others"]
    return " and ".join(filter(None, [", ".join(labels[:-1]), labels[-1]]))


def _headline(comparison: Comparison) -> str:
    if not comparison.ranked:
        return "No method produced a score."
    best = comparison.ranked[0].label
    score = f"test {metric_name(comparison.metric)} {number(comparison.scores[best].value)}"
    if len(comparison.ranked) == 1:
        return f"{best} has {score}; there is no other method to compare it with."
    if comparison.settings_tried > 1:
        method = comparison.ranked[0].method
        return (
            f"No winner is named: {best} has {score}, but it was picked on the test set from "
            f"{comparison.settings_tried} settings of {method}, so that score is optimistic and not a tuned method's."
        )
    if comparison.basis == "none":
        return f"{best} scores best, with {score}, but the lead cannot be tested."
    if comparison.tied:
        return f"{best} scores best, with {score}, but there is no clear difference from {_join(comparison.tied)}."
    return f"{best} wins, with {score}."


def _margins(comparison: Comparison) -> list[str]:
    """The lead over the runner-up and over the stronger baseline."""
    sentences = []
    for place, entry in enumerate(comparison.ranked[1:]):
        if place > 0 and entry is not comparison.baseline:
            continue
        difference = comparison.behind(entry)
        gap, reference = difference.estimate, comparison.scores[entry.label].value
        name = f"the {entry.label} baseline" if entry is comparison.baseline else f"the runner-up, {entry.label},"
        if gap.value == 0:
            sentences.append(f"It has the same score as {name.rstrip(',')}.")
            continue
        share = f", or {number(100 * gap.value / reference, 2)}%" if reference and sign(comparison.metric) > 0 else ""
        scale = max(gap.value, gap.margin)
        text = f"It is ahead of {name} by {number(gap.value, 3)}{share}"
        if not math.isnan(difference.p_value):
            interval = " to ".join(number(gap.value + side * gap.margin, 3, like=scale) for side in (-1, 1))
            p_value = "< 0.001" if difference.p_value < 0.001 else f"= {number(difference.p_value, 2)}"
            verdict = "a clear difference" if difference.clear else "no clear difference"
            text += f": {verdict} (uncorrected 95% interval {interval}; corrected p {p_value})"
        sentences.append(text + ".")
    return sentences


def _certainty(comparison: Comparison) -> str:
    count = len(comparison.seeds)
    fixed = count > 1 and comparison.data.resampling == "fixed"
    design = "There is only one split" if count == 1 else f"There are only {count} splits"
    design = f"All {count} seeds share one test set" if fixed else design
    reach = "but not a change of training set" if fixed or count == 1 else "and only roughly a change of training set"
    text = {
        "overlapping": f"Intervals come from {count} splits of the same data, and allow for their overlap.",
        "independent": f"Intervals come from {count} independent draws of the data.",
        "rows": f"{design}: intervals cover the sampling of test rows, {reach}.",
        "none": f"{design} and there are no paired errors by row, so there are no intervals or tests.",
    }[comparison.basis]
    if comparison.basis in ("overlapping", "independent") and count < ENOUGH_SPLITS:
        text += " So few can show only very large differences."
    if comparison.basis != "none" and len(comparison.differences) > 1:
        text += f" Tests are corrected for all {len(comparison.differences)} pairs of methods."
    return text


def _cost(comparison: Comparison) -> str:
    best = comparison.ranked[0]
    trials = round(mean([len(result.trials) for result in best.finished]))
    text = f"Fitting {best.label} took {number(best.seconds, 2)} s" if math.isfinite(best.seconds) else "It was untimed"
    text += " a split" * (len(comparison.seeds) > 1) + f", including {plural(trials, 'tuning trial')}" * (trials > 0)
    tied = [entry for entry in comparison.tied if entry.method not in BASELINES]
    rival = min(tied or comparison.ranked[1:2], key=lambda entry: entry.seconds, default=None)
    if rival and math.isfinite(rival.seconds):
        text += f", against {number(rival.seconds, 2)} s for {rival.label}"
    statuses = {result.status for result in best.finished}
    if caveats := [STATUS_MEANINGS[status] for status in ("rank_limited", "budget") if status in statuses]:
        text += f". Its solver status is {best.status}, so it is not certified optimal ({'; '.join(caveats)})"
    return text + "."


def _why_unranked(comparison: Comparison, entry: Entry) -> str:
    if crashes := len(entry.results) - len(entry.finished):
        runs = f" in {crashes} of {len(entry.results)} runs" * (len(entry.results) > 1)
        return f"{entry.label} crashed{runs} and is not ranked."
    shared = len(set(entry.scores(comparison.metric)) & set(comparison.seeds))
    splits = f" on {len(comparison.seeds) - shared} of the {plural(len(comparison.seeds), 'split')} compared"
    missing = metric_name(comparison.metric) + splits * (len(comparison.seeds) > 1)
    return f"{entry.label} has no finite {missing} and is not ranked."


def tally(study: Study) -> str:
    """A study's verdicts, counted, with the negative controls apart."""
    claims = Counter(verdict.outcome for verdict in study.verdicts if not verdict.control)
    controls = [verdict.outcome for verdict in study.verdicts if verdict.control]
    sentences = []
    if claims:
        sentences.append("Claims: " + ", ".join(f"{count} {outcome}" for outcome, count in claims.most_common()) + ".")
    if controls:
        sentences.append(f"Negative controls caught: {controls.count('violated')} of {len(controls)}.")
    return " ".join(sentences)
