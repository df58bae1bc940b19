package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.ir.Axes;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;
import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/** The lanes of each kind of op, as the StableHLO specification defines it. */
final class LaneRules {
  private static final String SLICES = "picks rows by their position in the batch";
  private static final String WINDOW =
      "slides a window along the batch axis, as pooling or a cumulative sum over rows does";
  private static final String PRODUCT =
      "sums over the batch axis in a matrix product, so every row affects the others";

  private LaneRules() {}

  static Lanes elementwise(Op op) {
    return new Lanes(op, "reads across rows").inPlace(axis -> true);
  }

  static Lanes broadcastInDim(Op op) {
    Lanes lanes = new Lanes(op, "repeats rows").repeated();
    long[] targets = op.longs("broadcast_dimensions");
    for (int axis = 0; axis < targets.length; axis++) {
      if (op.operand(0).shape().size(axis) != 1) {
        lanes.link(0, axis, targets[axis]);
      }
    }
    return lanes;
  }

  static Lanes broadcast(Op op) {
    Lanes lanes = new Lanes(op, "repeats rows").repeated();
    int added = op.longs("broadcast_sizes").length;
    IntStream.range(0, rank(op, 0)).forEach(axis -> lanes.link(0, axis, added + axis));
    return lanes;
  }

  static Lanes transpose(Op op) {
    Lanes lanes = new Lanes(op, "reorders rows");
    long[] permutation = op.longs("permutation");
    IntStream.range(0, permutation.length).forEach(axis -> lanes.link(0, permutation[axis], axis));
    return lanes;
  }

  static Lanes reduce(Op op) {
    Lanes lanes = new Lanes(op, "takes a sum, mean, maximum or the like over the batch axis");
    long[] kept = Axes.others(rank(op, 0), op.longs("dimensions"));
    for (int input = 0; input < op.results().size(); input++) {
      for (int axis = 0; axis < kept.length; axis++) {
        lanes.link(input, kept[axis], axis);
      }
    }
    return lanes;
  }

  static Lanes sort(Op op) {
    int sorted = Math.floorMod(op.integer("dimension"), rank(op, 0));
    return new Lanes(op, "sorts along the batch axis").inPlace(axis -> axis != sorted);
  }

  static Lanes topK(Op op) {
    return exceptLast(op, 1, "picks the largest values along the batch axis");
  }

  static Lanes reverse(Op op) {
    long[] reversed = op.longs("dimensions");
    return new Lanes(op, "reverses the order of rows").inPlace(axis -> !contains(reversed, axis));
  }

  static Lanes concatenate(Op op) {
    long joined = op.integer("dimension");
    return new Lanes(op, "moves rows to other positions along the batch axis")
        .inPlace(axis -> axis != joined);
  }

  static Lanes pad(Op op) {
    return new Lanes(op, "pads or shifts along the batch axis")
        .inPlace(
            neutralIn(op, "edge_padding_low", 0)
                .and(neutralIn(op, "edge_padding_high", 0))
                .and(neutralIn(op, "interior_padding", 0)));
  }

  /** Static and dynamic slices; the start of a dynamic one is clamped, so a full axis is kept. */
  static Lanes slice(Op op) {
    return new Lanes(op, SLICES).inPlace(sameSize(op.operand(0).shape(), op.result().shape()));
  }

  static Lanes dynamicUpdateSlice(Op op) {
    return new Lanes(op, "overwrites rows by their position in the batch")
        .inPlace(sameSize(op.operand(0).shape(), op.operand(1).shape()));
  }

  static Lanes window(Op op) {
    long[] padding = op.longs("padding");
    return new Lanes(op, WINDOW)
        .inPlace(
            neutralIn(op, "window_dimensions", 1)
                .and(neutralIn(op, "window_strides", 1))
                .and(neutralIn(op, "base_dilations", 1))
                .and(
                    axis ->
                        padding.length == 0
                            || (padding[2 * axis] == 0 && padding[2 * axis + 1] == 0)));
  }

  static Lanes fft(Op op) {
    return exceptLast(op, op.longs("fft_length").length, "transforms along the batch axis");
  }

  static Lanes matrices(Op op) {
    return exceptLast(op, 2, "treats the batch axis as an axis of a matrix");
  }

  /** Each column of the right-hand side (each row, when solving from the right) stands alone. */
  static Lanes triangularSolve(Op op) {
    int free = rank(op, 1) - (op.flag("left_side") ? 1 : 2);
    return matrices(op).link(1, free, free);
  }

  static Lanes bitcast(Op op) {
    return new Lanes(op, "packs the bits of several rows into one number").inPlace(axis -> true);
  }

  static Lanes dotGeneral(Op op) {
    Lanes lanes = new Lanes(op, PRODUCT);
    int next = op.longs("lhs_batching_dimensions").length;
    for (int side = 0; side < 2; side++) {
      String prefix = side == 0 ? "lhs" : "rhs";
      long[] batching = op.longs(prefix + "_batching_dimensions");
      for (int i = 0; i < batching.length; i++) {
        lanes.link(side, batching[i], i);
      }
      long[] contracting = op.longs(prefix + "_contracting_dimensions");
      for (long axis : Axes.others(rank(op, side), batching, contracting)) {
        lanes.link(side, axis, next++);
      }
    }
    return lanes;
  }

  static Lanes dot(Op op) {
    Lanes lanes = new Lanes(op, PRODUCT);
    if (rank(op, 0) == 2) {
      lanes.link(0, 0, 0);
    }
    return rank(op, 1) == 2 ? lanes.link(1, 1, rank(op, 0) - 1L) : lanes;
  }

  static Lanes convolution(Op op) {
    Lanes lanes = new Lanes(op, "treats the batch axis as a spatial or channel axis");
    if (op.integer("batch_group_count") != 1) {
      return lanes;
    }
    if (op.integer("feature_group_count") == 1) {
      lanes.link(
          1, op.integer("kernel_output_feature_dimension"), op.integer("output_feature_dimension"));
    }
    return lanes.link(0, op.integer("input_batch_dimension"), op.integer("output_batch_dimension"));
  }

  static Lanes batchNormInference(Op op) {
    Lanes lanes = new Lanes(op, "reads across rows");
    IntStream.range(0, rank(op, 0)).forEach(axis -> lanes.link(0, axis, axis));
    IntStream.range(1, 5).forEach(vector -> lanes.link(vector, 0, op.integer("feature_index")));
    return lanes;
  }

  static Lanes batchStatistics(Op op) {
    return new Lanes(op, "normalizes by statistics of the whole batch, as in training mode");
  }

  private static boolean contains(long[] axes, int axis) {
    return Arrays.stream(axes).anyMatch(listed -> listed == axis);
  }

  private static int rank(Op op, int operand) {
    return op.operand(operand).shape().rank();
  }

  private static Lanes exceptLast(Op op, int count, String fault) {
    return new Lanes(op, fault).inPlace(axis -> axis < rank(op, 0) - count);
  }

  private static IntPredicate sameSize(Shape first, Shape second) {
    return axis -> first.size(axis) == second.size(axis);
  }

  /** The axes for which a per-axis attribute has its neutral value. */
  private static IntPredicate neutralIn(Op op, String attribute, long neutral) {
    long[] values = op.longs(attribute);
    return axis -> values.length == 0 || values[axis] == neutral;
  }
}
