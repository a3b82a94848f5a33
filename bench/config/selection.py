"""Which methods run on which data, and with what loss."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from ...methods.support.errors import InputError
from ...reports.records import BASELINES, MOST_RATED
from .components import TUNE, Spec, require_known
from .settings import Catalog, Selection, Settings

DEFAULT_METHODS = ("bayes", "localmax")
"""Of the tasks that fit one model: the first that takes the options that were given."""
DEFAULT_RATINGS, DEFAULT_LABELS = "movielens", "movielens_binary"


def wants_labels(spec: Spec) -> bool:
    """Whether the method is a 1-bit one. This also checks its options and its interface."""
    method = before_data(spec).build()
    if not callable(getattr(method, "fit", None)) or not isinstance(getattr(method, "binary", None), bool):
        raise InputError(f"method {spec.name}: {spec.target} needs fit(train), and an attribute binary = True or False")
    return bool(method.binary)


def unavailable(spec: Spec) -> str | None:
    """Why the method cannot run here, such as a library that is not installed."""
    method = before_data(spec).build()
    return method.unavailable() if hasattr(method, "unavailable") else None


def for_data(spec: Spec, binary: bool) -> Spec:
    """On labels, a method that has a choice of loss takes the logistic one, unless it was told another."""
    chosen = spec.with_defaults(loss="logistic") if binary and not wants_labels(spec) else spec
    if before_data(spec) is not spec:
        chosen.build()  # refuses a noise that has turned out to have no meaning
    return chosen


def before_data(spec: Spec) -> Spec:
    """Without `noise`, which only a 1-bit loss takes, for as long as the data may yet choose such a loss."""
    if spec.is_foreign or "noise" not in spec.options or spec.options.get("loss"):
        return spec
    return replace(spec, options={key: value for key, value in spec.options.items() if key != "noise"})


def available(spec: Spec) -> Spec:
    """A method that was asked for by name, which is refused rather than left out if it cannot run."""
    if reason := unavailable(spec):
        raise InputError(f"method {spec.name} cannot run: {reason}")
    return spec


def named_for_data(spec: Spec, dataset: str, binary: bool) -> Spec:
    """A method that was asked for by name, set up for the data. It is refused if it does not suit them."""
    if wants_labels(available(spec)) and not binary:
        raise InputError(
            f"method {spec.name} needs two-class labels, and {dataset} has other values: cut them with "
            f"dataset.threshold=VALUE, or use dataset={DEFAULT_LABELS}"
        )
    return for_data(spec, binary)


def only_method(settings: Settings) -> Spec | None:
    """For a task that takes one method: the one that was named or listed, if any."""
    methods = settings.methods
    if methods.named is not None or "methods" not in settings.typed | settings.from_experiment or not methods.listed:
        return methods.named
    if len(methods.listed) > 1:
        raise InputError(f"task={settings.task.name} takes one method, not a list of several; name it with method=NAME")
    return with_budget(methods.listed[0].with_options(methods.options), methods.budget)


def with_default_method(settings: Settings, catalog: Catalog) -> Settings:
    """If the task is to fit a model and has no method, the default one is named, with the options that were given."""
    task, methods = settings.task, settings.methods
    if task.name not in ("fit", "predict", "top", "fill") or task.options.get("model") or only_method(settings):
        return settings
    specs = [catalog("method", name) for name in DEFAULT_METHODS]
    # If none takes them all, the one that takes the most gets to refuse the rest.
    specs.sort(key=lambda spec: -sum(map(spec.takes, methods.options)))
    specs = [with_budget(spec.with_options(methods.options), methods.budget) for spec in specs]
    named = next((spec for spec in specs if not _refusal(spec)), specs[0])
    return replace(settings, methods=replace(methods, named=named, listed=(), options={}))


def _refusal(spec: Spec) -> str:
    """Why the method refuses its options, or "" if it takes them."""
    try:
        before_data(spec).build()
    except InputError as error:
        return str(error)
    return ""


def without_refusers(settings: Settings) -> Settings:
    """Leave out of a list that was not typed the methods that refuse a shared option, unless all that have it do.

    `method.loss=absolute` then compares the methods that have this loss.
    """
    methods = settings.methods
    if methods.named is not None or not methods.options or "methods" in settings.typed:
        return settings
    pairs = list(zip(methods.listed, with_shared_options(methods), strict=True))
    refusals = {plain: reason for plain, spec in pairs if (reason := _refusal(spec)) and not _refusal(plain)}
    kept = tuple(plain for plain in methods.listed if plain not in refusals)
    if not all(any(spec.takes(key) for spec in kept) for key in methods.options if key != TUNE):
        return settings
    return replace(settings, methods=replace(methods, listed=kept, left_out=tuple(refusals.items())))


def with_shared_options(selection: Selection) -> list[Spec]:
    """The listed methods, each with those of the shared options that it takes."""
    if selection.options:
        known = {key for spec in selection.listed for key in (*spec.parameters, *filter(spec.takes, selection.options))}
        block = selection.options.get(TUNE)
        for key in (*selection.options, *(block if isinstance(block, Mapping) else ())):
            require_known("method option", key, known)
    return [with_budget(_with_its_share(spec, selection.options), selection.budget) for spec in selection.listed]


def _with_its_share(spec: Spec, options: Mapping[str, Any]) -> Spec:
    """A shared `tune` comes first, since it decides whether the method takes a budget."""
    if isinstance(block := options.get(TUNE), Mapping):
        own = {key: values for key, values in block.items() if key in spec.parameters}
        spec = spec.with_options({TUNE: own}, shown=True) if own else spec
        options = {key: value for key, value in options.items() if key != TUNE}
    return spec.with_options({key: value for key, value in options.items() if spec.takes(key)}, shown=True)


def with_budget(spec: Spec, budget: int | None) -> Spec:
    """The method with the run's budget of trials in place of its own, if it has one."""
    return spec.with_options({"budget": budget}) if budget is not None and spec.takes("budget") else spec


