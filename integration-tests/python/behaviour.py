"""Tests that must hold on classic PySpark and on Spark Connect alike. Each supplies `spark`."""

import os
import shutil

import numpy as np
import pytest
from pyspark.errors import AnalysisException, PySparkException
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.feature import VectorAssembler
from pyspark.ml.linalg import Vectors
from pyspark.sql import functions as sql

from spark_xla import XlaModel, XlaTransformer, export

SCORES = [[6, 8], [7, 10]]


def table(spark):
    return spark.range(1, 3).selectExpr("id AS a", "0 AS b", "1 AS c", "array(id, 0, 1) AS x")


def values(frame, column):
    return [row[0] for row in frame.select(column).collect()]


class Behaviour:
    def test_takes_names_and_columns(self, spark, dense):
        model = XlaModel(dense.whole, batch_size=4, precision="highest")

        assert values(table(spark), model.predict("x")) == SCORES
        assert values(table(spark), model.predict("a", sql.col("b"), sql.lit(1))) == SCORES

    def test_weights_apart(self, spark, dense):
        model = XlaModel(dense.bare, weights=dense.weights)

        assert values(table(spark), model.predict("x")) == SCORES

    def test_keyword_inputs_and_named_outputs(self, spark, tmp_path):
        example = {"price": np.ones(2, np.float32), "cost": np.ones(2, np.float32)}
        path = tmp_path / "margin"
        export(lambda price, cost: {"margin": price - cost, "total": price + cost}, example, path)

        assert values(table(spark), XlaModel(path).predict(price="a", cost="c").margin) == [0, 1]

    def test_pad_for_each_input(self, spark, tmp_path):
        ones = np.ones((2, 3), np.float32)
        axes = {"x": {1: "n"}, "y": {1: "n"}}
        path = tmp_path / "sums"
        export(lambda x, y: x.sum(1) + y.prod(1), (ones, ones), path, variable_axes=axes)
        rows = spark.range(3, 6).selectExpr("sequence(1, id) AS x")

        assert values(rows, XlaModel(path, pad=[0, 1]).predict("x", "x")) == [12, 34, 135]

    def test_a_bad_row_fails_or_gives_null(self, spark, dense):
        rows = spark.range(2, 4).selectExpr("array_repeat(1, int(id)) AS x")

        assert values(rows, XlaModel(dense.whole).try_predict("x")) == [None, [9, 12]]
        with pytest.raises(PySparkException, match="expected 3 values, found 2"):
            values(rows, XlaModel(dense.whole).predict("x"))

    def test_a_refusal_keeps_its_type_and_message(self, spark, dense):
        with pytest.raises(AnalysisException, match="expected 3 values, found 2"):
            values(table(spark), XlaModel(dense.whole).predict("a", "b"))

    def test_harmful_padding_is_one_readable_error(self, spark, tmp_path):
        ones, axes = np.ones((2, 3), np.float32), {"x": {1: "n"}}
        path = export(lambda x: x.mean(1), ones, tmp_path / "mean", variable_axes=axes)
        rows = spark.range(3, 6).selectExpr("sequence(1, id) AS x")

        with pytest.raises(PySparkException, match="mean': Padding changes"):
            values(rows, XlaModel(path, pad=0).predict("x"))

    def test_a_path_stays_text(self, spark, dense, tmp_path):
        path = shutil.copy(dense.whole, tmp_path / "it's (1) 100% #ü.jaxexport")

        assert values(table(spark), XlaModel(path).predict("x")) == SCORES

    def test_a_relative_path_follows_pythons_working_folder(self, spark, dense, tmp_path):
        os.mkdir(tmp_path / "50% #1")
        os.chdir(tmp_path / "50% #1")
        shutil.copy(dense.whole, "model")

        assert values(table(spark), XlaModel("model").predict("x")) == SCORES

    def test_a_tilde_is_the_home_folder(self, spark, tmp_path, monkeypatch):
        monkeypatch.setenv("HOME", str(tmp_path))

        assert export(lambda x: -x, np.ones(2, np.float32), "~/minus") == tmp_path / "minus"
        assert values(table(spark), XlaModel("~/minus").predict("a")) == [-1, -2]

    def test_what_is_no_path_or_column_is_named(self, spark, dense):
        with pytest.raises(TypeError, match="not a function"):
            XlaModel(lambda x: x)
        for mistake in (table(spark), ["a", "b", "c"], 0.5):
            with pytest.raises(TypeError, match=f"found {type(mistake).__name__}. Write"):
                XlaModel(dense.whole).predict(mistake)

    def test_a_new_query_sees_a_replaced_file(self, spark, tmp_path):
        for factor in (2, 3):
            path = export(lambda x, k=factor: x * k, np.ones(2, np.float32), tmp_path / "times")

            assert values(table(spark), XlaModel(path).predict("a")) == [factor, 2 * factor]

    def test_transformer_on_arrays(self, spark, dense):
        stage = XlaTransformer(model=dense.whole, inputCol="x", outputCol="p")

        assert values(stage.transform(table(spark)), "p") == SCORES

    def test_a_saved_pipeline_holds_its_model(self, spark, dense, tmp_path):
        model, weights = (shutil.copy(file, tmp_path) for file in (dense.bare, dense.weights))
        stages = [
            VectorAssembler(inputCols=["a", "b", "c"], outputCol="v"),
            XlaTransformer(model=model, inputCol="v", outputCol="p", options={"weights": weights}),
        ]
        Pipeline(stages=stages).fit(table(spark)).save(str(tmp_path / "pipeline"))
        for file in (dense.bare, dense.weights):
            (tmp_path / file.name).unlink()

        loaded = PipelineModel.load(str(tmp_path / "pipeline"))

        assert isinstance(loaded.stages[1], XlaTransformer)
        assert values(loaded.transform(table(spark)), "p") == list(map(Vectors.dense, SCORES))

    def test_a_stage_saves_alone(self, spark, dense, tmp_path):
        stage = XlaTransformer(model=dense.whole, inputCol="x", outputCol="p", outputType="vector")
        stage.setOptions({"batchSize": 8}).save(str(tmp_path / "stage"))

        loaded = XlaTransformer.load(str(tmp_path / "stage"))

        assert (loaded.uid, loaded.getOptions()) == (stage.uid, {"batchSize": "8"})
        assert values(loaded.transform(table(spark)), "p") == list(map(Vectors.dense, SCORES))
