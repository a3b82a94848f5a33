"""Running items as submitit's jobs. Hydra's own launcher gives up on all of them when one is killed."""

import pickle
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, fields, replace
from importlib import import_module
from pathlib import Path
from typing import Any

from ...methods.support.files import replacing
from ..execution.store import Entry
from ..execution.units import Failure, WorkItem
from ..execution.workers import Worker

_POLL_SECONDS = 1


@dataclass(frozen=True, kw_only=True)
class _Batch:
    """The items of one job. It leaves each outcome in `folder` at once, to show how far it got if it is killed."""

    items: Sequence[WorkItem]
    folder: Path

    def __call__(self) -> None:
        with closing(Worker()) as worker:
            for item in self.unfinished():
                self.record(item, worker.run(item) if item.foreign else item.run_in_worker())

    def checkpoint(self) -> Any:
        """What submitit queues again after a preemption."""
        return import_module("submitit.helpers").DelayedSubmission(self)

    def record(self, item: WorkItem, outcome: Entry | Failure) -> None:
        with replacing(self.folder / item.key) as stream:
            pickle.dump(outcome, stream)

    def unfinished(self) -> list[WorkItem]:
        return [item for item in self.items if not (self.folder / item.key).exists()]


def run_jobs(
    items: Sequence[WorkItem], jobs: int, cluster: str, options: Mapping[str, Any], folder: Path
) -> list[Entry | Failure]:
    """Share the items among so many jobs on a "local" or "slurm" cluster, with the options of Hydra's launcher.

    A job that dies is the failure of the item that it was at. Those that it had not begun go to a new job.
    """
    executor = _executor(cluster, options)
    folder.mkdir()
    batches = [_Batch(items=items[job::jobs], folder=folder) for job in range(jobs)]
    running: list[tuple[Any, _Batch]] = []
    try:
        running += zip(executor.submit_array(batches), batches, strict=True)
        while running:
            time.sleep(_POLL_SECONDS)
            for job, batch in [pair for pair in running if pair[0].done()]:
                running.remove((job, batch))
                cause = _cause(job, cluster) if batch.unfinished() else ""
                if left := batch.unfinished():  # read again, since a shared disk may lag
                    batch.record(left[0], Failure(label=left[0].label, cause=cause, trace=f"{cause}\n{job.stderr()}"))
                if left[1:]:
                    rest = replace(batch, items=left[1:])
                    running.append((executor.submit(rest), rest))
    finally:
        for job, _ in running:
            job.cancel(check=False)
    return [pickle.loads((folder / item.key).read_bytes()) for item in items]


def _executor(cluster: str, options: Mapping[str, Any]) -> Any:
    """submitit wants the cluster's name before each option that not all clusters have."""
    common = {
        field.name for field in fields(import_module("hydra_plugins.hydra_submitit_launcher.config").BaseQueueConf)
    }
    named = {key if key in common else f"{cluster}_{key}": value for key, value in options.items() if key != "_target_"}
    folder, retries = named.pop("submitit_folder"), f"{cluster}_max_num_timeout"
    limit = {retries: named.pop(retries)} if retries in named else {}
    executor = import_module("submitit").AutoExecutor(folder, cluster=cluster, **limit)
    executor.update_parameters(**named)
    return executor


def _cause(job: Any, cluster: str) -> str:
    if cluster != "local":
        job.exception()  # waits for the job's files to show
    return f"its job {job.job_id} ended early: killed, or out of time or memory; see {job.paths.stderr}"
