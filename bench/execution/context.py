"""Running units of work through the store, here or through a launcher: what comparisons and studies build on."""

import json
import pickle
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from ...reports.records import Provenance
from ...reports.studies import Study
from ..config.settings import Catalog
from . import display
from .child import Children
from .keys import Keys
from .store import Entry, Store
from .units import Failure, Order, Unit, codec

if TYPE_CHECKING:
    from ...datasets.dataset import Source

R = TypeVar("R")


class Launcher(Protocol):
    """Spreads orders over cores or machines."""

    def threads(self) -> int:
        """The threads that one order may use without crowding the others."""

    def launch(self, orders: Sequence[Order]) -> Sequence[Entry | Failure]: ...


class StudyRunner(Protocol):
    """What an experiment lists under `studies`."""

    def run(self, context: "Context") -> Sequence[Study]: ...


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

    def source(self, name: str, **options: Any) -> "Source":
        """The data source that `dataset=name` would give, with `options` overridden."""
        source: Source = self.catalog("dataset", name).with_options(options).build()
        return source

    def run(self, units: Sequence[Unit[R]], *, spread: bool = False) -> list[R]:
        """The result of each unit, in order. If any crashes, the rest are still run, and then this raises.

        `spread` is for units too small to use several threads: each gets one, and as many run at once as there are
        threads. A launcher spreads units anyway.
        """
        outcomes = self.attempt(units, spread=spread)
        if failed := [outcome for outcome in outcomes if isinstance(outcome, Failure)]:
            raise UnitsFailed(f"{len(failed)} of {len(units)} units crashed; {failed[0].label}: {failed[0].cause}")
        return [outcome for outcome in outcomes if not isinstance(outcome, Failure)]

    def attempt(self, units: Sequence[Unit[R]], *, spread: bool = False) -> list[R | Failure]:
        """The result of each unit, in order, or the reason why it has none."""
        orders = [self._order(unit, 1 if spread else self.threads) for unit in units]
        outcomes: list[R | Failure] = []
        workers = self.threads if spread and self.launcher is None else 1
        for number, (outcome, stored) in enumerate(self._outcomes(orders, workers)):
            unit = units[number]
            line = f"[{number + 1}/{len(units)}] {unit.label}"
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

    def _order(self, unit: Unit[Any], threads: int) -> Order:
        return Order(
            key=self.keys.of(unit, threads),
            label=unit.label,
            pickled_unit=pickle.dumps(unit),
            foreign=getattr(unit, "foreign", False),
            threads=threads,
            store=self.store,
            origin=self.origin,
            plugin_folders=self.plugin_folders,
        )

    def _stored(self, order: Order) -> Entry | None:
        return None if self.fresh else self.store.get(order.key)

    def _outcomes(self, orders: list[Order], workers: int) -> Iterator[tuple[Entry | Failure, bool]]:
        """Each outcome in turn, and whether it was found in the store."""
        launched, children, pool = self._launch(orders), Children(workers), ThreadPoolExecutor(workers)

        def outcome(order: Order) -> tuple[Entry | Failure, bool]:
            if order.key in launched:
                return launched[order.key], False
            # Looked up at the last moment, since another run may be filling the same store.
            if (entry := self._stored(order)) is not None:
                return entry, True
            return children.run(order) if order.foreign or workers > 1 else order.run(), False

        try:
            arriving = pool.map(outcome, orders) if workers > 1 else map(outcome, orders)
            for number, order in enumerate(orders, 1):
                with display.activity(f"[{number}/{len(orders)}] {order.label}"):
                    arrived = next(arriving)
                yield arrived
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            children.close()

    def _launch(self, orders: list[Order]) -> dict[str, Entry | Failure]:
        if self.launcher is None:
            return {}
        pending = {order.key: order for order in orders if self._stored(order) is None}
        outcomes = dict(zip(pending, self.launcher.launch(list(pending.values())) if pending else (), strict=True))
        for key, outcome in outcomes.items():
            if isinstance(outcome, Entry) and self.store.get(key) != outcome:  # a worker with a disk of its own
                self.store.put(key, outcome)
        return outcomes
