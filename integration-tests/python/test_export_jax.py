"""export() on JAX functions. JAX itself reads the files back."""

import functools
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from safetensors.numpy import load_file

from exports import load
from spark_xla import ExportError, export

ROWS = np.arange(12, dtype=np.float32).reshape(3, 4)
KERNEL = np.linspace(-1, 1, 8, dtype=np.float32).reshape(4, 2)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.jaxexport"


@pytest.mark.parametrize("example", [ROWS, ROWS[:1], ROWS.astype(np.float64), [ROWS]])
def test_runs_any_batch_on_both_platforms(path, example):
    exported = load(export(lambda features: features @ KERNEL, example, path))

    rows = np.tile(ROWS, (5, 1))
    np.testing.assert_allclose(exported.call(rows), rows @ KERNEL, atol=1e-5)
    assert exported.platforms == ("cpu", "cuda")


def test_keeps_input_and_output_names(path):
    class Result(NamedTuple):
        total: jax.Array
        largest: jax.Array

    def model(prices, tax):
        return Result(prices.sum(axis=1) * tax, prices.max(axis=1))

    exported = load(export(model, (ROWS, np.float32(2)), path))

    assert 'loc("prices")' in exported.mlir_module()
    assert 'loc("tax")' in exported.mlir_module()
    result = exported.call(ROWS, np.float32(3))
    assert {name: v.tolist() for name, v in result.items()} == {
        "total": [18, 66, 114],
        "largest": [3, 7, 11],
    }


def test_a_dict_gives_keyword_inputs(path):
    exported = load(export(lambda z, a: z - a, {"z": ROWS, "a": ROWS + 1}, path))

    np.testing.assert_array_equal(exported.call(a=ROWS, z=3 * ROWS), 2 * ROWS)


def test_variable_axes_obey_constraints(path):
    positions = jnp.arange(8.0)

    def model(x):
        return (x * positions[: x.shape[1]]).sum(axis=1)

    axes = {"x": {1: "length"}}
    exported = load(export(model, ROWS, path, variable_axes=axes, constraints=["length <= 8"]))

    assert exported.call(np.ones((1, 6), np.float32)).tolist() == [15]
    assert "length <= 8" in exported.mlir_module()


def test_a_missing_constraint_is_explained(path):
    def model(x):
        return jax.lax.top_k(x, 3)[0] if x.shape[1] >= 3 else x

    with pytest.raises(ExportError, match="State its limits"):
        export(model, ROWS, path, variable_axes={"x": {1: "length"}})


def test_weights_go_to_safetensors(path, tmp_path):
    model = functools.partial(lambda p, x: x @ p["dense"]["kernel"], {"dense": {"kernel": KERNEL}})
    export(model, ROWS, path, weights=tmp_path / "w.safetensors")

    ((name, kernel),) = load_file(tmp_path / "w.safetensors").items()
    np.testing.assert_array_equal(kernel, KERNEL)
    doubled = load(path).call({name.removeprefix("weights."): 2 * KERNEL}, ROWS)
    np.testing.assert_allclose(doubled, 2 * ROWS @ KERNEL, atol=1e-5)
    assert (tmp_path / "w.safetensors").stat().st_mode == path.stat().st_mode


def test_a_failed_check_keeps_the_old_file(path):
    path.write_bytes(b"the model in production")
    calls = iter(range(100))

    with pytest.raises(ExportError, match=r"'result' is 0.0 at \[0, 0\], expected 1.0"):
        export(lambda x: x + next(calls), ROWS, path)

    assert path.read_bytes() == b"the model in production"
    assert list(path.parent.iterdir()) == [path]


def test_a_branch_on_the_batch_size_is_caught(path):
    with pytest.raises(ExportError, match=r"differs from the model at sizes \{'batch': 1\}"):
        export(lambda x: -x if x.shape[0] == 1 else x, ROWS, path)


@pytest.mark.parametrize(
    ("model", "example", "options", "message"),
    [
        ("model.pt", ROWS, {}, "Cannot export a str"),
        (lambda a, b: a, (ROWS, ROWS[:2]), {}, "'batch': 3 in 'a', 2 in 'b'"),
        (lambda x: x, ROWS[:0], {}, "'x' is empty along axis 0"),
        (lambda x: x, ROWS.tolist(), {}, "make it an array"),
        (lambda x: x, np.array(["text"]), {}, "must hold numbers"),
        (lambda x: x, 1.0, {}, "axis 0 is the batch"),
        (lambda x: x.sum(), ROWS, {}, r"3 rows give 'result' the shape \(\)"),
        (lambda x: x, ROWS, {"variable_axes": {"y": {1: "n"}}}, r"the inputs are \['x'\]"),
        (lambda x: x, ROWS, {"variable_axes": {"x": {2: "n"}}}, "Cannot call axis 2 of 'x'"),
        (lambda x: x, ROWS, {"weights": "s3a://bucket/w"}, "export to a local file"),
        (lambda x: x, ROWS, {"weights": ROWS}, "Expected a path, found ndarray"),
        (lambda x: x @ KERNEL, ROWS, {"weights": "unwritten"}, "functools.partial"),
    ],
)
def test_mistakes_are_named(path, model, example, options, message):
    with pytest.raises(ExportError, match=message):
        export(model, example, path, **options)
    assert not path.exists()
