import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from mcbench.bench.execution.context import Context
from mcbench.bench.execution.store import Entry, Store
from mcbench.methods.support.threads import default_threads, usable_cores
from mcbench.reports.records import Provenance

# Our solver, a plug-in, a study, and a sweep, with an output folder that Hydra's grammar would choke on.
SWEEP = ("-m", "+experiment=roots", "methods=[max,probe]", "method.rank=2", "method.penalty=5", "seed=0,1,2,3")
OUTPUT = "spread, (é)"


def assert_same_as_serial(bench, spread, fits):
    assert spread.status == 0, spread.out + spread.err
    remote = fits()
    assert [(fit["threads"], fit["blas"]) for fit in remote] == [(1, 1)] * 4
    serial = bench(*SWEEP)
    assert len(serial.scores) == 16
    assert spread.scores == serial.scores
    assert spread.report.studies == serial.report.studies
    assert [study.title for study in serial.report.studies] == [f"Roots (seed={seed})" for seed in range(4)]
    return remote


def test_joblib_gives_the_serial_results_within_the_thread_budget(bench, fits):
    spread = bench(*SWEEP, "hydra/launcher=joblib", output=OUTPUT)
    remote = assert_same_as_serial(bench, spread, fits)
    assert usable_cores() == 1 or os.getpid() not in {fit["pid"] for fit in remote}
    assert "Launching" not in bench(*SWEEP, "hydra/launcher=joblib", output=OUTPUT).out


def test_a_crash_under_a_launcher_is_recorded(bench):
    done = bench("method=probe", "method.fault=raise", "hydra/launcher=joblib", "hydra.launcher.n_jobs=1")
    assert done.status == 1
    assert [row["status"] == "crashed" for row in done.rows] == [False, False, True]
    assert f"with {default_threads()} thread" in done.out


@pytest.mark.integration
def test_submitit_gives_the_serial_results(bench, fits):
    spread = bench(*SWEEP, "hydra/launcher=submitit_local", output=OUTPUT)
    assert os.getpid() not in {fit["pid"] for fit in assert_same_as_serial(bench, spread, fits)}
    assert len(list(spread.folder.glob(".mcbench/jobs/*/.submitit/*/*_result.pkl"))) <= usable_cores() + 2


@pytest.mark.integration
@pytest.mark.parametrize("launcher", ["submitit_local", "joblib hydra.launcher.n_jobs=2"])
def test_a_killed_worker_is_the_failure_of_its_unit_alone(undrawn_bench, launcher):
    arguments = "+experiment=roots", "studies.roots.numbers=[1,13,4,9,16,25]", "threads=1"
    done = undrawn_bench(*arguments, *f"hydra/launcher={launcher}".split())
    assert done.status == 1
    assert "1 of 6 units crashed; root of 13" in done.report.studies[0].finding


@pytest.mark.integration
@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_an_interrupt_cancels_submitits_jobs(workspace, fits):
    (workspace / "mine/hang").touch()
    arguments = "-cd mine method=probe seed=2 dataset=file dataset.path=ratings.csv hydra/launcher=submitit_local"
    with subprocess.Popen([sys.executable, "-m", "bench", *arguments.split()]) as process:
        try:
            while not fits() and process.poll() is None:
                time.sleep(0.1)
            started = psutil.Process(process.pid).children(recursive=True)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
            alive = psutil.wait_procs(started, timeout=10)[1]
            assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []
        finally:
            (workspace / "mine/hang").unlink()


RAY_DRIVER = """
import os, sys
from ray.cluster_utils import Cluster
from mcbench.bench.cli import run

cluster = Cluster()
try:
    for node in ("head", "worker"):
        os.environ["PROBE_NODE"] = node
        head = dict(include_dashboard=False) if node == "head" else {}
        cluster.add_node(num_cpus=1, node_ip_address="127.0.0.1", object_store_memory=80_000_000, **head)
    cluster.wait_for_nodes()
    status = run([*sys.argv[1:], f"hydra.launcher.ray.init.address='{cluster.address}'"])
finally:
    import ray
    ray.shutdown()
    cluster.shutdown()
sys.exit(status)
"""


@pytest.mark.integration
def test_a_two_node_ray_cluster_gives_the_serial_results(bench, fits):
    arguments = ["-cd", "mine", "dataset=file", "dataset.path=ratings.csv", f"output={OUTPUT}", "hydra/launcher=ray"]
    arguments.append("ranking=false")  # as the fixture has it
    with tempfile.TemporaryDirectory() as home:  # short, as Ray puts its sockets there
        # Without this file Ray asks the cloud providers' metadata addresses where it is, even with usage stats off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        environment = os.environ | {
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_USAGE_STATS_REPORT_URL": "",  # or Ray would report that its reports are off
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # loopback, and no search for a route to the outside
        }
        subprocess.run([sys.executable, "-c", RAY_DRIVER, *arguments, *SWEEP], env=environment, check=True)
    remote = assert_same_as_serial(bench, bench("task=report", output=OUTPUT), fits)
    assert {fit["node"] for fit in remote} == {"head", "worker"}


@dataclass(frozen=True)
class Answer:
    label = "answer"

    def run(self, threads: int) -> int:
        return 42


def test_results_from_a_worker_with_its_own_disk_are_stored_and_fresh_launches_them_again(tmp_path):
    launched = []

    def launch(items):
        launched.extend(items)
        return [Entry(label=item.label, origin=item.origin, seconds=1, value="[7]") for item in items]

    fixed = {"seed": 0, "threads": 1, "catalog": None, "store": Store(tmp_path), "origin": Provenance()}
    for fresh, launches in ((False, 1), (False, 1), (True, 2)):
        assert Context(**fixed, fresh=fresh, launcher=SimpleNamespace(launch=launch)).run([Answer()]) == [7]
        assert len(launched) == launches
