"""The models that budget.py compares with: the best of each kind that fits a budget.

Each is chosen on the rows with `i % 5 == 1`, and gets the better of its fits with and without them.
Categories are one-hot columns for all of them, LightGBM too, since emlearn stores no sets.
"""

import functools
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.metrics import accuracy_score, r2_score
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from board import M0, Program, measure, of_c
from common import ROOT, trainer
from programs import Build
from tables import Rows, Table

sys.path.append(str(ROOT / "python"))
import treelet_sklearn

BUDGETS = [512, 2048, 8192, 32768]
LEAVES = [2, 3, 4, 6, 8, 12, 16, 24, 32, 44, 56, 62, 96, 128, 180, 240, 360, 500, 720, 1000, 2000]
#: The grid's models are large enough to fill this many bytes of our encoding.
MOST_ENCODED = 8192
#: Instructions are the mean over this many test rows.
TIMED_ROWS = 40
WIDEST_NETWORK = 192


@dataclass
class Candidate:
    name: str
    #: In bytes, as emlearn stores it: 8 a split, 4 a root, equal leaves once, and no header.
    size: int
    #: In bytes of our encoding: see `encoded_size`.
    encoded: int
    predict: Callable[[NDArray[Any]], Any]
    #: Writes a file that `trainer import` reads.
    save: Callable[[Path], object]


@dataclass
class Result:
    name: str
    score: float
    #: On a Cortex-M0, in C, built for size.
    instructions: float


def score_of(
    table: Table, predict: Callable[[NDArray[Any]], Any], x: NDArray[Any], part: int
) -> float:
    metric = r2_score if table.regress else accuracy_score
    return float(100 * metric(table.answers()[part::5], predict(x[part::5])))


def encoded_size(trees: int, splits: int, thresholds: int) -> int:
    """What our format would take at best, if rounding its leaves to one byte cost nothing.

    A split is 4 bytes with up to 256 shared thresholds of 2 bytes each, and otherwise 5. Leaves
    lie in the links, which take 2 bytes more in a tree of over 400 splits. A root is 1, and the
    header 42.
    """
    of_thresholds = min(2 * thresholds, splits) if thresholds <= 256 else splits
    return 42 + trees + splits * (6 if splits > 400 * trees else 4) + of_thresholds


def of_sklearn(name: str, model: Any, regress: bool) -> Candidate:
    trees = [tree.tree_ for tree in getattr(model, "estimators_", [model])]
    values = np.concatenate([tree.value[tree.children_left < 0, 0] for tree in trees])
    thresholds = np.concatenate([tree.threshold[tree.children_left >= 0] for tree in trees])
    leaves = 4 * len(set(values[:, 0])) if regress else len(set(values.argmax(axis=1)))
    size = 8 * len(thresholds) + 4 * len(trees) + leaves
    encoded = encoded_size(len(trees), len(thresholds), len(set(thresholds)))
    return Candidate(
        name, size, encoded, model.predict, functools.partial(treelet_sklearn.save, model)
    )


