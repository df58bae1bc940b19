"""The ways to score a table. Each gives the kept columns and an array column ``p``."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.ml.functions import predict_batch_udf
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, FloatType

from suite import engines, tables
from suite.workloads import SUITES, Workload

OURS = "spark-xla"
# How the names of the routes through Python workers start.
PYTHON = ("arrow", "udf")
Route = Callable[[DataFrame, Workload, bool], DataFrame]


def peers(w: Workload) -> list[str]:
    if w.name in {other.name for other in SUITES["shapes"]}:
        return ["onnx-jvm"]
    if w.name in {other.name for other in SUITES["interfaces"]}:
        return ["spark-xla-sql", "spark-xla-java", "spark-xla-ml", "onnx-jvm"]
    if w.name.startswith("gpu"):
        return ["arrow-jax" if isinstance(w.model, tuple) else "arrow-torch"]
    if w.form == "text":
        return ["spark-xla-bf16", "arrow-onnx", "arrow-onnx-sorted"]
    if w.form == "image":
        return ["spark-xla-bf16", "onnx-jvm", "arrow-onnx"]
    return ["onnx-jvm", "arrow-onnx", "arrow-jax", "udf-jax"]


def _split(table: DataFrame, w: Workload) -> tuple[list[str], list[str]]:
    kept = len(tables.KEPT) if w.keeps else 0
    return table.columns[:kept], table.columns[kept:]


def _spark_xla(table: DataFrame, w: Workload, gpu: bool, bfloat16: bool = False) -> DataFrame:
    from spark_xla import XlaModel

    model = XlaModel(
        w.model_file("jaxexport"),
        pad=0 if w.form == "text" else None,
        precision="bfloat16" if bfloat16 else None,
    )
    kept, features = _split(table, w)
    return table.select(*kept, model.predict(*features).alias("p"))


def _sql(table: DataFrame, w: Workload, gpu: bool) -> DataFrame:
    query = "SELECT xla_predict(:model, x) AS p FROM {table}"
    return table.sparkSession.sql(query, {"model": str(w.model_file("jaxexport"))}, table=table)


def _java(table: DataFrame, w: Workload, gpu: bool) -> DataFrame:
    spark = table.sparkSession
    assert spark._jvm is not None
    api = spark._jvm.io.sparkxla.benchmarks.JavaApi
    return DataFrame(api.score(table._jdf, str(w.model_file("jaxexport"))), spark)


def _ml(table: DataFrame, w: Workload, gpu: bool) -> DataFrame:
    from spark_xla.ml import XlaTransformer

    stage = XlaTransformer(model=w.model_file("jaxexport"), inputCol="x", outputCol="p")
    return stage.transform(table).select("p")


def _onnx_jvm(table: DataFrame, w: Workload, gpu: bool) -> DataFrame:
    spark = table.sparkSession
    assert spark._jvm is not None
    peer = spark._jvm.io.sparkxla.benchmarks.OnnxRuntimePeer
    kept = len(_split(table, w)[0])
    return DataFrame(peer.score(table._jdf, kept, str(w.model_file("onnx")), w.batch), spark)


def _udf(table: DataFrame, w: Workload, gpu: bool) -> DataFrame:
    features = F.struct(*table.columns) if w.form == "scalars" else F.col("x")
    udf = predict_batch_udf(
        lambda: engines.load("jax", w, gpu),
        return_type=ArrayType(FloatType()),
        batch_size=w.batch,
        input_tensor_shapes=None if w.form == "scalars" else [[w.width]],
    )
    return table.select(udf(features).alias("p"))


def _arrow(engine: str, table: DataFrame, w: Workload, gpu: bool, sort: bool = False) -> DataFrame:
    def score(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        run = engines.load(engine, w, gpu)
        for batch in batches:
            result = _ragged(run, batch, w, sort) if w.form == "text" else run(*_dense(batch, w))
            yield pa.record_batch({"p": tables.lists(pa.array(result.ravel()), result.shape[1])})

    rows = 10_000 if w.form == "text" else w.batch
    table.sparkSession.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", rows)
    return table.mapInArrow(score, "p array<float>")


def _dense(batch: pa.RecordBatch, w: Workload) -> list[np.ndarray]:
    if w.form == "scalars":
        return [batch.to_tensor(row_major=True).to_numpy()]
    if w.form == "image":
        pixels = np.frombuffer(batch[0].buffers()[2], np.uint8, len(batch) * tables.IMAGE_BYTES)
        return [pixels.reshape(-1, 224, 224, 3)]
    return [column.flatten().to_numpy().reshape(len(batch), -1) for column in batch.columns]


def _ragged(run: engines.Engine, batch: pa.RecordBatch, w: Workload, sort: bool) -> np.ndarray:
    """Pads each group of rows to its longest."""
    rows = batch[0].to_numpy(zero_copy_only=False)
    lengths = np.array([len(row) for row in rows])
    order = np.argsort(lengths) if sort else np.arange(len(rows))
    results = []
    for start in range(0, len(rows), w.batch):
        group = order[start : start + w.batch]
        mask = np.arange(lengths[group].max()) < lengths[group, None]
        ids = np.zeros(mask.shape, np.int64)
        ids[mask] = np.concatenate(rows[group])
        results.append(run(ids, mask.astype(np.int64)))
    in_order: np.ndarray = np.concatenate(results)[np.argsort(order)]
    return in_order


ROUTES: dict[str, Route] = {
    OURS: _spark_xla,
    "spark-xla-bf16": partial(_spark_xla, bfloat16=True),
    "spark-xla-sql": _sql,
    "spark-xla-java": _java,
    "spark-xla-ml": _ml,
    "onnx-jvm": _onnx_jvm,
    "arrow-onnx": partial(_arrow, "onnx"),
    "arrow-onnx-sorted": partial(_arrow, "onnx", sort=True),
    "arrow-jax": partial(_arrow, "jax"),
    "arrow-torch": partial(_arrow, "torch"),
    "udf-jax": _udf,
}
