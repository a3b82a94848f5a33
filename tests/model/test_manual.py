import re
from pathlib import Path


def test_the_python_examples_run(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "predictions.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names := {})
    assert names["fit"].top_n(1, ["eve"]).cols.tolist() == ["cake"]
    scores = names["search"].cv_results_["mean_test_score"]
    assert len(set(scores)) == 2  # each penalty reached its fits
    assert names["search"].best_estimator_.fit_.params["penalty"] == [1.0, 10.0][scores.argmax()]
