"""The committed baseline: each case's figures, and the revision of the library that speed is compared with."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from .verdicts import Figures

PATH = Path(__file__).with_name("baseline.json")
VERSION = 1
RENEW = "nox -s regression -- renew"


@dataclass(frozen=True, kw_only=True)
class Baseline:
    reference: str
    """Git's hash of the folder `methods`, which, unlike a commit's, outlives a rebase or a squash."""
    cases: dict[str, Figures]

    @classmethod
    def load(cls, path=PATH):
        stored = json.loads(path.read_text(encoding="utf-8"))
        if stored["version"] != VERSION:
            raise ValueError(f"{path.name} has format version {stored['version']}, and this code reads {VERSION}")
        return cls(reference=stored["reference"], cases={name: Figures(**f) for name, f in stored["cases"].items()})

    def save(self, path=PATH):
        path.write_text(json.dumps({"version": VERSION, **asdict(self)}, indent=1) + "\n", encoding="utf-8")


def movement(old, new):
    """One line on how a case's figures differ. Either may be None."""
    if old is None or new is None:
        return "removed" if new is None else f"new: {new}"
    error, objective = new.error / old.error - 1, new.objective / old.objective - 1 if old.objective else 0.0
    status = new.status if new.status == old.status else f"{old.status} -> {new.status}"
    return (
        f"error {new.error:.5f} ({error:+.1e})  objective {new.objective:9.3f} ({objective:+.1e})  "
        f"descent {old.descent:4} -> {new.descent:4}  passes {old.passes:4} -> {new.passes:4}  {status}"
    )
