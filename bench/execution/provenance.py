"""The software and hardware that a result came from."""

import json
import os
import platform
import subprocess
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from ...methods.support.threads import usable_cores
from ...reports.records import Provenance

LIBRARIES = ("mcbench", "numpy", "scipy", "numba", "llvmlite", "pandas", "hydra-core", "seaborn")


@cache
def environment() -> Provenance:
    """This process's share of a provenance record; the run adds its command, seeds and configuration."""
    versions = {"python": platform.python_version()} | {name: metadata.version(name) for name in LIBRARIES}
    return Provenance(commit=_commit(), platform=platform.platform(), cpu=_cpu(), versions=versions)


def _cpu() -> str:
    from llvmlite.binding import get_host_cpu_name

    name = platform.processor() or platform.machine()
    with suppress(OSError, StopIteration), open("/proc/cpuinfo") as lines:
        name = next(line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return f"{name} ({os.environ.get('NUMBA_CPU_NAME') or get_host_cpu_name()}), {usable_cores()} cores"


def _commit() -> str:
    """The checkout's commit, or the one that pip installed from. A plain wheel records none."""
    checkout = Path(__file__).resolve().parents[2]
    if (checkout / ".git").exists():
        command = ["git", "--no-optional-locks", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        with suppress(OSError):
            return subprocess.run(command, cwd=checkout, capture_output=True, text=True).stdout.strip()
    origin = json.loads(metadata.distribution("mcbench").read_text("direct_url.json") or "{}")
    return str(origin.get("vcs_info", {}).get("commit_id", ""))
