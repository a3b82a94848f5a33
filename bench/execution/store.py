"""Finished results on disk, one file for each key, so that a run can resume and runs can share their work."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...methods.support.errors import InputError
from ...methods.support.files import replacing, require_writable
from ...reports.records import Provenance
from ...reports.schema import from_json, record, to_json


@record
class Entry:
    """A unit's result as JSON text, and the run that made it."""

    label: str
    origin: Provenance
    seconds: float
    value: str
    checksum: str = field(default="", compare=False)
    """Set by the store. A changed digit would otherwise pass for a result."""


@dataclass(frozen=True)
class Store:
    """An entry is whole or absent, whenever its writer dies. Writers need no lock: the last whole entry wins."""

    folder: Path

    def get(self, key: str) -> Entry | None:
        """The entry under `key`. One that is damaged or in another format counts as absent, and is computed again."""
        try:
            entry = from_json(Entry, self._path(key).read_bytes())
        except OSError, InputError:
            return None
        return entry if entry.checksum == _checksum(key, entry) else None

    def require_room_for(self, keys: Iterable[str], *, fresh: bool) -> None:
        """Refuse a folder that cannot be written, unless it has all of `keys` and they are not wanted `fresh`."""
        if fresh or not all(self._path(key).exists() for key in keys):
            require_writable(self.folder, "store=FOLDER")

    def put(self, key: str, entry: Entry) -> None:
        """Save an entry under `key`."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with replacing(self._path(key)) as stream:
            stream.write(to_json(replace(entry, checksum=_checksum(key, entry))).encode())

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.json"


def _checksum(key: str, entry: Entry) -> str:
    return hashlib.sha256(f"{key} {entry.seconds} {entry.value}".encode(errors="replace")).hexdigest()
