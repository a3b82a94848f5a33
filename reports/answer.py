"""The answer in words: which method won, by how much, how sure, and at what cost."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile

from ..methods.support.wording import counted
from .comparison import ENOUGH_SPLITS, Comparison
from .entry import Entry, mean
from .markup import listing, number
from .metrics import INTERVAL_LEVEL, INTERVAL_METRICS, RANKING_METRICS, metric_name, sign
from .records import BASELINES, MOST_RATED

STATUS_MEANINGS = {
    "optimal": "the duality gap is within the tolerance",
    "rank_limited": "stationary at the rank cap, with a gap above the tolerance",
    "stationary": "converged, with no certificate",
    "budget": "ran out of passes before converging",
    "finished": "ran to its end, with no objective to certify, as a sampler, a peer or a plug-in does",
    "crashed": "raised an error and has no score",
}


@dataclass(frozen=True, kw_only=True)
class Answer:
    """What one data set showed, in a headline and the sentences that support it.

    `warnings` are what a reader of the headline alone must not miss.
    """

    dataset: str
    headline: str
    details: tuple[str, ...]
    warnings: tuple[str, ...]


def answer(comparison: Comparison) -> Answer:
    """The answer for one data set."""
    details = []
    if comparison.ranked:
        details = [*_margins(comparison), _surprise(comparison), _certainty(comparison), _cost(comparison)]
        details += [_floor(comparison), _intervals(comparison)]
    if comparison.metric == "scaled_rmse":
        details.append("The columns differ widely in spread, so errors are in standard deviations of their column.")
    if comparison.metric == "accuracy" and any(entry.scores("log_loss") for entry in comparison.ranked):
        signs = [entry.label for entry in comparison.ranked if not entry.scores("log_loss")]
        details.append(f"All are compared by accuracy, since there is no log loss for {listing(signs)}.")
    warnings = [_popularity(comparison), *(_why_unranked(comparison, entry) for entry in comparison.unranked)]
    return Answer(
        dataset=comparison.name,
        headline=_headline(comparison),
        details=tuple(filter(None, details)),
        warnings=tuple(filter(None, [*warnings, edges([comparison])])),
    )


def _headline(comparison: Comparison) -> str:
    if not comparison.ranked:
        return "No method produced a score."
    best = comparison.reference.label
    score = f"test {metric_name(comparison.metric)} {number(comparison.scores[best].value)}"
    if not comparison.rivals:
        return f"{best} has {score}; there is no other method to compare it with."
    if comparison.settings_tried > 1:
        method = comparison.reference.results[0].title or comparison.reference.method
        return (
            f"No winner is named: {best} has {score}, but it was picked on the test set from "
            f"{comparison.settings_tried} settings of {method}, so that score is optimistic and not a tuned method's."
        )
    if comparison.focal:
        return f"{best} has {score}: {_standing(comparison)}."
    if comparison.basis == "none":
        return f"{best} scores best, with {score}, but the lead cannot be tested."
    if comparison.tied:
        tied = listing([entry.label for entry in comparison.tied])
        return f"{best} scores best, with {score}, but there is no clear difference from {tied}."
    return f"{best} wins, with {score}."


def _standing(comparison: Comparison) -> str:
    """The focal method's rivals, grouped by its verdict against them."""
    verdicts = {entry.label: comparison.behind(entry).reversed().verdict for entry in comparison.rivals}
    groups = {
        phrase: [label for label, verdict in verdicts.items() if phrase.startswith(verdict)]
        for phrase in ("clearly worse than", "no clear difference from", "clearly better than", "not tested against")
    }
    return "; ".join(f"{phrase} {listing(labels)}" for phrase, labels in groups.items() if labels)


def _margins(comparison: Comparison) -> list[str]:
    """The difference from the strongest rival and from the stronger baseline."""
    sentences = []
    for place, entry in enumerate(comparison.rivals):
        if place > 0 and entry is not comparison.baseline:
            continue
        difference = comparison.behind(entry)
        gap, reference = difference.estimate, comparison.scores[entry.label].value
        role = "its strongest rival" if comparison.focal else "the runner-up"
        name = f"the {entry.label} baseline" if entry is comparison.baseline else f"{role}, {entry.label},"
        if gap.value == 0:
            sentences.append(f"It has the same score as {name.rstrip(',')}.")
            continue
        side, gap = ("ahead of", gap) if gap.value > 0 else ("behind", difference.reversed().estimate)
        share = f", or {number(100 * gap.value / reference, 2)}%" if reference and sign(comparison.metric) > 0 else ""
        text = f"It is {side} {name} by {number(gap.value, 3)}{share}"
        if not math.isnan(difference.p_value):
            interval = " to ".join(number(end, 3, like=max(gap.value, gap.margin)) for end in gap.interval)
            p_value = "< 0.001" if difference.p_value < 0.001 else f"= {number(difference.p_value, 2)}"
            verdict = "a clear difference" if difference.clear else "no clear difference"
            text += f": {verdict} (uncorrected 95% interval {interval}; corrected p {p_value})"
        sentences.append(text + ".")
    return sentences


