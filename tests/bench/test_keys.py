"""The store's key changes with everything that can change a result."""

import importlib
import shutil
import sys
from importlib import metadata

import pytest
from mcbench.bench.cli.composer import Composer
from mcbench.bench.config.components import Spec
from mcbench.bench.execution import dependencies
from mcbench.bench.execution.keys import Keys
from mcbench.bench.peers.base import Peer


def key(target="probe.Probe"):
    importlib.invalidate_caches()
    return Keys().of(Spec(group="method", name="any", target=target, options={}), 1)


def append(path, line):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        print(line, file=file)


OUTSIDE_THE_CORE = ("cli", "peers", "studies", "tasks", "contract.py", "speed.py", "__init__.py", "__main__.py")
STUDY = "mcbench.bench.studies.papers.blocks.TwoBlocks"


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A copy of our source, from which the keys are made."""
    for folder in ("methods", "datasets", "bench", "reports"):
        shutil.copytree(dependencies.PACKAGE / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(dependencies, "PACKAGE", tmp_path)
    return tmp_path


def changes(file, read):
    before = read()
    assert file.is_file()
    append(file, "# changed")
    return read() != before


def test_every_file_of_our_core_is_in_the_key(package):
    """A file of `bench` is in the core unless this test names it, so one that moves cannot drop out unnoticed."""
    harness = [f for f in package.glob("bench/**/*.py") if f.relative_to(package).parts[1] not in OUTSIDE_THE_CORE]
    core = [*package.glob("methods/**/*.py"), *package.glob("datasets/**/*.py"), *harness]
    keys = {key("mcbench.methods.Mean")}
    for file in [*core, package / "reports/metrics.py"]:
        append(file, "# changed")
        changed = key("mcbench.methods.Mean")
        assert changed not in keys, file
        keys.add(changed)
    assert len(keys) > 100


@pytest.mark.parametrize(
    ("target", "name", "counts"),
    [
        (STUDY, "bench/studies/papers/blocks.py", True),
        (STUDY, "reports/statistics.py", True),
        (STUDY, "reports/schema.py", True),
        (STUDY, "reports/page.py", False),
        ("mcbench.bench.peers.softimpute.SoftImpute", "bench/peers/base.py", True),
        ("mcbench.bench.peers.softimpute.SoftImpute", "bench/peers/softimpute.R", True),
        ("mcbench.methods.Mean", "bench/studies/papers/blocks.py", False),
        ("mcbench.methods.Mean", "bench/peers/base.py", False),
        ("mcbench.methods.Mean", "reports/statistics.py", False),
    ],
)
def test_the_rest_of_our_code_is_in_the_keys_of_what_imports_it(package, target, name, counts):
    assert changes(package / name, lambda: key(target)) == counts


def test_a_methods_code_is_the_library_and_not_the_harness(package):
    """Reports are merged only if this digest agrees."""

    def digest():
        return Keys().source_of(Spec(group="method", name="mean", target="mcbench.methods.Mean", options={}))

    assert changes(package / "methods/solver/solver.py", digest)
    assert not changes(package / "bench/config/components.py", digest)


def test_the_module_path_of_each_built_in_method_says_what_it_is():
    """A peer runs in a child process, and its library's build is in its key."""
    composer = Composer([])
    specs = [composer.lookup("method", name) for name in composer.loader.get_group_options("method")]
    peers = [issubclass(spec.kind, Peer) for spec in specs]
    assert [spec.is_peer for spec in specs] == [spec.is_foreign for spec in specs] == peers
    assert set(peers) == {True, False}


@pytest.mark.parametrize(
    ("library", "ours"),
    [("numpy", True), ("scipy", True), ("numba", True), ("pandas", False), ("python-dateutil", False)],
)
def test_the_versions_of_libraries_are_in_the_key(workspace, monkeypatch, library, ours):
    """The plug-in imports pandas, which requires dateutil."""
    append(workspace / "mine/probe.py", "def later():\n    import os, pandas as pd")
    sys.path.insert(0, str(workspace / "mine"))
    before, version = (key("mcbench.methods.Mean"), key()), metadata.version
    monkeypatch.setattr(metadata, "version", lambda name: "0.1" if name == library else version(name))
    assert (key("mcbench.methods.Mean") != before[0], key() != before[1]) == (ours, True)


@pytest.mark.parametrize("home", ["lab", "site-packages"])
def test_a_plug_ins_key_covers_what_it_imports_from_elsewhere(workspace, monkeypatch, home):
    """In site-packages, `outer` is installed from a folder, and `inner` is copied in."""
    append(workspace / "mine/probe.py", "def later():\n    from outer import deep")
    append(workspace / home / "outer/__init__.py", "")
    append(workspace / home / "outer/deep.py", "import importlib\nimportlib.import_module('inner')")
    append(workspace / home / "inner.py", "import outer")
    if home == "site-packages":
        append(workspace / home / "outer-1.dist-info/METADATA", "Name: outer\nVersion: 1")
        append(workspace / home / "outer-1.dist-info/direct_url.json", "{}")
        providers = {**dependencies._providers(), "outer": ["outer"]}
        monkeypatch.setattr(dependencies, "_providers", lambda: providers)
    sys.path[:0] = [str(workspace / "mine"), str(workspace / home)]
    for name, counts in (("outer/deep.py", True), ("inner.py", True), ("unrelated.py", False)):
        before = key()
        append(workspace / home / name, "CHANGED = True")
        assert (key() != before) == counts, name


def test_another_split_of_the_same_ratings_is_neither_reused_nor_merged(bench, workspace):
    header, *lines = (workspace / "ratings.csv").read_text().splitlines()
    runs = []
    for seed in (0, 1):
        (workspace / "ratings.csv").write_text("\n".join([header, *lines[1 - seed :: 2]]))
        (workspace / "test.csv").write_text("\n".join([header, *lines[seed::2]]))
        arguments = "method=mean", "dataset.test_path=test.csv", "store=shared"
        runs.append(bench(*arguments, output=f"run{seed}"))
    assert runs[0].report.datasets[0].fingerprint == runs[1].report.datasets[0].fingerprint
    assert ": stored" not in runs[1].out
    bench(*arguments, "seed=1", output="run1")
    assert "differ in the data, the split" in bench("task=report", "task.runs=[run0,run1]").err


def test_other_times_are_another_split(bench, workspace):
    header, *lines = (workspace / "ratings.csv").read_text().splitlines()
    scores = []
    for sign in (1, -1):
        timed = (f"{line},{10**9 + sign * number}" for number, line in enumerate(lines))
        (workspace / "ratings.csv").write_text("\n".join([f"{header},timestamp", *timed]))
        scores.append(bench("method=mean", "dataset.split=time").scores)
    assert scores[0] != scores[1]
