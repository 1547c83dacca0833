"""The scikit-learn estimators. Each argument is the flag of `trainer build` with that name."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, OutlierMixin, RegressorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data
from treelet import _columns, _native
from treelet._model import Model, Path, warned

# A count, or text such as "2KiB", "250ms" or "auto".
Amount = int | str | None
# A share such as 0.01, or text such as "1%".
Share = float | str | None
# A column's name, or its position from 0.
Name = str | int
Names = Name | Sequence[Name] | None
NAMING_COLUMNS = ("features", "ignore", "categorical", "group", "time", "magnitude")


@dataclass(kw_only=True, repr=False, eq=False)
class _Estimator(BaseEstimator):
    # Limits
    budget: Amount = None
    flash: Amount = None
    ram: Amount = None
    max_instructions: int | None = None
    max_steps: int | None = None
    cpu: Literal["cortex-m0", "cortex-m4", "riscv32", "avr"] | None = None
    form: Literal["bin", "rs", "h", "zip"] | None = None
    # Columns
    input: Literal["f32", "u8", "i16", "i32"] | None = None
    scale: float | Mapping[str, float] | Mapping[int, float] | None = None
    missing: float | Sequence[float | str] | None = None
    features: Names = None
    ignore: Names = None
    categorical: Names = None
    group: Name | None = None
    time: Name | None = None
    # Windows
    window: Amount = None
    hop: Amount = None
    rate: float | str | None = None
    magnitude: Sequence[Name] | Sequence[Sequence[Name]] | None = None
    feature_set: Literal["sums", "basic", "shape", "spectral"] | None = None
    # Scoring and retraining
    folds: int | Literal["auto"] | None = None
    test_size: float | None = None
    split: Literal["random", "time"] | None = None
    like: Path | None = None
    seed: int = 0
    threads: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _checked(self, X: Any, reset: bool) -> Any:
        is_plain = type(X) is np.ndarray and _columns.are_numbers(X)
        is_as_fitted = is_plain and not reset and X.shape[1] == self.n_features_in_
        if is_as_fitted and not hasattr(self, "feature_names_in_"):
            # scikit-learn's check would take longer than a row's answer.
            return X
        if not is_plain and not isinstance(X, list) and not (_columns.is_pandas(X) and X.ndim == 2):
            check_array(X, dtype=None, ensure_all_finite=False, estimator=self)
        table = np.asarray(X, object) if isinstance(X, list) or not hasattr(X, "shape") else X
        return validate_data(self, table, reset=reset, skip_check_array=True)

    def _settings(self, task: str, X: Any) -> list[tuple[str, str | None]]:
        given = {"task": task} | self.get_params(deep=False)
        del given["form"], given["threads"]
        for name in NAMING_COLUMNS:
            given[name] = _columns.by_name(given[name], X)
        if isinstance(self.scale, Mapping):
            given["scale"] = _columns.by_name(self.scale, X)
        if isinstance(self.like, Model | BaseEstimator):
            raise TypeError('like= takes the path of a saved model, such as "model.bin"')
        # scikit-learn has its own tools to score a model, so `fit` does that only when asked.
        if all(given.get(name) is None for name in ("folds", "test_size", "min_score")):
            given["folds"] = 0
        elif given["folds"] == "auto":
            given["folds"] = None
        given["no_proba"] = given.get("proba") is False
        given["seed"] = self.seed or None
        return _columns.settings(given)

    def _fit(
        self, task: str, X: Any, y: Any, sample_weight: Any, groups: Any, labels: Any = None
    ) -> None:
        weights = None if sample_weight is None else np.asarray(sample_weight, np.float64)
        if weights is not None and weights.ndim != 1:
            raise ValueError("sample_weight needs one number for each row")
        if self.threads is not None and self.threads < 1:
            raise ValueError("threads= takes 1 or more, or None for all")
        X = self._checked(X, reset=True)
        data = {
            "inputs": _columns.inputs(X),
            "target": _columns.further(y, "target", is_value=task == "regress"),
            "groups": _columns.further(groups, "group"),
            "weights": weights,
        }
        caller = f"treelet.{type(self).__name__}"
        threads = self.threads or 0
        compiled, self.summary_, report, remarks = _native.fit(
            caller, data, self._settings(task, X), self.form, threads
        )
        self.report_: dict[str, Any] = json.loads(report)
        self.model_ = warned(Model(compiled, labels), remarks)
        self._runner = Model(compiled, labels, compiled.places())
        self._runner.threads = threads

    def _on(self, X: Any) -> tuple[Model, Any]:
        if not hasattr(self, "_runner"):
            check_is_fitted(self, "_runner")
        return self._runner, self._checked(X, reset=False)

    def _has_windows(self) -> bool:
        check_is_fitted(self)
        return self.report_["window"] is not None

    def windows(self, X: Any, groups: Any = None) -> NDArray[np.int64]:
        """The first and the last row of each window that `predict` answers for, counted from 0."""
        model, X = self._on(X)
        return model.windows(X, groups)

    def save(
        self,
        *paths: Path,
        inline: bool = False,
        strip: bool = False,
        name: str | None = None,
        self_test: bool = False,
        force: bool = False,
    ) -> None:
        """Writes each file in the form that its extension names: .bin, .rs, .h or .zip."""
        check_is_fitted(self)
        self.model_.save(
            *paths, inline=inline, strip=strip, name=name, self_test=self_test, force=force
        )

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        if not hasattr(self, "model_"):
            return dict(super()._repr_mimebundle_(**options))
        return {"text/plain": repr(self), "image/svg+xml": self.model_._repr_svg_()}

    @property
    def _repr_html_(self) -> Any:
        # A notebook would show scikit-learn's diagram in place of the picture.
        if hasattr(self, "model_"):
            raise AttributeError("a fitted estimator is shown as its picture")
        return super()._repr_html_


@dataclass(kw_only=True, repr=False, eq=False)
class _Trees(_Estimator):
    algorithm: Literal["cart", "id3", "c45", "forest", "boost", "oblique", "sloped"] | None = None
    prune: Literal["cost-complexity", "pessimistic", "reduced-error", "none"] | None = None
    max_depth: int | Literal["auto"] | None = None
    max_leaves: int | None = None
    min_samples_split: int | None = None
    min_samples_leaf: int | None = None
    min_impurity: float | None = None
    min_gain: float | None = None
    trees: int | None = None
    max_features: int | None = None
    learning_rate: float | None = None
    early_stop: bool = False
    split_at_labels: bool = False
    min_score: Share = None

    def _target(self, y: Any) -> Any:
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        return y if _columns.is_pandas(y) and y.ndim == 1 else column_or_1d(y, warn=True)

    def predict(self, X: Any, groups: Any = None) -> NDArray[Any]:
        """The device's answer for each row, or for each window."""
        model, X = self._on(X)
        return model.predict(X, groups)

    def score(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> float:
        """Accuracy or R squared. For windows, `y` has a target for each sample."""
        if not self._has_windows():
            if self.report_["regions"]:
                # scikit-learn cannot sort "unknown" among labels of another type.
                are_right = self.predict(X) == column_or_1d(y).astype(object)
                return float(np.average(are_right, weights=sample_weight))
            mixin = ClassifierMixin if isinstance(self, ClassifierMixin) else RegressorMixin
            return float(mixin.score(self, X, y, sample_weight))
        if sample_weight is not None:
            raise ValueError("windows are scored without sample_weight")
        model, X = self._on(X)
        return model.score(X, y, groups)

    @property
    def feature_importances_(self) -> NDArray[np.float64]:
        """Each column's share in the model's answers. A model of windows has `report_` for that."""
        if self._has_windows():
            raise AttributeError('for windows, see report_["importance"]')
        shares = {it["name"]: it["share"] for it in self.report_["importance"]}
        importances = np.zeros(self.n_features_in_)
        places = self.model_._compiled.places()
        importances[places] = [shares.get(name, 0.0) for name in self.report_["features"]]
        return importances


def _has_probabilities(classifier: "Classifier") -> bool:
    report = getattr(classifier, "report_", {"probabilities": classifier.proba is not False})
    return bool(report["probabilities"])


@dataclass(kw_only=True, repr=False, eq=False)
class Classifier(ClassifierMixin, _Trees):
    """Learns classes: by default one pruned tree, or the most accurate model within a limit.

    Each argument is the flag of `trainer build` with that name, and `None` is its default.
    After `fit`, `summary_` describes the model, and `save` writes it.
    """

    criterion: Literal["gini", "entropy"] | None = None
    class_weight: Literal["balanced"] | Mapping[Any, float] | None = None
    proba: bool | None = None
    positive: Any = None
    min_recall: Share = None
    false_alarms: Share = None
    unknown: Share = None
    vote: int | None = None
    events: bool = False
    background: Any = None

    score = _Trees.score

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "Classifier":
        """Rows with one of the `groups` stay on one side of every validation split."""
        y = self._target(y)
        known = np.asarray(y.dropna() if _columns.is_pandas(y) else y)
        if known.dtype.kind not in "US" and (known.dtype.kind != "O" or type(known[0]) is not str):
            check_classification_targets(known)
        self._fit("classify", X, y, sample_weight, groups, _columns.distinct(known))
        classes = self.model_.classes[
            : len(self.report_["classes"]) - bool(self.report_["regions"])
        ]
        is_sortable = len({isinstance(label, str) for label in classes.tolist()}) == 1
        self._order = np.argsort(classes) if is_sortable else np.arange(len(classes))
        self.classes_ = classes[self._order]
        return self

    @available_if(_has_probabilities)
    def predict_proba(self, X: Any, groups: Any = None) -> NDArray[np.float32]:
        """The device's probability of each of `classes_`."""
        model, X = self._on(X)
        return model.predict_proba(X, groups)[:, self._order]


@dataclass(kw_only=True, repr=False, eq=False)
class Regressor(RegressorMixin, _Trees):
    """Learns a number: by default one pruned tree, or the most accurate model within a limit.

    Each argument is the flag of `trainer build` with that name, and `None` is its default.
    After `fit`, `summary_` describes the model, and `save` writes it.
    """

    score = _Trees.score

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> "Regressor":
        """Rows with one of the `groups` stay on one side of every validation split."""
        y = self._target(y)
        if not _columns.is_pandas(y):
            check_array(y, ensure_2d=False, input_name="y", estimator=self)
        self._fit("regress", X, y, sample_weight, groups)
        return self


@dataclass(kw_only=True, repr=False, eq=False)
class AnomalyDetector(OutlierMixin, _Estimator):
    """Learns what normal rows look like. As in scikit-learn, it answers 1, or -1 for an anomaly.

    Each argument is the flag of `trainer build --task anomaly` with that name.
    """

    false_alarms: Share = None
    vote: int | None = None

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, groups: Any = None
    ) -> "AnomalyDetector":
        """Takes every row as normal, and ignores `y`."""
        self._fit("anomaly", X, None, sample_weight, groups)
        self.offset_ = -float(self.report_["threshold"])
        return self

    def predict(self, X: Any, groups: Any = None) -> NDArray[np.int64]:
        """For each row or window, 1 if it is normal and -1 if it is an anomaly."""
        model, X = self._on(X)
        return np.where(model.predict(X, groups) == model.classes[0], 1, -1)

    def score_samples(self, X: Any, groups: Any = None) -> NDArray[np.float64]:
        """Minus the device's score, so that a lower one is less normal."""
        model, X = self._on(X)
        return -model.distances(X, groups).astype(np.float64)

    def decision_function(self, X: Any, groups: Any = None) -> NDArray[np.float64]:
        """Negative for an anomaly."""
        return self.score_samples(X, groups) - self.offset_
