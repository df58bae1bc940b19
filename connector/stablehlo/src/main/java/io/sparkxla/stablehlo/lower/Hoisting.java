package io.sparkxla.stablehlo.lower;

import io.sparkxla.stablehlo.builder.DeadCode;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Program;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Value;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Turns large constants into arguments, which all shapes of a model share. XLA folds work on
 * constants but not on arguments, so such work on weights moves into programs that run once.
 */
final class Hoisting {
  private static final long MIN_HOISTED_BYTES = 32 << 10;

  /** XLA would fold a lookup in a small table into a constant as large as a GPU's batch. */
  private static final long MIN_HOISTED_GPU_BYTES = 1 << 10;

  /** On a CPU a model with fewer bytes of large constants keeps them all. */
  private static final long MAX_EMBEDDED_BYTES = 4 << 20;

  record Hoisted(Program program, List<Source> arguments) {}

  private Hoisting() {}

  /** {@code arguments} has the source of each of the body's arguments, in their order. */
  static Hoisted hoist(Region body, Map<Value, Source> arguments, Target target) {
    Map<Value, Source> inputs = new LinkedHashMap<>();
    Map<Value, Source> weights = new LinkedHashMap<>();
    arguments.forEach(
        (value, source) -> (source instanceof Source.Input ? inputs : weights).put(value, source));
    weights.putAll(largeConstants(Regions.flatten(body), target));

    Region arranged = target.isCpu() ? arrangeWeights(body, weights.keySet(), target) : body;
    Map<Value, Source> hoisted = usedWeights(Regions.flatten(arranged), weights, target);
    Region rest =
        Regions.rewrite(
            arranged,
            (op, out) -> {
              if (op.results().stream().noneMatch(hoisted::containsKey)) {
                out.add(op);
              }
            });
    inputs.putAll(hoisted);
    Region lowered = DeadCode.remove(new Region(List.copyOf(inputs.keySet()), rest.ops()));
    return new Hoisted(Regions.program(lowered), List.copyOf(inputs.values()));
  }

  private static Region arrangeWeights(Region body, Set<Value> weights, Target target) {
    FixedValues fixed = new FixedValues(Regions.flatten(body), weights, target);
    return Regions.rewrite(body, (op, out) -> WeightLayouts.lower(op, out, fixed));
  }

  private static Map<Value, Source> largeConstants(List<Op> ops, Target target) {
    Map<Value, Source> constants = new LinkedHashMap<>();
    long total = 0;
    for (Op op : ops) {
      if (op.name().equals("constant")) {
        Dense value = op.attribute("value", Dense.class);
        long least = target.isCpu() ? MIN_HOISTED_BYTES : MIN_HOISTED_GPU_BYTES;
        if (value.data().remaining() >= least && fillsBytes(value.type())) {
          constants.put(op.result(), new Source.Constant(value));
          total += value.data().remaining();
        }
      }
    }
    return target.isCpu() && total <= MAX_EMBEDDED_BYTES ? Map.of() : constants;
  }

  /** Devices pack narrower elements in ways of their own, so those stay in the program. */
  private static boolean fillsBytes(TensorType type) {
    return type.element() == ElementType.BOOL || type.element().bits() >= 8;
  }

  /** Walks back from the results, and stops at weights and at values that are worth keeping. */
  private static Map<Value, Source> usedWeights(
      List<Op> ops, Map<Value, Source> weights, Target target) {
    FixedValues fixed = new FixedValues(ops, weights.keySet(), target);
    Map<Value, Source> used = new LinkedHashMap<>();
    Set<Value> needed = new HashSet<>();
    for (int i = ops.size() - 1; i >= 0; i--) {
      Op op = ops.get(i);
      boolean runs =
          op.results().stream().anyMatch(v -> needed.contains(v) && !used.containsKey(v));
      if (!runs && !op.name().equals("return")) {
        continue;
      }
      for (Value operand : op.operands()) {
        needed.add(operand);
        if (weights.containsKey(operand)) {
          used.put(operand, weights.get(operand));
        } else if (fixed.isWorthKeeping(operand, op) && fillsBytes(operand.tensor())) {
          used.computeIfAbsent(operand, value -> derive(fixed.extract(value), weights));
        }
      }
    }
    return used;
  }

  private static Source derive(Region computation, Map<Value, Source> weights) {
    return new Source.Derived(
        Regions.program(computation),
        computation.arguments().stream().map(weights::get).toList(),
        computation.returned().get(0).tensor());
  }
}
