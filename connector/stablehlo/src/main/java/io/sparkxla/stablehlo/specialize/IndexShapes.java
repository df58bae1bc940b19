package io.sparkxla.stablehlo.specialize;

import static io.sparkxla.stablehlo.specialize.ShapeRules.require;

import io.sparkxla.stablehlo.ir.Axes;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;
import java.util.Arrays;

/** Shape rules of the ops that read or write parts of a tensor. */
final class IndexShapes {
  private IndexShapes() {}

  static Shape slice(Op op) {
    long[] starts = ShapeRules.perAxis(op, "start_indices");
    long[] limits = ShapeRules.perAxis(op, "limit_indices");
    long[] strides = ShapeRules.perAxis(op, "strides");
    long[] sizes = op.operand(0).shape().sizes();
    for (int i = 0; i < sizes.length; i++) {
      require(op, 0 <= starts[i] && starts[i] <= limits[i] && limits[i] <= sizes[i]);
      require(op, strides[i] > 0);
      sizes[i] = -Math.floorDiv(starts[i] - limits[i], strides[i]);
    }
    return Shape.of(sizes);
  }

  static Shape sliceSizes(Op op) {
    Shape sizes = ShapeRules.sizes(op, "slice_sizes");
    requireWithin(op, sizes, op.operand(0).shape());
    return sizes;
  }

  static Shape update(Op op) {
    requireWithin(op, op.operand(1).shape(), op.operand(0).shape());
    return op.operand(0).shape();
  }

  static Shape gather(Op op) {
    Shape indices = op.operand(1).shape();
    long[] batching = op.longs("operand_batching_dims");
    Shape matching = Axes.pick(indices, op.longs("start_indices_batching_dims"));
    require(op, Axes.pick(op.operand(0).shape(), batching).equals(matching));
    Shape window = Axes.without(sliceSizes(op), op.longs("collapsed_slice_dims"), batching);
    Shape positions = positions(op, indices);
    long[] sizes = new long[positions.rank() + window.rank()];
    long[] windowAxes = op.longs("offset_dims");
    Axes.place(sizes, windowAxes, window);
    Axes.place(sizes, Axes.others(sizes.length, windowAxes), positions);
    return Shape.of(sizes);
  }

  static Shape scatter(Op op) {
    int count = op.results().size();
    Shape input = ShapeRules.inputs(op);
    Shape updates = op.operand(count + 1).shape();
    long[] windowAxes = op.longs("update_window_dims");
    require(op, Axes.without(updates, windowAxes).equals(positions(op, op.operand(count).shape())));
    requireWithin(
        op,
        Axes.pick(updates, windowAxes),
        Axes.without(input, op.longs("inserted_window_dims"), op.longs("input_batching_dims")));
    return input;
  }

  static Shape indexSelect(Op op) {
    long[] operand = op.operand(0).shape().sizes();
    long[] index = op.operand(1).shape().sizes();
    int axis = Math.floorMod(op.axis("dim"), operand.length);
    int batching = op.axis("batch_dims");
    return Axes.join(
        Shape.of(Arrays.copyOf(operand, axis)),
        Shape.of(Arrays.stream(index).skip(Math.floorMod(batching, index.length + 1)).toArray()),
        Shape.of(Arrays.copyOfRange(operand, axis + 1, operand.length)));
  }

  /** The shape of the indices without the axis along which one index lies, if they have it. */
  private static Shape positions(Op op, Shape indices) {
    long vectorAxis = op.integer("index_vector_dim");
    return vectorAxis == indices.rank() ? indices : Axes.without(indices, new long[] {vectorAxis});
  }

  private static void requireWithin(Op op, Shape part, Shape whole) {
    require(op, part.rank() == whole.rank());
    for (int axis = 0; axis < part.rank(); axis++) {
      require(op, 0 <= part.size(axis) && part.size(axis) <= whole.size(axis));
    }
  }
}
