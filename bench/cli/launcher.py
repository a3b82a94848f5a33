"""Hydra's launchers as a parallel map over units of work."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.experimental.callback import Callback
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from ...methods.support.errors import InputError
from ...methods.support.threads import default_threads, usable_cores
from ..execution import display
from ..execution.output import Output, unique_folder
from ..execution.store import Entry
from ..execution.units import Failure, WorkItem
from ..execution.workers import Worker
from .cluster import run_jobs
from .composer import Composer


@dataclass(frozen=True, kw_only=True)
class HydraLauncher:
    """`name` is the choice of hydra/launcher, `options` its config, and `overrides` the arguments that made both."""

    name: str
    options: DictConfig
    overrides: list[str]
    composer: Composer
    output: Output

    def __post_init__(self) -> None:
        if self.name == "joblib" and self.options.n_jobs == 0:
            raise InputError("hydra.launcher.n_jobs must be a number of workers, or -1 for all cores, not 0")

    def threads(self) -> int:
        """The threads for each unit that the launcher's own options imply."""
        if self.name == "joblib":
            return min(_share_of_cores(self._joblib_workers()), default_threads())
        asked = OmegaConf.select(self.options, "cpus_per_task") or OmegaConf.select(self.options, "ray.remote.num_cpus")
        return max(1, int(asked or 1))

    def _joblib_workers(self) -> int:
        asked = int(self.options.n_jobs)
        return asked if asked > 0 else max(1, usable_cores() + 1 + asked)

    def launch(self, items: Sequence[WorkItem]) -> Sequence[Entry | Failure]:
        """Run each item as a job, and wait for all the outcomes."""
        threads = items[0].threads
        logs = unique_folder(self.output.private_folder() / "jobs").absolute()
        folder = QuotedString(str(logs).replace("${", "\\${"), Quote.single).with_quotes()
        config = self.composer.compose([f"hydra.sweep.dir={folder}", *self.overrides, *self._defaults(threads)])
        display.say(f"Launching {len(items)} units through {self.name}, with {threads} thread(s) each")
        with display.activity(f"Waiting for {self.name}"):
            if not self.name.startswith("submitit_"):
                return self._through_hydra(items, config)
            cluster = self.name.removeprefix("submitit_")
            # The local mode starts all its jobs at once, so there each job takes a share of the items.
            jobs = min(len(items), _share_of_cores(threads)) if cluster == "local" else len(items)
            options: Any = OmegaConf.to_container(config.hydra.launcher, resolve=True)
            return run_jobs(items, jobs, cluster, options, logs / "outcomes")

    def _through_hydra(
        self, items: Sequence[WorkItem], config: DictConfig, again: bool = True
    ) -> list[Entry | Failure]:
        """One lost worker ends all the jobs, and nothing says which item was at fault.

        So the unfinished items are run once more, each in a child process, whose death is that item's alone.
        """
        no_callbacks: Any = Callback()
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(config_loader=self.composer.loader, callbacks=no_callbacks),
            task_function=partial(_work, items),
            config=config,
        )
        try:
            return [job.return_value for job in launcher.launch([[f"+item={n}"] for n in range(len(items))], 0)]
        except Exception as error:
            done: dict[str, Entry | Failure] = {item.key: entry for item in items if (entry := _made_now(item))}
            if left := [replace(item, foreign=True) for item in items if item.key not in done]:
                lost = [Failure.of(item.label, error) for item in left]
                outcomes = self._through_hydra(left, config, again=False) if again else lost
                done.update(zip((item.key for item in left), outcomes, strict=True))
        return [done[item.key] for item in items]

    def _defaults(self, threads: int) -> list[str]:
        """Make the launcher allow for the threads of each unit, in the options that the user has left open."""
        wanted: dict[str, Mapping[str, int | str]] = {
            "joblib": {"n_jobs": _share_of_cores(threads)},
            # Left to itself the launcher sets a store size, which Ray refuses when it joins a running cluster.
            "ray": {"ray.remote.num_cpus": threads, "ray.init.object_store_memory": "null"},
            "submitit_local": {"cpus_per_task": threads},
            "submitit_slurm": {"cpus_per_task": threads},
        }
        return [
            f"++hydra.launcher.{key}={value}"
            for key, value in wanted.get(self.name, {}).items()
            if OmegaConf.select(self.options, key) in (None, -1)
        ]


def _share_of_cores(parts: int) -> int:
    return max(1, usable_cores() // parts)


def _made_now(item: WorkItem) -> Entry | None:
    """What this run has stored for an item. Under `fresh` the store may also hold an earlier run's result."""
    entry = item.store.get(item.key)
    return entry if entry is not None and entry.origin.created == item.origin.created else None


def _work(items: Sequence[WorkItem], config: DictConfig) -> Entry | Failure:
    """One job of a launcher."""
    item = items[config.item]
    with closing(Worker()) as worker:
        return worker.run(item) if item.foreign else item.run_in_worker()
