package io.sparkxla.stablehlo.specialize;

import static java.util.Map.entry;

import io.sparkxla.stablehlo.ShapeException;
import io.sparkxla.stablehlo.builder.KnownValues;
import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Axes;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Value;
import io.sparkxla.stablehlo.rewrite.Rewrite;
import io.sparkxla.stablehlo.rewrite.Rewrites;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Turns ops that take their sizes as operands into ops that hold them as types or attributes. */
final class DynamicOps {
  private static final String SHAPE_OPERANDS = "indices_of_shape_operands";

  /** Attributes that mean nothing on the static op. */
  private static final Set<String> DROPPED =
      Set.of(
          "known_expanding_dimensions",
          "known_nonexpanding_dimensions",
          "call_target_name",
          "called_computations",
          "api_version",
          "backend_config",
          "has_side_effect");

  private static final Map<String, Rewrite> TABLE =
      Map.ofEntries(
          entry("dynamic_broadcast_in_dim", shapeFromOperand("broadcast_in_dim")),
          entry("dynamic_reshape", shapeFromOperand("reshape")),
          entry("dynamic_iota", shapeFromOperand("iota")),
          entry("@stablehlo.dynamic_rng_bit_generator", shapeFromOperand("rng_bit_generator")),
          entry("dynamic_gather", attributesFromOperands("gather", "slice_sizes")),
          entry("dynamic_conv", attributesFromOperands("convolution", "padding")),
          entry(
              "dynamic_pad",
              attributesFromOperands(
                  "pad", "edge_padding_low", "edge_padding_high", "interior_padding")),
          entry(
              "@stablehlo.dynamic_reduce_window",
              attributesFromOperands(
                  "reduce_window",
                  "window_dimensions",
                  "window_strides",
                  "base_dilations",
                  "window_dilations",
                  "padding")),
          entry("real_dynamic_slice", DynamicSlices::emit),
          entry("get_dimension_size", DynamicOps::dimensionSize),
          entry("set_dimension_size", DynamicOps::truncate),
          entry("get_tuple_element", DynamicOps::tupleElement),
          entry("@shape_assertion", DynamicOps::checkAssertion));

  private DynamicOps() {}

  /** Emits any op but a call, branch or loop. Its operands and regions are already static. */
  static List<Value> emit(Op original, OpBuilder out) {
    Op op = withoutShapeOperands(original, out);
    Rewrite rewrite = TABLE.getOrDefault(op.label(), Rewrites.find(op));
    return rewrite != null ? rewrite.apply(op, out) : emitStatic(op, out);
  }

  /** Hints, such as {@code mhlo.sharding}, have a dot in their names and are left behind. */
  static List<Value> emitStatic(Op op, OpBuilder out) {
    Map<String, Attribute> attributes = new TreeMap<>(op.attributes());
    attributes.keySet().removeIf(key -> key.contains(".") || DROPPED.contains(key));
    List<Value> results = Value.ofTypes(ShapeRules.resultTypes(op));
    return out.add(new Op(op.name(), op.operands(), results, attributes, op.regions()));
  }

  /** A custom call may list operands that only give its results' shapes. */
  private static Op withoutShapeOperands(Op op, OpBuilder out) {
    long[] indices = op.longs(SHAPE_OPERANDS);
    if (indices.length == 0) {
      return op;
    }
    List<Value> results = new ArrayList<>(op.results());
    for (int i = 0; i < indices.length; i++) {
      results.set(i, reshaped(results.get(i), out.known().integers(op, (int) indices[i])));
    }
    List<Value> operands =
        Arrays.stream(Axes.others(op.operands().size(), indices))
            .mapToObj(index -> op.operand((int) index))
            .toList();
    return new Op(op.name(), operands, results, op.attributes(), op.regions());
  }

  private static Value reshaped(Value value, long[] sizes) {
    return new Value(StaticTypes.checked(value.tensor().withShape(Shape.of(sizes))));
  }

  /** The last operand is the shape of the last result. */
  private static Rewrite shapeFromOperand(String name) {
    return (op, out) -> {
      int kept = op.operands().size() - 1;
      List<Value> results = new ArrayList<>(op.results());
      int last = results.size() - 1;
      results.set(last, reshaped(results.get(last), out.known().integers(op, kept)));
      List<Value> operands = op.operands().subList(0, kept);
      return emitStatic(new Op(name, operands, results, op.attributes(), List.of()), out);
    };
  }

  /** The last operands become the named attributes. */
  static Rewrite attributesFromOperands(String name, String... keys) {
    return (op, out) -> {
      int kept = op.operands().size() - keys.length;
      Map<String, Attribute> attributes = new TreeMap<>(op.attributes());
      for (int i = 0; i < keys.length; i++) {
        TensorType type = new TensorType(ElementType.I64, op.operand(kept + i).shape());
        attributes.put(keys[i], Dense.ofLongs(type, out.known().integers(op, kept + i)));
      }
      List<Value> operands = op.operands().subList(0, kept);
      return emitStatic(new Op(name, operands, op.results(), attributes, op.regions()), out);
    };
  }

  private static List<Value> dimensionSize(Op op, OpBuilder out) {
    int axis = op.axis("dimension");
    long size = op.operand(0).shape().size(axis);
    if (size > Integer.MAX_VALUE) {
      throw new ShapeException("The model counts sizes in 32 bits, too few for " + size);
    }
    Value result = out.constant(Dense.ofLongs(TensorType.of(ElementType.I32), size));
    out.known().markSizes(result, Set.of(new KnownValues.Axis(op.operand(0), axis)));
    return List.of(result);
  }

  private static List<Value> truncate(Op op, OpBuilder out) {
    int axis = op.axis("dimension");
    long size = out.known().integers(op, 1)[0];
    long available = op.operand(0).shape().size(axis);
    if (size < 0 || size > available) {
      throw new ShapeException(
          "Op 'set_dimension_size' asks for %d of %d entries".formatted(size, available));
    }
    return List.of(size == available ? op.operand(0) : out.slice(op.operand(0), axis, 0, size, 1));
  }

  private static List<Value> tupleElement(Op op, OpBuilder out) {
    Op source = out.known().definition(op.operand(0));
    return source != null && source.name().equals("tuple")
        ? List.of(source.operand(Math.toIntExact(op.integer("index"))))
        : emitStatic(op, out);
  }

  /** Operand 0 must be true; the others fill {0}, {1}, ... in the message. */
  private static List<Value> checkAssertion(Op op, OpBuilder out) {
    if (out.known().integers(op, 0)[0] != 0) {
      return List.of();
    }
    String message = new Attribute.Text(op.text("error_message")).decoded();
    for (int i = 1; i < op.operands().size(); i++) {
      message = message.replace("{" + (i - 1) + "}", "" + out.known().integers(op, i)[0]);
    }
    throw new ShapeException(message.isEmpty() ? "A shape assertion of the model failed" : message);
  }
}
