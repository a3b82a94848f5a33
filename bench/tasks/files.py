"""Putting a task's file in the output folder without losing what is there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from ..comparison.job import Job


@contextmanager
def writing(job: Job, name: str) -> Iterator[Path]:
    """A path to write to. Only once that has succeeded does the file take its `name`, and an earlier one move aside."""
    with TemporaryDirectory(dir=job.output, prefix=".") as folder:
        try:
            yield (staged := Path(folder, name))
        except OSError as error:
            raise type(error)(str(error).replace(str(staged), str(job.output / name))) from error
        staged.replace(job.file(name))
