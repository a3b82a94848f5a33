"""A run's output folder. Nothing in it is ever overwritten or deleted: what is in the way moves to `earlier/`."""

import itertools
import tempfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from functools import cached_property
from pathlib import Path

from ...methods.support.errors import InputError
from ...methods.support.files import replacing, require_writable
from ...reports.schema import from_json, record, to_json
from . import display

DEFAULT_ROOT = Path("outputs")
_PRIVATE, _MANIFEST = ".mcbench", "manifest.json"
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
        """Created at first use, so that a mistyped command leaves nothing behind. It is refused if it is read-only."""
        if self._typed is not None and self._typed.is_file():
            raise InputError(f"output must be a folder, but {self._typed} is a file")
        require_writable(self._typed or DEFAULT_ROOT, "output=FOLDER")
        return self._typed or unique_folder(DEFAULT_ROOT)

    def create(self) -> Path:
        """Make the folder now, so that one that cannot be written is refused before a fit and not after it."""
        return self.folder

    def private_folder(self) -> Path:
        """Create the folder for the manifest, the lock and launchers' logs."""
        require_writable(self.folder / _PRIVATE, "output=FOLDER")
        return self.folder / _PRIVATE

    @property
    def default_store(self) -> Path:
        """The same for every run of one command, which is what lets that command resume."""
        return (self._typed or DEFAULT_ROOT) / "store"

    def claim(self) -> None:
        """Refuse, before any work is done, a folder that we cannot write or where a user's file has a report's name."""
        ours = self._written()
        if foreign := [name for name in _REPORT_FILES if (self.folder / name).exists() and name not in ours]:
            raise InputError(f"{self.folder / foreign[0]} was not written by mcbench; choose another output folder")
        self.private_folder()

    @contextmanager
    def writing(self, name: str, outdates: Iterable[str] = ()) -> Iterator[Path]:
        """A path to write to. Only once that has succeeded does the file get its `name`, and an earlier one move.

        The files that it `outdates` move with that one.
        """
        with self._staging(self.folder) as staged:
            yield staged / name
            self._swap_in(staged, [name], outdates)

    def publish(self, write: Callable[[Path], object]) -> None:
        """Let `write` fill an empty folder, then put its files in place of the last report's."""
        from filelock import FileLock

        private = self.private_folder()
        with self._staging(private) as staged:
            write(staged)
            files = [path.relative_to(staged).as_posix() for path in staged.rglob("*") if path.is_file()]
            with FileLock(private / "lock"), replacing(private / _MANIFEST) as stream:
                stream.write(to_json(Manifest(files=tuple(files))).encode())
                self._swap_in(staged, files, self._written())

    @contextmanager
    def _staging(self, parent: Path) -> Iterator[Path]:
        """A temporary folder for new files. An error in writing one names the place that it was meant for."""
        with tempfile.TemporaryDirectory(dir=parent, prefix=".") as staged:
            try:
                yield Path(staged)
            except OSError as error:
                raise type(error)(str(error).replace(str(Path(staged)), str(self.folder))) from error

    def _swap_in(self, staged: Path, names: Sequence[str], outdated: Iterable[str]) -> None:
        """All the new files take their places, or none does. Windows cannot move a file that a program has open."""
        if present := sorted(name for name in {*names, *outdated} if (self.folder / name).is_file()):
            earlier = unique_folder(self.folder / "earlier")
            try:
                _move(present, self.folder, earlier)
            except OSError as error:
                with suppress(OSError):  # it holds only empty folders, unless a file could not move back
                    for folder, _, _ in earlier.walk(top_down=False):
                        folder.rmdir()
                _move(names, staged, waiting := unique_folder(self.folder / "later"))
                raise InputError(
                    f"cannot replace {error.filename} ({error.strerror}), so the new results are in {waiting}. "
                    "If another program has it open, close it and repeat the command"
                ) from error
            display.say(f"Moved earlier results to {earlier}")
        _move(names, staged, self.folder)

    def _written(self) -> Collection[str]:
        """The last report's files. If their list is damaged, or was left behind by a copy, the report tells them."""
        manifest = self.folder / _PRIVATE / _MANIFEST
        with suppress(FileNotFoundError, InputError):
            return from_json(Manifest, manifest.read_bytes()).files
        from ...reports.folder import files_in

        found = files_in(self.folder)
        return {*found, *_REPORT_FILES, "errors.log"} if found or manifest.exists() else ()


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    """If one file cannot be moved, or at Ctrl-C, those before it move back."""
    with ExitStack() as undo:
        for name in names:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).replace(target / name)
            undo.callback((target / name).replace, source / name)
        undo.pop_all()
