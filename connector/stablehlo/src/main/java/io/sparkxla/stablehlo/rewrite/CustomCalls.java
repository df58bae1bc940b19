package io.sparkxla.stablehlo.rewrite;

import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ShapeException;
import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Value;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The custom calls and composites that exporters write. Top-k and erf become the two calls for
 * which XLA has code of its own; the rest become ordinary ops.
 */
final class CustomCalls {
  /** Hints on placement and layout, which change no value on one device. */
  private static final List<String> HINTS =
      List.of(
          "@Sharding",
          "@SPMDFullToShardShape",
          "@SPMDShardToFullShape",
          "@xla.sdy.FuncResultSharding",
          "@xla.sdy.GlobalToLocalShape",
          "@xla.sdy.LocalToGlobalShape",
          "@LayoutConstraint",
          "@annotate_device_placement");

  private CustomCalls() {}

  static void register(Map<String, Rewrite> table) {
    HINTS.forEach(name -> table.put(name, (op, out) -> op.operands()));
    table.put("@AllocateBuffer", (op, out) -> List.of(out.filled(op.result().tensor(), 0)));
    table.put("@mhlo.tan", (op, out) -> List.of(out.elementwise("tan", op.operand(0))));
    table.put("@mhlo.erf", CustomCalls::erf);
    table.put("@chlo.erf", CustomCalls::erf);
    table.put("@mhlo.topk", (op, out) -> topK(op, out, setting(op, "k")));
    table.put("@chlo.top_k", (op, out) -> topK(op, out, setting(op, "k")));
    table.put("@stablehlo.dynamic_top_k", (op, out) -> topK(op, out, lastOperand(op, out)));
    table.put("@ApproxTopK", (op, out) -> sortedPrefix(op, out, setting(op, "top_k")));
    table.put(
        "@stablehlo.dynamic_approx_top_k",
        (op, out) -> sortedPrefix(op, out, lastOperand(op, out)));
  }

  /** An entry of whichever dictionary holds the call's settings. */
  static @Nullable Attribute entry(Op op, String key) {
    for (String holder :
        List.of(
            "backend_config", "mhlo.backend_config", "mhlo.attributes", "composite_attributes")) {
      if (op.attributes().get(holder) instanceof Attribute.Dictionary settings
          && settings.entries().containsKey(key)) {
        return settings.entries().get(key);
      }
    }
    return null;
  }

  static long setting(Op op, String key) {
    if (entry(op, key) instanceof Attribute.Int number) {
      return number.value();
    }
    throw new ModelException("Op '%s' has no valid setting '%s'".formatted(op.label(), key));
  }

  private static long lastOperand(Op op, OpBuilder out) {
    return out.known().integers(op, op.operands().size() - 1)[0];
  }

  private static List<Value> erf(Op op, OpBuilder out) {
    Value x = op.operand(0);
    return List.of(out.add("custom_call", x.tensor(), xlaCall("mhlo.erf", Map.of()), x));
  }

  private static List<Value> topK(Op op, OpBuilder out, long k) {
    Value input = op.operand(0);
    int axis = input.shape().rank() - 1;
    Shape shape = input.shape().with(axis, checkedCount(k, input, axis));
    Attribute largest = Objects.requireNonNullElse(entry(op, "largest"), new Attribute.Bool(true));
    return out.add(
        new Op(
            "custom_call",
            List.of(input),
            List.of(
                new Value(input.tensor().withShape(shape)),
                new Value(new TensorType(ElementType.I32, shape))),
            xlaCall("mhlo.topk", Map.of("k", Attribute.Int.of(k), "largest", largest)),
            List.of()));
  }

  /** Approximate top-k is exact on CPUs and GPUs: XLA too sorts, and keeps the first entries. */
  private static List<Value> sortedPrefix(Op op, OpBuilder out, long k) {
    int axis = Math.toIntExact(setting(op, "reduction_dim"));
    List<Value> inputs = op.operands().subList(0, op.results().size());
    long declared = op.result().shape().size(axis);
    long count = checkedCount(declared == Shape.DYNAMIC ? k : declared, inputs.get(0), axis);
    Op sort =
        new Op(
            "sort",
            inputs,
            inputs.stream().map(input -> new Value(input.type())).toList(),
            Map.of("dimension", Attribute.Int.of(axis), "is_stable", new Attribute.Bool(true)),
            op.regions());
    return out.add(sort).stream().map(sorted -> out.slice(sorted, axis, 0, count, 1)).toList();
  }

  private static long checkedCount(long k, Value input, int axis) {
    if (k < 0 || k > input.shape().size(axis)) {
      throw new ShapeException(
          "Cannot take the top %d of %d values".formatted(k, input.shape().size(axis)));
    }
    return k;
  }

  private static Map<String, Attribute> xlaCall(String target, Map<String, Attribute> settings) {
    return Map.of(
        "call_target_name", new Attribute.Text(target),
        "mhlo.attributes", new Attribute.Dictionary(new TreeMap<>(settings)),
        "mhlo.version", Attribute.Int.of(1));
  }
}
