"""Cores and memory under a container's or a scheduler's limits, from made-up control groups."""

import os
import threading

import pytest
from mcbench.methods.support import limits
from mcbench.methods.support.memory import TooLargeError, require_memory
from mcbench.methods.support.threads import ThreadPool, default_threads, thread_limit, usable_cores

MB = 10**6


@pytest.fixture(autouse=True)
def groups(tmp_path, monkeypatch):
    """A machine of 64 cores with no limits, and a function that puts this process into control groups."""
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    monkeypatch.setattr(limits, "CGROUPS", tmp_path)
    monkeypatch.setattr(limits, "MEMBERSHIP", tmp_path / "membership")
    for name in [name for name in os.environ if name.startswith("SLURM_") or name.endswith("_NUM_THREADS")]:
        monkeypatch.delenv(name)

    def join(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        forget()

    def forget():
        limits.cpu_quota.cache_clear()
        limits.memory_limits.cache_clear()

    forget()
    yield join
    forget()


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "10000 100000"}, 1),
        ("0::/job/step", {"job/cpu.max": "400000 100000", "job/step/cpu.max": "800000 100000"}, 4),
        ("0::/job", {"other/cpu.max": "100000 100000"}, 64),
        ("3:cpu,cpuacct:/docker/1f", {"cpu/cpu.cfs_quota_us": 200000, "cpu/cpu.cfs_period_us": 100000}, 2),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000}, 64),
    ],
)
def test_cores_are_the_tightest_quota_of_the_group_and_its_parents(groups, membership, files, cores):
    groups(membership, files)
    assert usable_cores() == ThreadPool(None).size == ThreadPool(100).size == cores


@pytest.mark.parametrize(
    ("variables", "unasked", "asked_for_8"),
    [
        ({"SLURM_CPUS_PER_TASK": "4"}, 4, 4),
        ({"OMP_NUM_THREADS": "3,1"}, 3, 8),
        ({"OMP_NUM_THREADS": "5", "NUMBA_NUM_THREADS": "2"}, 2, 8),
        ({"OMP_NUM_THREADS": "100"}, 64, 8),
        ({"OMP_NUM_THREADS": "", "NUMBA_NUM_THREADS": "0", "SLURM_CPUS_PER_TASK": "many"}, 64, 8),
    ],
)
def test_the_environment_sets_the_default_and_slurm_the_most(monkeypatch, variables, unasked, asked_for_8):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert (ThreadPool(None).size, ThreadPool(8).size) == (unasked, asked_for_8)


def test_a_limit_holds_for_its_block_and_is_shared_among_a_pools_items():
    both = threading.Barrier(2, timeout=60)
    with thread_limit(6), thread_limit(None):
        assert ThreadPool(None).map(lambda _: (both.wait(), default_threads())[1], range(2)) == [3, 3]
        assert default_threads() == 6
    assert default_threads() == 64


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        (
            "0::/job/step",
            {
                "job/memory.max": 200 * MB,
                "job/memory.current": 190 * MB,
                "job/memory.stat": f"anon {100 * MB}\nactive_file {30 * MB}\ninactive_file {60 * MB}",
                "job/step/memory.max": "max",
                "job/step/memory.current": 190 * MB,
            },
        ),
        (
            "4:memory:/docker/1f\n0::/",
            {
                "memory/memory.limit_in_bytes": 200 * MB,
                "memory/memory.usage_in_bytes": 150 * MB,
                "memory/memory.stat": f"inactive_file 0\ntotal_inactive_file {50 * MB}",
            },
        ),
    ],
)
def test_memory_is_the_limit_less_what_cannot_be_dropped(groups, membership, files):
    require_memory(101 * MB, "this", "do less")
    groups(membership, files)
    require_memory(99 * MB, "this", "do less")
    with pytest.raises(TooLargeError, match=r"0\.10 GB are available to this container or job; do less"):
        require_memory(101 * MB, "this", "do less")


@pytest.mark.parametrize(
    "variables", [{"SLURM_MEM_PER_NODE": "100000"}, {"SLURM_MEM_PER_CPU": "25000", "SLURM_CPUS_ON_NODE": "4"}]
)
def test_slurms_memory_counts_without_control_groups(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert 90_000 < limits.memory_left() / 2**20 < 100_000
