"""Each workload's CPU time, in turns with the same workload on the reference revision; and what users wait for."""

from functools import partial

import pytest

from .baseline import RENEW, Baseline
from .revisions import Worker, check_out, has_history, library_at
from .verdicts import Ratio, Verdict
from .workloads import WAITS, WORKLOADS

PAIRS, WAIT_PAIRS = 17, 9
OURS, REFERENCE = Worker(), Worker()


@pytest.fixture(scope="module")
def reference_folder(request):
    revision = request.config.getoption("against")
    pinned = Baseline.load().reference
    try:
        return check_out(library_at(revision) if revision else pinned)
    except ValueError as error:
        if revision:
            pytest.exit(f"cannot compare with {revision}: {error}", pytest.ExitCode.USAGE_ERROR)
        if not has_history():
            pytest.skip("inconclusive: the reference revision is not in this copy; clone with the whole history")
        pytest.exit(f"no commit holds the baseline's revision ({error}); run `{RENEW}`", pytest.ExitCode.USAGE_ERROR)


@pytest.fixture(scope="module", autouse=True)
def workers(reference_folder):
    with OURS.start(), REFERENCE.start(reference_folder):
        yield


@pytest.mark.benchmark(timer=OURS.clock)
@pytest.mark.parametrize("name", WORKLOADS)
def test_speed(name, benchmark, record_property):
    for worker in (OURS, REFERENCE):  # untimed: this makes the data and compiles
        worker.run(name)
    theirs = []
    benchmark.pedantic(partial(OURS.run, name), setup=lambda: theirs.append(REFERENCE.run(name)), rounds=PAIRS)
    ratio = Ratio.of(benchmark.stats.stats.data, theirs)
    benchmark.extra_info.update(ratio=ratio.median, low=ratio.low, high=ratio.high, verdict=ratio.verdict)
    _judge(name, ratio, record_property)


@pytest.mark.parametrize("name", WAITS)
def test_wait(name, record_property):
    _, *pairs = [[OURS.run(f"{name}.{side}") for side in (0, 1)] for _ in range(1 + WAIT_PAIRS)]
    _judge(f"wait {name}", Ratio.of(*zip(*pairs, strict=True), limit=WAITS[name][2]), record_property)


def _judge(name, ratio, record_property):
    record_property("finding", f"{name:17} {ratio}")
    if ratio.verdict is Verdict.FAIL:
        pytest.fail(str(ratio), False)
    if ratio.verdict is Verdict.INCONCLUSIVE:
        pytest.skip(str(ratio))
