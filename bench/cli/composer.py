"""Composing configurations with Hydra, and handing them on as typed settings."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, ClassVar

from hydra import initialize_config_module
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.plugins.config_source import ConfigSource
from hydra.plugins.search_path_plugin import SearchPathPlugin
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ...methods.support.checks import Count, checked
from ...methods.support.errors import InputError
from ..config.components import LABEL, TARGET, TUNE, Spec, flattened, require_known
from ..config.options import PATHS
from ..config.selection import with_budget, with_default_method, without_refusers
from ..config.settings import Selection, Settings

_HAVE_COLUMNS = ("method", "dataset", "seed", "task")
"""Keys that need no further column in results.csv when they are swept."""


class _UserFolders(SearchPathPlugin):
    """Puts the folders of --config-dir on Hydra's path. Hydra makes the instance, so the class holds them."""

    folders: ClassVar[Sequence[str]] = ()

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in self.folders:
            search_path.append("user", f"file://{folder}")


@contextmanager
def _reading(name: str, *others: type[Exception]) -> Iterator[None]:
    """Hydra raises a plain ValueError for some faults in a file, such as its encoding or its list of defaults."""
    kinds: tuple[type[Exception], ...] = (ValueError, *others)
    try:
        yield
    except kinds as error:
        raise InputError(f"cannot read {name}: {error}") from error


