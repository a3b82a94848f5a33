"""Where the named sets are kept: the user's copies, downloads, and the cache of parsed data."""

import hashlib
import inspect
import json
import logging
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import numpy as np

from ..methods.data.observations import Observations
from ..methods.support.files import cache_folder, replacing, require_writable
from .dataset import Contents
from .download import fetch

_CODE = (Path(__file__).parent, Path(inspect.getfile(Observations)).parents[1])
"""The folders whose code makes parsed data. All of `methods` counts, so that no import can be overlooked."""
_LIBRARIES = ("numpy", "scipy", "numba", "pandas", "pyarrow", "python-calamine")

log = logging.getLogger(__name__)


class NoCopyError(OSError):
    """A named set is not on this machine, and cannot be fetched."""


def data_folder() -> Path:
    """Where the user keeps copies of named sets."""
    return Path(os.environ.get("MCBENCH_DATA") or cache_folder()).expanduser().absolute()


def find(names: Sequence[str]) -> Path | None:
    """The first copy by one of these names, in the data folder or else in the cache."""
    paths = (folder / name for folder in (data_folder(), cache_folder()) for name in names)
    return next((path for path in paths if path.exists()), None)


def files_of(copy: Path, patterns: Sequence[str]) -> list[Path]:
    """The files on disk that are read for this copy."""
    return sorted(path for pattern in patterns for path in copy.rglob(pattern)) if copy.is_dir() else [copy]


def download(url: str, name: str, known_hash: str | None) -> Path:
    """Into the cache, since the data folder may be shared or read-only."""
    try:
        require_writable(cache_folder(), "folder for MCBENCH_CACHE")
        fetch(url, cache_folder() / name, known_hash)
    except OSError as error:
        raise not_downloaded(url, name, str(error)) from None
    return cache_folder() / name


def not_downloaded(url: str, name: str, cause: str) -> NoCopyError:
    """The error for a failed download, with what the user can do instead."""
    return NoCopyError(
        f"cannot download {name}: {cause}. Get {url} and save it as {data_folder() / name}, "
        "or set MCBENCH_DATA to the folder that holds it"
    )


def cached(name: str, files: Sequence[Path], timed: bool, parse: Callable[[], Contents]) -> Contents:
    """What `parse` returns, stored under a key of the files' bytes and of the code and libraries that read them."""
    entry = cache_folder() / "parsed" / f"{name}{'.timed' * timed}.npz"
    key = _key(files)
    with suppress(Exception):  # a damaged entry is made again, whichever of many errors its damage gives
        if contents := _load(entry, key):
            return contents
    contents = parse()
    try:
        _save(entry, key, contents)
    except OSError as error:
        log.warning("The parsed data is not cached: %s", error)
    return contents


def _key(files: Sequence[Path]) -> str:
    digest = hashlib.sha256(repr([metadata.version(name) for name in _LIBRARIES]).encode())
    for path in (*files, *(source for folder in _CODE for source in sorted(folder.rglob("*.py")))):
        with path.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return digest.hexdigest()


def _load(entry: Path, key: str) -> Contents | None:
    with entry.open("rb") as stream, np.load(stream) as stored:
        if stored["key"].item() != key:
            return None
        row_ids, details = stored["row_ids"], json.loads(stored["details"].item())
        rows = np.repeat(np.arange(len(row_ids), dtype=np.int32), stored["row_counts"])
        observations = Observations.from_codes(
            rows, stored["cols"], stored["values"], row_ids, stored["col_ids"], copy=False
        )
        return Contents(
            observations=observations,
            times=stored.get("times"),
            test_sets={name: stored[f"test_{name}"] for name in details["test_sets"]},
            notes=tuple(details["notes"]),
            fingerprint=details["fingerprint"],
        )


def _save(entry: Path, key: str, contents: Contents) -> None:
    observations = contents.observations
    narrow = observations.values.astype(np.float16)
    details = {"notes": contents.notes, "fingerprint": contents.fingerprint, "test_sets": list(contents.test_sets)}
    arrays = {
        "key": np.array(key),
        "details": np.array(json.dumps(details)),
        "row_ids": observations.row_ids,
        "col_ids": observations.col_ids,
        "row_counts": observations.row_counts,
        "cols": observations.col_codes.astype(np.min_scalar_type(observations.shape[1])),
        "values": narrow if np.array_equal(narrow, observations.values) else observations.values,
        **({} if contents.times is None else {"times": contents.times}),
        **{f"test_{name}": masks for name, masks in contents.test_sets.items()},
    }
    entry.parent.mkdir(parents=True, exist_ok=True)
    with replacing(entry) as stream:
        np.savez(stream, allow_pickle=False, **arrays)
