"""Tables that list records: the results, the data sets and a study's verdicts."""

from collections.abc import Callable, Sequence

from ..records import DataSummary, Result
from ..schema import Value
from ..studies import Study, Table
from ..sweeps import Chapter
from .columns import Column, names_in, table_of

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


def results_table(results: Sequence[Result]) -> Table:
    """Every result but the references on one row, with a column for each swept key, metric and parameter."""
    results = [result for result in results if not result.is_reference]
    swept = names_in(result.swept for result in results)
    metrics = names_in(result.metrics for result in results)
    params = sorted(names_in(result.params for result in results))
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


def data_table(chapters: Sequence[Chapter]) -> Table:
    """The size, kind and split of each data set. A sweep is one row, with a range where its points differ."""

    def column(name: str, read: Callable[[DataSummary], Value]) -> Column:
        found = [list(dict.fromkeys(read(point.data) for point in chapter.points)) for chapter in chapters]
        return Column(name, [values[0] if len(values) == 1 else _range(values) for values in found])

    return table_of(
        "Data sets",
        [
            Column("data set", [chapter.name for chapter in chapters]),
            column("rows", lambda data: data.n_rows),
            column("columns", lambda data: data.n_cols),
            column("observations", lambda data: data.n_observations),
            column("values", lambda data: "binary" if data.binary else "real"),
            column("split", lambda data: data.split),
            column("fingerprint", lambda data: data.fingerprint[:12]),
        ],
    )


def _range(values: Sequence[Value]) -> str:
    counts = [value for value in values if isinstance(value, int)]
    return f"{min(counts):,} to {max(counts):,}" if counts else "several"


def verdicts_table(study: Study) -> Table:
    """A study's claims, each with its verdict and evidence."""
    verdicts = study.verdicts
    controls = ["violated (expected)" if v.outcome == "violated" else f"{v.outcome} (missed)" for v in verdicts]
    return table_of(
        f"{study.title}: verdicts",
        [
            Column("verdict", [text if v.control else v.outcome for v, text in zip(verdicts, controls, strict=True)]),
            Column("claim", ["Negative control: " * verdict.control + verdict.claim for verdict in verdicts]),
            Column("evidence", [verdict.evidence for verdict in verdicts]),
        ],
        note="A negative control is a false claim put through the same check, to show that the check can fail."
        * any(verdict.control for verdict in verdicts),
    )
