"""A refusal is one line and status 2. A bug is a traceback and status 1, whatever the type of its error."""

import pytest
import yaml
from mcbench.bench.comparison import publish
from mcbench.bench.config import components
from mcbench.bench.tasks import predict
from mcbench.datasets.file import FileSource
from mcbench.methods import InputError, Mean

PREDICT = "task=predict method=mean task.pairs=ratings.csv"
PLACES = [
    (Mean, "__init__", "method=mean"),
    (FileSource, "load", "method=mean"),
    (Mean, "fit", "task=fit method=mean"),
    (predict, "read_pairs", PREDICT),
    (publish, "from_json", "task=report task.path=."),
]


def raising(error):
    def broken(*_, **__):
        raise error

    return broken


def assert_crashed(done, last_line):
    assert done.status == 1
    assert done.err.startswith("Traceback")
    assert last_line in done.err.splitlines()[-1]


@pytest.mark.parametrize(("owner", "name", "arguments"), PLACES)
def test_only_an_input_error_is_a_refusal(bench, workspace, monkeypatch, owner, name, arguments):
    (workspace / "report.json").touch()
    monkeypatch.setattr(owner, name, raising(InputError("shapes differ")))
    done = bench(*arguments.split())
    assert (done.status, done.err.count("\n")) == (2, 1)
    assert done.err.endswith("shapes differ\n")

    monkeypatch.setattr(owner, name, raising(ValueError("shapes differ")))
    assert_crashed(bench(*arguments.split()), "ValueError: shapes differ")


def test_a_bug_in_importing_our_own_code_is_a_crash(bench, monkeypatch):
    monkeypatch.setattr(components, "import_module", raising(ValueError("shapes differ")))
    assert_crashed(bench("method=mean"), "ValueError: shapes differ")


def test_a_value_that_we_cannot_write_as_yaml_is_a_crash(bench, monkeypatch):
    monkeypatch.setattr(components.Spec, "resolved", lambda self: {"odd": object()})
    assert_crashed(bench("method=mean"), yaml.representer.RepresenterError.__name__)


def test_a_plug_in_refuses_an_option_with_a_plain_value_error(bench, workspace):
    with open("mine/probe.py", "a") as file:
        print("def picky(shift):\n    raise ValueError('shift is too large')", file=file)
    done = bench("method=probe", "method._target_=probe.picky", "method.shift=9")
    assert (done.status, done.err) == (2, "error: method probe: shift is too large\n")


@pytest.mark.parametrize("argument", ["method=own", "methods=[own]"])
@pytest.mark.parametrize(
    "text", [b"a: [1", b"a: \xe9", b"a: \x01", b"- a", b"defaults: 3", b"defaults: [gone, _self_]", b"a: ${gone}"]
)
def test_a_faulty_config_file_is_refused(bench, workspace, argument, text):
    (workspace / "mine/method/own.yaml").write_bytes(text + b"\n_target_: probe.Probe" * (text != b"- a"))
    done = bench(argument)
    assert (done.status, done.err.count("\n")) == (2, 1), done.err


def test_a_config_file_in_another_encoding_is_named(bench, workspace):
    (workspace / "mine/experiment/latin.yaml").write_bytes(b"title: caf\xe9")
    assert "experiment=latin" in bench("experiment=latin").err


def test_a_key_that_does_not_fit_the_value_before_it_is_named(bench):
    done = bench("methods=[offsets]", "method.tune=[1]", "method.tune.tol=2")
    assert (done.status, "method.tune.tol" in done.err) == (2, True)
