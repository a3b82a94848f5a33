"""Writing a file so that it is whole or absent, whenever its writer dies; and where caches go."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def cache_folder() -> Path:
    """For downloads, parsed data, and kernels that cannot be kept beside their source. It may not be writable."""
    from platformdirs import user_cache_path

    try:
        return Path(os.environ.get("MCBENCH_CACHE") or user_cache_path("mcbench")).expanduser()
    except RuntimeError:  # a user without a home, to whom a container would give the root as one
        return Path("/.cache/mcbench")


def require_writable(folder: Path, what: str) -> None:
    """Create `folder`, and write a byte in it: permissions do not tell of a full disk or a read-only mount."""
    probe = _partial(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe.write_bytes(b"0")
    except OSError as error:
        raise type(error)(f"cannot write in {folder} ({error.strerror or error}); choose another {what}") from error
    finally:
        with suppress(OSError):
            probe.unlink()


def _partial(folder: Path) -> Path:
    return folder / f".{secrets.token_hex(8)}.partial"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it is whole. If anything goes wrong, what was there stays."""
    target = Path(path).resolve()
    if not target.parent.is_dir():
        raise FileNotFoundError(f"cannot write {path}: there is no folder {target.parent}")
    if target.exists() and not target.is_file():
        raise OSError(f"cannot write {path}: it exists, and is not a file")
    partial = _partial(target.parent)
    try:
        with partial.open("xb") as stream:
            if target.exists():
                shutil.copymode(target, partial)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(target)
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror or error}") from error
    finally:
        with suppress(OSError):  # a read-only disk refuses even to remove what is not there
            partial.unlink()
