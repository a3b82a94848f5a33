"""Finished results on disk, one file for each key, so that a run can resume and runs can share their work."""

import os
import uuid
from dataclasses import dataclass
from pathlib import Path

from ...reports.records import Provenance
from ...reports.schema import from_json, record, to_json


@record
class Entry:
    """A unit's result as JSON text, and the run that made it."""

    label: str
    origin: Provenance
    seconds: float
    value: str


@dataclass(frozen=True)
class Store:
    """An entry is whole or absent, whenever its writer dies. Writers need no lock: the last whole entry wins."""

    folder: Path

    def get(self, key: str) -> Entry | None:
        """None also for an entry that is damaged or in another format: it is then computed again."""
        try:
            return from_json(Entry, self._path(key).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def put(self, key: str, entry: Entry) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        partial = self.folder / f".{uuid.uuid4().hex}.partial"
        with partial.open("w", encoding="utf-8") as file:
            file.write(to_json(entry))
            file.flush()
            os.fsync(file.fileno())
        partial.replace(self._path(key))

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.json"
