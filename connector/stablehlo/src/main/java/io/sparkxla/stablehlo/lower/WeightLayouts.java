package io.sparkxla.stablehlo.lower;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Axes;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Value;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Puts the weights of a product in the order that XLA's CPU kernels read. XLA would otherwise
 * reorder them on every run; as an op of the program, the transpose can run once.
 */
final class WeightLayouts {
  private WeightLayouts() {}

  static void lower(Op op, OpBuilder out, FixedValues fixed) {
    if (op.name().equals("dot_general") && fixed.comesFromWeights(op.operand(1))) {
      long[] batch = op.longs("rhs_batching_dimensions");
      long[] summed = op.longs("rhs_contracting_dimensions");
      long[] free = Axes.others(op.operand(1).shape().rank(), batch, summed);
      reorder(op, out, batch, summed, free);
    } else if (op.name().equals("convolution") && fixed.comesFromWeights(op.operand(1))) {
      long[] features = {
        op.integer("kernel_input_feature_dimension"), op.integer("kernel_output_feature_dimension")
      };
      reorder(op, out, op.longs("kernel_spatial_dimensions"), features);
    } else {
      out.add(op);
    }
  }

  private static void reorder(Op op, OpBuilder out, long[]... groups) {
    List<Long> order = Arrays.stream(groups).flatMapToLong(Arrays::stream).boxed().toList();
    Value weights = out.transpose(op.operand(1), order.stream().mapToLong(axis -> axis).toArray());
    Map<String, Attribute> attributes = new TreeMap<>(op.attributes());
    for (String key :
        List.of("kernel_input_feature_dimension", "kernel_output_feature_dimension")) {
      attributes.computeIfPresent(
          key, (name, old) -> Attribute.Int.of(order.indexOf(op.integer(name))));
    }
    for (String key :
        List.of(
            "rhs_batching_dimensions", "rhs_contracting_dimensions", "kernel_spatial_dimensions")) {
      attributes.computeIfPresent(
          key,
          (name, old) ->
              Dense.ofLongs(Arrays.stream(op.longs(name)).map(order::indexOf).toArray()));
    }
    out.add(
        new Op(op.name(), List.of(op.operand(0), weights), op.results(), attributes, List.of()));
  }
}
