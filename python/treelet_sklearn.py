"""Saves a fitted scikit-learn tree model as JSON for `trainer import`.

    import treelet_sklearn
    treelet_sklearn.save(model, "model.json")

It takes decision trees, random forests, extra trees, and both kinds of gradient boosting.
docs/import.md describes the JSON.
"""

import json
import math
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import dummy, ensemble, tree
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

Json = dict[str, Any]
# For each categorical column, the number that the device gets for each of its categories.
Codes = dict[int, list[int]]

FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
BOOSTERS = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
HISTOGRAMS = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)

# The fields of a node in either kind of tree. A later release may add one that changes answers.
KNOWN_FIELDS = {
    *("left_child", "right_child", "feature", "threshold", "missing_go_to_left", "impurity"),
    *("n_node_samples", "weighted_n_node_samples", "left_cat_bitset", "split_kind"),
    *("value", "count", "feature_idx", "num_threshold", "left", "right", "gain", "depth"),
    *("is_leaf", "bin_threshold", "is_categorical", "bitset_idx"),
}
# The values of `split_kind`.
NUMERIC, BITSET, HASH = 0, 1, 2
# What a histogram model's summed scores stand for, by the name of its link function.
OUTPUTS = {
    "IdentityLink": "value",
    "LogLink": "log_value",
    "LogitLink": "logit",
    "MultinomialLogit": "logit",
}


def _check_known(kind: str, found: Iterable[Any], known: Container[Any]) -> None:
    for name in found:
        if name not in known:
            raise ValueError(
                f"the model has the {kind} {name}, which this script does not know and which could "
                "change its answers; use a newer treelet_sklearn.py, or an older scikit-learn"
            )


def _category_codes(model: Any, inputs: list[Json]) -> Codes:
    """Each categorical column's codes. Names its categories in `inputs`, unless they are codes."""
    marked = getattr(model, "is_categorical_", None)
    if marked is None or not marked.any():
        return {}
    steps = getattr(getattr(model, "_preprocessor", None), "named_transformers_", {})
    _check_known("input step", steps, {"categorical", "encoder", "numerical", "remainder"})
    encoder = steps.get("categorical", steps.get("encoder"))
    if encoder is None:
        raise ValueError(
            "the model does not hold its own categories; pass the whole forest and not one of its "
            "trees, fitted with scikit-learn 1.4 or later"
        )
    codes = {}
    for column, categories in zip(
        np.flatnonzero(marked).tolist(), encoder.categories_, strict=True
    ):
        known = [value for value in categories.tolist() if value == value]
        if None in known:
            raise ValueError(
                f"scikit-learn took None in column {inputs[column]['name'] or column} for a "
                "category and not for a missing value; replace it with numpy.nan and fit again"
            )
        if all(not isinstance(v, str) and v % 1 == 0 and 0 <= v < 65536 for v in known):
            codes[column] = [int(value) for value in known]
        else:
            codes[column] = list(range(len(known)))
            inputs[column]["categories"] = known
    return codes


def _bits(words: Any) -> Any:
    return np.unpackbits(np.ascontiguousarray(words, "<u4").view(np.uint8), bitorder="little")


def _with_categories(split: Json, codes: Codes, goes_left: Any) -> Json:
    """`goes_left` has a flag for each of the column's categories, in the model's order."""
    sides = zip(codes[split["input"]], goes_left, strict=False)
    return split | {"categories": [code for code, left in sides if left != split["missing_left"]]}


def _split(column: int, threshold: float, missing_left: bool, left: int, right: int) -> Json:
    node = {"input": int(column), "missing_left": bool(missing_left)}
    # JSON has no infinity. A split without a threshold sends every number left.
    finite = {} if threshold == math.inf else {"threshold": max(float(threshold), -1e300)}
    return node | finite | {"left": int(left), "right": int(right)}


def _plain_tree(fitted: Any, scale: float, codes: Codes) -> list[Json]:
    if fitted.tree_.n_outputs != 1:
        raise ValueError("a model with several targets cannot be imported; fit one for each")
    state = fitted.tree_.__getstate__()
    fields = state["nodes"].dtype.names
    _check_known("node field", fields, KNOWN_FIELDS)

    def node_of(node: Any, value: Any) -> Json:
        if node["left_child"] < 0:
            return {"value": (scale * value[0]).tolist()}
        column = node["feature"]
        kind = node["split_kind"] if "split_kind" in fields else NUMERIC
        _check_known("split kind", [kind], (BITSET, HASH) if column in codes else (NUMERIC,))
        threshold = node["threshold"] if kind == NUMERIC else math.inf
        split = _split(
            column, threshold, node["missing_go_to_left"], node["left_child"], node["right_child"]
        )
        if kind == NUMERIC:
            return split
        if kind == BITSET:
            return _with_categories(split, codes, _bits(node["left_cat_bitset"]))
        # An extra tree stores only a seed, and hashes it with the category's number.
        seed = int(node["left_cat_bitset"][0])
        hashes = (tree._utils._py_mix_uint32(seed ^ at) for at in range(len(codes[column])))
        return _with_categories(split, codes, (mixed & 1 for mixed in hashes))

    return [node_of(*pair) for pair in zip(state["nodes"], state["values"], strict=True)]


