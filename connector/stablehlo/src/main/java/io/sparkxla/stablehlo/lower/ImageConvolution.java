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
import java.util.Optional;
import java.util.TreeMap;

/**
 * An ungrouped convolution of images to float32, seen in one order of axes whatever the op's own:
 * batch, height, width and features for images; height, width, input and output for the kernel.
 */
record ImageConvolution(Op op) {

  static Optional<ImageConvolution> of(Op op) {
    boolean plain =
        op.name().equals("convolution")
            && op.operand(0).tensor().element() == op.operand(1).tensor().element()
            && op.result().tensor().element() == ElementType.F32
            && op.result().shape().rank() == 4
            && op.result().shape().elements() > 0
            && op.operand(0).shape().elements() > 0
            && op.integer("feature_group_count") == 1
            && op.integer("batch_group_count") == 1
            && Arrays.stream(op.longs("lhs_dilation")).allMatch(step -> step == 1)
            && Arrays.stream(op.longs("window_reversal")).allMatch(reversed -> reversed == 0);
    return plain ? Optional.of(new ImageConvolution(op)) : Optional.empty();
  }

  ElementType operandElement() {
    return op.operand(0).tensor().element();
  }

  Shape kernelShape() {
    return Axes.pick(op.operand(1).shape(), kernelAxes());
  }

  Shape resultShape() {
    return Axes.pick(op.result().shape(), imageAxes("output"));
  }

  Value image(OpBuilder out) {
    return out.transpose(op.operand(0), imageAxes("input"));
  }

  Value kernel(OpBuilder out) {
    return out.transpose(op.operand(1), kernelAxes());
  }

  /** The same convolution, from {@link #image} and {@link #kernel} to {@link #resultShape}. */
  Value convolve(OpBuilder out, Value image, Value kernel) {
    Map<String, Attribute> attributes = new TreeMap<>(op.attributes());
    for (String side : new String[] {"input", "output"}) {
      attributes.put(side + "_batch_dimension", Attribute.Int.of(0));
      attributes.put(side + "_spatial_dimensions", Dense.ofLongs(1, 2));
      attributes.put(side + "_feature_dimension", Attribute.Int.of(3));
    }
    attributes.put("kernel_spatial_dimensions", Dense.ofLongs(0, 1));
    attributes.put("kernel_input_feature_dimension", Attribute.Int.of(2));
    attributes.put("kernel_output_feature_dimension", Attribute.Int.of(3));
    TensorType type = new TensorType(ElementType.F32, resultShape());
    return out.add(op.name(), type, attributes, image, kernel);
  }

  /** Defines the op's result from a value of {@link #resultShape}. */
  void finish(OpBuilder out, Value result) {
    Images.restore(out, result, imageAxes("output"), op.result());
  }

  private long[] imageAxes(String side) {
    long[] spatial = op.longs(side + "_spatial_dimensions");
    return new long[] {
      op.integer(side + "_batch_dimension"),
      spatial[0],
      spatial[1],
      op.integer(side + "_feature_dimension")
    };
  }

  private long[] kernelAxes() {
    long[] spatial = op.longs("kernel_spatial_dimensions");
    return new long[] {
      spatial[0],
      spatial[1],
      op.integer("kernel_input_feature_dimension"),
      op.integer("kernel_output_feature_dimension")
    };
  }
}
