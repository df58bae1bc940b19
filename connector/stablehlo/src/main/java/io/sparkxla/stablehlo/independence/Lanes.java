package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.independence.Layout.Mixed;
import io.sparkxla.stablehlo.independence.Layout.Rows;
import io.sparkxla.stablehlo.independence.Layout.Shared;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.Value;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.function.IntPredicate;

/**
 * The axes along which an op works position by position. Position p of such a lane in the results
 * comes from position p of the operands that have the lane, and from the whole of those that lack
 * it, by the same computation for every p. Rows stay apart as long as they lie in a lane.
 */
final class Lanes {
  /** The op works across this operand axis. */
  static final int NONE = -1;

  /** The op's result is the same whatever the size of this operand axis. */
  private static final int IRRELEVANT = -2;

  private final Op op;
  private final String fault;
  private final int[][] resultAxes;
  private final boolean[] isLane;

  /**
   * Starts without lanes.
   *
   * @param fault what the op does when the batch axis is in no lane
   */
  Lanes(Op op, String fault) {
    this.op = op;
    this.fault = fault;
    isLane = new boolean[op.result().shape().rank()];
    resultAxes = new int[op.operands().size()][];
    for (int i = 0; i < resultAxes.length; i++) {
      resultAxes[i] = new int[op.operand(i).shape().rank()];
      Arrays.fill(resultAxes[i], NONE);
    }
  }

  Lanes link(int operand, long axis, long resultAxis) {
    resultAxes[operand][(int) axis] = (int) resultAxis;
    isLane[(int) resultAxis] = true;
    return this;
  }

  /** Links the chosen axes of the result to the same axes of all operands that have them. */
  Lanes inPlace(IntPredicate chosen) {
    for (int operand = 0; operand < resultAxes.length; operand++) {
      for (int axis = 0; axis < Math.min(isLane.length, resultAxes[operand].length); axis++) {
        if (chosen.test(axis)) {
          link(operand, axis, axis);
        }
      }
    }
    return this;
  }

  /** Says that the result repeats along the axes that no operand is linked to. */
  Lanes repeated() {
    Arrays.fill(isLane, true);
    return this;
  }

  void ignore(int operand, int axis) {
    resultAxes[operand][axis] = IRRELEVANT;
  }

  int resultAxis(int operand, int axis) {
    return resultAxes[operand][axis];
  }

  /** The layout of the op's results. */
  Layout apply(Step step) {
    Layout result = carry(step, 0, step.layout(0));
    for (int operand = 1; operand < resultAxes.length; operand++) {
      result = step.join(result, carry(step, operand, step.layout(operand)));
    }
    return result;
  }

  /** The layout that the results would have if they depended on this operand alone. */
  Layout carry(Step step, int operand, Layout layout) {
    if (layout instanceof Mixed) {
      return layout;
    }
    Twins twins = step.twins();
    Value value = op.operand(operand);
    int[] targets = resultAxes[operand];
    for (int axis = 0; axis < targets.length; axis++) {
      boolean hasRows = layout instanceof Rows rows && rows.axis() == axis;
      if (targets[axis] == NONE && (hasRows || twins.varies(value, axis))) {
        return Mixed.by(op, fault);
      }
      if (targets[axis] >= 0
          && twins.twinSize(value, axis) != twins.twinSize(op.result(), targets[axis])) {
        return Mixed.bySize(op);
      }
    }
    return layout instanceof Rows rows
        ? new Rows(targets[rows.axis()], rows.inner())
        : carry(targets, (Shared) layout);
  }

  private Shared carry(int[] targets, Shared shared) {
    Set<Span> spans = new HashSet<>();
    for (Span span : shared.constantAlong()) {
      if (targets[span.axis()] >= 0) {
        spans.add(span.on(targets[span.axis()]));
      }
    }
    boolean[] lacked = isLane.clone();
    for (int target : targets) {
      if (target >= 0) {
        lacked[target] = false;
      }
    }
    Shape shape = op.result().shape();
    for (int axis = 0; axis < lacked.length; axis++) {
      if (lacked[axis] && shape.size(axis) > 1) {
        spans.add(Span.whole(axis, shape.size(axis)));
      }
    }
    return new Shared(spans);
  }
}
