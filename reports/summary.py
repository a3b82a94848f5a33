"""Words for more than one comparison: many data sets, the points of a sweep, and a study's verdicts."""

from collections import Counter
from collections.abc import Sequence

from ..methods.support.wording import counted
from .answer import Answer, answer, edges
from .comparison import Comparison
from .markup import listing, number
from .metrics import metric_name
from .records import BASELINES
from .statistics import Estimate
from .studies import Study
from .sweeps import Axis, Chapter

MOST_UNFOLDED = 3
"""With more data sets than this, the page folds each away and the terminal gives each its headline alone."""


def overall(comparisons: Sequence[Comparison], noun: str = "data set") -> str:
    """One paragraph for many data sets, or points of a sweep. It counts outcomes; every test is within one of them."""
    at = "at" if noun == "point" else "on"
    contested = [comparison for comparison in comparisons if comparison.rivals]
    swept = sum(comparison.settings_tried > 1 for comparison in contested)
    left_out = (
        f"{at.title()} {counted(swept, noun)} the test set picked the best of a method's settings: no winner is named."
    )
    contested = [comparison for comparison in contested if comparison.settings_tried == 1]
    if not contested:
        return left_out if swept else f"No {noun} has two methods to compare."
    if focal := [comparison for comparison in contested if comparison.focal]:
        verdicts = [{point.behind(rival).reversed().verdict for rival in point.rivals} for point in focal]
        wins, losses = verdicts.count({"clearly better"}), sum("clearly worse" in found for found in verdicts)
        text = (
            f"{focal[0].reference.label} is clearly better than every rival {at} {wins or 'none'} of "
            f"{counted(len(focal), noun)}, and clearly worse than some rival {at} {losses or 'none'}."
        )
    else:
        (leader, wins), *others = Counter(comparison.reference.label for comparison in contested).most_common()
        rest = "".join(f", {label} {at} {count}" for label, count in others)
        clear = sum(not comparison.tied for comparison in contested)
        text = (
            f"{leader} scores best {at} {wins} of {counted(len(contested), noun)}{rest}. "
            f"The best method is clearly ahead of all others {at} {clear or 'none'} of them."
        )
    return text + f" {left_out}" * (swept > 0)


def chapter_answer(chapter: Chapter) -> Answer:
    """The answer for one data set, be it a single comparison or a sweep."""
    answers = [answer(point) for point in chapter.points]
    if len(answers) == 1:
        return answers[0]
    warnings = [
        f"At {chapter.place(point)}: {warning}"
        for point, found in zip(chapter.points, answers, strict=True)
        for warning in found.warnings
        if warning != edges([point])  # told once, for all the points
    ]
    if len(warnings) > 4:
        warnings[3:] = [f"The tables show {len(warnings) - 3} more such cases."]
    details = [*(_slopes(chapter, axis) for axis in chapter.axes), _ratios(chapter)]
    return Answer(
        dataset=f"{chapter.name}, swept over {listing([axis.key for axis in chapter.axes])}"
        if chapter.axes
        else chapter.name,
        headline=overall(chapter.points, "point"),
        details=tuple(filter(None, details)),
        warnings=tuple(filter(None, [*warnings, edges(chapter.points)])),
    )


def _with_margin(slope: Estimate, axis: Axis) -> str:
    return axis.format(slope.value) + f" ± {axis.format(slope.margin)}" * (slope.df > 0)


def _slopes(chapter: Chapter, axis: Axis) -> str:
    metric = chapter.metrics[0]
    curves = [curve for curve in axis.curves if curve.method not in BASELINES]
    found = [(curve.label, axis.fair_slope(curve, metric)) for curve in curves]
    slopes = [f"{_with_margin(slope, axis)} for {label}" for label, slope in found if slope]
    if not slopes or any(curve.facet for curve in curves):
        return ""
    return f"Along {axis.label}, the {'log-log ' * axis.log}slope of {metric_name(metric)} is {listing(slopes, 6)}."


def _ratios(chapter: Chapter) -> str:
    ratios: dict[str, list[float]] = {}
    for entry in (entry for point in chapter.points for entry in point.ranked):
        if entry.method not in BASELINES and entry.scores("oracle_ratio"):
            ratios.setdefault(entry.label, []).append(entry.mean("oracle_ratio"))
    spans = [f"{number(min(found), 3)} to {number(max(found), 3)} for {label}" for label, found in ratios.items()]
    return f"The ratio of true MSE to the oracle's is {listing(spans, 6)}." * bool(spans)


def tally(study: Study) -> str:
    """A study's verdicts, counted, with the negative controls apart."""
    claims = Counter(verdict.outcome for verdict in study.verdicts if not verdict.control)
    controls = [verdict.outcome == "violated" for verdict in study.verdicts if verdict.control]
    sentences = []
    if claims:
        sentences.append("Claims: " + ", ".join(f"{count} {outcome}" for outcome, count in claims.most_common()) + ".")
    if controls:
        sentences.append(f"Negative controls violated, as they should be: {sum(controls)} of {len(controls)}.")
    if not all(controls):
        sentences.append("A check whose control is not violated has not shown that it can fail.")
    return " ".join(sentences)
