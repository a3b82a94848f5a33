"""The tables of a report, made from comparisons."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .comparison import Comparison, Entry, mean
from .markup import number
from .metrics import metric_name
from .records import DataSummary, Result
from .schema import Value
from .studies import Study, Table

_PICKED = "picked on the test set"
_RESULT_FIELDS = ("dataset", "method", "seed", "status", "n_train", "n_test", "fit_seconds")
_SOLVER_FIELDS = ("objective", "gap", "passes", "rank")
_DETAIL_FIELDS = (
    "n_unseen",
    "final_seconds",
    "predict_seconds",
    "compile_seconds",
    *_SOLVER_FIELDS,
    "variant",
    "error",
)


@dataclass(frozen=True)
class Column:
    """One column of a table, with the significant digits to show."""

    name: str
    values: Sequence[Value]
    digits: int = 4


def table_of(title: str, columns: Iterable[Column], note: str = "") -> Table:
    """A table from its columns, without those that are blank throughout."""
    kept = [column for column in columns if not all(map(_blank, column.values))]
    return Table(
        title=title,
        columns=tuple(column.name for column in kept),
        rows=tuple(zip(*(column.values for column in kept), strict=True)),
        digits=tuple(column.digits for column in kept),
        note=note,
    )


def _blank(value: Value) -> bool:
    return value is None or value == "" or (isinstance(value, float) and math.isnan(value))


def _names(mappings: Iterable[Iterable[str]]) -> list[str]:
    return list(dict.fromkeys(name for mapping in mappings for name in mapping))


def results_table(results: Sequence[Result]) -> Table:
    """Every result on one row, with a column for each swept key, each metric and each parameter."""
    swept = _names(result.swept for result in results)
    metrics = _names(result.metrics for result in results)
    params = sorted(_names(result.params for result in results))
    return Table(
        title="Results",
        columns=(
            *(*_RESULT_FIELDS, *swept, *metrics, *_DETAIL_FIELDS, "label", "trials", "at_edge"),
            *(f"param_{name}" for name in params),
        ),
        rows=tuple(
            (
                *(getattr(result, name) for name in _RESULT_FIELDS),
                *map(result.swept.get, swept),
                *map(result.metrics.get, metrics),
                *(getattr(result, name) for name in _DETAIL_FIELDS),
                *(result.title, len(result.trials), " ".join(result.at_edge)),
                *map(result.params.get, params),
            )
            for result in results
        ),
    )


def leaderboard(comparison: Comparison) -> Table:
    """The methods on one data set, best first."""
    entries, metric = comparison.entries, comparison.metric
    metrics = _names([[metric], *(result.metrics for entry in entries for result in entry.results)])
    first, *others = (
        Column(metric_name(name), [mean(list(entry.scores(name).values())) for entry in entries]) for name in metrics
    )
    margins = [comparison.scores[entry.label].margin for entry in comparison.ranked]
    best = _PICKED if comparison.settings_tried > 1 else "best"
    verdicts = [best][: len(comparison.ranked)] + [comparison.behind(e).verdict for e in comparison.ranked[1:]]
    unranked = len(comparison.unranked)
    return table_of(
        f"{comparison.data.name}: test scores",
        [
            Column("method", [entry.label for entry in entries]),
            first,
            Column("±", margins + [math.nan] * unranked, 2),
            Column("against the best", verdicts + ["not ranked"] * unranked),
            *others,
            Column("fit (s)", [entry.seconds for entry in entries], 2),
            Column("status", [entry.status for entry in entries]),
        ],
        note="± is the 95% interval of one method's score. Paired differences are often much more precise, so methods "
        "can differ clearly although these intervals overlap." * (comparison.basis != "none"),
    )


def differences_table(comparison: Comparison, *, all_pairs: bool) -> Table:
    """Paired differences from the best method, or between all pairs."""
    pairs = list(comparison.differences.values()) if all_pairs else list(map(comparison.behind, comparison.ranked[1:]))
    return table_of(
        f"{comparison.data.name}: " + ("all pairs of methods" if all_pairs else "paired differences"),
        [
            Column("method", [pair.worse for pair in pairs]),
            Column("against", [pair.better for pair in pairs]),
            Column(f"{metric_name(comparison.metric)} worse by", [pair.estimate.value for pair in pairs], 3),
            Column("±", [pair.estimate.margin for pair in pairs], 2),
            Column("corrected p", [pair.p_value for pair in pairs], 2),
            Column("verdict", [pair.verdict for pair in pairs]),
        ],
        note="± is the 95% interval of one difference taken alone. The verdict rests on the p-value, which Holm's "
        "method corrects for all pairs of methods on this data set." * (comparison.basis != "none"),
    )


def overview(comparisons: Sequence[Comparison]) -> Table:
    """The best method of each data set, against its stronger baseline."""
    rows: list[tuple[Value, ...]] = []
    for comparison in comparisons:
        if not comparison.ranked:
            rows.append((comparison.data.name, "none finished", "", None, None, None, "", None, ""))
            continue
        best, baseline = comparison.ranked[0], comparison.baseline
        score = comparison.scores[best.label]
        label = f"{best.label}, {_PICKED}" if comparison.settings_tried > 1 else best.label
        lead = comparison.behind(baseline).estimate.value if baseline and baseline is not best else None
        tied = ", ".join(entry.label for entry in comparison.tied) or "none"
        rows.append(
            (
                *(comparison.data.name, label, metric_name(comparison.metric), score.value, score.margin, lead),
                *("not tested" if comparison.basis == "none" else tied, best.seconds, best.status),
            )
        )
    return Table(
        title="Best method on each data set",
        columns=(
            *("data set", "best", "metric", "score", "±", "lead over baseline"),
            *("no clear difference from", "fit (s)", "status"),
        ),
        rows=tuple(rows),
        digits=(4, 4, 4, 4, 2, 3, 4, 2, 4),
    )


def _largest(values: Iterable[float | None]) -> float | None:
    return max((value for value in values if value is not None and not math.isnan(value)), default=None)


def _chosen(entry: Entry) -> str:
    """The tuned parameters of the first finished run."""
    if not entry.finished:
        return ""
    result = entry.finished[0]
    values = {name: result.params.get(name) for name in _names(trial.params for trial in result.trials)}
    return ", ".join(f"{name} = {_setting(value)}" for name, value in values.items() if isinstance(value, int | float))


def _setting(value: float) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return number(value, 3) if value >= 1000 else format(value, ".3g")


def solver_table(comparison: Comparison) -> Table:
    """How each method stopped, and what its tuning spent and chose."""
    entries = comparison.entries
    return table_of(
        f"{comparison.data.name}: solver status and tuning budget",
        [
            Column("method", [entry.label for entry in entries]),
            Column("status", [entry.status for entry in entries]),
            *(
                Column(name, [_largest(getattr(result, name) for result in entry.finished) for entry in entries], 2)
                for name in ("gap", "rank", "passes")
            ),
            Column("tuning trials", [_largest(len(r.trials) for r in entry.finished) or None for entry in entries]),
            Column(
                "tuning passes",
                [_largest(sum(t.passes for t in r.trials) for r in entry.finished) or None for entry in entries],
            ),
            Column("chosen", [_chosen(entry) for entry in entries]),
        ],
        note="Numbers are the largest over the seeds, and chosen parameters are those of the first seed. "
        * (len(comparison.seeds) > 1)
        + "The gap bounds the objective's relative distance from the convex optimum.",
    )


def data_table(datasets: Sequence[DataSummary]) -> Table:
    """The size, kind and split of each data set."""
    return table_of(
        "Data sets",
        [
            Column("data set", [data.name for data in datasets]),
            Column("rows", [data.n_rows for data in datasets]),
            Column("columns", [data.n_cols for data in datasets]),
            Column("observations", [data.n_observations for data in datasets]),
            Column("values", ["binary" if data.binary else "real" for data in datasets]),
            Column("split", [data.split for data in datasets]),
            Column("fingerprint", [data.fingerprint[:12] for data in datasets]),
        ],
    )


def verdicts_table(study: Study) -> Table:
    """A study's claims, each with its verdict and evidence."""
    verdicts = study.verdicts
    controls = ["violated (expected)" if v.outcome == "violated" else f"{v.outcome} (missed)" for v in verdicts]
    return table_of(
        "Verdicts",
        [
            Column("verdict", [text if v.control else v.outcome for v, text in zip(verdicts, controls, strict=True)]),
            Column("claim", ["Negative control: " * verdict.control + verdict.claim for verdict in verdicts]),
            Column("evidence", [verdict.evidence for verdict in verdicts]),
        ],
        note="A negative control is a false claim put through the same check, to show that the check can fail."
        * any(verdict.control for verdict in verdicts),
    )
