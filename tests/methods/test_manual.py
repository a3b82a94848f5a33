import doctest
import re
from dataclasses import fields
from pathlib import Path

import pytest
from mcbench import methods as m
from mcbench.methods import METHODS

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["api.md", "../README.md"])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)), names := {})
    assert names["fit"].status == "optimal"


def test_the_example_of_intervals_runs():
    exec(re.findall(r"```python\n(.*?)```", (DOCS / "bayes.md").read_text("utf-8"), re.DOTALL)[0], names := {})
    assert (names["high"] - names["low"] > 2 * 1.645 * names["deviations"]).all()


def test_every_method_is_listed():
    page = (DOCS / "methods.md").read_text("utf-8")
    assert [name for name, method in METHODS.items() if f"| `{name}` | `{method.__name__}` |" not in page] == []


@pytest.mark.parametrize("estimator", [*m.METHODS.values(), m.CustomWeights])
def test_help_gives_the_objective_each_parameter_and_an_example_that_runs(estimator):
    text = estimator.__doc__
    assert "Objective:\n    minimise" in text
    assert set(re.findall(r"^    (\w+): ", text, re.MULTILINE)) == {field.name for field in fields(estimator)}
    assert f"{estimator.__name__}(" in text.partition("Example:")[2]
    example = doctest.DocTestParser().get_doctest(text, {}, estimator.__name__, None, 0)
    assert doctest.DocTestRunner().run(example).failed == 0
