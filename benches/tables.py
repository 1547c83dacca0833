"""The public data sets, read by pandas from the folder that TREELET_DATA names."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.io import arff
from sklearn.datasets import load_svmlight_file

Rows = NDArray[np.intp]


@dataclass
class Table:
    inputs: pd.DataFrame
    target: pd.Series
    regress: bool

    def categorical(self) -> list[str]:
        return list(self.inputs.select_dtypes(exclude="number").columns)

    def one_hot(self) -> NDArray[np.float32]:
        """The inputs as the peers take them."""
        return np.asarray(pd.get_dummies(self.inputs), dtype=np.float32)

    def coded(self, categories: dict[str, list[str]]) -> NDArray[np.float32]:
        """The inputs as firmware passes them, given a model's categories."""
        inputs = self.inputs.copy()
        for name, labels in categories.items():
            inputs[name] = inputs[name].map({label: code for code, label in enumerate(labels)})
        return np.asarray(inputs, dtype=np.float32)

    def answers(self) -> NDArray[Any]:
        return np.asarray(self.target if self.regress else pd.factorize(self.target, sort=True)[0])

    def write(self, rows: Rows, path: Path) -> Path:
        self.inputs.assign(target=self.target).iloc[rows].to_csv(path, index=False)
        return path

    def flags(self) -> list[str]:
        """Gives `trainer` the very columns that the peers get, and plain shuffled folds."""
        task = "regress" if self.regress else "classify"
        return ["--task", task, "--features", ",".join(self.inputs.columns), "--split", "random"]


def data_file(name: str) -> Path:
    return Path(os.environ["TREELET_DATA"]) / name


def read(name: str) -> pd.DataFrame:
    path = data_file(name)
    if name.endswith(".arff"):
        frame = pd.DataFrame(arff.loadarff(path)[0])
        return frame.map(lambda v: v.decode() if isinstance(v, bytes) else v).replace("?", np.nan)
    if name.endswith(".xlsx"):
        return pd.read_excel(path)
    if name == "heart_scale":
        inputs, target = load_svmlight_file(str(path))
        return pd.DataFrame(np.column_stack([target, inputs.toarray()]))
    if name.endswith((".csv", ".txt")):
        return pd.read_csv(path, sep=";" if name.startswith("winequality") else ",")
    spaced = name.startswith(("auto-mpg", "housing", "shuttle"))
    separator = r"\s+" if spaced else ","
    frame = pd.read_csv(
        path, sep=separator, header=None, na_values="?", skipinitialspace=True, comment="|"
    )
    return frame.replace({"<=50K.": "<=50K", ">50K.": ">50K"})


# Each set's files, its target's place, and the places of the columns that are left out.
CLASSIFICATION: dict[str, tuple[str, int, list[int]]] = {
    "iris": ("iris.data", -1, []),
    "titanic": ("titanic_train.csv", 1, [0, 3, 8, 10]),
    "penguins": ("penguins.csv", 0, []),
    "wine": ("wine.data", 0, []),
    "wdbc": ("wdbc.data", 1, [0]),
    "heart": ("heart_scale", 0, []),
    "vote": ("vote.arff", -1, []),
    "credit-g": ("credit-g.arff", -1, []),
    "car": ("car.data", -1, []),
    "mushroom": ("agaricus-lepiota.data", 0, []),
    "spambase": ("spambase.data", -1, []),
    "optdigits": ("optdigits.tra optdigits.tes", -1, []),
    "pendigits": ("pendigits.tra pendigits.tes", -1, []),
    "letter": ("letter-recognition.data", 0, []),
    "magic04": ("magic04.data", -1, []),
    "adult": ("adult.data adult.test", -1, []),
    "shuttle": ("shuttle.trn shuttle.tst", -1, []),
    "occupancy": (
        "occupancy_datatraining.txt occupancy_datatest.txt occupancy_datatest2.txt",
        -1,
        [0],
    ),
    "ai4i": ("ai4i2020.csv", 8, [0, 1, 9, 10, 11, 12, 13]),
}
REGRESSION: dict[str, tuple[str, int, list[int]]] = {
    "winequality-red": ("winequality-red.csv", -1, []),
    "winequality-white": ("winequality-white.csv", -1, []),
    "auto-mpg": ("auto-mpg.data", 0, [8]),
    "abalone": ("abalone.data", -1, []),
    "housing": ("housing.data", -1, []),
    "enb2012": ("ENB2012_data.xlsx", 8, [9]),
}


def load(name: str) -> Table:
    files, target, left_out = (CLASSIFICATION | REGRESSION)[name]
    frame = pd.concat([read(file) for file in files.split()], ignore_index=True)
    frame.columns = [f"x{place}" for place in range(frame.shape[1])]
    inputs = frame.drop(columns=frame.columns[[target, *left_out]])
    return Table(inputs, frame.iloc[:, target], name in REGRESSION)