def _surprise(comparison: Comparison) -> str:
    """Why a method can be further behind than one that is clearly worse, and not be clearly worse itself."""
    behind = [pair for pair in map(comparison.behind, comparison.rivals) if pair.estimate.value > 0]
    onwards = list(dropwhile(lambda pair: not pair.clear, behind))
    unclear = next((pair for pair in onwards if pair.verdict == "no clear difference"), None)
    if unclear is None:
        return ""
    clear = onwards[0]
    far, near = (f"{number(p.estimate.value, 2)} ± {number(p.estimate.margin, 2)}" for p in (unclear, clear))
    return (
        f"{unclear.method} is further behind than {clear.method}, yet not clearly, because its difference is "
        f"less steady: {far}, against {near}."
    )


def _certainty(comparison: Comparison) -> str:
    count = len(comparison.seeds)
    fixed = count > 1 and comparison.data.resampling == "fixed"
    unit = "draws" if comparison.data.resampling == "independent" else "splits"
    design = "There is only one split" if count == 1 else f"There are only {count} {unit}"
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
    if comparison.basis != "none" and comparison.tested > 1:
        text += f" Tests are corrected for {comparison.family}."
    return text


def _cost(comparison: Comparison) -> str:
    best = comparison.reference
    trials = round(mean([len(result.trials) for result in best.finished]))
    text = f"Fitting {best.label} took {number(best.seconds, 2)} s" if math.isfinite(best.seconds) else "It was untimed"
    text += " a split" * (len(comparison.seeds) > 1)
    final = f", and {number(best.final_seconds, 2)} s for the final fit" * (best.final_seconds > 0)
    text += f" (with {counted(trials, 'tuning trial')}{final})" * (trials > 0)
    tied = [entry for entry in comparison.tied if entry.method not in BASELINES]
    rival = min(tied or comparison.rivals[:1], key=lambda entry: entry.seconds, default=None)
    if rival and math.isfinite(rival.seconds):
        text += f", against {number(rival.seconds, 2)} s for {rival.label}"
    statuses = {result.status for result in best.finished}
    if caveats := [STATUS_MEANINGS[status] for status in ("rank_limited", "budget") if status in statuses]:
        text += f". Its solver status is {best.status}, so it is not certified optimal ({'; '.join(caveats)})"
    return text + "."


def _floor(comparison: Comparison) -> str:
    entry = comparison.reference
    if not entry.scores("true_mse"):
        return ""
    text = f"Against the true matrix, {entry.label} has MSE {number(entry.mean('true_mse'), 3)}"
    ratio = (
        f", which is {number(entry.mean('oracle_ratio'), 3)} times the oracle's {number(entry.mean('oracle_mse'), 3)}"
    )
    return text + ratio * bool(entry.scores("oracle_ratio")) + "."


def _intervals(comparison: Comparison) -> str:
    coverage = INTERVAL_METRICS[0]
    shares = [f"{entry.mean(coverage):.1%} for {entry.label}" for entry in comparison.ranked if entry.scores(coverage)]
    return f"The share of test values inside their {INTERVAL_LEVEL:.0%} intervals is {listing(shares)}." * bool(shares)


def edges(comparisons: Sequence[Comparison]) -> str:
    """A sentence on the choices of tuning that lie on the edge of their range, if there are any."""
    entries = [entry for comparison in comparisons for entry in comparison.listed]
    fits = Counter(entry.label for entry in entries for _ in entry.finished)
    counts = Counter((entry.label, name) for entry in entries for result in entry.finished for name in result.at_edge)
    found = [
        f"{name} of {label}" + f" ({count} of {fits[label]} fits)" * (fits[label] > 1)
        for (label, name), count in counts.items()
    ]
    return f"Tuning chose the edge of the range for {listing(found)}: a wider range may score better." * bool(found)


def _popularity(comparison: Comparison) -> str:
    """A sentence if no method's top 10 lists are better than the most rated columns."""
    ndcg = RANKING_METRICS[0]
    baseline = next((entry for entry in comparison.rankers if entry.method == MOST_RATED), None)
    best = next((entry for entry in comparison.rankers if entry.method != MOST_RATED), None)
    if not baseline or not best or best.mean(ndcg) > baseline.mean(ndcg):
        return ""
    return (
        f"The most-rated baseline wins at ranking: its {metric_name(ndcg)} is {baseline.mean(ndcg):.3f}, against "
        f"{best.mean(ndcg):.3f} for {best.label}, the best of the others."
    )


def _why_unranked(comparison: Comparison, entry: Entry) -> str:
    if crashes := len(entry.results) - len(entry.finished):
        runs = f" in {crashes} of {len(entry.results)} runs" * (len(entry.results) > 1)
        return f"{entry.label} crashed{runs} and is not ranked."
    shared = len(set(entry.scores(comparison.metric)) & set(comparison.seeds))
    splits = f" on {len(comparison.seeds) - shared} of the {counted(len(comparison.seeds), 'split')} compared"
    missing = metric_name(comparison.metric) + splits * (len(comparison.seeds) > 1)
    return f"{entry.label} has no finite {missing} and is not ranked."
