"""A run's output folder. Nothing in it is ever overwritten or deleted: what is in the way moves to `earlier/`."""

import itertools
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

from filelock import FileLock

from ...methods.support.errors import InputError
from ...methods.support.files import replacing
from ...reports.schema import from_json, record, to_json
from . import display

DEFAULT_ROOT = Path("outputs")
_REPORT_FILES = ("results.csv", "report.html", "report.json", "config.yaml", "provenance.json", "replay.json")


@record
class Manifest:
    """The files that the last report put in the folder."""

    files: tuple[str, ...]


def unique_folder(parent: Path) -> Path:
    """A new folder named after the time. Creating it is the test, so runs that start together each get their own."""
    stamp = f"{datetime.now():%Y-%m-%d_%H-%M-%S}"
    folder, numbers = parent / stamp, itertools.count(2)
    parent.mkdir(parents=True, exist_ok=True)
    while True:
        with suppress(FileExistsError):
            folder.mkdir()
            return folder
        folder = parent / f"{stamp}_{next(numbers)}"


class Output:
    """The folder that the user named with `output=`, or a new one under `outputs/`."""

    def __init__(self, typed: str | None) -> None:
        self._typed = None if typed is None else Path(typed)

    @cached_property
    def folder(self) -> Path:
        """Created at first use, so that a mistyped command leaves nothing behind."""
        if self._typed is None:
            return unique_folder(DEFAULT_ROOT)
        if self._typed.is_file():
            raise InputError(f"output must be a folder, but {self._typed} is a file")
        self._typed.mkdir(parents=True, exist_ok=True)
        return self._typed

    @cached_property
    def private(self) -> Path:
        """For the manifest, the lock and launchers' logs."""
        (self.folder / ".mcbench").mkdir(exist_ok=True)
        return self.folder / ".mcbench"

    @property
    def default_store(self) -> Path:
        """The same for every run of one command, which is what lets that command resume."""
        return (self._typed or DEFAULT_ROOT) / "store"

    def claim(self) -> None:
        """Refuse, before any work is done, a folder that we cannot write or where a user's file has a report's name."""
        present = [name for name in _REPORT_FILES if (self.folder / name).exists()]
        if foreign := [name for name in present if name not in self._written()]:
            raise InputError(f"{self.folder / foreign[0]} was not written by mcbench; choose another output folder")
        self.private.touch()

    @contextmanager
    def writing(self, name: str, outdates: Iterable[str] = ()) -> Iterator[Path]:
        """A path to write to. Only once that has succeeded does the file get its `name`, and an earlier one move.

        The files that it `outdates` move with that one.
        """
        with self._staging(self.folder) as staged:
            yield staged / name
            self._set_aside([name, *outdates])
            _move([name], staged, self.folder)

    def publish(self, write: Callable[[Path], object]) -> None:
        """Let `write` fill an empty folder, then put its files in place of the last report's."""
        with self._staging(self.private) as staged:
            write(staged)
            files = [path.relative_to(staged).as_posix() for path in staged.rglob("*") if path.is_file()]
            with FileLock(self.private / "lock"):
                self._set_aside([*self._written(), *files])
                with replacing(self.private / "manifest.json") as stream:
                    stream.write(to_json(Manifest(files=tuple(files))).encode())
                _move(files, staged, self.folder)

    @contextmanager
    def _staging(self, parent: Path) -> Iterator[Path]:
        """A temporary folder for new files. An error in writing one names the place that it was meant for."""
        with tempfile.TemporaryDirectory(dir=parent, prefix=".") as staged:
            try:
                yield Path(staged)
            except OSError as error:
                raise type(error)(str(error).replace(str(Path(staged)), str(self.folder))) from error

    def _set_aside(self, names: Iterable[str]) -> None:
        if present := sorted(name for name in set(names) if (self.folder / name).is_file()):
            earlier = unique_folder(self.folder / "earlier")
            _move(present, self.folder, earlier)
            display.say(f"Moved earlier results to {earlier}")

    def _written(self) -> tuple[str, ...]:
        manifest = self.folder / ".mcbench" / "manifest.json"
        return from_json(Manifest, manifest.read_bytes()).files if manifest.exists() else ()


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        (source / name).replace(target / name)
