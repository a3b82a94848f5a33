"""Parsed data is made again after a change to anything that made it."""

import shutil

import pytest
from mcbench.datasets import store
from mcbench.datasets.dataset import Contents
from mcbench.methods import Observations


@pytest.fixture
def parses(tmp_path, monkeypatch):
    """Asks for a set, and says whether it was parsed. The code in the key is a copy, which a test may edit."""
    monkeypatch.setenv("MCBENCH_CACHE", str(tmp_path / "cache"))
    no_caches = shutil.ignore_patterns("__pycache__")
    copies = [shutil.copytree(folder, tmp_path / folder.name, ignore=no_caches) for folder in store._CODE]
    monkeypatch.setattr(store, "_CODE", copies)

    def parses():
        calls = []
        store.cached("set", [], False, lambda: calls.append(1) or Contents(observations=Observations([1], [2], [3])))
        return bool(calls)

    assert [parses(), parses()] == [True, False]
    return parses


def test_an_edit_to_the_code_is_noticed(parses, tmp_path):
    for name in (
        "datasets/parsers",
        "methods/data/ids",
        "methods/data/observations",
        "methods/data/labels",
        "methods/kernels/indexing",
    ):
        path = tmp_path / f"{name}.py"
        path.write_bytes(path.read_bytes() + b"\n")
        assert parses(), name


def test_another_version_of_a_library_is_noticed(parses, monkeypatch):
    installed, upgraded = store.metadata.version, set()
    monkeypatch.setattr(store.metadata, "version", lambda name: "999" if name in upgraded else installed(name))
    for name in ("numpy", "numba", "pandas", "pyarrow", "python-calamine"):
        upgraded.add(name)
        assert parses(), name
