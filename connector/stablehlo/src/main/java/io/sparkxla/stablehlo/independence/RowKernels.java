package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.independence.Layout.Rows;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Value;

/** Where each row has a kernel of its own, vmap makes the rows the groups of one convolution. */
final class RowKernels {
  private RowKernels() {}

  /** The rule of {@code convolution}. */
  static Facts convolution(Step step) {
    Op op = step.op();
    Twins twins = step.twins();
    boolean groupsAreRows =
        twins.isStatic()
            && op.integer("feature_group_count") % twins.batch() == 0
            && twins.holds(
                op.operand(0),
                step.layout(0),
                inBlocks(step, op.operand(0), "input_feature_dimension"))
            && step.layout(1)
                .equals(inBlocks(step, op.operand(1), "kernel_output_feature_dimension"));
    return new Facts(
        groupsAreRows
            ? inBlocks(step, op.result(), "output_feature_dimension")
            : LaneRules.convolution(op).apply(step));
  }

  /** One block for each row, along the axis that an attribute names. */
  private static Rows inBlocks(Step step, Value value, String attribute) {
    int axis = step.op().axis(attribute);
    return new Rows(axis, value.shape().size(axis) / step.twins().batch());
  }
}
