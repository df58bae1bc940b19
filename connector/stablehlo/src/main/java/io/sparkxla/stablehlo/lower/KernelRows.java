package io.sparkxla.stablehlo.lower;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Value;
import java.util.Arrays;
import java.util.Map;

/**
 * Writes a bfloat16 convolution of images as matrix products, one for each row of the kernel. On a
 * CPU XLA has bfloat16 kernels for products only, and would widen a convolution to float32.
 */
final class KernelRows {
  /** With shorter sums, copying the windows costs more than the faster product saves. */
  private static final long MIN_FEATURES = 128;

  private final ImageConvolution convolution;
  private final Op op;
  private final OpBuilder out;

  KernelRows(ImageConvolution convolution, OpBuilder out) {
    this.convolution = convolution;
    this.op = convolution.op();
    this.out = out;
  }

  static boolean gains(ImageConvolution convolution) {
    return convolution.operandElement() == ElementType.BF16
        && convolution.kernelShape().size(2) >= MIN_FEATURES;
  }

  void lower() {
    Shape result = convolution.resultShape();
    Value kernel = convolution.kernel(out);
    Value windows = windows(kernel.shape().size(1), result.size(2));
    Value sum = product(windows, kernel, 0, result);
    for (long row = 1; row < kernel.shape().size(0); row++) {
      sum = out.elementwise("add", sum, product(windows, kernel, row, result));
    }
    convolution.finish(out, sum);
  }

  /** The padded image, with the features of the pixels under one row of the kernel side by side. */
  private Value windows(long kernelWidth, long resultWidth) {
    Value image = stored(padded(convolution.image(out)));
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
    Value weights = out.reshape(out.slice(kernel, 0, row, row + 1, 1), matrix);
    return out.product(under(windows, 0, row, result.size(1)), weights, ElementType.F32, 0);
  }

  /** Keeps XLA from fusing the copies, which it then does one element at a time. */
  private Value stored(Value value) {
    return Barriers.stored(out, value);
  }
}
