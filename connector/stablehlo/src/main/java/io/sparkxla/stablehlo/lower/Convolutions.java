package io.sparkxla.stablehlo.lower;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Axes;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Value;
import java.util.Arrays;
import java.util.Map;

/**
 * Writes bfloat16 convolutions of images as matrix products, one for each row of the kernel. On a
 * CPU XLA has bfloat16 kernels for products only, and would widen a convolution to float32.
 */
final class Convolutions {
  /** With shorter sums, copying the windows costs more than the faster product saves. */
  private static final long MIN_FEATURES = 128;

  private final Op op;
  private final OpBuilder out;

  private Convolutions(Op op, OpBuilder out) {
    this.op = op;
    this.out = out;
  }

  static void lower(Op op, OpBuilder out) {
    if (op.name().equals("convolution") && gains(op)) {
      new Convolutions(op, out).asProducts();
    } else {
      out.add(op);
    }
  }

  private static boolean gains(Op op) {
    return op.operands().stream().allMatch(value -> value.tensor().element() == ElementType.BF16)
        && op.result().tensor().element() == ElementType.F32
        && op.result().shape().rank() == 4
        && op.result().shape().elements() > 0
        && op.operand(0).shape().size((int) op.integer("input_feature_dimension")) >= MIN_FEATURES
        && op.integer("feature_group_count") == 1
        && op.integer("batch_group_count") == 1
        && Arrays.stream(op.longs("lhs_dilation")).allMatch(step -> step == 1)
        && Arrays.stream(op.longs("window_reversal")).allMatch(reversed -> reversed == 0);
  }

  private void asProducts() {
    long[] resultAxes = imageAxes("output");
    Shape result = Axes.pick(op.result().shape(), resultAxes);
    long[] spatial = op.longs("kernel_spatial_dimensions");
    Value kernel =
        out.transpose(
            op.operand(1),
            spatial[0],
            spatial[1],
            op.integer("kernel_input_feature_dimension"),
            op.integer("kernel_output_feature_dimension"));
    Value windows = windows(kernel.shape().size(1), result.size(2));
    Value sum = product(windows, kernel, 0, result);
    for (long row = 1; row < kernel.shape().size(0); row++) {
      sum = out.elementwise("add", sum, product(windows, kernel, row, result));
    }
    Images.restore(out, sum, resultAxes, op.result());
  }

  /** The axes of batch, height, width and features. */
  private long[] imageAxes(String side) {
    long[] spatial = op.longs(side + "_spatial_dimensions");
    return new long[] {
      op.integer(side + "_batch_dimension"),
      spatial[0],
      spatial[1],
      op.integer(side + "_feature_dimension")
    };
  }

  /** The padded image, with the features of the pixels under one row of the kernel side by side. */
  private Value windows(long kernelWidth, long resultWidth) {
    Value image = stored(padded(out.transpose(op.operand(0), imageAxes("input"))));
    Value[] columns = new Value[(int) kernelWidth];
    Arrays.setAll(columns, column -> under(image, 1, column, resultWidth));
    TensorType column = columns[0].tensor();
    Shape shape = column.shape().with(3, column.shape().size(3) * kernelWidth);
    Map<String, Attribute> attributes = Map.of("dimension", Attribute.Int.of(3));
    return stored(out.add("concatenate", column.withShape(shape), attributes, columns));
  }

  private Value padded(Value image) {
    long[] padding = op.longs("padding");
    long[] all = {0, 0, padding[0], padding[1], padding[2], padding[3], 0, 0};
    return Images.pad(out, image, all, out.filled(TensorType.of(ElementType.BF16), 0));
  }

  /** The {@code count} positions along a spatial axis that one position of the kernel meets. */
  private Value under(Value image, int spatialAxis, long position, long count) {
    long start = position * op.longs("rhs_dilation")[spatialAxis];
    long stride = op.longs("window_strides")[spatialAxis];
    long limit = start + (count - 1) * stride + 1;
    return stored(out.slice(image, spatialAxis + 1, start, limit, stride));
  }

  private Value product(Value windows, Value kernel, long row, Shape result) {
    Shape matrix = Shape.of(windows.shape().size(3), result.size(3));
    return out.add(
        "dot_general",
        new TensorType(ElementType.F32, result),
        Map.of(
            "lhs_contracting_dimensions", Dense.ofLongs(3),
            "rhs_contracting_dimensions", Dense.ofLongs(0)),
        under(windows, 0, row, result.size(1)),
        out.reshape(out.slice(kernel, 0, row, row + 1, 1), matrix));
  }

  /** Keeps XLA from fusing the copies, which it then does one element at a time. */
  private Value stored(Value value) {
    return Barriers.stored(out, value);
  }
}
