"""An option that is given takes effect or is refused."""

import pytest
from mcbench.bench.comparison.schedule import Schedule
from mcbench.bench.studies.papers.blocks import TwoBlocks
from mcbench.methods import Fit
from mcbench.reports.studies import Study


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("dataset.folds=5", "dataset.folds has no effect: it is for dataset.split=kfold"),
        ("dataset.split=kfold dataset.test_fraction=0.1", "dataset.test_fraction has no effect"),
        ("dataset=coat dataset.test_fraction=0.1", "dataset.split=official decides"),
        ("dataset.test_path=test.csv dataset.test_fraction=0.1", "test_path gives the test set"),
        ("datasets=[cigar,college] dataset.folds=3", "dataset.folds has no effect"),
        ("dataset=synthetic dataset.skew=1", "dataset.sampling=skewed"),
        ("dataset=synthetic_skewed dataset.block=0.1", "dataset.sampling=two_blocks"),
        ("dataset=ml100k dataset.path=copy.zip dataset.url=mirror", "dataset.url has no effect"),
        ("dataset=cigar datasets=[college]", "datasets has no effect"),
        ("method=mean methods=[trace]", "methods has no effect"),
        ("methods=[mean,onebit_trace] method.gamma=2", "method.gamma has no effect"),
        ("dataset.path=other.csv", "dataset.path is given twice"),
        ("experiment=rates_short method=probe", "method has no effect: this experiment's studies"),
        ("experiment=two_blocks methods=[probe]", "methods has no effect: this experiment's studies"),
        ("experiment=roots repeats=3", "repeats has no effect"),
        ("experiment=roots datasets=[cigar]", "datasets has no effect"),
        ("experiment=roots studies.root=null", "did you mean roots"),
        ("experiment=tenfold method=mean", "dataset.folds has no effect"),
        ("task=fit methods=[trace,max]", "takes one method"),
        ("task=fit experiment=full dataset=cigar", "takes one method"),
        ("task=fit experiment=roots", "only task=compare runs its studies"),
        ("task=fit repeats=3", "repeats has no effect: task=fit"),
        ("task=fit store=kept", "store has no effect"),
        ("task=fit hydra/launcher=joblib", "hydra/launcher has no effect"),
        ("task=fill dataset.split=kfold", "does not split"),
        ("task=top task.model=out methods=[trace]", "fitted already"),
        ("task=top task.model=out seed=1", "fitted already"),
        ("task=check method=mean dataset=cigar", "dataset has no effect"),
        ("task=report method=trace", "method has no effect"),
        ("task=report experiment=tenfold", "experiment has no effect"),
    ],
)
def test_an_option_with_no_effect_is_refused(bench, workspace, arguments, words):
    (workspace / "mine/experiment/tenfold.yaml").write_text("# @package _global_\ndataset: {folds: 10}\n")
    done = bench(*arguments.split())
    assert (done.status, words in done.err) == (2, True), done.err
    assert not done.folder.exists()


def test_an_option_may_matter_at_only_some_points_of_a_sweep(bench):
    done = bench("-m", "method=mean", "dataset.split=random,kfold", "dataset.folds=2")
    assert [data.split for data in done.report.datasets] == ["random, 20% for test", "2 folds"]


def test_a_task_takes_a_list_of_one_method_with_its_options(bench):
    done = bench("task=fit", "methods=[offsets]", "method.offset_penalty=7")
    fit = Fit.load(done.folder / "model.npz")
    assert (fit.method, fit.params["offset_penalty"]) == ("offsets", pytest.approx(7))
    checked = bench("task=check", "methods=[probe]", "method.shift=10")
    assert "FAILED  is_no_worse_than_a_constant" in (checked.folder / "check.txt").read_text()


def test_a_fit_leaves_out_the_test_file(bench, workspace):
    (workspace / "test.csv").write_text("user,item,rating\nnew,i1,5\nnew,i2,5\nu1,fresh,5\n")
    done = bench("task=fit", "method=mean", "dataset.test_path=test.csv")
    fit = Fit.load(done.folder / "model.npz")
    assert fit.row_counts.sum() == len((workspace / "ratings.csv").read_text().splitlines()) - 1
    assert "new" not in fit.row_ids


def test_a_rebuilt_report_takes_a_new_title_and_otherwise_keeps_its_own(bench):
    bench("method=mean", "title=First")
    assert bench("task=report").report.title == "First"
    assert bench("task=report", "title=Second").report.title == "Second"


def test_what_does_not_suit_the_data_is_skipped_by_name(bench):
    done = bench("methods=[offsets,probe]", "dataset.threshold=4")
    assert done.report.studies[0].finding == "Not run: method probe on ratings.csv."
    assert "method=probe runs it as a regression" in done.out
    done = bench("method=offsets", "method.loss=logistic", "datasets=[cigar,verbagg]")
    assert done.report.studies[0].finding == "Not run: data set cigar."


def test_a_listed_file_is_named_once(bench):
    assert bench("method=mean", "datasets=[{name:file,path:ratings.csv}]").rows[0]["dataset"] == "ratings.csv"


@pytest.mark.parametrize(
    ("option", "skipped"), [("method.loss=absolute", ["bayes"]), ("method.rank=auto", ["lowrank", "bayes"])]
)
def test_a_default_method_that_refuses_a_shared_option_is_skipped_by_name(bench, monkeypatch, option, skipped):
    planned = []
    monkeypatch.setattr(Schedule, "run", lambda self, _: planned.extend(spec.name for spec in self.methods()) or {})
    done = bench(option)
    assert done.report.studies[0].finding == f"Not run: {'; '.join(f'method {name}' for name in skipped)}."
    assert (len(planned), set(planned) & set(skipped)) == (10 - len(skipped), set())


@pytest.mark.parametrize("arguments", ["method.rank=many", "method.noise=2", "methods=[trace,bayes] method.rank=auto"])
def test_a_shared_option_is_refused_if_no_method_takes_it_or_one_that_was_typed_does_not(bench, arguments):
    done = bench(*arguments.split())
    assert (done.status, arguments.split(".")[1].partition("=")[0] in done.err) == (2, True), done.err


def test_our_studies_say_that_they_are_not_about_the_chosen_method(bench, workspace):
    study = "{_target_: mcbench.bench.studies.papers.blocks.TwoBlocks}"
    (workspace / "mine/experiment/both.yaml").write_text(f"# @package _global_\nstudies: {{blocks: {study}}}\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(TwoBlocks, "run", lambda *_: [Study(title="Blocks", finding="It holds.")])
        done = bench("experiment=both", "method=probe")
    assert done.report.studies[0].finding.startswith("It holds. This study fits estimators of its own")


def test_on_labels_noise_needs_no_loss_beside_it(bench, workspace):
    done = bench("task=fit", "dataset=verbagg", "method=offsets", "method.noise=2")
    assert done.status == 0, done.err
    [fit] = map(Fit.load, workspace.rglob("model.npz"))
    assert (fit.loss, fit.noise) == ("logistic", 2)
