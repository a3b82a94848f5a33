import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from mcbench.methods import Observations, Offsets, TraceNorm
from mcbench.methods.sklearn import CompletionClassifier, CompletionImputer, CompletionRegressor
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

FOLDS = KFold(3, shuffle=True, random_state=0)


@pytest.fixture
def table(matrix):
    rows, cols = np.nonzero(~np.isnan(matrix))
    return pd.DataFrame({"user": [f"u{row}" for row in rows], "item": 2**60 + cols}), matrix[rows, cols]


def test_the_library_imports_nothing_that_it_does_not_need():
    code = "import sys; from mcbench.methods import LocalMax; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = set(
        subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    )
    assert "numba" in loaded
    assert not loaded & {"hydra", "omegaconf", "matplotlib", "seaborn", "sklearn", "pandas", "duckdb"}


def test_grid_search_finds_the_penalty(table):
    estimator = CompletionRegressor(TraceNorm(rank=4))
    search = GridSearchCV(estimator, {"method__penalty": [1e5, 30.0]}, cv=FOLDS, error_score="raise").fit(*table)
    assert search.best_params_ == {"method__penalty": 30.0}
    assert search.best_score_ > 0.7
    assert estimator.method.penalty is None
    pairs, values = table
    direct = TraceNorm(rank=4, penalty=30.0).fit(Observations(pairs.user, pairs.item, values))
    assert np.array_equal(pickle.loads(pickle.dumps(search)).predict(pairs), direct.predict(pairs.user, pairs.item))


def test_grid_search_over_methods(table, method):
    search = GridSearchCV(CompletionRegressor(), {"method": [Offsets(), method]}, cv=FOLDS, error_score="raise")
    assert search.fit(table[0].to_numpy().tolist(), table[1]).best_params_ == {"method": method}


def test_parameters_of_the_default_method_can_be_set_and_are_checked():
    assert clone(CompletionRegressor().set_params(method__rank=3)).get_params()["method__rank"] == 3
    with pytest.raises(ValueError, match="method__rnak"):
        CompletionRegressor().set_params(method__rnak=3)
    with pytest.raises(ValueError, match="rank must be"):
        CompletionRegressor().set_params(method__rank=0)
    with pytest.raises(NotFittedError):
        CompletionRegressor().predict([[1, 2]])
    with pytest.raises(ValueError, match="two columns"):
        CompletionRegressor().fit(np.ones((4, 3)), np.ones(4))


def test_the_classifier_answers_in_the_given_classes(table):
    pairs, labels = table[0], np.where(table[1] > 3, "like", "dislike")
    estimator = CompletionClassifier(TraceNorm(loss="logistic", rank=4))
    grid = {"method__penalty": [1e5, 40.0]}
    search = GridSearchCV(estimator, grid, cv=FOLDS, scoring="neg_log_loss", error_score="raise").fit(pairs, labels)
    assert search.best_params_ == {"method__penalty": 40.0}
    assert np.mean(search.predict(pairs) == labels) > 0.85
    assert np.array_equal(search.classes_[search.predict_proba(pairs).argmax(axis=1)], search.predict(pairs))
    assert not hasattr(estimator.set_params(method__loss="hinge"), "predict_proba")
    with pytest.raises(ValueError, match="two classes"):
        estimator.fit(*table)
    with pytest.raises(ValueError, match="has a missing label"):
        estimator.fit(pairs, pd.Series(labels).mask(np.arange(len(labels)) == 3))


def test_the_imputer_folds_new_rows_in(method, matrix, truth):
    imputer, new, blank = CompletionImputer(method).fit(matrix[:45]), matrix[45:], np.isnan(matrix[45:])
    filled, means = imputer.transform(new), SimpleImputer().fit(matrix[:45]).transform(new)
    assert np.array_equal(filled[~blank], new[~blank])
    assert np.std((filled - truth[45:])[blank]) < 0.4 * np.std((means - truth[45:])[blank])
    np.testing.assert_allclose(imputer.transform(new[3:4]), filled[3:4], atol=5e-3)
    np.testing.assert_allclose(imputer.transform(new[:1] * np.nan)[0], imputer.fit_.mean + imputer.fit_.col_offsets)


def test_the_imputer_in_a_searched_pipeline(matrix, truth):
    frame = pd.DataFrame(matrix[:, 1:]).rename(columns="q{}".format)
    pipeline = make_pipeline(StandardScaler(), CompletionImputer(TraceNorm(rank=4)), Ridge())
    grid = {"completionimputer__method__penalty": [1e5, 30.0]}
    search = GridSearchCV(pipeline.set_output(transform="pandas"), grid, cv=FOLDS, error_score="raise")
    assert search.fit(frame, truth[:, 0]).best_params_ == {"completionimputer__method__penalty": 30.0}
    assert list(search.best_estimator_[:-1].transform(frame).columns) == list(frame.columns)


def test_the_imputer_passes_scikit_learns_own_checks():
    results = check_estimator(CompletionImputer(TraceNorm(penalty=5.0, rank=2)), on_fail=None, on_skip=None)
    assert len(results) > 30
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []
