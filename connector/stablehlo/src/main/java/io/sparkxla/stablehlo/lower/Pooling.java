package io.sparkxla.stablehlo.lower;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Value;
import java.util.Arrays;
import java.util.List;

/**
 * Writes max pooling of images as the maximum of a few slices, with the features last. XLA's CPU
 * loop over windows is not vectorized, and it convolves with the features last in any case.
 */
final class Pooling {
  private static final long MAX_WINDOW = 3;
  private static final long[] FEATURES_LAST = {0, 1, 2, 3};
  private static final long[] FEATURES_SECOND = {0, 2, 3, 1};

  private Pooling() {}

  static void lower(Op op, OpBuilder out) {
    if (op.name().equals("reduce_window") && isPlainMaximum(op)) {
      for (long[] axes : List.of(FEATURES_LAST, FEATURES_SECOND)) {
        if (poolsHeightAndWidth(op, axes)) {
          asSlices(op, axes, out);
          return;
        }
      }
    }
    out.add(op);
  }

  private static boolean isPlainMaximum(Op op) {
    return OpBuilder.combinerName(op.regions().get(0)).equals("maximum")
        && op.result().shape().rank() == 4
        && op.result().shape().elements() > 0
        && op.result().tensor().element() == op.operand(0).tensor().element()
        && Arrays.stream(op.longs("base_dilations")).allMatch(step -> step == 1)
        && Arrays.stream(op.longs("window_dilations")).allMatch(step -> step == 1);
  }

  private static boolean poolsHeightAndWidth(Op op, long[] axes) {
    long[] window = Images.pick(op.longs("window_dimensions"), axes, 1);
    return window[0] == 1
        && window[3] == 1
        && window[1] * window[2] > 1
        && Math.max(window[1], window[2]) <= MAX_WINDOW;
  }

  private static void asSlices(Op op, long[] axes, OpBuilder out) {
    long[] window = Images.pick(op.longs("window_dimensions"), axes, 1);
    long[] strides = Images.pick(op.longs("window_strides"), axes, 1);
    Value image = Barriers.stored(out, out.transpose(op.operand(0), axes));
    image = Images.pad(out, image, Images.pick(op.longs("padding"), axes, 2), op.operand(1));
    for (int axis = 0; axis < axes.length; axis++) {
      long span = (op.result().shape().size((int) axes[axis]) - 1) * strides[axis] + 1;
      Value largest = out.slice(image, axis, 0, span, strides[axis]);
      for (long at = 1; at < window[axis]; at++) {
        largest =
            out.elementwise(
                "maximum", largest, out.slice(image, axis, at, at + span, strides[axis]));
      }
      image = largest;
    }
    image = out.elementwise("maximum", image, out.broadcast(op.operand(1), image.shape()));
    Images.restore(out, Barriers.stored(out, image), axes, op.result());
  }
}
