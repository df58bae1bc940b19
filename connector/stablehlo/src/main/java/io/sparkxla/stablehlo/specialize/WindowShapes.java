package io.sparkxla.stablehlo.specialize;

import static io.sparkxla.stablehlo.specialize.ShapeRules.require;

import io.sparkxla.stablehlo.ir.Axes;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;

/** Shape rules of the ops that slide a window over a tensor. */
final class WindowShapes {
  private WindowShapes() {}

  static Shape convolution(Op op) {
    Shape input = op.operand(0).shape();
    Shape kernel = op.operand(1).shape();
    long features = kernel.size(op.axis("kernel_input_feature_dimension"));
    long batch = input.size(op.axis("input_batch_dimension"));
    require(
        op,
        input.size(op.axis("input_feature_dimension"))
                == features * op.integer("feature_group_count")
            && batch % op.integer("batch_group_count") == 0);
    Shape spatial =
        slide(
            op,
            Axes.pick(input, op.longs("input_spatial_dimensions")),
            Axes.pick(kernel, op.longs("kernel_spatial_dimensions")),
            "lhs_dilation",
            "rhs_dilation");
    long[] sizes = new long[input.rank()];
    sizes[op.axis("output_batch_dimension")] = batch / op.integer("batch_group_count");
    sizes[op.axis("output_feature_dimension")] =
        kernel.size(op.axis("kernel_output_feature_dimension"));
    Axes.place(sizes, op.longs("output_spatial_dimensions"), spatial);
    return Shape.of(sizes);
  }

  static Shape reduceWindow(Op op) {
    Shape window = ShapeRules.sizes(op, "window_dimensions");
    return slide(op, ShapeRules.inputs(op), window, "base_dilations", "window_dilations");
  }

  /** How many places a window takes along each axis. */
  private static Shape slide(
      Op op, Shape input, Shape window, String inputDilation, String windowDilation) {
    long[] sizes = new long[input.rank()];
    for (int i = 0; i < sizes.length; i++) {
      long stride = entry(op, "window_strides", i, 1);
      long inputStep = entry(op, inputDilation, i, 1);
      long windowStep = entry(op, windowDilation, i, 1);
      require(op, stride > 0 && inputStep > 0 && windowStep > 0 && window.size(i) > 0);
      long padding =
          Math.addExact(entry(op, "padding", 2 * i, 0), entry(op, "padding", 2 * i + 1, 0));
      long length = Math.addExact(LayoutShapes.dilated(input.size(i), inputStep), padding);
      long span = LayoutShapes.dilated(window.size(i), windowStep);
      sizes[i] = span > length ? 0 : (length - span) / stride + 1;
    }
    return Shape.of(sizes);
  }

  private static long entry(Op op, String attribute, int index, long absent) {
    long[] values = op.longs(attribute);
    return values.length == 0 ? absent : values[index];
  }
}
