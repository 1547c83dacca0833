"""Imports ONNX files that the real converters have just written, and compares every answer."""

import lightgbm
import numpy as np
import onnx
import onnxmltools
import onnxruntime
import pandas as pd
import pytest
import skl2onnx
import xgboost
from onnxmltools.convert.common.data_types import FloatTensorType
from scipy import special
from sklearn import ensemble, pipeline, preprocessing, tree
from import_checks import SMALL, TASKS, check_rows, compare, imported, make, pick, refusal


def runtime(path, kind=np.float32):
    session = onnxruntime.InferenceSession(path)

    def answer(rows):
        output = session.run(None, {session.get_inputs()[0].name: rows.to_numpy(kind)})[-1]
        return [list(row.values()) for row in output] if isinstance(output, list) else output

    return answer


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("kind", ["forest", "boost", "lightgbm", "xgboost"])
def test_onnx_from_converters(kind, task, tmp_path):
    x, y = make(task, gaps=kind in ("lightgbm", "xgboost"))
    values, types = x.to_numpy(), [("x", FloatTensorType([None, 4]))]
    if kind == "lightgbm":
        kinds = lightgbm.LGBMClassifier, lightgbm.LGBMRegressor
        model = pick(task, *kinds, verbose=-1, n_jobs=1, min_data_per_group=5, **SMALL)
        graph = onnxmltools.convert_lightgbm(
            model.fit(values, y, categorical_feature=[3]), initial_types=types
        )
    elif kind == "xgboost":
        model = pick(task, xgboost.XGBClassifier, xgboost.XGBRegressor, n_estimators=20)
        graph = onnxmltools.convert_xgboost(model.fit(values, y), initial_types=types)
    else:
        name = {"forest": "RandomForest", "boost": "GradientBoosting"}[kind]
        kinds = [getattr(ensemble, name + end) for end in ["Classifier", "Regressor"]]
        graph = skl2onnx.to_onnx(
            pick(task, *kinds, n_estimators=20, max_depth=4).fit(values, y), values
        )
    onnx.save(graph, tmp_path / "m.onnx")
    name = f"onnx_{task}" if kind == "lightgbm" else None
    compare(tmp_path / "m.onnx", x, runtime(tmp_path / "m.onnx"), name, infinite=True)


@pytest.mark.parametrize("targets", [1, 3])
def test_onnx_opset_5_with_every_mode(targets, tmp_path):
    """Fourteen stumps: each mode, with missing values going either way."""
    helper, modes = onnx.helper, list(range(7)) * 2

    def tensor(values, kind):
        return onnx.numpy_helper.from_array(np.array(values, kind))

    node = helper.make_node(
        "TreeEnsemble",
        ["x"],
        ["y"],
        domain="ai.onnx.ml",
        n_targets=targets,
        tree_roots=range(14),
        nodes_modes=tensor(modes, np.uint8),
        nodes_featureids=[1, 1, 1, 1, 3, 3, 3] * 2,
        nodes_splits=tensor(
            [0.25, -0.5, 0, 0.75, 2, 3, 0, 0.1, 0, -0.3, -0.0, 2.5, 1.5, 0], np.float32
        ),
        nodes_missing_value_tracks_true=[0] * 7 + [1] * 7,
        membership_values=tensor([1, 4, np.nan, 0, 7, 9, np.nan], np.float32),
        nodes_truenodeids=range(0, 28, 2),
        nodes_falsenodeids=range(1, 28, 2),
        nodes_trueleafs=[1] * 14,
        nodes_falseleafs=[1] * 14,
        leaf_targetids=[leaf % targets for leaf in range(28)],
        leaf_weights=tensor(np.random.default_rng(0).normal(size=28), np.float32),
    )
    ends = [
        [helper.make_tensor_value_info(n, 1, [None, size])]
        for n, size in [("x", 4), ("y", targets)]
    ]
    opsets = [helper.make_opsetid("ai.onnx.ml", 5), helper.make_opsetid("", 21)]
    graph = helper.make_model(
        helper.make_graph([node], "g", *ends), opset_imports=opsets, ir_version=10
    )
    onnx.save(graph, tmp_path / "scores.onnx")
    scores = runtime(tmp_path / "scores.onnx")
    # ONNX Runtime takes this operator's 1 for LOGISTIC, where the standard says SOFTMAX.
    graph.graph.node[0].attribute.append(helper.make_attribute("post_transform", int(targets > 1)))
    onnx.save(graph, tmp_path / "m.onnx")
    answer = scores if targets == 1 else lambda rows: special.softmax(scores(rows), axis=1)
    compare(tmp_path / "m.onnx", make("two")[0], answer, f"opset5_{targets}", infinite=True)


