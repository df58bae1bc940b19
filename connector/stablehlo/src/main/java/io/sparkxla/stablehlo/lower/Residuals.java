package io.sparkxla.stablehlo.lower;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Value;
import io.sparkxla.stablehlo.ops.OpTable;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Stores each value that combines several matrix products and is read more than once.
 *
 * <p>On a CPU, XLA copies cheap arithmetic into every reader. Along residual connections each layer
 * would so add up all the layers before it again, and take as much longer to compile.
 */
final class Residuals {
  private static final Set<String> REARRANGING = Set.of("reshape", "transpose", "select", "clamp");

  private final Map<Value, Integer> readers = new HashMap<>();

  /** The products and stored values that a fused computation of each value would read. */
  private final Map<Value, Set<Value>> sources = new HashMap<>();

  private Residuals(Region body) {
    for (Op op : Regions.flatten(body)) {
      Set.copyOf(op.operands()).forEach(operand -> readers.merge(operand, 1, Integer::sum));
    }
  }

  static Region store(Region body) {
    return Regions.rewrite(body, new Residuals(body)::lower);
  }

  private void lower(Op op, OpBuilder out) {
    if (op.name().equals("dot") || op.name().equals("dot_general")) {
      sources.put(op.result(), Set.of(op.result()));
    } else if (OpTable.ELEMENTWISE.contains(op.name()) || REARRANGING.contains(op.name())) {
      Set<Value> read = new HashSet<>();
      op.operands().forEach(operand -> read.addAll(sources.getOrDefault(operand, Set.of())));
      if (read.size() > 1
          && readers.getOrDefault(op.result(), 0) > 1
          && Barriers.holds(op.result())) {
        store(op, out);
        return;
      }
      sources.put(op.result(), read);
    }
    out.add(op);
  }

  private void store(Op op, OpBuilder out) {
    List<Value> computed = List.of(new Value(op.result().type()));
    out.add(new Op(op.name(), op.operands(), computed, op.attributes(), op.regions()));
    out.add(new Op(Barriers.NAME, computed, op.results(), Map.of(), List.of()));
    sources.put(op.result(), Set.of(op.result()));
  }
}
