"""Units of work, and how one is carried out in whichever process it lands."""

import os
import pickle
import sys
import time
import traceback
import typing
from dataclasses import dataclass, field, replace
from functools import cache
from types import GenericAlias
from typing import Any, Protocol

from pydantic import ConfigDict, TypeAdapter
from threadpoolctl import threadpool_limits

from ...methods.support.errors import InputError
from ...methods.support.threads import thread_limit
from ...reports.records import Provenance
from .provenance import environment
from .store import Entry, Store

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")


class Unit[R](Protocol):
    """A frozen dataclass whose fields decide its result. The annotation of `run` says how to store that result."""

    @property
    def label(self) -> str: ...

    def run(self, threads: int) -> R: ...


@dataclass(frozen=True, kw_only=True)
class Failure:
    """Why a unit has no result. It is never stored, so the next run tries again."""

    label: str
    cause: str
    trace: str = ""
    is_refusal: bool = False
    """Whether the user's input was at fault."""

    @classmethod
    def of(cls, label: str, error: BaseException) -> Failure:
        """With the exception's one-line cause, and its traceback."""
        cause = " ".join(f"{type(error).__name__}: {error}".split())
        trace = "".join(traceback.format_exception(error))
        return cls(label=label, cause=cause, trace=trace, is_refusal=isinstance(error, InputError))


@cache
def codec(kind: Any) -> TypeAdapter[tuple[Any]]:
    """Reads and writes the results of one class of unit, each inside a tuple that hands down the treatment of NaN."""
    wrapped: Any = GenericAlias(tuple, typing.get_type_hints(kind.run)["return"])
    return TypeAdapter(wrapped, config=ConfigDict(ser_json_inf_nan="constants"))


@dataclass(frozen=True, kw_only=True)
class WorkItem:
    """A unit with all that another process needs to run and store it."""

    key: str
    label: str
    pickled_unit: bytes
    """Unpickled late: a plug-in's classes can be imported only once its folder is on the path."""
    foreign: bool
    """Whether it runs other people's code, and so belongs in a `Worker`."""
    threads: int
    store: Store
    origin: Provenance
    plugin_folders: tuple[str, ...]
    working_folder: str = field(default_factory=os.getcwd)
    variables: dict[str, str] = field(
        default_factory=lambda: {name: value for name, value in os.environ.items() if name.startswith("MCBENCH_")}
    )

    def run(self) -> Entry | Failure:
        """Carry out the unit in this process, and store its result."""
        started = time.perf_counter()
        try:
            unit = pickle.loads(self.pickled_unit)
            with threadpool_limits(self.threads), thread_limit(self.threads):
                value = codec(unit.__class__).dump_json((unit.run(self.threads),)).decode()
        except (Exception, SystemExit) as error:
            return Failure.of(self.label, error)
        here = environment()
        origin = replace(self.origin, platform=here.platform, cpu=here.cpu, versions=here.versions)
        entry = Entry(label=self.label, origin=origin, seconds=time.perf_counter() - started, value=value)
        self.store.put(self.key, entry)
        return entry

    def run_in_worker(self) -> Entry | Failure:
        """Run in a process of its own, which must first see the files and thread budget of the one that asked."""
        os.chdir(self.working_folder)
        sys.path[:0] = [folder for folder in self.plugin_folders if folder not in sys.path]
        os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(self.threads)))  # for libraries not yet loaded
        os.environ.update(self.variables)
        return self.run()
