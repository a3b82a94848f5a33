"""The cores and memory that a container or a scheduler grants, which may be far less than the machine has."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")

_MEMORY_FILES = (("memory.max", "memory.current", ""), ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"))
"""In cgroups v2 and v1: the limit, the usage, and the prefix of the keys in memory.stat that count subgroups too."""


def count_in(variable: str) -> float:
    """The positive whole number that an environment variable holds or starts its list with, or else infinity."""
    with suppress(ValueError):
        if (count := int(os.environ.get(variable, "").partition(",")[0])) > 0:
            return count
    return math.inf


def _groups(controller: str) -> Iterator[Path]:
    """The folders of this process's control group and of those above it. A limit in any of them applies.

    A container may see its own group at the top, and then the deeper folders do not exist.
    """
    with suppress(OSError):
        for line in MEMBERSHIP.read_text("utf-8", "surrogateescape").splitlines():
            _, controllers, name = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                top, group = CGROUPS / (controllers and controller), PurePosixPath(name.lstrip("/"))
                yield from (top / part for part in (group, *group.parents))


def _words(folder: Path, *names: str) -> list[str]:
    return [word for name in names for word in (folder / name).read_text("ascii").split()]


@cache
def cpu_quota() -> float:
    """The cores' worth of time that the control groups allow, or infinity."""
    least = math.inf
    for folder in _groups("cpu"):
        for names in (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us")):
            with suppress(OSError, ValueError):  # no limit is "max" in v2, and -1 in v1
                quota, period = map(int, _words(folder, *names))
                least = min(least, quota / period) if quota > 0 else least
    return least


@cache
def memory_limits() -> list[tuple[int, Path, str]]:
    """For each control group that has a limit: its bytes, the file with its usage, and the prefix of its statistics."""
    found = []
    for folder in _groups("memory"):
        for limit_file, usage_file, prefix in _MEMORY_FILES:
            with suppress(OSError, ValueError):  # no limit is "max" in v2, and nearly 2**63 in v1
                if (limit := int((folder / limit_file).read_bytes())) < 2**62:
                    found.append((limit, folder / usage_file, prefix))
    return found


def memory_left() -> float:
    """The bytes that this process can take before its control group or Slurm kills it, or infinity."""
    least = _left_by_slurm()
    for limit, usage, prefix in memory_limits():
        with suppress(OSError):
            least = min(least, limit - int(usage.read_bytes()) + _cached_files(usage.parent, prefix))
    return max(least, 0)


def _cached_files(folder: Path, prefix: str) -> int:
    """Files that were read or written count as usage, but the system drops them before it kills anyone."""
    with suppress(OSError):
        words = _words(folder, "memory.stat")
        stat = dict(zip(words[::2], words[1::2], strict=True))
        return sum(int(stat.get(prefix + key, 0)) for key in ("active_file", "inactive_file"))
    return 0


def _left_by_slurm() -> float:
    """Where Slurm uses no control groups, it watches the job's resident memory. It counts in MiB."""
    import psutil

    granted = min(count_in("SLURM_MEM_PER_NODE"), count_in("SLURM_MEM_PER_CPU") * count_in("SLURM_CPUS_ON_NODE"))
    return granted * 2**20 - psutil.Process().memory_info().rss if granted < math.inf else math.inf
