"""Saves a fitted scikit-learn tree model as JSON for `trainer import`.

    import treelet_sklearn
    treelet_sklearn.save(model, "model.json")

It takes decision trees, random forests, extra trees, and both kinds of gradient boosting.
docs/import.md describes the JSON.
"""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from sklearn import dummy, ensemble, tree
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

Json = dict[str, Any]

FORESTS = (
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
)
BOOSTERS = (ensemble.GradientBoostingClassifier, ensemble.GradientBoostingRegressor)
HISTOGRAMS = (ensemble.HistGradientBoostingClassifier, ensemble.HistGradientBoostingRegressor)


def _split(column: int, threshold: float, missing_left: bool, left: int, right: int) -> Json:
    node = {"input": int(column), "missing_left": bool(missing_left)}
    # JSON has no infinity. A split without a threshold sends every number left.
    finite = {} if threshold == math.inf else {"threshold": max(float(threshold), -1e300)}
    return node | finite | {"left": int(left), "right": int(right)}


def _plain_tree(fitted: Any, scale: float) -> list[Json]:
    nodes = fitted.tree_
    if nodes.n_outputs != 1:
        raise ValueError("a model with several targets cannot be imported; fit one for each")
    links = zip(nodes.children_left, nodes.children_right, strict=True)
    return [
        {"value": (scale * nodes.value[at, 0]).tolist()}
        if left < 0
        else _split(
            nodes.feature[at], nodes.threshold[at], nodes.missing_go_to_left[at], left, right
        )
        for at, (left, right) in enumerate(links)
    ]


def _boosted(model: Any) -> Json:
    constant = isinstance(model.init_, str | dummy.DummyRegressor | dummy.DummyClassifier)
    if not constant or getattr(model.init_, "strategy", "") in ("stratified", "uniform"):
        raise ValueError("boosting that starts from another model cannot be imported")
    # The exponential loss keeps half the log-odds.
    unit = 2.0 if model.loss == "exponential" else 1.0
    bias = unit * model._raw_predict_init(np.zeros((1, model.n_features_in_)))[0]
    trees = [_plain_tree(fitted, unit * model.learning_rate) for fitted in model.estimators_.flat]
    output = "logit" if is_classifier(model) else "value"
    return {"output": output, "bias": bias.tolist(), "trees": trees}


def _histogram(model: Any, inputs: list[Json]) -> Json:
    # The model numbers its categorical columns first, and their categories from 0.
    marked = np.zeros(len(inputs), bool) if model.is_categorical_ is None else model.is_categorical_
    columns = [*np.flatnonzero(marked), *np.flatnonzero(~marked)]
    encoded = model._preprocessor.named_transformers_["encoder"].categories_ if marked.any() else []
    codes = []
    for column, categories in zip(columns, encoded, strict=False):
        known = [value for value in categories.tolist() if value is not None and value == value]
        if all(not isinstance(v, str) and v % 1 == 0 and 0 <= v < 65536 for v in known):
            codes.append([int(value) for value in known])
        else:
            codes.append(list(range(len(known))))
            inputs[column]["categories"] = known

    def node_of(node: Any, sets: Any) -> Json:
        if node["is_leaf"]:
            return {"value": [float(node["value"])]}
        place, missing_left = node["feature_idx"], node["missing_go_to_left"]
        threshold = math.inf if node["is_categorical"] else node["num_threshold"]
        split = _split(columns[place], threshold, missing_left, node["left"], node["right"])
        if node["is_categorical"]:
            left = np.unpackbits(sets[node["bitset_idx"]].view(np.uint8), bitorder="little")
            split["categories"] = [
                c for at, c in enumerate(codes[place]) if left[at] != missing_left
            ]
        return split

    predictors = [predictor for turn in model._predictors for predictor in turn]
    trees = [[node_of(node, p.raw_left_cat_bitsets) for node in p.nodes] for p in predictors]
    link = type(model._loss.link).__name__
    output = "logit" if is_classifier(model) else "log_value" if link == "LogLink" else "value"
    return {"output": output, "bias": model._baseline_prediction[0].tolist(), "trees": trees}


def convert(model: Any) -> Json:
    """The JSON form of a fitted model. Raises ValueError for what cannot be imported."""
    singles = (tree.DecisionTreeClassifier, tree.DecisionTreeRegressor)
    if not isinstance(model, singles + FORESTS + BOOSTERS + HISTOGRAMS):
        raise ValueError(
            f"{type(model).__name__} cannot be imported; pass the tree, forest or gradient "
            "boosting model itself, fitted on the inputs that the device will have"
        )
    check_is_fitted(model)
    names = getattr(model, "feature_names_in_", [None] * model.n_features_in_)
    inputs: list[Json] = [{"name": name} for name in names]
    if isinstance(model, HISTOGRAMS):
        body = _histogram(model, inputs)
    elif isinstance(model, BOOSTERS):
        body = _boosted(model)
    else:
        fitted = model.estimators_ if isinstance(model, FORESTS) else [model]
        output, scale = ("shares", 1.0) if is_classifier(model) else ("value", 1 / len(fitted))
        body = {"output": output, "bias": [], "trees": [_plain_tree(one, scale) for one in fitted]}
    classes = model.classes_.tolist() if is_classifier(model) else []
    return {"format": "treelet-sklearn", "version": 1, "inputs": inputs, "classes": classes} | body


def save(model: Any, path: str | Path) -> None:
    """Writes `convert(model)` to a file."""
    text = json.dumps(convert(model), allow_nan=False, separators=(",", ":"))
    Path(path).write_text(text, encoding="utf-8")