def boosted(x: NDArray[Any], y: NDArray[Any], regress: bool) -> Iterator[Candidate]:
    turns = 1 if regress or len(set(y)) == 2 else len(set(y))
    # LightGBM's thresholds lie between its bins, which are the values where there are few.
    thresholds = len(np.unique(x))
    for leaves in [2, 3, 4, 8, 16, 32]:
        per_round = turns * (8 * (leaves - 1) + 4 + 4 * leaves)
        counts = np.arange(1, np.clip(BUDGETS[-1] // per_round, 1, 1000) + 1)
        encoded = np.array(
            [encoded_size(n * turns, n * turns * (leaves - 1), thresholds) for n in counts]
        )
        limits = [budget * share // 4 for budget in BUDGETS for share in (2, 3, 4)]
        tried = {
            max(int(np.sum(sizes <= limit)), 1)
            for sizes in [counts * per_round, encoded]
            for limit in limits
        }
        for rate in [0.05, 0.1, 0.2, 0.4, 0.7, 1.0]:
            kind = lightgbm.LGBMRegressor if regress else lightgbm.LGBMClassifier
            model = kind(
                n_estimators=len(counts),
                num_leaves=leaves,
                learning_rate=rate,
                n_jobs=1,
                verbose=-1,
            )
            model.fit(x, y)
            for rounds in sorted(tried):
                predict = functools.partial(model.predict, num_iteration=rounds)
                save = functools.partial(model.booster_.save_model, num_iteration=rounds)
                yield Candidate("LightGBM", rounds * per_round, encoded[rounds - 1], predict, save)


def grid(table: Table, rows: Rows) -> Iterator[Candidate]:
    """The same settings in the same order, whatever the rows."""
    x, y, regress = table.one_hot()[rows], table.answers()[rows], table.regress
    for leaves in LEAVES:
        for criterion in ["squared_error"] if regress else ["gini", "entropy"]:
            kind = DecisionTreeRegressor if regress else DecisionTreeClassifier
            tree = kind(max_leaf_nodes=leaves, criterion=criterion, random_state=0).fit(x, y)
            yield of_sklearn("scikit-learn tree", tree, regress)
    for trees in [3, 5, 8, 15, 30]:
        for leaves in [8, 16, 30, 48, 80, 128, 200, 330, 500, 800]:
            if trees * leaves * 8 <= BUDGETS[-1]:
                kind = RandomForestRegressor if regress else RandomForestClassifier
                model = kind(trees, max_leaf_nodes=leaves, random_state=0).fit(x, y)
                yield of_sklearn("scikit-learn forest", model, regress)
    yield from boosted(x, y, regress)


def tree_instructions(candidate: Candidate, rows: NDArray[Any]) -> float:
    """As our C table, which is faster than emlearn's."""
    with tempfile.TemporaryDirectory() as folder:
        candidate.save(Path(folder, "peer"))
        trainer("import", Path(folder, "peer"), "-o", Path(folder, "peer.bin"))
        return Build("C", "table", "s").measure(M0, Path(folder, "peer.bin"), rows).instructions


def best_trees(table: Table, budgets: list[int]) -> list[tuple[Result, float | None]]:
    """For each budget, the best as emlearn stores it, and the best score in our encoding."""
    part, x = np.arange(len(table.target)) % 5, table.one_hot()
    pairs = zip(
        grid(table, np.flatnonzero(part > 1)), grid(table, np.flatnonzero(part > 0)), strict=True
    )
    scored = [(score_of(table, pair[0].predict, x, 1), pair) for pair in pairs]

    def best(size: Callable[[Candidate], int], budget: int) -> tuple[float, Candidate]:
        _, pair = max((it for it in scored if size(it[1][0]) <= budget), key=lambda it: it[0])
        fits = [(score_of(table, fit.predict, x, 0), fit) for fit in pair if size(fit) <= budget]
        return max(fits, key=lambda it: it[0])

    results = []
    for budget in budgets:
        score, fit = best(lambda it: it.size, budget)
        instructions = tree_instructions(fit, np.ascontiguousarray(x[::5][:TIMED_ROWS]))
        encoded = best(lambda it: it.encoded, budget)[0] if budget <= MOST_ENCODED else None
        results.append((Result(fit.name, score, instructions), encoded))
    return results


def int8_network(
    table: Table, rows: Rows, width: int, penalty: float
) -> Callable[[NDArray[Any]], Any]:
    """One hidden layer on standardised inputs, whose weights are then rounded to bytes."""
    x, y = table.one_hot()[rows], table.answers()[rows]
    scaler = make_pipeline(SimpleImputer(), StandardScaler()).fit(x)
    kind = MLPRegressor if table.regress else MLPClassifier
    model = kind(
        hidden_layer_sizes=(width,), alpha=penalty, learning_rate_init=0.003, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit(scaler.transform(x), y)
    steps = [np.abs(weights).max() / 127 for weights in model.coefs_]
    model.coefs_ = [
        (it / step).round() * step for it, step in zip(model.coefs_, steps, strict=True)
    ]
    return lambda rows: model.predict(scaler.transform(rows))


def network_instructions(inputs: int, width: int, outputs: int) -> float:
    """Of two plain loops, which get their inputs as bytes already. The weights do not matter."""
    source = f"""
        #include <stdint.h>
        const int8_t weights[{width * (inputs + outputs)}] = {{1}};
        __attribute__((noinline)) int dot(const int8_t *w, const int8_t *x, int n) {{
            int sum = 0;
            do sum += w[n - 1] * x[n - 1]; while (--n);
            return sum;
        }}
        uint32_t bench_predict(const int8_t *x) {{
            int8_t hidden[{width}];
            const int8_t *w = weights;
            int best = INT32_MIN, leader = 0;
            for (int unit = 0; unit < {width}; unit++, w += {inputs}) {{
                int sum = dot(w, x, {inputs}) >> 7;
                hidden[unit] = sum < 0 ? 0 : sum > 127 ? 127 : sum;
            }}
            for (int output = 0; output < {outputs}; output++, w += {width}) {{
                int sum = dot(w, hidden, {width});
                if (sum > best) best = sum, leader = output;
            }}
            return {"leader" if outputs > 1 else "best"};
        }}"""
    return measure(Program(M0, [of_c(M0, "s", source)]), np.ones((2, inputs), np.int8)).instructions


def best_networks(table: Table, budgets: list[int]) -> list[Result]:
    """As wide as each budget holds, at 1 byte a weight, 2 a bias and 1 an input, with no header."""
    part, x = np.arange(len(table.target)) % 5, table.one_hot()
    inputs, classes = x.shape[1], 0 if table.regress else table.target.nunique()
    outputs = classes if classes > 2 else 1

    @functools.cache
    def of_width(width: int) -> Result:
        fits = {
            it: int8_network(table, np.flatnonzero(part > 1), width, it)
            for it in [0.001, 0.03, 0.3]
        }
        penalty = max(fits, key=lambda it: score_of(table, fits[it], x, 1))
        both = [fits[penalty], int8_network(table, np.flatnonzero(part > 0), width, penalty)]
        score = max(score_of(table, fit, x, 0) for fit in both)
        return Result("int8 network", score, network_instructions(inputs, width, outputs))

    widths = [(budget - inputs - 2 * outputs) // (inputs + outputs + 2) for budget in budgets]
    return [of_width(min(width, WIDEST_NETWORK)) for width in widths]
