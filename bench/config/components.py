"""Methods, data sources, tasks and studies, built from their configuration with every key and value checked."""

import dataclasses
import difflib
import inspect
import typing
from collections.abc import Collection, Hashable, Mapping
from functools import cache
from importlib import import_module
from typing import Annotated, Any

from ...methods.support.checks import Count, Seed, annotations, checked, interval
from ...methods.support.errors import InputError
from ...methods.tuning.space import Space

TARGET, LABEL, TUNE = "_target_", "label", "tune"

_HARNESS_KEYS = {"method": (LABEL, TUNE), "dataset": (LABEL,)}
TUNING_KEYS: dict[str, Any] = {"budget": Count, "holdout": Annotated[float, interval(0, 0.5, "(]")], "seed": Seed}
"""What any method with a `tune:` block takes. A constructor that has one of them is given it as well."""
_signature = cache(inspect.signature)


def require_known(what: str, given: object, choices: Collection[str], advice: str = "") -> None:
    """Refuse a mistyped name, with the nearest valid one and all the others."""
    if given not in choices:
        near = difflib.get_close_matches(str(given), choices, n=1)
        hint = f" (did you mean {near[0]}?)" if near else ""
        listed = ", ".join(sorted(choices)) or "nothing"
        raise InputError(f"unknown {what} {given!r}{hint}; choose from: {listed}{advice and '. '}{advice}")


