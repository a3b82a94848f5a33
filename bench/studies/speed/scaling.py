"""How a pass and a fit gain from threads: counted from the schedule, and measured on the cores that there are."""

from functools import partial

import numpy as np

from ....methods.kernels.sweep import Cells
from ....methods.support.threads import ThreadPool
from .costs import one_pass, synthetic_ratings, usual_fit
from .problems import load
from .race import Conditions, medians
from .results import Measurement, RaceResult


def critical_share(cells: Cells) -> float:
    """The share of the cells that lies on a pass's critical path, which is the largest tile of each phase."""
    sizes = np.diff(cells.segment_starts[cells.tile_starts]).reshape(-1, cells.blocks)
    rows = np.arange(cells.blocks)
    phases = [sizes[(rows // cells.copies + phase) % len(sizes), rows] for phase in range(len(sizes))]
    return float(np.max(phases, axis=1).sum() / sizes.sum())


def threads(conditions: Conditions, *, data: str | tuple[int, int, int]) -> RaceResult:
    """On a named data set, or on synthetic ratings with these numbers of rows, columns and observations."""
    ratings = load(data) if isinstance(data, str) else synthetic_ratings(*data)
    most = ThreadPool(conditions.threads).size
    methods = [usual_fit(ratings, count) for count in (1, most)]
    cells = methods[0].design(ratings).cells(np.float32)
    measurements = [
        Measurement(what="threads that a pass can use", value=cells.blocks, at_least=16),
        Measurement(what="cells over those on its critical path", value=1 / critical_share(cells), note="a count"),
    ]
    del cells
    for what, prepare in (("a pass", one_pass), ("a whole fit", lambda method, data: partial(method.fit, data))):
        alone, shared = (record.seconds for _, record in medians([prepare(m, ratings) for m in methods], conditions))
        note = f"{alone:.3g} s and {shared:.3g} s"
        measurements.append(Measurement(what=f"{what} on 1 thread over {most}", value=alone / shared, note=note))
    return RaceResult(measurements=tuple(measurements))
