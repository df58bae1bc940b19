"""Builds calls of the SQL functions ``xla_predict`` and ``try_xla_predict``."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

from spark_xla._jar import is_connect, require_extension
from spark_xla._paths import path_for_driver

if TYPE_CHECKING:
    from pyspark.sql import Column, SparkSession


class XlaModel:
    """An exported model, and the options to run it with.

    >>> model = XlaModel("churn.jaxexport", batch_size=1024)
    >>> scored = customers.withColumn("p", model.predict("features"))

    Args:
        path: A file or Hadoop URI. A Spark Connect client uploads a file on its own disk.
        batch_size: Fixes the batch shape. By default it is chosen from the size of a row.
        pad: Declares that appending this value (one for all inputs, or one for each) along
            variable axes leaves the results unchanged, so that rows of many lengths run together.
        precision: ``highest`` is full float32 on a GPU too; ``bfloat16`` trades digits for speed.
        weights: A safetensors file whose tensors fill the inputs of the same name.
        batch_axis: ``"none"`` runs one row per call, the row being the whole tensor.
        assume_independent_rows: Runs a model although the check finds that it may mix rows.
        platforms: The platforms of a bare multi-platform module, in exported order.
        session: The session that will run the query. By default, the active one.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        batch_size: int | None = None,
        pad: float | Sequence[float] | None = None,
        precision: Literal["exported", "highest", "bfloat16"] | None = None,
        weights: str | os.PathLike[str] | None = None,
        batch_axis: Literal[0, "none"] | None = None,
        assume_independent_rows: bool | None = None,
        platforms: Sequence[str] | None = None,
        session: SparkSession | None = None,
    ) -> None:
        if not isinstance(path, str | os.PathLike):
            raise TypeError(
                f"XlaModel takes the path of an exported model, not a {type(path).__name__}. "
                'Write the file first: export(model, example_rows, "model.jaxexport")'
            )
        self._path = os.fspath(path)
        self._session = session
        self._options = option_texts(
            {
                "batchSize": batch_size,
                "pad": pad,
                "precision": precision,
                "weights": weights,
                "batchAxis": batch_axis,
                "assumeIndependentRows": assume_independent_rows,
                "platforms": platforms,
            }
        )

    def predict(self, /, *columns: Column | str, **named: Column | str) -> Column:
        """Returns the column of results. A null argument gives null; a bad row fails the query.

        Give inputs that were exported by position in that order, and those that were exported
        by name as keywords. A string is a column name.
        """
        return self._call("xla_predict", columns, named)

    def try_predict(self, /, *columns: Column | str, **named: Column | str) -> Column:
        """Like :meth:`predict`, but a bad row, such as one of the wrong length, gives null."""
        return self._call("try_xla_predict", columns, named)

    def __repr__(self) -> str:
        return f"XlaModel({self._path!r}, options={self._options})"

    def _call(
        self, function: str, columns: Sequence[Column | str], named: Mapping[str, Column | str]
    ) -> Column:
        from pyspark.sql import Column, SparkSession
        from pyspark.sql import functions as sql

        for given in (*columns, *named.values()):
            if not isinstance(given, Column | str):
                raise TypeError(
                    f"Expected a column or its name, found {type(given).__name__}. Write "
                    'df.withColumn("p", model.predict("a", "b")), with *names for a list of names '
                    "and lit(value) for a constant"
                )
        session = self._session or SparkSession.active()
        require_extension(session)
        arguments = [sql.lit(path_for_driver(session, self._path)), *columns]
        if named:
            fields = [part for name, column in named.items() for part in (sql.lit(name), column)]
            arguments.append(sql.named_struct(*fields))
        if options := options_for_driver(session, self._options):
            arguments.append(
                sql.create_map(*(sql.lit(s) for pair in options.items() for s in pair))
            )
        if is_connect(session):
            return sql.call_function(function, *arguments)
        return _call_without_parser(session, function, arguments)


def _call_without_parser(
    session: SparkSession, function: str, arguments: Sequence[Column | str]
) -> Column:
    """``call_function`` would start Spark's SQL parser, to read the name."""
    from pyspark.sql.classic.column import Column, _to_java_column, _to_seq

    columns = getattr(getattr(session._jvm, "org.apache.spark.sql.Column$"), "MODULE$")
    return Column(columns.fn(function, _to_seq(session.sparkContext, arguments, _to_java_column)))


def option_texts(options: Mapping[str, Any]) -> dict[str, str]:
    """Writes the options that are set as the SQL function takes them."""
    return {name: _text(value) for name, value in options.items() if value is not None}


def options_for_driver(session: SparkSession, options: Mapping[str, str]) -> dict[str, str]:
    return {
        name: path_for_driver(session, value) if name.lower() == "weights" else value
        for name, value in options.items()
    }


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, os.PathLike):
        return str(os.fspath(value))
    if isinstance(value, list | tuple):
        return ",".join(map(_text, value))
    return str(value)
