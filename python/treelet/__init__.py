"""Decision trees for microcontrollers, as scikit-learn estimators.

    model = treelet.Classifier(budget="2KiB").fit(X, y)
    model.save("model.h")

docs/python.md in treelet's repository is the manual.
"""

import importlib
from typing import TYPE_CHECKING, Any

from treelet._native import VERSION as __version__

if TYPE_CHECKING:
    from treelet._convert import convert
    from treelet._estimators import AnomalyDetector, Classifier, Regressor
    from treelet._model import DataWarning, Model, load

__all__ = [
    "AnomalyDetector",
    "Classifier",
    "DataWarning",
    "Model",
    "Regressor",
    "__version__",
    "convert",
    "load",
]

# Each is imported at its first use: scikit-learn takes a second to load, and `trainer` needs none.
_MODULES = {
    "AnomalyDetector": "_estimators",
    "Classifier": "_estimators",
    "DataWarning": "_model",
    "Model": "_model",
    "Regressor": "_estimators",
    "convert": "_convert",
    "load": "_model",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'treelet' has no attribute {name!r}")
        return getattr(importlib.import_module(f"treelet.{_MODULES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
