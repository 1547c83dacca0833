"""A compiled model, whatever made it."""

import functools
import json
import re
import warnings
from os import PathLike
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from treelet import _columns, _native

Path = str | PathLike[str]
T = TypeVar("T")

# A picture of a deeper tree is too wide for a notebook.
NOTEBOOK_DEPTH = 4


class DataWarning(UserWarning):
    """Something about the data that you should know, though it is no error."""


def warned(result: T, remarks: list[str]) -> T:
    for remark in remarks:
        warnings.warn(remark, DataWarning, stacklevel=3)
    return result


def _plain_labels(names: list[str]) -> NDArray[Any]:
    """Booleans or whole numbers if all the names are spelled as Python's, or else the names."""
    if names and set(names) <= {"False", "True"}:
        return np.array([name == "True" for name in names])
    are_numbers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) for name in names)
    return np.array([int(name) for name in names] if are_numbers else names)


class Model:
    """A model as the device gets it. `load` and `convert` give one, and an estimator has `model_`.

    `X` is a pandas frame, whose columns are found by name, or an array of the inputs in order.
    For a model of windows, its rows are samples, and `groups` tells their recordings apart.
    """

    def __init__(
        self, compiled: _native.Compiled, labels: Any = None, places: list[int] | None = None
    ) -> None:
        self._compiled = compiled
        self._labels = labels
        # Where an estimator's inputs are among the columns that it was fitted on.
        self._places = places
        self.threads = 0
        """The threads that answer many rows; 0 is all."""

    @functools.cached_property
    def info(self) -> dict[str, Any]:
        """The inputs, the classes and the cost, as `trainer show --json` gives them."""
        info: dict[str, Any] = json.loads(self._compiled.json())
        return info

    @functools.cached_property
    def classes(self) -> NDArray[Any]:
        """The answers, in the order of their numbers on the device. It is empty in regression."""
        names = self.info["classes"]
        has_unknown = self.info["task"] == "classify" and self.info["threshold"] is not None
        known = names[:-1] if has_unknown else names
        labels = _plain_labels(known)
        if self._labels is not None:
            numbers = self._compiled.class_numbers(list(map(_columns.label, self._labels.tolist())))
            # Of two spellings of one class, the first is kept.
            given = dict(reversed(list(zip(numbers, self._labels, strict=True))))
            merged = [given.get(number, label) for number, label in enumerate(labels.tolist())]
            is_whole = all(number in given for number in range(len(known)))
            labels = np.array(merged, self._labels.dtype if is_whole else object)
        if not has_unknown:
            return labels
        if labels.dtype.kind in "iuf" and labels.min() >= 0:
            return np.append(labels, [-1])
        return np.append(labels.astype(object), names[-1:])

    def _rows(self, X: Any, y: Any, groups: Any) -> dict[str, Any]:
        inputs = _columns.inputs(X)
        places = self._places
        if places is None and not any(name for name, _ in inputs):
            count = len(self.info["features"])
            if len(inputs) != count:
                raise ValueError(f"X has {len(inputs)} columns, but the model has {count} inputs")
            places = list(range(count))
        return {
            "inputs": inputs,
            "target": _columns.further(y, "target", y is not None and not self.info["classes"]),
            "groups": _columns.further(groups, "group"),
            "places": places,
        }

    def _matrix(self, X: Any) -> NDArray[np.float32] | None:
        """The inputs as the device gets them, where they need no reading. That is far quicker."""
        if not (self._compiled.takes_matrix() and _columns.are_numbers(X)):
            return None
        names = self.info["features"]
        if self._places is not None:
            is_as_given = self._places == list(range(X.shape[1]))
        else:
            is_as_given = list(X) == names if _columns.is_pandas(X) else X.shape[1] == len(names)
        return np.ascontiguousarray(X, np.float32) if is_as_given else None

    def _run(self, call: Any, X: Any, groups: Any) -> NDArray[Any]:
        matrix = self._matrix(X)
        rows = self._rows(X, None, groups) if matrix is None else matrix
        values: NDArray[Any] = warned(*call(rows, self.threads))
        return values

    def predict(self, X: Any, groups: Any = None) -> NDArray[Any]:
        """The answer for each row, or for each window."""
        answers = self._run(self._compiled.predict, X, groups)
        return self.classes[answers.astype(np.intp)] if len(self.classes) else answers

    def predict_proba(self, X: Any, groups: Any = None) -> NDArray[np.float32]:
        """The probability of each of `classes`, but for `unknown`."""
        count = len(self.classes) - (self.info["threshold"] is not None)
        return self._run(self._compiled.probabilities, X, groups).reshape(-1, count)

    def distances(self, X: Any, groups: Any = None) -> NDArray[np.int64]:
        """The device's score for an anomaly or `unknown`, which is above `info["threshold"]`."""
        return self._run(self._compiled.scores, X, groups)

    def windows(self, X: Any, groups: Any = None) -> NDArray[np.int64]:
        """The first and the last row of each window that `predict` answers for, counted from 0."""
        ends = warned(*self._compiled.spans(self._rows(X, None, groups), self.threads))
        return ends.reshape(-1, 2)

    def score(self, X: Any, y: Any, groups: Any = None) -> float:
        """What `trainer eval` gives: accuracy, R squared, an AUC or the share of events hit.

        For anomalies, `y` is 1 for a normal row and -1 for an anomaly.
        """
        if self.info["task"] == "anomaly" and np.isin(y, [1, -1]).all():
            y = np.where(np.asarray(y) == 1, "normal", "anomaly")
        return warned(*self._compiled.evaluate(self._rows(X, y, groups), self.threads))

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
        if not paths:
            raise TypeError('save needs a path, such as "model.h"')
        options = dict(inline=inline, strip=strip, name=name, self_test=self_test, force=force)
        self._compiled.save(list(paths), _columns.settings(options))

    def plot(self, path: Path, tree: int = 0, depth: int | None = None) -> None:
        """Draws one of the trees, counted from 0, into an .svg, .png or .dot file."""
        self._compiled.plot(path, tree, depth)

    def rules(self) -> list[list[str]]:
        """For each tree, a rule for each of its leaves."""
        return self._compiled.rules()

    def __bytes__(self) -> bytes:
        return self._compiled.bytes()

    def __repr__(self) -> str:
        return self._compiled.facts().rstrip()

    def _repr_svg_(self) -> str:
        return self._compiled.svg(0, NOTEBOOK_DEPTH)


def load(path: Path) -> Model:
    """Reads a .bin file."""
    return Model(_native.Compiled.open(path))
