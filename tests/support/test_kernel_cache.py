"""The disk cache of kernels. Each call of `fresh` stands for a new process."""

import errno
import os

import numpy as np
import pytest
from mcbench.methods.kernels import cache
from mcbench.methods.kernels.jit import kernel
from numba.core import codegen, config


def twice(values):
    return 2 * values[0]


def fresh(dtype=float):
    """Whether the kernel was loaded from the disk. Either way it must work."""
    compiled = kernel(twice)
    assert compiled(np.full(1, 21, dtype)) == 42
    return bool(compiled.stats.cache_hits)


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    """The folder of the kernels' source, as far as the cache knows."""
    monkeypatch.setattr(config, "CACHE_DIR", "")
    monkeypatch.setattr(cache, "_HERE", tmp_path / "installed")
    monkeypatch.setattr(cache.KernelCache, "_warned", False)
    monkeypatch.setenv("MCBENCH_CACHE", str(tmp_path / "home"))
    return tmp_path / "installed"


@pytest.mark.parametrize("damage", [lambda _: b"", lambda whole: whole[:900] + bytes(200) + whole[1100:]])
def test_a_damaged_file_is_replaced(installed, damage):
    assert [fresh(), fresh()] == [False, True]
    (file,) = installed.glob("__pycache__/*")
    file.write_bytes(damage(file.read_bytes()))
    assert [fresh(), fresh()] == [False, True]


def test_each_cpu_type_and_source_has_a_file_of_its_own(installed, monkeypatch):
    fresh()
    assert not fresh(np.int32)
    for owner, name, other in (codegen.JITCPUCodegen, "magic_tuple", lambda _: "a CPU"), (cache, "_SOURCES", "edited"):
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, other)
            assert [fresh(), fresh()] == [False, True]
    assert fresh()
    assert len(list(installed.glob("__pycache__/*"))) == 4


def test_an_install_that_cannot_be_written_uses_the_users_cache(installed, tmp_path):
    installed.touch()
    assert [fresh(), fresh()] == [False, True]
    assert list(tmp_path.glob("home/kernels/*"))


def test_numbas_variable_names_the_only_folder(tmp_path, monkeypatch):
    fresh()
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path / "chosen"))
    assert [fresh(), fresh()] == [False, True]


def test_a_full_disk_costs_one_warning_and_what_was_cached_still_loads(tmp_path, monkeypatch, caplog):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    fresh()
    monkeypatch.setattr(os, "fsync", full)
    assert [fresh(), fresh(np.int32), fresh(np.int32)] == [True, False, False]
    assert caplog.text.count("No space left on device") == 1
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) == 1
