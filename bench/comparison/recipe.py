"""What an output folder keeps so that its run can be repeated: the resolved settings, and the plug-ins' source."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...reports.schema import record, to_json
from ..config.components import Spec
from ..config.settings import Settings
from ..execution import dependencies, display
from ..execution.keys import modules_of
from .job import Job

RECIPE_FILE, PLUGINS = "replay.json", "plugins"

_OUR_PARTS = (*dependencies.CORE, "bench/peers", "bench/studies")
_MOST_BYTES = 20_000_000
"""Of the code in one folder. A larger one is a library's checkout, and only its hashes are kept."""


@record
class Recipe:
    """A run, with every config file, default list and override resolved.

    `configs` are those that were looked up by name as it ran, such as the baselines. `plugins` has the SHA-256 of each
    file by its path in the output folder, `libraries` the versions of what they import, and `code` a digest of each
    part of mcbench.
    """

    sweep: tuple[Settings, ...]
    configs: tuple[Spec, ...]
    working_folder: str
    plugins: dict[str, str]
    libraries: dict[str, str]
    code: dict[str, str]


class Recorder:
    """Reads the code before a run begins, so that an edit during the run does not get into its record."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self._configs: dict[tuple[str, str], Spec] = {}
        self._modules: set[str] = set()
        self._libraries: dict[str, str] = {}
        self._code = {
            part: _hash(repr(dependencies.digests(dependencies.PACKAGE / part)).encode()) for part in _OUR_PARTS
        }
        self._sources: dict[Path, dict[str, bytes]] = {Path(folder): {} for folder in job.plugin_folders}
        self._follow(job.sweep)

    def catalog(self, group: str, name: str) -> Spec:
        """The run's `Catalog`, which notes what is looked up."""
        if (group, name) not in self._configs:
            self._configs[group, name] = self._job.catalog(group, name)
            self._follow(self._configs[group, name])
        return self._configs[group, name]

    def recipe(self) -> Recipe:
        """All that has been noted so far."""
        return Recipe(
            sweep=tuple(replace(settings, output=None, store=None) for settings in self._job.sweep),
            configs=tuple(self._configs.values()),
            working_folder=os.getcwd(),
            plugins={f"{place}/{name}": _hash(text) for place, files in self._places() for name, text in files.items()},
            libraries=self._libraries,
            code=self._code,
        )

    def files(self) -> dict[str, bytes]:
        """The recipe and the plug-ins, by their paths in the output folder."""
        kept = {RECIPE_FILE: to_json(self.recipe()).encode()}
        for place, files in self._places():
            if sum(map(len, files.values())) <= _MOST_BYTES:
                kept |= {f"{place}/{name}": text for name, text in files.items()}
            else:
                display.say(f"{place} is over {_MOST_BYTES // 10**6} MB and is not kept: a replay needs its own copy")
        return kept

    def _places(self) -> list[tuple[str, dict[str, bytes]]]:
        """The number keeps the order of Python's path. It also makes the name no identifier, so that a copy inside a
        plug-in's own folder never counts as its code.
        """
        named = [(re.sub(r"^\d+-", "", folder.name), files) for folder, files in self._sources.items() if files]
        return [(f"{PLUGINS}/{number}-{name}", files) for number, (name, files) in enumerate(named, 1)]

    def _follow(self, configured: object) -> None:
        for module in modules_of(configured):
            if module not in self._modules and not module.startswith("mcbench."):
                self._modules.add(module)
                found, versions = dependencies.needed(module)
                self._libraries |= versions
                for folder, files in found.items():
                    self._read(folder, files)

    def _read(self, folder: Path, files: Sequence[Path]) -> None:
        read = {file.relative_to(folder).as_posix(): file.read_bytes() for file in sorted(files) if file.is_file()}
        self._sources[folder] = read | self._sources.get(folder, {})


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
