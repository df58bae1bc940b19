"""An exported model as a stage of a Spark ML pipeline."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasInputCol, HasOutputCol
from pyspark.ml.util import JavaMLReadable, JavaMLWritable, JavaMLWriter
from pyspark.ml.wrapper import JavaTransformer
from pyspark.sql import DataFrame, SparkSession

from spark_xla._jar import require_extension
from spark_xla._model import option_texts, options_for_driver
from spark_xla._paths import path_for_driver


def _text_param(name: str, doc: str) -> Param[str]:
    return Param(Params._dummy(), name, doc, TypeConverters.toString)


class XlaTransformer(
    JavaTransformer, HasInputCol, HasOutputCol, JavaMLReadable["XlaTransformer"], JavaMLWritable
):
    """Scores one column of Vectors or arrays. A saved pipeline holds a copy of the model.

    >>> stage = XlaTransformer(model="churn.jaxexport", inputCol="features", outputCol="scores")

    Args:
        model: The model's path, as for :class:`XlaModel`.
        inputCol: The column of Vectors or arrays.
        outputCol: The column to add.
        outputType: ``vector``, ``array``, or ``auto``: a Vector if the input is one and the
            model gives one flat tensor.
        handleInvalid: ``error`` fails on a bad row; ``keep`` gives it a null result.
        options: The options of the SQL call, such as ``{"batchSize": 1024}``.
    """

    # PySpark takes the module of a stage's class for the package of its Java twin.
    __module__ = "io.sparkxla.ml"

    model = _text_param("model", "path of the exported model")
    outputType = _text_param("outputType", "auto, vector or array")
    handleInvalid = _text_param("handleInvalid", "error, or keep: a bad row gives null")
    options: Param[list[str]] = Param(
        Params._dummy(), "options", "call options, each name=value", TypeConverters.toListString
    )

    def __init__(
        self,
        *,
        model: str | os.PathLike[str] | None = None,
        inputCol: str | None = None,
        outputCol: str | None = None,
        outputType: str | None = None,
        handleInvalid: str | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__()
        require_extension(SparkSession.active())
        self._java_obj = self._new_java_obj("io.sparkxla.ml.XlaTransformer", self.uid)
        self._setDefault(outputType="auto", handleInvalid="error", options=[])
        given = {
            "inputCol": inputCol,
            "outputCol": outputCol,
            "outputType": outputType,
            "handleInvalid": handleInvalid,
        }
        self._set(**{name: value for name, value in given.items() if value is not None})
        if model is not None:
            self.setModel(model)
        if options is not None:
            self.setOptions(options)

    def setModel(self, value: str | os.PathLike[str]) -> XlaTransformer:
        return self._set(model=os.fspath(value))

    def getModel(self) -> str:
        return self.getOrDefault(self.model)

    def setInputCol(self, value: str) -> XlaTransformer:
        return self._set(inputCol=value)

    def setOutputCol(self, value: str) -> XlaTransformer:
        return self._set(outputCol=value)

    def setOutputType(self, value: str) -> XlaTransformer:
        return self._set(outputType=value)

    def getOutputType(self) -> str:
        return self.getOrDefault(self.outputType)

    def setHandleInvalid(self, value: str) -> XlaTransformer:
        return self._set(handleInvalid=value)

    def getHandleInvalid(self) -> str:
        return self.getOrDefault(self.handleInvalid)

    def setOptions(self, value: Mapping[str, Any]) -> XlaTransformer:
        return self._set(options=[f"{name}={text}" for name, text in option_texts(value).items()])

    def getOptions(self) -> dict[str, str]:
        return dict(option.split("=", 1) for option in self.getOrDefault(self.options))

    def write(self) -> JavaMLWriter:
        return JavaMLWritable.write(self._for_driver(SparkSession.active()))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        return JavaTransformer._transform(self._for_driver(dataset.sparkSession), dataset)

    def _for_driver(self, session: SparkSession) -> XlaTransformer:
        """The stage, with its files named as the driver finds them. A copy takes many calls."""
        model = path_for_driver(session, self.getModel())
        options = options_for_driver(session, self.getOptions())
        if model == self.getModel() and options == self.getOptions():
            return self
        stage = self.copy().setModel(model)
        return stage.setOptions(options) if options else stage
