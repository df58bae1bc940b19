package io.sparkxla.stablehlo.specialize;

import static io.sparkxla.stablehlo.specialize.ShapeRules.require;

import io.sparkxla.stablehlo.ShapeException;
import io.sparkxla.stablehlo.ir.Axes;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.Value;
import java.util.Arrays;

/** Shape rules of the ops that rearrange, repeat or join whole tensors. */
final class LayoutShapes {
  private LayoutShapes() {}

  /** A bounded axis of the result takes its size from the operand. */
  static Shape broadcast(Op op) {
    Shape operand = op.operand(0).shape();
    long[] axes = ShapeRules.perAxis(op, "broadcast_dimensions");
    long[] sizes = op.result().shape().sizes();
    for (int i = 0; i < operand.rank(); i++) {
      int axis = Math.toIntExact(axes[i]);
      if (sizes[axis] == Shape.DYNAMIC) {
        sizes[axis] = operand.size(i);
      }
      require(op, operand.size(i) == 1 || operand.size(i) == sizes[axis]);
    }
    return Shape.of(sizes);
  }

  /** A bounded axis of the result takes what the others leave. */
  static Shape reshape(Op op) {
    long elements = op.operand(0).shape().elements();
    long[] sizes = op.result().shape().sizes();
    long fixed =
        Arrays.stream(sizes).filter(size -> size != Shape.DYNAMIC).reduce(1, Math::multiplyExact);
    Arrays.setAll(sizes, axis -> sizes[axis] == Shape.DYNAMIC ? elements / fixed : sizes[axis]);
    Shape shape = Shape.of(sizes);
    if (shape.elements() != elements) {
      throw new ShapeException(
          "Op 'reshape' cannot turn shape %s into %s".formatted(op.operand(0).shape(), shape));
    }
    return shape;
  }

  /** Between types of different width, the narrower has one more axis. */
  static Shape bitcast(Op op) {
    Shape operand = op.operand(0).shape();
    int from = op.operand(0).tensor().element().bits();
    int to = op.result().tensor().element().bits();
    if (from == to) {
      return operand;
    }
    return from > to
        ? Axes.join(operand, Shape.of(from / to))
        : Axes.without(operand, new long[] {operand.rank() - 1});
  }

  static Shape concatenate(Op op) {
    int axis = op.axis("dimension");
    Shape others = op.operand(0).shape().with(axis, 0);
    long length = 0;
    for (Value part : op.operands()) {
      require(op, part.shape().with(axis, 0).equals(others));
      length += part.shape().size(axis);
    }
    return others.with(axis, length);
  }

  static Shape pad(Op op) {
    long[] low = ShapeRules.perAxis(op, "edge_padding_low");
    long[] high = ShapeRules.perAxis(op, "edge_padding_high");
    long[] interior = ShapeRules.perAxis(op, "interior_padding");
    long[] sizes = op.operand(0).shape().sizes();
    for (int axis = 0; axis < sizes.length; axis++) {
      require(op, interior[axis] >= 0);
      long edges = Math.addExact(low[axis], high[axis]);
      sizes[axis] = Math.addExact(edges, dilated(sizes[axis], interior[axis] + 1));
    }
    return Shape.of(sizes);
  }

  /** The span of {@code size} entries that lie {@code step} apart. */
  static long dilated(long size, long step) {
    return size == 0 ? 0 : Math.multiplyExact(size - 1, step) + 1;
  }
}
