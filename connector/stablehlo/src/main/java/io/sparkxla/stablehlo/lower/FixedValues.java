package io.sparkxla.stablehlo.lower;

import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Value;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** The values of a program that no input affects, and which of them are worth computing once. */
final class FixedValues {
  /** Work on fewer bytes of weights than this is cheaper to repeat than to compile apart. */
  private static final long MIN_DERIVED_BYTES = 64 << 10;

  /** A tensor above this size is never held twice just to rearrange it. */
  private static final long MAX_COPIED_BYTES = 1L << 30;

  /** {@link Winograd}'s kernels are 16/9 of the weights. */
  private static final long MAX_GROWTH_FOR_PRODUCTS = 2;

  /** What running an op on every batch costs, cheapest first. */
  private enum Cost {
    FREE,
    /** A copy ahead of a CPU's product; other consumers read in place. */
    TRANSPOSE,
    /** A copy ahead of any product; other consumers convert what they read. */
    CONVERT,
    COMPUTE
  }

  private static final Map<String, Cost> COSTS =
      Map.of(
          "reshape", Cost.FREE,
          "slice", Cost.FREE,
          "dynamic_slice", Cost.FREE,
          "gather", Cost.FREE,
          "broadcast_in_dim", Cost.FREE,
          "transpose", Cost.TRANSPOSE,
          "convert", Cost.CONVERT);

  private static final Set<String> SELECTIONS = Set.of("slice", "dynamic_slice", "gather");

  /**
   * The weights that a value is computed from.
   *
   * @param cost of the dearest op on the way from them
   * @param partial whether only a part of them is read, which often follows a length, as in a table
   *     of positions: such a value would be kept once for each length
   */
  private record Origin(Set<Value> weights, Cost cost, boolean partial) {}

  private final Map<Value, Origin> origins = new HashMap<>();
  private final Map<Value, Op> definitions = new HashMap<>();
  private final Map<Value, Integer> order = new HashMap<>();
  private final Target target;

  FixedValues(List<Op> ops, Set<Value> weights, Target target) {
    this.target = target;
    weights.forEach(weight -> origins.put(weight, new Origin(Set.of(weight), Cost.FREE, false)));
    for (Op op : ops) {
      if (op.results().size() == 1
          && op.result().type() instanceof TensorType
          && !weights.contains(op.result())
          && !Regions.isControlFlow(op)
          && !op.name().equals("rng")
          && origins.keySet().containsAll(op.operands())) {
        origins.put(op.result(), combine(op));
        definitions.put(op.result(), op);
        order.put(op.result(), order.size());
      }
    }
  }

  private Origin combine(Op op) {
    Set<Value> weights = new HashSet<>();
    List<Cost> costs = new ArrayList<>(List.of(COSTS.getOrDefault(op.name(), Cost.COMPUTE)));
    boolean partial = SELECTIONS.contains(op.name());
    for (Value operand : op.operands()) {
      Origin origin = Objects.requireNonNull(origins.get(operand));
      if (!origin.weights().isEmpty()) {
        weights.addAll(origin.weights());
        costs.add(origin.cost());
        partial |= origin.partial();
      }
    }
    return new Origin(weights, Collections.max(costs), partial);
  }

  boolean comesFromWeights(Value value) {
    Origin origin = origins.get(value);
    return origin != null && !origin.weights().isEmpty();
  }

  /** Whether a value should be computed once and kept, rather than ahead of this consumer. */
  boolean isWorthKeeping(Value value, Op consumer) {
    Origin origin = origins.get(value);
    if (origin == null || isBroadcast(value)) {
      return false;
    }
    List<TensorType> weights = origin.weights().stream().map(Value::tensor).toList();
    long elements = weights.stream().mapToLong(type -> type.shape().elements()).sum();
    long growth = target.isCpu() && Products.isProduct(consumer) ? MAX_GROWTH_FOR_PRODUCTS : 1;
    if (weights.stream().mapToLong(TensorType::bytes).sum() < MIN_DERIVED_BYTES
        || value.shape().elements() > growth * elements) {
      return false;
    }
    boolean copies = Products.isProduct(consumer) && value.tensor().bytes() <= MAX_COPIED_BYTES;
    return switch (origin.cost()) {
      case FREE -> false;
      case TRANSPOSE -> copies && target.isCpu();
      case CONVERT -> copies;
      case COMPUTE -> !origin.partial() || Products.isProduct(consumer);
    };
  }

  /** Broadcasts follow the batch size, so what lies before them is kept instead. */
  private boolean isBroadcast(Value value) {
    Op definition = definitions.get(value);
    return definition != null && definition.name().equals("broadcast_in_dim");
  }

  /** The computation of one fixed value. Its arguments are the weights that it reads. */
  Region extract(Value value) {
    Set<Value> seen = new HashSet<>(Set.of(value));
    Deque<Value> pending = new ArrayDeque<>(seen);
    List<Value> weights = new ArrayList<>();
    List<Op> ops = new ArrayList<>();
    while (!pending.isEmpty()) {
      Value next = pending.pop();
      Op op = definitions.get(next);
      if (op == null) {
        weights.add(next);
      } else {
        ops.add(op);
        op.operands().stream().filter(seen::add).forEach(pending::add);
      }
    }
    ops.sort(Comparator.comparing(op -> order.get(op.result())));
    ops.add(Op.returning(List.of(value)));
    return new Region(weights, ops);
  }
}
