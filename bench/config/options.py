"""Refusing an option that was given and would have no effect."""

from collections.abc import Sequence

from ...methods.support.errors import InputError
from . import selection
from .components import TUNING_KEYS, Spec
from .settings import Catalog, Settings

_FITTING = frozenset({"method", "methods", "seed", "budget", "dataset", "datasets"})
_READ_BY = {
    "report": frozenset({"title", "focal"}),
    "check": frozenset({"method", "methods", "seed", "budget"}),
    **dict.fromkeys(("fit", "predict", "top", "fill", "fold"), _FITTING),
}
"""The keys that each task reads, beside those in `_ALWAYS`. A comparison reads them all."""

_ALWAYS = frozenset({"task", "experiment", "output", "threads", "sweep"})
PATHS = ("path", "test_path")
"""The options of a data set that say where its files are."""
_SPLITTING = ("split", "test_fraction", "folds")
_COMPARING = frozenset({"dataset", "datasets", "method", "repeats", "budget", "ranking", "skip_missing"})


def require_effect(sweep: Sequence[Settings], catalog: Catalog) -> None:
    """Refuse a key that has an effect at no point of the sweep."""
    reasons = [_unused(settings, catalog) for settings in sweep]
    for key, reason in reasons[0].items():
        if all(key in others for others in reasons):
            raise InputError(f"{key} has no effect: {reason}")


def _unused(settings: Settings, catalog: Catalog) -> dict[str, str]:
    """The reason for each given key that does nothing."""
    unused = {}
    for group, chosen in (("method", settings.methods), ("dataset", settings.datasets)):
        if chosen.named is not None and f"{group}s" in settings.typed:
            unused[f"{group}s"] = f"{group}={chosen.named.name} takes its place; give one or the other"
    options = {key: key.split(".")[1] for key in settings.typed if _section(key) == "method" and "." in key}
    for key, option in (options | {key: key for key in settings.typed & {"budget"}}).items():
        reasons = [
            _unused_by_method(spec, option) for spec in selection.candidates(settings.methods) if spec.takes(option)
        ]
        if reasons and all(reasons):
            unused[key] = reasons[0]
        elif key == "budget" and not reasons:
            unused[key] = "no method here has a tune block, or takes a budget for tuning of its own"
    if settings.methods.budget is not None and "method.budget" in settings.typed:
        unused["method.budget"] = "budget takes its place for all methods; give one or the other, or add budget=null"
    if settings.task.name in _READ_BY:
        return _unused_by_task(settings, catalog) | unused
    if settings.task.name == "replay":
        reason = "a replay repeats its run as it was; it takes dataset.path, threads and a launcher"
        read = {*_ALWAYS - {"experiment"}, "hydra", "hydra/launcher", "store"}
        return {key: reason for key in settings.typed if _section(key) not in read and _option(key) not in PATHS}
    if settings.task.name == "compare":
        return _unused_by_comparison(settings, catalog) | unused
    return unused


def _unused_by_method(spec: Spec, option: str) -> str:
    """Why a method makes no use of an option that it takes, or "" if it does."""
    method = selection.before_data(spec).build()
    if option in TUNING_KEYS and (spec.tuned or option not in spec.parameters):
        return "" if spec.tuned else "nothing is left to tune"
    return str(method.unused_options().get(option, "")) if hasattr(method, "unused_options") else ""


def _unused_by_task(settings: Settings, catalog: Catalog) -> dict[str, str]:
    task, typed = settings.task.name, sorted(settings.typed)
    read = _READ_BY[task] | _ALWAYS
    unused = {key: f"task={task} does not use it" for key in typed if _section(key) not in read}
    if {"experiment", "task"} <= settings.typed and read.isdisjoint(map(_section, settings.from_experiment)):
        unused["experiment"] = f"task={task} uses none of the keys that it sets"
    if settings.studies:
        unused["experiment"] = f"only task=compare runs its studies, and this is task={task}"
    if "dataset" in read:
        unused |= {key: f"task={task} does not split the data" for key in typed if _option(key) in _SPLITTING}
        if settings.task.options.get("model") is not None:
            unused |= {key: "task.model is fitted already" for key in typed if key in ("methods", "seed", "budget")}
        unused = _unused_by_sources(settings, catalog, typed) | unused
    return unused


def _unused_by_comparison(settings: Settings, catalog: Catalog) -> dict[str, str]:
    given = sorted(settings.typed | {key for key in settings.from_experiment if "." in key})
    advice = ", ".join(f"{study.group}.OPTION" for study in settings.studies)
    if (
        settings.methods.named is None
        and not settings.methods.listed
        and not any(map(selection.judges, settings.studies))
    ):
        reason = f"with no methods to compare, the keys of a comparison do nothing; use {advice or 'method=NAME'}"
        return {key: reason for key in given if _section(key) in _COMPARING}
    if not selection.compares(settings):
        reason = f"this experiment's studies draw their own data, and take {advice}; add dataset=NAME for a comparison"
        return {key: reason for key in given if _section(key) in ("dataset", "ranking", "skip_missing")}
    unused = _unused_by_sources(settings, catalog, given)
    studies = settings.studies
    if settings.only_studies and any(study.is_ours for study in studies) and not any(map(selection.judges, studies)):
        reason = f"this experiment's studies fit estimators of their own, and take only {advice}"
        unused = {key: reason for key in given if key in ("method", "methods")} | unused
    return unused


def _unused_by_sources(settings: Settings, catalog: Catalog, given: Sequence[str]) -> dict[str, str]:
    """The options of data sets that none of them uses."""
    if not (keys := [key for key in given if _option(key)]):
        return {}
    reasons = [source.build().unused_options() for source in selection.sources(settings, catalog)]
    return {key: reasons[0][_option(key)] for key in keys if all(_option(key) in each for each in reasons)}


def _section(key: str) -> str:
    return key.partition(".")[0]


def _option(key: str) -> str:
    """The name of a data set's option, and "" for any other key."""
    return key.partition(".")[2] if _section(key) == "dataset" else ""
