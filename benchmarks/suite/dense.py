"""Dense networks with seeded weights, as a JAX function and as the same graph in ONNX."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from suite.tables import NESTED_WIDTH
from suite.workloads import Workload


def layers(w: Workload) -> list[tuple[np.ndarray, np.ndarray]]:
    assert isinstance(w.model, tuple)
    random = np.random.default_rng(0)
    return [
        (
            random.standard_normal((n, m), np.float32) / np.float32(np.sqrt(n)),
            random.standard_normal(m, np.float32),
        )
        for n, m in pairwise(w.model)
    ]


def function(w: Workload) -> Callable[[Any], Any]:
    import jax

    *hidden, (last, last_bias) = layers(w)

    def network(x: Any) -> Any:
        x = x.reshape(x.shape[0], w.width)
        for weight, bias in hidden:
            x = jax.nn.relu(x @ weight + bias)
        x = x @ last + last_bias
        return jax.nn.sigmoid(x) if len(last_bias) == 1 else jax.nn.softmax(x)

    return network


def write(w: Workload) -> None:
    from spark_xla import export

    row = (w.width // NESTED_WIDTH, NESTED_WIDTH) if w.form == "nested" else (w.width,)
    export(function(w), np.ones((2, *row), np.float32), w.model_file("jaxexport"))
    _write_onnx(w)


def write_static(w: Workload, batch: int) -> None:
    """StableHLO text for one batch size, as the DLPack API takes it."""
    import jax

    exported = jax.export.export(jax.jit(function(w)))(np.ones((batch, w.width), np.float32))
    w.model_file("mlir").write_text(exported.mlir_module())


def _write_onnx(w: Workload) -> None:
    import onnx
    from onnx import TensorProto, helper, numpy_helper

    nodes, weights, x = [], [], "in0"
    network = layers(w)
    for i, (weight, bias) in enumerate(network):
        weights += [
            numpy_helper.from_array(weight, f"w{i}"),
            numpy_helper.from_array(bias, f"b{i}"),
        ]
        last = i == len(network) - 1
        activation = "Relu" if not last else "Sigmoid" if len(bias) == 1 else "Softmax"
        nodes.append(helper.make_node("Gemm", [x, f"w{i}", f"b{i}"], [f"z{i}"]))
        x = "out" if last else f"a{i}"
        nodes.append(helper.make_node(activation, [f"z{i}"], [x]))
    graph = helper.make_graph(
        nodes,
        w.name,
        [helper.make_tensor_value_info("in0", TensorProto.FLOAT, ["b", w.width])],
        [helper.make_tensor_value_info("out", TensorProto.FLOAT, ["b", len(network[-1][1])])],
        weights,
    )
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, w.model_file("onnx"))
