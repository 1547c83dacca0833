"""Turns arrays, frames and keyword arguments into what the native part takes."""

import csv
import io
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Numbers, or codes with their labels, or dates as text.
Cells = NDArray[np.float64] | tuple[NDArray[np.int64], list[str]] | list[str]
# A name, which may be empty, and the cells.
Column = tuple[str, Cells]


def is_pandas(values: Any) -> bool:
    return hasattr(values, "iloc")


def _is_missing(value: Any) -> bool:
    # NaN and NaT differ from themselves, and pandas' NA compares as NA.
    is_equal = value == value
    return value is None or not (is_equal is True or is_equal is np.True_)


def label(value: Any) -> str:
    """A class or a category as text. A whole float is spelled as in a file, with no fraction."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return "" if _is_missing(value) else str(value)


def categories(values: Any) -> Cells:
    """A column as categories or classes, whatever it holds."""
    if is_pandas(values):
        codes, labels = values.factorize()
        return codes.astype(np.int64), [label(it) for it in labels]
    if values.dtype.kind == "O":
        values = np.array([label(value) for value in values])
    labels, codes = np.unique(values, return_inverse=True)
    return codes.astype(np.int64), [label(it) for it in labels.tolist()]


def distinct(labels: NDArray[Any]) -> NDArray[Any]:
    """The different labels, in order. Sorting all of many Python objects would be slow."""
    if labels.dtype.kind == "O":
        return np.array(sorted({it for it in labels.tolist() if not _is_missing(it)}), object)
    return np.unique(labels)


def _cells(values: Any) -> Cells:
    kind = values.dtype.kind
    if kind in "biuf":
        numbers = values.to_numpy(np.float64, na_value=np.nan) if is_pandas(values) else values
        return np.ascontiguousarray(numbers, np.float64)
    if kind == "M":
        return ["" if _is_missing(time) else str(time) for time in values]
    if kind == "m":
        return np.asarray(values / np.timedelta64(1, "s"), np.float64)
    if kind == "c":
        raise ValueError("Complex data not supported; pass the real and imaginary parts as columns")
    is_object = kind == "O" and isinstance(values.dtype, np.dtype)
    if is_object and not any(isinstance(value, str) for value in values):
        return np.array([np.nan if _is_missing(value) else float(value) for value in values])
    return categories(values)


def inputs(table: Any) -> list[Column]:
    """The columns of a pandas frame, or of anything that numpy takes as a matrix."""
    names = [name if isinstance(name, str) else "" for name in getattr(table, "columns", [])]
    if is_pandas(table) and table.ndim == 2:
        return [
            (name, _cells(cells)) for name, (_, cells) in zip(names, table.items(), strict=True)
        ]
    if hasattr(table, "toarray"):
        raise TypeError("sparse input is not supported; pass X.toarray()")
    matrix = np.asarray(table)
    if matrix.dtype.kind in "US" and not isinstance(table, np.ndarray):
        # numpy has made text of the numbers among the words.
        matrix = np.asarray(table, object)
    if matrix.ndim != 2:
        raise ValueError(
            f"X needs a row for each sample and a column for each input, but has the shape "
            f"{matrix.shape}. Reshape your data: X.reshape(1, -1) is one row"
        )
    names = names or [""] * matrix.shape[1]
    return [(name, _cells(cells)) for name, cells in zip(names, matrix.T, strict=True)]


def are_numbers(table: Any) -> bool:
    """Whether this is a matrix or a frame with rows, and with only numpy's number types."""
    if not (is_pandas(table) or type(table) is np.ndarray) or table.ndim != 2 or not table.size:
        return False
    types = set(table.dtypes) if is_pandas(table) else {table.dtype}
    return all(isinstance(it, np.dtype) and it.kind in "biuf" for it in types)


def further(values: Any, usual_name: str, is_value: bool = False) -> Column | None:
    """The target or the groups, under their own name if they have one."""
    if values is None:
        return None
    name = getattr(values, "name", None)
    if not is_pandas(values) or values.ndim != 1:
        values = np.asarray(values).ravel()
    cells = _cells(values) if is_value else categories(values)
    return (name if isinstance(name, str) else usual_name), cells


def by_name(given: Any, table: Any) -> Any:
    """A setting that lists columns, with each position from 0 replaced by that column's name."""
    if isinstance(given, int | np.integer):
        if not 0 <= given < table.shape[1]:
            raise ValueError(f"X has no column {given}; its {table.shape[1]} columns count from 0")
        name = table.columns[given] if is_pandas(table) else None
        return name if isinstance(name, str) else f"column_{given + 1}"
    if isinstance(given, Mapping):
        return {by_name(key, table): value for key, value in given.items()}
    if isinstance(given, Iterable) and not isinstance(given, str):
        return [by_name(entry, table) for entry in given]
    return given


def _text(value: Any) -> str:
    if isinstance(value, os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, Mapping):
        return ",".join(f"{key}={entry}" for key, entry in value.items())
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(str, value))
    return str(value)


def named_list(name: str, labels: Iterable[Any]) -> str:
    """`name=a,b,c`, with the labels as a line of CSV."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(labels)
    return f"{name}={line.getvalue()}"


def settings(arguments: Mapping[str, Any]) -> list[tuple[str, str | None]]:
    """Keyword arguments as flags. A list of lists repeats its flag."""
    given: list[tuple[str, str | None]] = []
    for name, value in arguments.items():
        if isinstance(value, bool | np.bool_) and name not in ("positive", "background"):
            given += [(name, None)] * int(value)
        elif isinstance(value, list | tuple) and all(isinstance(it, list | tuple) for it in value):
            given += [(name, _text(entry)) for entry in value]
        elif value is not None:
            given.append((name, _text(value)))
    return given
