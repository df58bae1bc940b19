package io.sparkxla.stablehlo.rows;

import io.sparkxla.stablehlo.Dim;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.Signature;
import io.sparkxla.stablehlo.TensorSpec;
import io.sparkxla.stablehlo.ir.Shape;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Which inputs of a signature hold a batch of rows along axis 0. */
final class BatchAxis {
  static final String WHOLE_TENSOR_ADVICE =
      "If each DataFrame row holds a whole input tensor, set the option batchAxis to 'none'.";

  /** Null when the model runs one row per call. */
  private final @Nullable Dim size;

  private final List<RowInput> inputs;

  private BatchAxis(@Nullable Dim size, Signature signature) {
    this.size = size;
    inputs = signature.inputs().stream().map(this::toRowInput).toList();
  }

  static BatchAxis of(Signature signature, boolean wholeTensorRows) {
    if (signature.outputs().isEmpty()) {
      throw new ModelException("The model has no outputs");
    }
    if (wholeTensorRows || signature.inputs().stream().allMatch(input -> input.rank() == 0)) {
      return new BatchAxis(null, signature);
    }
    TensorSpec first = signature.outputs().get(0);
    BatchAxis axis = first.rank() == 0 ? null : new BatchAxis(first.dims().get(0), signature);
    if (axis == null || axis.inputs.stream().noneMatch(RowInput::isBatched)) {
      throw new ModelException(
          ("The model has no batch axis: its first output (%s) shares axis 0 with none of its"
                  + " inputs %s. Export it under jax.vmap, with the batch first. %s")
              .formatted(first, signature.inputs(), WHOLE_TENSOR_ADVICE));
    }
    signature.inputs().forEach(axis::requireBatchFirst);
    return axis;
  }

  private void requireBatchFirst(TensorSpec input) {
    if (rowDependsOnBatch(input)) {
      throw new ModelException(
          "Input (%s) cannot be filled row by row: the batch size %s may only be the size of axis 0. %s"
              .formatted(input, size, WHOLE_TENSOR_ADVICE));
    }
  }

  private RowInput toRowInput(TensorSpec spec) {
    return new RowInput(spec, size == null || leads(spec), rowShape(spec, spec.shape()));
  }

  List<RowInput> inputs() {
    return inputs;
  }

  boolean exists() {
    return size != null;
  }

  /** The size of the batch axis; 1 when there is none. */
  Dim size() {
    return size == null ? Dim.fixed(1) : size;
  }

  /** Whether this is axis 0 of the tensor. */
  boolean leads(TensorSpec spec) {
    return size != null && spec.rank() > 0 && spec.dims().get(0).equals(size);
  }

  /** The sizes that remain of a tensor without this axis. */
  private List<Dim> rowDims(TensorSpec spec) {
    return spec.dims().subList(leads(spec) ? 1 : 0, spec.rank());
  }

  boolean rowDependsOnBatch(TensorSpec spec) {
    return rowDims(spec).stream()
        .anyMatch(dim -> !Collections.disjoint(dim.symbols(), size().symbols()));
  }

  Shape rowShape(TensorSpec spec, Shape whole) {
    return leads(spec) ? whole.tail() : whole;
  }

  List<Shape> rowShapes(List<Shape> tensorShapes) {
    return IntStream.range(0, inputs.size())
        .mapToObj(i -> rowShape(inputs.get(i).spec(), tensorShapes.get(i)))
        .toList();
  }

  List<Shape> tensorShapes(int batch, List<Shape> rowShapes) {
    return IntStream.range(0, inputs.size())
        .mapToObj(
            i -> leads(inputs.get(i).spec()) ? rowShapes.get(i).prepend(batch) : rowShapes.get(i))
        .toList();
  }
}
