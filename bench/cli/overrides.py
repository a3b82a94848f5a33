"""From what a user types to what Hydra's grammar accepts."""

import itertools
import math
import operator
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

from ...datasets.advice import requoted, setting
from ...methods.support.errors import InputError
from ..config.components import require_known
from .composer import Composer

GROUPS = ("method", "dataset", "experiment", "task")
MOST_POINTS = 10_000
"""Of a sweep."""
_NAMES = ("dataset.ignore", "dataset.missing", "dataset.words")
"""Lists of the user's own words, which are taken without the quotes that the grammar wants around most of them."""
_SECTIONS = ("method", "dataset", "task", "studies", "hydra")
_PATH = re.compile(r"output|store|.*\.(path|model|pairs|file|folder)|.*_(path|file)")
_TEXT = re.compile(
    r"title|focal|(method|dataset)\.label|task\.rows|(dataset|task)\.(row|col|value|time|time_format|sheet|separator|decimal|name|url|variable)"
)


@dataclass(frozen=True, kw_only=True)
class Point:
    """What a command line says of one configuration, or a part of that."""

    overrides: tuple[str, ...] = ()
    """For Hydra to compose."""
    literal: dict[str, str | None] = field(default_factory=dict)
    """Paths and free text. They never meet the grammar, which gives meaning to commas, brackets, `$` and more."""
    values: dict[str, str] = field(default_factory=dict)
    """Each key with its value as typed."""
    swept: tuple[str, ...] = ()
    """The keys that have other values at other points."""

    def __or__(self, other: Point) -> Point:
        return Point(
            overrides=self.overrides + other.overrides,
            literal=self.literal | other.literal,
            values=self.values | other.values,
            swept=self.swept + other.swept,
        )


def parse(arguments: Sequence[str], composer: Composer, multirun: bool) -> tuple[list[Point], list[str]]:
    """The points of the sweep, and Hydra's own settings, such as the launcher.

    A leading + makes no difference, since every key is checked anyway.
    """
    axes: dict[str, list[Point]] = {}
    hydra: list[str] = []
    for argument in arguments:
        key, equals, value = argument.lstrip("+").partition("=")
        if not equals:
            raise InputError(f"{argument!r} is not of the form key=value, such as method=localmax; see --help")
        if key in axes and key != "output":  # a script may set a folder that its caller then replaces
            sweep = (
                ""
                if _is_literal(key) or key.startswith("hydra")
                else f"; for several values, write --multirun {key}=a,b"
            )
            raise InputError(f"{key} is given twice{sweep}")
        if key.startswith(("hydra.", "hydra/")):
            hydra.append(f"{key}={value}" if "/" in key else f"++{key}={value}")
            axes[key] = [Point(values={key: value})]
        elif key.partition(".")[0] == "sweep":
            if (key, value) != ("sweep", "null"):
                raise InputError(
                    "sweep is for an experiment's file; here, write --multirun KEY=a,b, or sweep=null for none"
                )
            axes[key] = [Point(values={key: value})]
        else:
            axes[key] = _alternatives(key, value, composer, multirun)
    points = [point for given in _product(Point(), axes.values()) for point in _with_its_sweep(given, composer)]
    if not points:
        raise InputError("the sweep is empty")
    _check_hydra(hydra, list(points[0].overrides), composer)
    return points, hydra


def _product(start: Point, axes: Collection[list[Point]]) -> list[Point]:
    if (count := math.prod(map(len, axes))) > MOST_POINTS:
        raise InputError(f"the sweep has {count:,} points, and a run takes {MOST_POINTS:,}")
    return [reduce(operator.or_, parts, start) for parts in itertools.product(*axes)]


def _with_its_sweep(given: Point, composer: Composer) -> list[Point]:
    """The points that the experiment's `sweep` makes of this one. A key that is typed is not swept by it."""
    sweep = {} if "sweep" in given.values else composer.sweep_of(given.values.get("experiment"))
    axes = []
    for key, values in sweep.items():
        if key in ("experiment", "output", "title") or key.startswith("hydra"):
            raise InputError(f"{key} cannot be swept in an experiment's file")
        if not isinstance(values, list) or not values:
            raise InputError(f"sweep needs a list of values for {key}, such as [1, 2], not {values!r}")
        if key not in given.values:
            texts = [str(value) if _is_literal(key) and value is not None else _as_typed(value) for value in values]
            axes.append([replace(_alternatives(key, text, composer, False)[0], swept=(key,)) for text in texts])
    return _product(given, axes)


def _as_typed(value: Any) -> str:
    """A value of a YAML file in the grammar of the command line."""
    if isinstance(value, list):
        return f"[{','.join(map(_as_typed, value))}]"
    if isinstance(value, dict):
        return f"{{{','.join(f'{key}:{_as_typed(item)}' for key, item in value.items())}}}"
    if isinstance(value, str):
        return QuotedString(value, Quote.single).with_quotes()
    return "null" if value is None else str(value)


def _is_literal(key: str) -> bool:
    return bool(_PATH.fullmatch(key) or _TEXT.fullmatch(key))


def _alternatives(key: str, value: str, composer: Composer, multirun: bool) -> list[Point]:
    """One for each of the values that `key` is given."""
    section, dot, _ = key.partition(".")
    if dot:
        require_known("section", section, _SECTIONS)
    else:
        advice = f"An option of a data set, method or task is written like dataset.{key}"
        require_known("key", key, {*composer.defaults, *GROUPS} - {"studies", "sweep"}, advice)
    if not value:
        raise InputError(f"{key} has no value")
    if _is_literal(key):
        text = _unquoted(value)
        text = os.path.expanduser(text) if _PATH.fullmatch(key) else text
        return [Point(literal={key: None if value == "null" else text}, values={key: value})]
    prefix, argument = "" if key in GROUPS else "++", f"{key}={value}"
    try:
        override = composer.parser.parse_override(prefix + argument)
    except HydraException:
        if (quoted := requoted(value)) == value:
            raise InputError(f"cannot read {argument!r}") from None
        if key in _NAMES:
            return _alternatives(key, quoted, composer, multirun)
        raise InputError(f"cannot read {argument!r}; if that is text, write {setting(key, quoted)}") from None
    if (is_sweep := override.is_sweep_override()) and not multirun:
        raise InputError(f"{argument} has several values: add --multirun to sweep them, or write a list as [a,b]")
    if override.is_interval_sweep():
        raise InputError(f"{argument} is no list of values: write {key}=a,b or {key}=range(a,b)")
    values = list(itertools.islice(override.sweep_string_iterator(), MOST_POINTS + 1)) if is_sweep else [value]
    if len(values) > MOST_POINTS:
        raise InputError(f"{argument} has more than the {MOST_POINTS:,} points that a run takes")
    if key in GROUPS:
        values = list(map(_unquoted, values))
        for name in values:
            composer.require_option(key, name)
    # Hydra merges a value with the one before it, and cannot merge a range with a list.
    cleared = [f"++{key}=null"] if re.fullmatch(r"method\.tune\.\w+", key) else []
    return [
        Point(overrides=(*cleared, f"{prefix}{key}={each}"), values={key: each}, swept=(key,) * is_sweep)
        for each in values
    ]


def _unquoted(value: str) -> str:
    return value[1:-1] if re.fullmatch(r"""'.+'|".+\"""", value) else value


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
