"""Finished results on disk, one file for each key, so that a run can resume and runs can share their work."""

from dataclasses import dataclass
from pathlib import Path

from ...methods.support.errors import InputError
from ...methods.support.files import replacing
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
        """The entry under `key`. One that is damaged or in another format counts as absent, and is computed again."""
        try:
            return from_json(Entry, self._path(key).read_bytes())
        except FileNotFoundError, InputError:
            return None

    def put(self, key: str, entry: Entry) -> None:
        """Save an entry under `key`."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(self._path(key)) as stream:
            stream.write(to_json(entry).encode())

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.json"
