"""Takes a fitted model out of its wrappers and its library, and hands it to the importer."""

import functools
import importlib.util
import json
import math
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
from sklearn import config_context, model_selection, preprocessing
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection._search import BaseSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted
from treelet import _columns, _native
from treelet._estimators import _Estimator
from treelet._model import Model, warned

THRESHOLDS = (model_selection.FixedThresholdClassifier, model_selection.TunedThresholdClassifierCV)
SCALERS = (
    preprocessing.StandardScaler,
    preprocessing.RobustScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
)
# As docs/import.md states: the lead at which two classes tie, and a value's error over the range.
TIE = 1e-6
TOLERANCE = 1e-5


@functools.cache
def _script() -> Any:
    """The installed treelet_sklearn.py. `import` might find a user's older copy first."""
    path = Path(__file__).parent.parent / "treelet_sklearn.py"
    spec = importlib.util.spec_from_file_location("treelet._script", path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _scaler(steps: list[Any], model: Any, X: Any) -> tuple[Any, bool | None, bool]:
    """A function that runs the scalers, whether `X` is float32, and whether it feeds histograms."""

    def transform(columns: Any, in_float32: bool) -> Any:
        values = columns.T.astype(np.float32 if in_float32 else np.float64)
        # The values have no names, and some are large enough to overflow.
        with warnings.catch_warnings(), config_context(assume_finite=True):
            warnings.simplefilter("ignore")
            for step in steps:
                values = step.transform(values)
        return np.asarray(values, np.float64).T

    is_narrow = None if X is None else np.asarray(steps[0].transform(X)).dtype == np.float32
    return transform, is_narrow, isinstance(model, _script().HISTOGRAMS)


def _threshold_of(wrapper: Any, inner: Any) -> tuple[int, float]:
    """The class that a wrapper looks for, by number, and the probability from which it says so."""
    is_fixed = isinstance(wrapper, model_selection.FixedThresholdClassifier)
    threshold = wrapper.threshold if is_fixed else wrapper.best_threshold_
    label = wrapper.pos_label if is_fixed else wrapper._curve_scorer._get_pos_label()
    number = 1 if label is None else wrapper.classes_.tolist().index(label)
    if threshold == "auto":
        return number, 0.5
    if wrapper.response_method == "decision_function":
        # The exponential loss keeps half the log-odds.
        unit = 2 if getattr(inner, "loss", "") == "exponential" else 1
        return number, (1 + math.tanh(unit * threshold / 2)) / 2
    return number, float(threshold)


@dataclass
class _Unwrapped:
    model: Any
    scalers: list[Any] = field(default_factory=list)
    thresholder: Any = None


def _unwrapped(model: Any) -> _Unwrapped:
    found = _Unwrapped(model)
    while True:
        model = found.model
        if isinstance(model, Pipeline):
            found.scalers += [it for _, it in model.steps[:-1] if it not in (None, "passthrough")]
            found.model = model.steps[-1][1]
        elif isinstance(model, BaseSearchCV):
            check_is_fitted(model)
            if not model.refit:
                raise ValueError("the search has kept no model; fit it with refit=True")
            found.model = model.best_estimator_
        elif isinstance(model, THRESHOLDS):
            # An outer threshold reads the probabilities, so an inner one has no effect.
            found.thresholder = model if found.thresholder is None else found.thresholder
            found.model = getattr(model, "estimator_", model.estimator)
        elif isinstance(model, FrozenEstimator):
            found.model = model.estimator
        else:
            return found


def _library(model: Any) -> str:
    packages = (kind.__module__.partition(".")[0] for kind in type(model).__mro__)
    return next((name for name in packages if name in ("xgboost", "lightgbm")), "sklearn")


def _file(model: Any) -> bytes:
    """The model as its library saves it."""
    library = _library(model)
    if library == "sklearn":
        return json.dumps(_script().convert(model), allow_nan=False).encode()
    for name in ("predict", "predict_proba"):
        if hasattr(model, name) and not getattr(model, name).__module__.startswith(library):
            raise ValueError(
                f"{type(model).__name__} has its own {name}, which cannot be converted"
            )
    if library == "lightgbm":
        return str(getattr(model, "booster_", model).model_to_string()).encode()
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(Path(folder, "model.json"))
        return Path(folder, "model.json").read_bytes()


def _own_answers(model: Any, X: Any, converted: Model) -> tuple[Any, Any]:
    """The model's own answers, and for each whether its two best classes tie."""
    is_booster = type(model).__name__ == "Booster"
    if is_booster and _library(model) == "xgboost":
        rounds = int(model.attr("best_iteration") or -1) + 1
        answers = model.inplace_predict(X, iteration_range=(0, rounds))
    else:
        answers = np.asarray(model.predict(X))
    if not len(converted.classes):
        return answers, False
    if not is_booster:
        has_shares = converted.info["probabilities"] and hasattr(model, "predict_proba")
        shares = np.asarray(model.predict_proba(X)) if has_shares else None
    elif answers.ndim == 1 and len(converted.classes) > 2:
        answers, shares = converted.classes[answers.astype(int)], None
    else:
        shares = answers if answers.ndim == 2 else np.column_stack([1 - answers, answers])
        answers = converted.classes[shares.argmax(axis=1)]
    return answers, shares is not None and np.diff(np.sort(shares)[:, -2:])[:, 0] <= TIE


def _check(model: Any, converted: Model, X: Any) -> Any:
    """Raises ValueError unless both give the same answers, and gives them."""
    theirs, is_tie = _own_answers(model, X, converted)
    ours = converted.predict(X)
    if len(converted.classes):
        differs = (ours != theirs) & ~np.asarray(is_tie)
    else:
        # A library that sums in float32 is itself off by a few of its steps.
        allowed = TOLERANCE * np.ptp(theirs) + 16 * np.finfo(np.float32).eps * np.abs(theirs)
        differs = ~(np.abs(ours - theirs) <= allowed)
    if differs.any():
        row = int(differs.argmax())
        raise ValueError(
            f"the converted model differs on {differs.sum()} of {len(ours)} rows: row {row} gets "
            f"{ours[row]}, and not {theirs[row]}. The device compares float32 values, so check for "
            "a column whose values need more than seven digits, or for an empty category"
        )
    return theirs


def convert(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    budget: int | str | None = None,
    input: Literal["f32", "u8", "i16", "i32"] | None = None,
    scale: float | Mapping[str, float] | None = None,
    inputs: Sequence[str] | None = None,
    classes: Sequence[str] | None = None,
    missing: float | Sequence[float] | None = None,
    categories: Mapping[str, Sequence[Any]] | None = None,
    codes: Sequence[str] | None = None,
    category_columns: Sequence[str] | None = None,
) -> Model:
    """Compiles a fitted scikit-learn, XGBoost or LightGBM model.

    Given rows `X`, it raises ValueError unless the answers are those of the model's own `predict`.
    The keyword arguments are the flags of `trainer import`. A `budget` needs `X`, and uses `y` if
    there is one.
    """
    found = _unwrapped(model)
    inner = found.model
    if isinstance(inner, _Estimator):
        if found.scalers or found.thresholder is not None:
            raise ValueError(
                "a treelet estimator needs no scaler, and has positive= for a threshold"
            )
        check_is_fitted(inner)
        return inner.model_
    for step in found.scalers:
        if type(step) not in SCALERS:
            names = ", ".join(kind.__name__ for kind in SCALERS)
            raise ValueError(
                f"the pipeline's {type(step).__name__} cannot be folded into thresholds, as "
                f"{names} can; fit the model on the inputs that the device will have"
            )
    file = _file(inner)
    own_names = getattr(found.scalers[0], "feature_names_in_", None) if found.scalers else None
    labels = getattr(inner, "classes_", None)
    own_missing = getattr(inner, "missing", None)
    if missing is None and own_missing is not None and not math.isnan(own_missing):
        missing = own_missing
    if category_columns is None and _library(inner) == "lightgbm" and _columns.is_pandas(X):
        category_columns = [str(place + 1) for place, it in enumerate(X.dtypes) if it == "category"]
    source = {
        "file": file,
        "names": None if own_names is None else list(own_names),
        "classes": None if labels is None else list(map(_columns.label, labels.tolist())),
        "scaler": _scaler(found.scalers, inner, X) if found.scalers else None,
        "threshold": None if found.thresholder is None else _threshold_of(found.thresholder, inner),
        "knows_missing": own_missing is not None,
    }
    reading = _columns.settings(
        dict(missing=missing, codes=codes, category_columns=category_columns)
    )
    reading += [("categories", _columns.named_list(*it)) for it in (categories or {}).items()]
    # These change the answers or their spelling, so they come after the check.
    changes = _columns.settings(
        dict(budget=budget, input=input, scale=scale, inputs=inputs, classes=classes)
    )
    compiled, remarks = _native.convert(source, reading, None)
    rows = None
    if X is not None:
        answers = _check(model, Model(compiled, labels), X)
        targets = answers if y is None else np.asarray(y)
        if classes:
            renamed = dict(zip(Model(compiled, labels).classes.tolist(), classes, strict=True))
            targets = np.array([renamed.get(label, label) for label in targets.tolist()], object)
        rows = Model(compiled, labels)._rows(X, targets, None)
        rows["places"] = list(range(len(rows["inputs"]))) if inputs else rows["places"]
    if changes:
        compiled, remarks = _native.convert(source, reading + changes, rows)
    return warned(Model(compiled, None if classes else labels), remarks)
