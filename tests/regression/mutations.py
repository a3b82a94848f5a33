"""Faults that the checks must catch. Each is put into a scratch copy of the library."""

import shutil
from dataclasses import dataclass

from .revisions import ROOT, package_in


@dataclass(frozen=True, kw_only=True)
class Mutation:
    file: str
    old: str
    new: str
    must_fail: tuple[str, ...]

    def mutated_source(self):
        source = (ROOT / "methods" / self.file).read_text(encoding="utf-8")
        if source.count(self.old) != 1:
            raise ValueError(f"methods/{self.file} must hold {self.old!r} exactly once; bring mutations.py up to date")
        return source.replace(self.old, self.new)

    def copy_into(self, folder):
        methods = shutil.copytree(ROOT / "methods", package_in(folder))
        (methods / self.file).write_text(self.mutated_source(), encoding="utf-8")


_SWEEP = "    work.sums[part, 0], work.sums[part, 1] = sweep_tile("
_WASTE = (
    "spare = at(work.vectors, SPARE * stride); sweep_tile(cells, tile, x, (spare, spare), width, kind, setting, keep)"
)

MUTATIONS = {
    # Every tile is swept twice, the first time into a slot that holds nothing then, so no result changes.
    "a kernel twice as slow": Mutation(
        file="kernels/tasks.py",
        old=_SWEEP,
        new=f"    if task == LOSS:\n        {_WASTE}\n{_SWEEP}",
        must_fail=tuple(f"test_speed[pass_{name}]" for name in ("squared", "logistic", "wide")),
    ),
    "a penalty off by a fifth": Mutation(
        file="estimators/norm_problem.py",
        old="penalty=(self.penalty or 0.0) / units.penalty",
        new="penalty=1.2 * (self.penalty or 0.0) / units.penalty",
        must_fail=tuple(f"test_accuracy[{name}]" for name in ("trace", "localmax", "onebit_penalized", "movielens")),
    ),
}
