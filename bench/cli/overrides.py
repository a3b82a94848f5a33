"""From what a user types to what Hydra's grammar accepts."""

import itertools
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from ...methods.support.errors import InputError
from ..config.components import require_known
from .composer import Composer

GROUPS = ("method", "dataset", "experiment", "task")
_SECTIONS = ("method", "dataset", "task", "studies", "hydra")
_PATH = re.compile(r"output|store|.*\.(path|model|pairs|file|folder)|.*_(path|file)")
_TEXT = re.compile(
    r"title|task\.rows|(dataset|task)\.(row|col|value|time|time_format|sheet|separator|decimal|name|url)"
)


@dataclass(frozen=True, kw_only=True)
class Overrides:
    """The arguments of a command line, sorted by who reads them."""

    points: list[list[str]]
    """For Hydra to compose: one list for each point of the sweep."""
    hydra: list[str]
    """Hydra's own settings, such as the launcher."""
    literal: dict[str, str | None]
    """Paths and free text. They never meet the grammar, which gives meaning to commas, brackets, `$` and more."""
    values: dict[str, str]
    """Each key with its value as typed."""


def parse(arguments: Sequence[str], composer: Composer, multirun: bool) -> Overrides:
    """Sort and check the arguments. A leading + makes no difference, since every key is checked anyway."""
    keys = composer.defaults()
    axes: list[list[str]] = []
    hydra: list[str] = []
    literal: dict[str, str | None] = {}
    values: dict[str, str] = {}
    for argument in arguments:
        key, equals, value = argument.lstrip("+").partition("=")
        if not equals:
            raise InputError(f"{argument!r} is not of the form key=value, such as method=localmax; see --help")
        is_literal = _PATH.fullmatch(key) or _TEXT.fullmatch(key)
        if key in values and key != "output":  # a script may set a folder that its caller then replaces
            sweep = "" if is_literal or key.startswith("hydra") else f"; for several values, write --multirun {key}=a,b"
            raise InputError(f"{key} is given twice{sweep}")
        values[key] = value
        if key.startswith(("hydra.", "hydra/")):
            hydra.append(f"{key}={value}" if "/" in key else f"++{key}={value}")
            continue
        section, dot, _ = key.partition(".")
        if dot:
            require_known("section", section, _SECTIONS)
        else:
            advice = f"An option of a data set, method or task is written like dataset.{key}"
            require_known("key", key, {*keys, *GROUPS} - {"studies"}, advice)
        if not value:
            raise InputError(f"{key} has no value")
        if is_literal:
            text = value[1:-1] if re.fullmatch(r"""'.+'|".+\"""", value) else value
            literal[key] = None if value == "null" else os.path.expanduser(text) if _PATH.fullmatch(key) else text
        else:
            axes.append(_alternatives(key, value, composer, multirun))
    points = [list(point) for point in itertools.product(*axes)]
    if not points:
        raise InputError("the sweep is empty")
    _check_hydra(hydra, points[0], composer)
    return Overrides(points=points, hydra=hydra, literal=literal, values=values)


def _alternatives(key: str, value: str, composer: Composer, multirun: bool) -> list[str]:
    """An override for each of the values that `key` is given."""
    prefix, argument = "" if key in GROUPS else "++", f"{key}={value}"
    try:
        override = OverridesParser.create(composer.loader).parse_override(prefix + argument)
    except HydraException:
        raise InputError(f"cannot read {argument!r}; put text in quotes, as in \"{key}='some text'\"") from None
    if override.is_sweep_override() and not multirun:
        raise InputError(f"{argument} has several values: add --multirun to sweep them, or write a list as [a,b]")
    if override.is_interval_sweep():
        raise InputError(f"{argument} is no list of values: write {key}=a,b or {key}=range(a,b)")
    values = list(override.sweep_string_iterator()) if override.is_sweep_override() else [value]
    for name in values if key in GROUPS else ():
        composer.require_option(key, name)
    return [f"{prefix}{key}={each}" for each in values]


def _check_hydra(arguments: list[str], others: list[str], composer: Composer) -> None:
    """Of Hydra's own settings only the launcher's have an effect here, so any other would be ignored in silence."""
    given = dict(argument.lstrip("+").split("=", 1) for argument in arguments)
    if (name := given.pop("hydra/launcher", None)) is not None:
        installed = composer.loader.get_group_options("hydra/launcher")
        require_known("launcher (the extras joblib, ray and submitit install more):", name, installed)
        others = [*others, f"hydra/launcher={name}"]
    options = set(composer.compose(others).hydra.launcher) - {"_target_"} if given else set()
    for key in given:
        if not key.startswith("hydra.launcher."):
            raise InputError(f"{key} has no effect: use hydra/launcher=, hydra.launcher.KEY=, output= or --config-dir")
        require_known("launcher option", key.split(".")[2], options)