def candidates(selection: Selection) -> list[Spec]:
    """The method that was named, or else those listed."""
    return [selection.named] if selection.named else with_shared_options(selection)


def judges(study: Spec) -> bool:
    """Whether a study tests the run's methods. Others `run` estimators of their own."""
    return hasattr(study.kind, "judge") and not hasattr(study.kind, "run")


def compares(settings: Settings) -> bool:
    """Whether methods are compared on data sets. Where a study tests them, that takes a data set given as well."""
    methods, datasets = settings.methods, settings.datasets
    has_data = datasets.named or datasets.listed or not any(map(judges, settings.studies))
    return bool((methods.named or methods.listed) and has_data)


def suits(spec: Spec, binary: bool) -> bool:
    """Labels suit the methods that can take a 1-bit loss, and values the methods that need none."""
    return wants_labels(for_data(spec, binary)) == binary


def applicable(selection: Selection, binary: bool) -> Iterator[Spec]:
    """The listed methods that suit the data, with the shared options."""
    for plain, spec in zip(selection.listed, with_shared_options(selection), strict=True):
        if suits(plain, binary) and (binary or not wants_labels(spec)):
            yield for_data(spec, binary)


def with_baselines(specs: list[Spec], binary: bool, catalog: Catalog, *, ranked: bool) -> list[Spec]:
    """The methods, after those baselines that are not among them. Data that is `ranked` has one more."""
    missing = [name for name in (*BASELINES, *[MOST_RATED] * ranked) if all(spec.name != name for spec in specs)]
    return [for_data(catalog("method", name), binary) for name in missing] + specs


def sources(settings: Settings, catalog: Catalog) -> list[Spec]:
    """The data sets of a run. With none given, MovieLens: as labels if every method wants them, else as ratings."""
    methods, datasets = settings.methods, settings.datasets
    if datasets.named is not None:
        return [datasets.named]
    listed = datasets.listed
    if not listed:
        labels = all(wants_labels(spec) for spec in candidates(methods))
        listed = (catalog("dataset", DEFAULT_LABELS if labels else DEFAULT_RATINGS),)
    if "path" in datasets.options and not all("path" in spec.parameters for spec in listed):
        raise InputError("dataset.path needs dataset=file as well")
    return [spec.with_options(datasets.options) for spec in listed]
