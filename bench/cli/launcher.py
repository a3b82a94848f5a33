"""Hydra's launchers as a parallel map over units of work."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from ..execution import display
from ..execution.child import Child
from ..execution.output import Output, unique_folder
from ..execution.provenance import cores
from ..execution.store import Entry
from ..execution.units import Failure, Order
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

    def threads(self) -> int:
        if self.name == "joblib":
            return max(1, cores() // self._joblib_workers())
        asked = OmegaConf.select(self.options, "cpus_per_task") or OmegaConf.select(self.options, "ray.remote.num_cpus")
        return max(1, int(asked or 1))

    def _joblib_workers(self) -> int:
        asked = int(self.options.n_jobs)
        return asked if asked > 0 else max(1, cores() + 1 + asked)

    def launch(self, orders: Sequence[Order]) -> Sequence[Entry | Failure]:
        threads = orders[0].threads
        logs = unique_folder(self.output.private / "jobs").absolute()
        folder = QuotedString(str(logs).replace("${", "\\${"), Quote.single).with_quotes()
        config = self.composer.compose([f"hydra.sweep.dir={folder}", *self.overrides, *self._defaults(threads)])
        display.say(f"Launching {len(orders)} units through {self.name}, with {threads} thread(s) each")
        with display.activity(f"Waiting for {self.name}"):
            if not self.name.startswith("submitit_"):
                return self._through_hydra(orders, config)
            cluster = self.name.removeprefix("submitit_")
            # The local mode starts all its jobs at once, so there each job takes a share of the orders.
            jobs = min(len(orders), max(1, cores() // threads)) if cluster == "local" else len(orders)
            options: Any = OmegaConf.to_container(config.hydra.launcher, resolve=True)
            return run_jobs(orders, jobs, cluster, options, logs / "outcomes")

    def _through_hydra(self, orders: Sequence[Order], config: DictConfig, again: bool = True) -> list[Entry | Failure]:
        """One lost worker ends all the jobs, and nothing says which order was at fault.

        So the unfinished orders are run once more, each in a child process, whose death is that order's alone.
        """
        launcher = Plugins.instance().instantiate_launcher(
            hydra_context=HydraContext(config_loader=self.composer.loader, callbacks=Callbacks(config)),
            task_function=partial(_work, orders),
            config=config,
        )
        try:
            return [job.return_value for job in launcher.launch([[f"+order={n}"] for n in range(len(orders))], 0)]
        except Exception as error:
            done: dict[str, Entry | Failure] = {order.key: entry for order in orders if (entry := _made_now(order))}
            if left := [replace(order, foreign=True) for order in orders if order.key not in done]:
                lost = [Failure.of(order.label, error) for order in left]
                outcomes = self._through_hydra(left, config, again=False) if again else lost
                done.update(zip((order.key for order in left), outcomes, strict=True))
        return [done[order.key] for order in orders]

    def _defaults(self, threads: int) -> list[str]:
        """Make the launcher allow for the threads of each unit, in the options that the user has left open."""
        wanted: dict[str, Mapping[str, int | str]] = {
            "joblib": {"n_jobs": max(1, cores() // threads)},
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


def _made_now(order: Order) -> Entry | None:
    """What this run has stored for an order. Under `fresh` the store may also hold an earlier run's result."""
    entry = order.store.get(order.key)
    return entry if entry is not None and entry.origin.created == order.origin.created else None


def _work(orders: Sequence[Order], config: DictConfig) -> Entry | Failure:
    """One job of a launcher."""
    order = orders[config.order]
    with closing(Child()) as child:
        return child.run(order) if order.foreign else order.run_in_worker()