class Composer:
    """Reads our configs and, after them, those in the user's folders.

    Hydra's loader is used without `hydra.main`, which would create folders, print tracebacks and run each point of
    a sweep as a job of its own, where we want one plan and one report.
    """

    def __init__(self, folders: Sequence[str]) -> None:
        _UserFolders.folders = folders
        Plugins.instance().register(_UserFolders)
        with initialize_config_module("mcbench.conf", job_name="mcbench", version_base="1.3"):
            self.loader = GlobalHydra.instance().config_loader()
        self.parser = OverridesParser.create(self.loader)
        self._set_by, self._merged = cache(self._experiment_keys), cache(self._merge)
        self._parsed, self.lookup = cache(self.parser.parse_override), cache(self._lookup)
        for folder in folders:
            self._check_folder(Path(folder))

    def _check_folder(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"--config-dir must be a folder, and {folder} is none")
        files = list(folder.glob("*/*.yaml"))
        if folder.name in ("method", "dataset", "experiment") and not files:
            raise InputError(f"--config-dir takes the folder above {folder}, which is {folder.parent}")
        for file in files:
            if (source := self._source(file.relative_to(folder).as_posix())) and source.provider == "main":
                raise InputError(f"{file} has the name of a built-in {file.parent.name}; rename it")

    def _source(self, name: str) -> ConfigSource | None:
        """The first place on Hydra's path that has a config."""
        return next((source for source in self.loader.get_sources() if source.is_config(name)), None)

    def compose(self, overrides: list[str], name: str = "config") -> DictConfig:
        """The config `name`, with Hydra's `overrides` applied.

        Reading and merging files is slow, so it is done once for all the points of a sweep that differ in values alone.
        """
        values = [text for text in overrides if text.startswith("++") and not text.startswith("++hydra.")]
        config = copy.deepcopy(self._merged(name, *(text for text in overrides if text not in values)))
        for text in values:
            override = self._parsed(text)
            with _reading(text.removeprefix("++"), OmegaConfBaseException):
                OmegaConf.update(config, override.key_or_group, override.value(), force_add=True)
        return config

    def _merge(self, name: str, *overrides: str) -> DictConfig:
        with _reading(" ".join(["the configuration", *overrides])):
            return self.loader.load_configuration(name, list(overrides), RunMode.RUN)

    @cached_property
    def defaults(self) -> dict[str, Any]:
        """The primary config, as written."""
        return self._file("config")

    def require_option(self, group: str, name: str) -> None:
        """Refuse a name that the group does not have."""
        advice = {
            "method": f"For your own, in FOLDER/method/{name}.yaml, add --config-dir FOLDER",
            "dataset": "For your own file, write dataset=file dataset.path=FILE",
        }
        require_known(group, name, self.loader.get_group_options(group), advice.get(group, ""))

    def _lookup(self, group: str, name: str) -> Spec:
        """A config by its group and name: `lookup` is the run's `Catalog`."""
        if self._source(f"{group}/{name}") is None:
            self.require_option(group, name)
        return Spec.parse(group, name, self._file(f"{group}/{name}"))

    def _file(self, name: str) -> dict[str, Any]:
        source, group = self._source(name), name.rpartition("/")[0]
        assert source is not None
        with _reading(f"{name}.yaml"):
            config: Any = source.load_config(name).config
        if not OmegaConf.is_dict(config):
            raise InputError(f"{name}.yaml must have lines of the form 'key: value'")
        # Composing takes a tenth of a second, and only a config that builds on another needs it.
        return _plain(self.compose([], name)[group] if group and "defaults" in config else config, without="defaults")

    def tree(self, config: DictConfig, literal: Mapping[str, str | None]) -> dict[str, Any]:
        """A composed config as plain data, with the values that are taken as typed."""
        tree = _plain(config, without="hydra")
        for dotted, text in literal.items():
            *sections, key = dotted.split(".")
            node = tree
            for section in sections:
                node = node.setdefault(section, {})
            node[key] = text
        return tree

    def settings(
        self,
        config: DictConfig,
        literal: Mapping[str, str | None],
        typed: Mapping[str, str] | None = None,
        swept: Sequence[str] = (),
    ) -> Settings:
        """Check a composed config. `typed` has the command line's keys and their text; some may be `swept`."""
        tree, choices, typed = self.tree(config, literal), config.hydra.runtime.choices, typed or {}
        experiment = self._set_by(choices["experiment"])
        known = {*self.defaults, "task"}
        for key in tree:
            require_known("key", key, known)
        values = {key: _swept_value(key, tree, choices) for key in swept if key not in _HAVE_COLUMNS}
        del tree["sweep"]
        for name, node in tree["studies"].items():
            if node is None and f"studies.{name}" in typed:
                require_known("study", name, experiment.get("studies", ()))
        studies = {name: node for name, node in tree.pop("studies").items() if node is not None}
        for name in studies:
            require_known(
                "study", name, [key for key, node in studies.items() if isinstance(node, dict) and TARGET in node]
            )
        task = Spec.parse("task", choices["task"], tree.pop("task"))
        methods, datasets = (self._selection(group, choices[group], tree) for group in ("method", "dataset"))
        del tree["budget"]
        if (named := methods.named) is not None:
            # Hydra has merged these with the method's file, but unlike the file's values they are not to be tuned.
            given = [key.split(".")[1] for key in (*experiment, *typed) if key.startswith("method.")]
            fixed = {key: named.options[key] for key in given if key in named.options and key != TUNE}
            methods = replace(methods, named=with_budget(named.with_options(fixed), methods.budget))
        settings = Settings(
            task=task,
            methods=methods,
            datasets=datasets,
            studies=tuple(Spec.parse(f"studies.{name}", name, node) for name, node in studies.items()),
            **tree,
            swept=values,
            typed=frozenset(key for key, value in typed.items() if value not in ("null", "[]")),
            from_experiment=frozenset(experiment.keys() - typed.keys()),
            only_studies=experiment.get("methods") == [] and "studies" in experiment and "method" not in experiment,
        )
        return without_refusers(with_default_method(settings, self.lookup))

    def sweep_of(self, experiment: str | None) -> dict[str, Any]:
        """What an experiment lists under `sweep`, by dotted keys."""
        sweep = self._set_by(experiment).get("sweep") or {}
        if not isinstance(sweep, dict):
            raise InputError(
                f"sweep must give keys their values, as in sweep: {{dataset.size: [4000, 8000]}}, not {sweep!r}"
            )
        return {key: values for key, values in flattened(sweep).items() if values is not None}

    def _experiment_keys(self, experiment: str | None) -> dict[str, Any]:
        """The keys that an experiment changes, with their values. Options are written like `dataset.folds`."""
        if experiment is None:
            return {}
        config = self.compose([f"experiment={experiment}"])
        tree: Any = OmegaConf.to_container(config)  # unresolved, as it may refer to what is typed
        changed = {key: tree[key] for key, value in self.defaults.items() if tree.get(key, value) != value}
        del changed["hydra"]
        for group in ("method", "dataset"):
            options, name = changed.pop(group, {}), config.hydra.runtime.choices[group]
            preset = {} if name is None else self._file(f"{group}/{name}")
            changed |= {} if name is None else {group: name}
            changed |= {f"{group}.{key}": value for key, value in options.items() if preset.get(key) != value}
        return changed

    def _selection(self, group: str, name: str | None, tree: dict[str, Any]) -> Selection:
        node, entries = tree.pop(group), tree.pop(f"{group}s")
        if not isinstance(entries, list):
            raise InputError(f"{group}s must be a list, as in {group}s=[a,b], not {entries!r}")
        budget = checked("budget", tree["budget"], Count | None) if group == "method" else None
        if name is not None:
            return Selection(named=Spec.parse(group, name, node), listed=(), options={}, budget=budget)
        return Selection(
            named=None, listed=tuple(self._listed(group, entry) for entry in entries), options=node, budget=budget
        )

    def _listed(self, group: str, entry: Any) -> Spec:
        """An entry of a list: a name, or a name with options, which the report shows unless a label is among them."""
        options = dict(entry) if isinstance(entry, dict) else {"name": entry}
        if options.get("name") is None:
            raise InputError(f"an entry of {group}s is NAME or {{name: NAME, OPTION: VALUE}}, not {entry!r}")
        spec = self.lookup(group, checked(f"a name in {group}s", options.pop("name"), str))
        paths = {key: options.pop(key) for key in PATHS if key in options and group == "dataset"}  # its name has them
        return spec.with_options(paths).with_options(options, shown=LABEL not in options)


def _swept_value(key: str, tree: Mapping[str, Any], choices: Mapping[str, str]) -> Any:
    """The value of a dotted key, or the choice in a group, as it goes into one cell of a table."""
    value: Any = choices if key in choices else tree
    for part in key.split("."):
        value = value[part] if isinstance(value, Mapping) else value[int(part)]
    return str(value) if isinstance(value, list | dict) else value


def _plain(config: Any, without: str = "") -> dict[str, Any]:
    """Interpolations are resolved. A value left as ??? is dropped, and so reported as needed."""
    tree = {}
    for key in config:
        if key != without and not OmegaConf.is_missing(config, key):
            value = config[key]
            if OmegaConf.is_dict(value):
                value = _plain(value)
            tree[key] = OmegaConf.to_container(value, resolve=True) if OmegaConf.is_list(value) else value
    return tree
