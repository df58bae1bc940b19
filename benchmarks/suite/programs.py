"""What is no DataFrame: whole commands, the DLPack API, and a new process's first result."""

import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pyspark

from suite import JAR, ONNX_JAR, PEER_JAR, dense, measure, routes, tables
from suite.process import in_new_process
from suite.workloads import Workload

SPARK = Path(pyspark.__file__).parent
REPEATS = 7


def report(chosen: list[Workload]) -> None:
    print("\n| Workload | Interface | spark-xla, s | ONNX Runtime, s | Against us |")
    print("|---|---|--:|--:|--:|")
    for w in chosen:
        for name, compare in {"command": _commands, "DLPack": _dlpack}.items():
            ours, theirs = compare(w)
            print(f"| {w.name} | {name} | {ours:.3g} | {theirs:.3g} | {theirs / ours:.2f}x |")
    print("\n| First result of a process | s |\n|---|--:|")
    for case, seconds in _first_results(chosen[0]).items():
        print(f"| {case} | {seconds:.2f} |")


def _commands(w: Workload) -> tuple[float, float]:
    """Each reads the table and writes ids and results, from the start of its process to the end."""
    ours = [JAR, "predict", w.model_file("jaxexport"), "--columns", "x", "--keep", "id"]
    ours += ["--result", "p", "--input", w.table, "--output"]
    theirs = ["--jars", ONNX_JAR, "--class", "io.sparkxla.benchmarks.OnnxRuntimePeer", PEER_JAR]
    theirs += [w.model_file("onnx"), w.batch, w.table]
    times, means = np.median([[_submit(ours), _submit(theirs)] for _ in range(REPEATS)], 0).T
    np.testing.assert_allclose(means[0], means[1], rtol=1e-4)
    return times[0], times[1]


def _submit(arguments: list[object]) -> tuple[float, float]:
    """The time, and the mean of each result's first element."""
    with tempfile.TemporaryDirectory() as folder:
        output = f"{folder}/scored"
        command = [SPARK / "bin/spark-submit", "--driver-memory", "4g", *arguments, output]
        start = time.perf_counter()
        subprocess.run(
            list(map(str, command)),
            capture_output=True,
            check=True,
            env={**os.environ, "SPARK_HOME": str(SPARK)},
        )
        seconds = time.perf_counter() - start
        return seconds, pc.mean(pc.list_element(pq.read_table(output)["p"], 0)).as_py()


def _dlpack(w: Workload) -> tuple[float, float]:
    batch = min(w.rows, w.batch)
    in_new_process(dense.write_static, w, batch)
    command = ["java", "--add-opens=java.base/java.nio=ALL-UNNAMED"]
    command += ["-cp", f"{JAR}:{PEER_JAR}:{ONNX_JAR}:{SPARK}/jars/*"]
    command += ["io.sparkxla.benchmarks.DlPackLoop", str(w.model_file("mlir"))]
    command += [str(w.model_file("onnx")), str(w.rows // batch)]
    ours, theirs = subprocess.run(command, capture_output=True, check=True).stdout.split()
    return float(ours), float(theirs)


def _first_results(w: Workload) -> dict[str, float]:
    cases = ["No model", "Empty cache folder", "Executable stored", "Plugin unpacked"]
    times = []
    for _ in range(REPEATS):
        with tempfile.TemporaryDirectory() as used, tempfile.TemporaryDirectory() as unpacked:
            measure.unpack_plugin(unpacked)
            caches = [None, used, used, unpacked]
            times.append([in_new_process(_first_result, w, cache) for cache in caches])
    return dict(zip(cases, map(statistics.median, zip(*times, strict=True)), strict=True))


def _first_result(w: Workload, cache: str | None) -> float:
    ours = {"spark.driver.extraClassPath": str(JAR), "spark.xla.cacheDir": cache} if cache else {}
    spark = measure.session(w, ours)
    start = time.perf_counter()
    table = tables.read(spark, w)
    (routes.ROUTES[routes.OURS](table, w, False) if cache else table).take(1)
    return time.perf_counter() - start
