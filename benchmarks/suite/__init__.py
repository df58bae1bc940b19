"""Times spark-xla beside its peers, on the same data and in the same run."""

import os
import sys
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parent.parent
ROOT = BENCHMARKS.parent
WORK = Path(os.environ.get("BENCHMARK_DIR", BENCHMARKS / "target" / "work"))
JAR = Path(os.environ.get("SPARK_XLA_JAR", ROOT / "connector/spark/target/spark-xla.jar"))
PEER_JAR = BENCHMARKS / "target/peer.jar"
ONNX_JAR = BENCHMARKS / "target/onnxruntime.jar"

# The package in the jar that is being timed, and the example models.
sys.path += [str(JAR), str(ROOT / "examples/text"), str(ROOT / "examples/images")]
