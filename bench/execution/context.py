"""Running units of work through the store, here or through a launcher: what comparisons and studies build on."""

import json
import pickle
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from ...reports.records import Provenance
from ...reports.studies import Study
from ..config.settings import Catalog
from . import display
from .keys import Keys
from .store import Entry, Store
from .units import Failure, Unit, WorkItem, codec
from .workers import Worker

if TYPE_CHECKING:
    from ...datasets.dataset import Source


class Launcher(Protocol):
    """Spreads items over cores or machines."""

    def threads(self) -> int:
        """The threads that one item may use without crowding the others."""

    def launch(self, items: Sequence[WorkItem]) -> Sequence[Entry | Failure]: ...


class StudyRunner(Protocol):
    """What an experiment lists under `studies`."""

    def run(self, context: Context) -> Sequence[Study]: ...


class UnitsFailed(Exception):
    """Some units of a study crashed. The others have been run and stored."""


@dataclass(frozen=True, kw_only=True)
class Context:
    """`failures` and `origins` gather, as units are run, what crashed and which runs made the results."""

    seed: int
    threads: int
    catalog: Catalog
    store: Store
    fresh: bool
    origin: Provenance
    plugin_folders: tuple[str, ...] = ()
    launcher: Launcher | None = None
    keys: Keys = field(default_factory=Keys)
    failures: list[Failure] = field(default_factory=list)
    origins: list[Provenance] = field(default_factory=list)

    def source(self, name: str, **options: Any) -> Source:
        """The data source that `dataset=name` would give, with `options` overridden."""
        source: Source = self.catalog("dataset", name).with_options(options).build()
        return source

    def run[R](self, units: Sequence[Unit[R]], *, spread: bool = False) -> list[R]:
        """The result of each unit, in order. If any crashes, the rest are still run, and then this raises.

        `spread` is for units too small to use several threads: each gets one, and as many run at once as there are
        threads. A launcher spreads units anyway.
        """
        outcomes = self.attempt(units, spread=spread)
        if failed := [outcome for outcome in outcomes if isinstance(outcome, Failure)]:
            raise UnitsFailed(f"{len(failed)} of {len(units)} units crashed; {failed[0].label}: {failed[0].cause}")
        return [outcome for outcome in outcomes if not isinstance(outcome, Failure)]

    def attempt[R](self, units: Sequence[Unit[R]], *, spread: bool = False) -> list[R | Failure]:
        """The result of each unit, in order, or the reason why it has none."""
        items = [self._item(unit, 1 if spread else self.threads) for unit in units]
        self.store.require_room_for((item.key for item in items), fresh=self.fresh)
        outcomes: list[R | Failure] = []
        workers = self.threads if spread and self.launcher is None else 1
        for unit, (outcome, stored) in zip(units, self._outcomes(items, workers), strict=True):
            line = f"[{len(outcomes) + 1}/{len(units)}] {unit.label}"
            if isinstance(outcome, Failure):
                display.say(f"{line}: crashed, {outcome.cause}")
                self.failures.append(outcome)
                outcomes.append(outcome)
                continue
            display.say(f"{line}: {'stored' if stored else f'{outcome.seconds:.2f} s'}")
            if outcome.origin not in self.origins:
                self.origins.append(outcome.origin)
            outcomes.append(codec(type(unit)).validate_python(json.loads(outcome.value))[0])
        return outcomes

    def _item(self, unit: Unit[Any], threads: int) -> WorkItem:
        return WorkItem(
            key=self.keys.of(unit, threads),
            label=unit.label,
            pickled_unit=pickle.dumps(unit),
            foreign=getattr(unit, "foreign", False),
            threads=threads,
            store=self.store,
            origin=self.origin,
            plugin_folders=self.plugin_folders,
        )

    def _stored(self, item: WorkItem) -> Entry | None:
        return None if self.fresh else self.store.get(item.key)

    def _outcomes(self, items: list[WorkItem], workers: int) -> Iterator[tuple[Entry | Failure, bool]]:
        """Each outcome in turn, and whether it was found in the store."""
        launched, pool = self._launch(items), ThreadPoolExecutor(workers)
        processes: dict[int, Worker] = defaultdict(Worker)  # one for each thread

        def outcome(item: WorkItem) -> tuple[Entry | Failure, bool]:
            if item.key in launched:
                return launched[item.key], False
            # Looked up at the last moment, since another run may be filling the same store.
            if (entry := self._stored(item)) is not None:
                return entry, True
            return processes[threading.get_ident()].run(item) if item.foreign or workers > 1 else item.run(), False

        try:
            arriving = pool.map(outcome, items) if workers > 1 else map(outcome, items)
            for number, item in enumerate(items, 1):
                with display.activity(f"[{number}/{len(items)}] {item.label}"):
                    arrived = next(arriving)
                yield arrived
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for process in list(processes.values()):
                process.close()

    def _launch(self, items: list[WorkItem]) -> dict[str, Entry | Failure]:
        if self.launcher is None:
            return {}
        pending = {item.key: item for item in items if self._stored(item) is None}
        outcomes = dict(zip(pending, self.launcher.launch(list(pending.values())) if pending else (), strict=True))
        for key, outcome in outcomes.items():
            if isinstance(outcome, Entry) and self.store.get(key) != outcome:  # a worker with a disk of its own
                self.store.put(key, outcome)
        return outcomes
