"""The methods as scikit-learn estimators. Needs the extra `mcbench[sklearn]`.

Each takes a `method`, whose parameters are searched as `method__penalty`, `method__rank` and so on.
"""

from contextlib import AbstractContextManager
from dataclasses import fields, replace
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, OneToOneFeatureMixin, RegressorMixin, TransformerMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from .data.observations import Observations
from .estimators.norms import LocalMax, OneBitLocalMax
from .kernels.arrays import Array
from .model.filling import fill, for_matrix
from .model.fit import Fit
from .model.matching import require_same_scale
from .objective.losses import LOSSES
from .support.errors import InputError
from .support.threads import thread_limit

_NESTED = "method__"


class _Adapter(BaseEstimator):  # type: ignore[misc]
    """Methods are frozen, so setting one of their parameters makes a new method."""

    _default: ClassVar[Any] = LocalMax()

    fit_: Fit

    def __init__(self, method: Any = None) -> None:
        self.method = method

    @property
    def _method(self) -> Any:
        return self._default if self.method is None else self.method

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        own = fields(self._method) if deep and hasattr(self._method, "__dataclass_fields__") else ()
        return {"method": self.method} | {_NESTED + field.name: getattr(self._method, field.name) for field in own}

    def set_params(self, **params: Any) -> Self:
        self.method = params.pop("method", self.method)
        for name in params:
            if name not in (known := self.get_params()):
                raise InputError(f"a parameter must be one of {', '.join(known)}; not {name!r}")
        if params:
            self.method = replace(self._method, **{name.removeprefix(_NESTED): v for name, v in params.items()})
        return self

    def _threads(self) -> AbstractContextManager[None]:
        """Arranging the observations keeps to the method's threads too."""
        return thread_limit(getattr(self._method, "threads", None))

    def _fitted(self) -> Fit:
        check_is_fitted(self)
        return self.fit_

    def _pairs(self, X: Any, *, reset: bool = False) -> tuple[Any, Any]:
        """Column by column, since one array would turn integer ids beside text or floats into those."""
        table = X if hasattr(X, "shape") else np.array(X, object)
        if len(table.shape) != 2 or table.shape[1] != 2 or hasattr(table, "tocoo"):
            raise InputError(
                f"X must be a dense table of two columns, row id and column id; its shape is {table.shape}"
            )
        validate_data(self, table, reset=reset, skip_check_array=True)
        cells = getattr(table, "iloc", table)
        return cells[:, 0], cells[:, 1]


class CompletionRegressor(RegressorMixin, _Adapter):  # type: ignore[misc]
    """X has a (row id, column id) pair on each line, and y their values, whose signs the predictions keep to."""

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the method to the pairs and their values."""
        if self._method.binary:
            raise InputError(f"the {self._method.loss} loss is for labels: use CompletionClassifier")
        with self._threads():
            self.fit_ = self._method.fit(Observations(*self._pairs(X, reset=True), column_or_1d(y, warn=True)))
        return self

    def predict(self, X: Any) -> Array:
        """A value for each pair."""
        fit = self._fitted()
        rows, cols = fit.positions(*self._pairs(X))
        return fit.in_units(fit.predict_at(rows, cols), cols)


def _two_classes(y: Array) -> tuple[Array, Array]:
    """The sorted classes, and each label's position among them. `np.unique` would sort all the text, which is slow."""
    import pandas as pd

    labels, classes = pd.factorize(y, sort=True)
    if len(classes) != 2 or labels.min() < 0:
        found = f"{len(classes)}: {classes[:5].tolist()}" if len(classes) != 2 else "a missing label"
        raise InputError(f"y must have two classes and no NaN, but has {found}")
    return classes.astype(y.dtype), labels


class CompletionClassifier(ClassifierMixin, _Adapter):  # type: ignore[misc]
    """X has a (row id, column id) pair on each line, and y their labels, of any two classes."""

    _default = OneBitLocalMax()

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the method to the pairs and their labels."""
        if not self._method.binary:
            raise InputError("a classifier needs a 1-bit method, or one with loss='logistic', 'probit' or 'hinge'")
        classes, labels = _two_classes(column_or_1d(y, warn=True))
        with self._threads():
            self.fit_, self.classes_ = self._method.fit(Observations(*self._pairs(X, reset=True), labels)), classes
        return self

    def decision_function(self, X: Any) -> Array:
        """The margin for the second of `classes_`."""
        return self._fitted().predict(*self._pairs(X))

    def predict(self, X: Any) -> Array:
        """The likelier class of each pair."""
        positive = self.decision_function(X) >= 0
        return np.asarray(self.classes_[positive.astype(int)])

    def _has_probabilities(self) -> bool:
        return LOSSES[self._method.loss].link is not None

    @available_if(_has_probabilities)  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> Array:
        """The probabilities of `classes_`, in two columns."""
        chances = self._fitted().predict_proba(*self._pairs(X))
        return np.column_stack([1 - chances, chances])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


class CompletionImputer(OneToOneFeatureMixin, TransformerMixin, _Adapter):  # type: ignore[misc]
    """Fills the NaNs of a matrix. `transform` folds its rows in, so they need not be those of `fit`."""

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the method to the matrix. `y` is not used."""
        with self._threads():
            self.fit_ = replace(self._method.fit(Observations.from_matrix(self._matrix(X, reset=True))), seen=None)
        return self

    def transform(self, X: Any) -> Array:
        """A copy of the matrix with its NaNs filled."""
        fit, matrix = self._fitted(), self._matrix(X, reset=False).copy()
        rows, cols, blank = np.full(len(matrix), -1), np.arange(matrix.shape[1]), np.isnan(matrix)
        if (telling := blank.any(axis=1, keepdims=True) & ~blank).any():
            cells = Observations.from_matrix(np.where(telling, matrix, np.nan))
            require_same_scale(fit, cells, cols)
            fit, rows = for_matrix(fit, cells, rows, cols, numbered=False), np.arange(len(matrix))
        return fill(fit, rows, cols, matrix)

    def _matrix(self, X: Any, *, reset: bool) -> Array:
        return np.asarray(validate_data(self, X, reset=reset, dtype=np.float64, ensure_all_finite="allow-nan"))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