def test_double_input_is_compared_as_a_double(tmp_path):
    helper = onnx.helper
    node = helper.make_node(
        "TreeEnsembleRegressor",
        ["x"],
        ["y"],
        domain="ai.onnx.ml",
        n_targets=1,
        nodes_treeids=[0] * 3,
        nodes_nodeids=range(3),
        nodes_modes=["BRANCH_LEQ", "LEAF", "LEAF"],
        nodes_featureids=[0] * 3,
        nodes_values_as_tensor=onnx.numpy_helper.from_array(np.array([0.1, 0, 0])),
        nodes_truenodeids=[1, 0, 0],
        nodes_falsenodeids=[2, 0, 0],
        target_treeids=[0, 0],
        target_nodeids=[1, 2],
        target_ids=[0, 0],
        target_weights=[1.0, 2.0],
    )
    ends = [
        [helper.make_tensor_value_info(name, kind, [None, 1])]
        for name, kind in [("x", onnx.TensorProto.DOUBLE), ("y", onnx.TensorProto.FLOAT)]
    ]
    opsets = [helper.make_opsetid("ai.onnx.ml", 3), helper.make_opsetid("", 21)]
    graph = helper.make_graph([node], "g", *ends)
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=10), tmp_path / "m.onnx")
    rows = pd.DataFrame({"x": [0.09, 0.1, 0.11]})
    check_rows(imported(tmp_path / "m.onnx"), rows, runtime(tmp_path / "m.onnx", np.float64))


def test_what_could_change_an_answer_is_refused(tmp_path):
    x, y = make("value", gaps=False)
    values, helper = x.to_numpy(), onnx.helper
    scaled = pipeline.make_pipeline(preprocessing.StandardScaler(), tree.DecisionTreeRegressor())
    onnx.save(skl2onnx.to_onnx(scaled.fit(values, y), values), tmp_path / "m.onnx")
    assert "`Scaler`" in refusal(tmp_path / "m.onnx")

    def add(name, value):
        return lambda file: file.graph.node[0].attribute.append(helper.make_attribute(name, value))

    rounded = helper.make_node("Cast", ["variable"], ["whole"], to=onnx.TensorProto.INT64)
    halves = onnx.numpy_helper.from_array(np.float16([1.5]))
    for change, cause in [
        (add("novelty", 1), "`novelty`"),
        (add("aggregate_function", 9), "aggregate_function `9`"),
        (add("base_values_as_tensor", halves), "`base_values_as_tensor`"),
        (lambda file: file.graph.node.append(rounded), "`Cast`"),
        (lambda file: file.opset_import.append(helper.make_opsetid("ai.onnx.ml", 6)), "opset `6`"),
        (lambda file: setattr(file.graph.node[0], "domain", "custom"), "`custom`"),
        (lambda file: setattr(file.graph.node[0], "op_type", "TreeEnsembleX"), "`TreeEnsembleX`"),
        (lambda file: setattr(file.graph.input[0].type.tensor_type, "elem_type", 10), "input type"),
    ]:
        file = skl2onnx.to_onnx(tree.DecisionTreeRegressor(max_depth=2).fit(values, y), values)
        change(file)
        onnx.save(file, tmp_path / "m.onnx")
        assert cause in refusal(tmp_path / "m.onnx")