@dataclasses.dataclass(frozen=True, kw_only=True)
class Spec:
    """A class and its arguments, as configured. Being plain data, it can be hashed and sent to another process."""

    group: str
    name: str
    target: str
    options: Mapping[str, Any]
    shown: tuple[str, ...] = dataclasses.field(default=(), compare=False)
    """The options that its name in a report shows, even if no other spec differs in them."""

    def __hash__(self) -> int:
        return hash((self.group, self.name, self.target, _frozen(self.options)))

    @classmethod
    def parse(cls, group: str, name: str, node: Any) -> Spec:
        """From a config, which names its class under `_target_`."""
        if not isinstance(node, Mapping) or not isinstance(node.get(TARGET), str):
            raise InputError(f"the config of {group} {name} needs a line '{TARGET}: module.Class'")
        options = {key: value for key, value in node.items() if key != TARGET}
        return cls(group=group, name=name, target=node[TARGET], options=options)

    @property
    def kind(self) -> Any:
        """The class itself."""
        module, _, attribute = self.target.rpartition(".")
        try:
            return getattr(import_module(module), attribute)
        except Exception as error:  # importing runs a user's code, which may raise anything
            if self.is_ours and not isinstance(error, ImportError | AttributeError):
                raise
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"cannot import {self.target} for {self.group} {self.name}: {cause}") from error

    @property
    def is_ours(self) -> bool:
        """Whether the class is part of mcbench."""
        return self.target.startswith("mcbench.")

    @property
    def is_foreign(self) -> bool:
        """Whether a method is a peer or a plug-in, and not one of our estimators."""
        return not self.target.startswith("mcbench.methods.")

    @property
    def is_peer(self) -> bool:
        """Whether a method is one of our wrappers of other people's libraries."""
        return self.target.startswith("mcbench.bench.peers.")

    @property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        """The constructor's named arguments."""
        found = _signature(self.kind).parameters
        return {key: p for key, p in found.items() if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}

    @property
    def label(self) -> str:
        """What tables and figures call a method or a data set, if its config says."""
        label = self._for_harness(LABEL)
        return "" if label is None else checked(f"{self.group}.{LABEL}", label, str)

    def _for_harness(self, key: str) -> Any:
        """The value of a key that the harness reads itself. A constructor with an argument of that name gets it."""
        return self.options[key] if key in self.options and key in self._harness_keys else None

    @property
    def _harness_keys(self) -> set[str]:
        keys = set(_HARNESS_KEYS.get(self.group, ())) - self.parameters.keys()
        return keys | (TUNING_KEYS.keys() - self.parameters.keys()) if TUNE in keys & self.options.keys() else keys

    @property
    def tuned(self) -> dict[str, Any]:
        """The options that the harness is to tune, each with its list or range."""
        block = self._for_harness(TUNE)
        if not isinstance(block, Mapping | None):
            raise InputError(f"method {self.name}: tune must give options their values, as in tune: {{rank: [2, 5]}}")
        return {key: values for key, values in (block or {}).items() if values is not None}

    def takes(self, key: str) -> bool:
        """Whether `key` is one of its options."""
        return key in self.parameters or key in self._harness_keys

    def unlabelled(self) -> Spec:
        """A copy without the label, which changes no result."""
        options = {key: value for key, value in self.options.items() if key != LABEL or key in self.parameters}
        return dataclasses.replace(self, options=options)

    def with_options(self, options: Mapping[str, Any], *, shown: bool = False) -> Spec:
        """A copy in which `options` replace those of the same names, and are `shown` in its name if so asked.

        An option that is given a value is no longer tuned. A `tune` among them adds to the block.
        """
        merged = {**self.options, **options}
        if (tuned := self.tuned) and isinstance(added := options.get(TUNE, {}), Mapping):
            merged[TUNE] = {key: values for key, values in tuned.items() if options.get(key) is None} | dict(added)
        return dataclasses.replace(self, options=merged, shown=(*self.shown, *(flattened(options) if shown else ())))

    def with_defaults(self, **offered: Any) -> Spec:
        """Set each offered option that the class takes, and that the config leaves open or to tuning."""
        is_open = {key for key in offered if self.takes(key) and (self.options.get(key) is None or key in self.tuned)}
        return self.with_options({key: value for key, value in offered.items() if key in is_open})

    def described(self) -> dict[str, Any]:
        """Its options by their dotted names, without the values that tuning replaces."""
        tuned = self.tuned
        return flattened(
            {key: value for key, value in self.options.items() if key not in tuned and (key, value) != (TUNE, {})}
        )

    def variant(self, keys: Collection[str]) -> str:
        """Its options among `keys`, and those that are always `shown`, as text. A label is shown only if it must be."""
        flat = self.described()
        chosen = [key for key in flat if key in keys or key in self.shown]
        chosen = [key for key in chosen if key != LABEL] or [key for key in chosen if key in keys]
        return ", ".join(f"{key}={flat[key]}" for key in chosen)

    def resolved(self) -> dict[str, Any]:
        """The config with the constructor's plain defaults written out."""
        plain = (bool, int, float, str, type(None))
        defaults = {key: p.default for key, p in self.parameters.items() if type(p.default) in plain}
        resolved = {TARGET: self.target, **defaults, **self.options}
        return {key: value for key, value in resolved.items() if key not in self.tuned}

    def build(self) -> Any:
        """What the config describes: an instance of the class or, given a `tune:` block, a method that tunes one."""
        if not self.tuned:
            return self._instance()
        from ...methods.tuning.tuned import Tuned  # --help has no use for the solver, which this loads

        for key in self.tuned:
            self._require_argument(key, f"option to tune in method {self.name}:")
        defaults = {key: type(parameter.default) for key, parameter in self.parameters.items()}
        space = Space.parse(f"method {self.name}: tune", self.tuned, defaults | annotations(self.kind))
        start = self._candidate(space.options(space.start))
        if len({getattr(self._candidate(options), "binary", None) for options in space.extremes()}) > 1:
            raise InputError(f"method {self.name}: its tune block mixes methods for values with methods for labels")
        if getattr(start, "ranks_only", False):
            raise InputError(f"method {self.name}: tuning scores predicted values, and this method only ranks")
        given = {key: hint for key, hint in TUNING_KEYS.items() if self.options.get(key) is not None}
        tuning = {key: checked(f"method.{key}", self.options[key], hint) for key, hint in given.items()}
        return Tuned(make=self._candidate, start=start, space=space, **tuning)

    def _candidate(self, options: Mapping[str, Any]) -> Any:
        return self.with_options(options)._instance()

    def _require_argument(self, key: str, what: str, others: Collection[str] = ()) -> None:
        if all(p.kind is not p.VAR_KEYWORD for p in _signature(self.kind).parameters.values()):
            require_known(what, key, {*self.parameters, *others})

    def _instance(self) -> Any:
        """An instance of the class. Our classes refuse an option with `InputError`, a plug-in with ValueError too."""
        kind, parameters = self.kind, self.parameters
        given = {key: value for key, value in self.options.items() if key not in self._harness_keys}
        for key in given:
            self._require_argument(key, f"option of {self.group} {self.name}:", self._harness_keys)
        hints, arguments = annotations(kind), {}
        for key, value in given.items():
            hint = hints.get(key, Any)
            # Where None is not a value in its own right, null leaves the option unset.
            if value is not None or hint is Any or type(None) in typing.get_args(hint):
                arguments[key] = checked(f"{self.group}.{key}", self._nested(key, value), hint)
        for key, parameter in parameters.items():
            if parameter.default is parameter.empty and key not in arguments:
                raise InputError(f"{self.group} {self.name} needs a value for {self.group}.{key}")
        try:
            return kind(**arguments)
        except (TypeError, ValueError) as error:
            if self.is_ours and not isinstance(error, InputError):
                raise
            raise InputError(f"{self.group} {self.name}: {error}") from error

    def _nested(self, key: str, value: Any) -> Any:
        if isinstance(value, list):
            return [self._nested(key, item) for item in value]
        if not isinstance(value, Mapping):
            return value
        if TARGET in value:
            return Spec.parse(f"{self.group}.{key}", self.name, value).build()
        return {inner: self._nested(f"{key}.{inner}", item) for inner, item in value.items()}


def varying(specs: Collection[Spec]) -> set[str]:
    """The options in which some of these differ, by their dotted names. Where one is fixed, its value says enough."""
    values: dict[str, list[Hashable]] = {}
    for spec in specs:
        for key, value in spec.described().items():
            values.setdefault(key, []).append(_frozen(value))
    partial = {key for key, found in values.items() if len(found) < len(specs) and not key.startswith(f"{TUNE}.")}
    return partial | {key for key, found in values.items() if len(set(found)) > 1}


def flattened(options: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested options by their dotted names."""
    flat: dict[str, Any] = {}
    for key, value in options.items():
        flat |= (
            flattened(value, f"{prefix}{key}.") if value and isinstance(value, Mapping) else {f"{prefix}{key}": value}
        )
    return flat


def _frozen(value: Any) -> Hashable:
    if isinstance(value, Mapping):
        return frozenset((key, _frozen(item)) for key, item in value.items())
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else typing.cast(Hashable, value)


def plain_settings(resolved: Mapping[str, Any]) -> dict[str, Any]:
    """A method's resolved config as single values, without the threads, which change no score."""
    return {
        key: value if isinstance(value, bool | int | float | str | None) else repr(value)
        for key, value in resolved.items()
        if key != "threads"
    }
