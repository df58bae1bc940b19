package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.independence.Layout.Mixed;
import io.sparkxla.stablehlo.independence.Layout.Rows;
import io.sparkxla.stablehlo.independence.Layout.Shared;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.Value;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** A reshape keeps row-major order, so spans pass through it by way of the flattened tensor. */
final class Reshapes {
  private Reshapes() {}

  static Facts apply(Step step) {
    return Moves.move(step.twins(), step.operand(0), layout -> reshape(step, layout));
  }

  /** The distance in elements between neighbours along an axis. */
  static long stride(Shape shape, int axis) {
    long stride = 1;
    for (int later = axis + 1; later < shape.rank(); later++) {
      stride *= shape.size(later);
    }
    return stride;
  }

  private static Layout reshape(Step step, Layout layout) {
    if (step.op().result().shape().elements() == 0) {
      return Shared.ARBITRARY;
    }
    if (layout instanceof Rows rows) {
      return reshapeRows(step, rows);
    }
    return layout instanceof Shared shared ? reshapeShared(step, shared) : layout;
  }

  private static Layout reshapeRows(Step step, Rows rows) {
    Value result = step.op().result();
    Span flat = flatten(rows.span(step.twins().batch()), step.op().operand(0).shape());
    for (int axis = 0; axis < result.shape().rank(); axis++) {
      if (flatAxis(result.shape(), axis).covers(flat)) {
        Rows moved = new Rows(axis, flat.low() / stride(result.shape(), axis));
        if (step.twins().allows(result, moved)) {
          return moved;
        }
      }
    }
    return scrambled(step);
  }

  private static Layout reshapeShared(Step step, Shared shared) {
    Value operand = step.op().operand(0);
    Shape from = operand.shape();
    Shape to = step.op().result().shape();
    if (shared.equals(Shared.filled(from))) {
      return Shared.filled(to);
    }
    // Once it is merged with others, an axis that grows with the batch must be followed as rows.
    for (int axis = 0; axis < from.rank(); axis++) {
      if (step.twins().varies(operand, axis)) {
        Rows rows = new Rows(axis, Math.max(1, from.size(axis) / step.twins().batch()));
        return step.twins().allows(operand, rows) ? reshapeRows(step, rows) : scrambled(step);
      }
    }
    Set<Span> spans = new HashSet<>();
    for (Span flat : flatten(shared, from)) {
      for (int axis = 0; axis < to.rank(); axis++) {
        partOn(flat, to, axis).ifPresent(spans::add);
      }
    }
    return new Shared(spans);
  }

  private static Mixed scrambled(Step step) {
    return Mixed.by(
        step.op(), "spreads the batch axis over other axes, so rows trade their elements");
  }

  /** The constant spans of the flattened tensor, with neighbours merged. */
  private static List<Span> flatten(Shared shared, Shape shape) {
    List<Span> merged = new ArrayList<>();
    shared.constantAlong().stream()
        .map(span -> flatten(span, shape))
        .sorted(Comparator.comparingLong(Span::low))
        .forEachOrdered(
            span -> {
              int last = merged.size() - 1;
              if (last >= 0 && merged.get(last).high() == span.low()) {
                merged.set(last, new Span(0, merged.get(last).low(), span.high()));
              } else {
                merged.add(span);
              }
            });
    return merged;
  }

  private static Span flatten(Span span, Shape shape) {
    long stride = stride(shape, span.axis());
    return new Span(0, span.low() * stride, span.high() * stride);
  }

  private static Span flatAxis(Shape shape, int axis) {
    return flatten(Span.whole(axis, shape.size(axis)), shape);
  }

  private static Optional<Span> partOn(Span flat, Shape shape, int axis) {
    long stride = stride(shape, axis);
    return flat.overlap(flatAxis(shape, axis))
        .map(part -> new Span(axis, part.low() / stride, part.high() / stride));
  }
}