def _boosted(model: Any, codes: Codes) -> Json:
    constant = isinstance(model.init_, str | dummy.DummyRegressor | dummy.DummyClassifier)
    if not constant or getattr(model.init_, "strategy", "") in ("stratified", "uniform"):
        raise ValueError("boosting that starts from another model cannot be imported")
    losses = ("log_loss", "exponential", "squared_error", "absolute_error", "huber", "quantile")
    _check_known("loss", [model.loss], losses)
    # The exponential loss keeps half the log-odds.
    unit = 2.0 if model.loss == "exponential" else 1.0
    bias = unit * model._raw_predict_init(np.zeros((1, model.n_features_in_)))[0]
    trees = [_plain_tree(one, unit * model.learning_rate, codes) for one in model.estimators_.flat]
    output = "logit" if is_classifier(model) else "value"
    return {"output": output, "bias": bias.tolist(), "trees": trees}


def _histogram(model: Any, codes: Codes) -> Json:
    # The model numbers its categorical columns first.
    columns = [*codes, *(column for column in range(model.n_features_in_) if column not in codes)]

    def node_of(node: Any, sets: Any) -> Json:
        if node["is_leaf"]:
            return {"value": [float(node["value"])]}
        place, missing_left = node["feature_idx"], node["missing_go_to_left"]
        threshold = math.inf if node["is_categorical"] else node["num_threshold"]
        split = _split(columns[place], threshold, missing_left, node["left"], node["right"])
        if node["is_categorical"]:
            return _with_categories(split, codes, _bits(sets[node["bitset_idx"]]))
        return split

    predictors = [predictor for turn in model._predictors for predictor in turn]
    _check_known("node field", predictors[0].nodes.dtype.names, KNOWN_FIELDS)
    trees = [[node_of(node, p.raw_left_cat_bitsets) for node in p.nodes] for p in predictors]
    link = type(model._loss.link).__name__
    _check_known("link function", [link], OUTPUTS)
    return {"output": OUTPUTS[link], "bias": model._baseline_prediction[0].tolist(), "trees": trees}


def convert(model: Any) -> Json:
    """The JSON form of a fitted model. Raises ValueError for what cannot be imported."""
    singles = (tree.DecisionTreeClassifier, tree.DecisionTreeRegressor)
    if not isinstance(model, singles + FORESTS + BOOSTERS + HISTOGRAMS):
        raise ValueError(
            f"{type(model).__name__} cannot be imported; pass the tree, forest or gradient "
            "boosting model itself, fitted on the inputs that the device will have"
        )
    for name in ("predict", "predict_proba"):
        if hasattr(model, name) and not getattr(model, name).__module__.startswith("sklearn."):
            raise ValueError(
                f"{type(model).__name__} has its own {name}, which cannot be imported; "
                "fit scikit-learn's class itself"
            )
    check_is_fitted(model)
    names = getattr(model, "feature_names_in_", [None] * model.n_features_in_)
    inputs: list[Json] = [{"name": name} for name in names]
    codes = _category_codes(model, inputs)
    if isinstance(model, HISTOGRAMS):
        body = _histogram(model, codes)
    elif isinstance(model, BOOSTERS):
        body = _boosted(model, codes)
    else:
        fitted = model.estimators_ if isinstance(model, FORESTS) else [model]
        output, scale = ("shares", 1.0) if is_classifier(model) else ("value", 1 / len(fitted))
        trees = [_plain_tree(one, scale, codes) for one in fitted]
        body = {"output": output, "bias": [], "trees": trees}
    classes = model.classes_.tolist() if is_classifier(model) else []
    return {"format": "treelet-sklearn", "version": 1, "inputs": inputs, "classes": classes} | body


def save(model: Any, path: str | Path) -> None:
    """Writes `convert(model)` to a file."""
    text = json.dumps(convert(model), allow_nan=False, separators=(",", ":"))
    Path(path).write_text(text, encoding="utf-8")
