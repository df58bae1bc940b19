"""Exports a model to the file that Spark runs. Frameworks are imported on first use."""

import importlib.util
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any


class ExportError(Exception):
    """The model cannot be exported, or its export does not give the model's results."""


def export(
    model: Any,
    example_inputs: Any,
    path: str | os.PathLike[str],
    *,
    variable_axes: Mapping[str, Mapping[int, str]] | None = None,
    constraints: Sequence[str] = (),
    weights: str | os.PathLike[str] | None = None,
    tolerance: float | None = None,
) -> Path:
    """Writes a model, in inference mode, as one file for any batch size, on CPU and CUDA.

    The export is first run against the model on the examples. If anything fails, a file that is
    already at ``path`` stays as it was.

    >>> export(torch.nn.Linear(4, 2), torch.randn(8, 4), "linear.jaxexport")

    Args:
        model: A ``torch.nn.Module``, a Keras or Flax model, or a JAX function.
        example_inputs: A few real rows: one array, a tuple of positional arguments, or a dict
            of keyword arguments. Axis 0 of each array is the batch. A scalar becomes a constant
            argument of the SQL call.
        path: The local file to write.
        variable_axes: Further axes whose size differs between rows, by input name and axis:
            ``{"ids": {1: "length"}, "mask": {1: "length"}}``. Axes of one name have one size.
        constraints: Limits on those sizes and on ``batch``, such as ``"length <= 512"``.
        weights: A safetensors file to write the weights to, in place of the model file. Give it
            to ``XlaModel`` too. Weights of 2 GiB or more need it.
        tolerance: How far a result may be from the model's, as a share of the largest result.
            By default 1e-4, or 3e-2 for a model with 16-bit floats.

    Returns:
        ``path``.

    Raises:
        ExportError: The examples do not fit the model, or the export gives other results.
    """
    require_packages("jax", "jax", "flatbuffers")
    if weights is not None:
        require_packages("jax", "safetensors")
    from spark_xla._export.exporter import export_model

    model_file = _local_file(path)
    weights_file = None if weights is None else _local_file(weights)
    if weights_file is not None and weights_file.resolve() == model_file.resolve():
        raise ExportError(f"The model and its weights need a file each, but both are {path}")
    export_model(
        model, example_inputs, model_file, variable_axes or {}, constraints, weights_file, tolerance
    )
    return model_file


def require_packages(extra: str, *packages: str) -> None:
    for package in packages:
        if importlib.util.find_spec(package) is None:
            raise ExportError(f"This export needs {package}: pip install 'spark-xla[{extra}]'")


def _local_file(path: str | os.PathLike[str]) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise ExportError(
            f"Expected a path, found {type(path).__name__}: write export(model, example_rows, path)"
        )
    if "://" in os.fspath(path):
        raise ExportError(f"Cannot write to {path}: export to a local file, then copy it there")
    path = os.path.expanduser(path)
    if os.path.isdir(path):
        raise ExportError(f"Cannot write to {path}: it is a folder")
    return Path(path)
