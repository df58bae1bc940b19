"""The steps that run in a process of their own, so that each starts cold."""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import psutil
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from suite import BENCHMARKS, JAR, ONNX_JAR, PEER_JAR, dense, routes, tables
from suite.workloads import Workload

# The JVM is still compiling Spark's own code after dozens of queries, and takes a core for it.
JVM_SECONDS = 75
PYTHON_SECONDS = 30


@dataclass(frozen=True)
class Result:
    first: float
    warm: float
    memory: int
    gpu_memory: int
    # The first rows, then the count of results and the mean of each one's first element.
    sample: np.ndarray
    count: int
    mean: float


def prepare(w: Workload) -> None:
    if not w.model_file("jaxexport").exists():
        if isinstance(w.model, tuple):
            dense.write(w)
        else:
            from suite import networks

            networks.write(w)
    if not (w.table / "_SUCCESS").exists():
        tables.write(session(w, {}), w)


def measure(w: Workload, route: str, runs: int) -> Result:
    """Nothing is compiled or cached beforehand; only the plugin is already unpacked."""
    gpu = w.name.startswith("gpu")
    with tempfile.TemporaryDirectory() as cache:
        spark = session(w, _route_settings(route, gpu, cache))
        table = tables.read(spark, w)
        peak = _PeakMemory()

        def scored() -> DataFrame:
            # A new DataFrame, so that no route reuses a scan that was planned in an earlier run.
            return routes.ROUTES[route](table.select("*"), w, gpu)

        def run() -> float:
            start = time.perf_counter()
            scored().write.format("noop").mode("overwrite").save()
            return time.perf_counter() - start

        first, warm = run(), [run()]
        seconds = PYTHON_SECONDS if route.startswith(routes.PYTHON) else JVM_SECONDS
        while sum(warm) < seconds and len(warm) < runs:
            warm.append(run())
        memory, gpu_memory = peak.bytes, _gpu_memory() if gpu else 0
        count, mean = scored().select(F.count("p"), F.avg(F.col("p")[0])).collect()[0]
        sample = np.array([row.p for row in scored().take(16) if row.p is not None])
        spark.stop()
    # The later half, when the JIT compiler has settled.
    settled = statistics.median(warm[len(warm) // 2 :])
    return Result(first, settled, memory, gpu_memory, sample, count, mean)


def unpack_plugin(cache: str) -> None:
    command = ["java", "-jar", str(JAR), "devices", "--conf", f"cacheDir={cache}"]
    subprocess.run(command, capture_output=True, check=True)


def _route_settings(route: str, gpu: bool, cache: str) -> dict[str, str]:
    if route == "onnx-jvm":
        return {"spark.driver.extraClassPath": f"{PEER_JAR}:{ONNX_JAR}"}
    if not route.startswith(routes.OURS):
        return {}
    if not gpu:
        unpack_plugin(cache)
    return {
        "spark.driver.extraClassPath": f"{JAR}:{PEER_JAR}",
        "spark.xla.cacheDir": cache,
        "spark.xla.device": "cuda" if gpu else "cpu",
    }


def session(w: Workload, settings: dict[str, str]) -> SparkSession:
    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["PYTHONPATH"] = os.pathsep.join([str(BENCHMARKS), *sys.path])
    os.environ["PYTHONWARNINGS"] = "ignore"
    cores = len(os.sched_getaffinity(0))
    builder = (
        SparkSession.builder.master(f"local[{cores}]")
        .config("spark.driver.memory", f"{2 * cores}g")
        .config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .config("spark.log.level", "ERROR")
    )
    if w.form == "image":  # Spark's reader would hold 4,096 images at once
        builder = builder.config("spark.sql.parquet.columnarReaderBatchSize", 128)
    if w.files:  # one task per file
        builder = builder.config("spark.sql.files.openCostInBytes", "128m")
    return builder.config(map=dict(settings)).getOrCreate()


class _PeakMemory:
    """The resident memory of the JVM and its Python workers together."""

    def __init__(self) -> None:
        self.bytes = 0
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while True:
            with suppress(psutil.Error):
                family = psutil.Process().children(recursive=True)
                self.bytes = max(self.bytes, sum(child.memory_info().rss for child in family))
            time.sleep(0.5)


def _gpu_memory() -> int:
    query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return int(subprocess.check_output(query).split()[0]) << 20
