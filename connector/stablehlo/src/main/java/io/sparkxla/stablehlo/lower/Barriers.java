package io.sparkxla.stablehlo.lower;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Value;
import java.util.List;

/**
 * Barriers make XLA store a value. On a CPU it drops them before it fuses ops, unless that pass is
 * turned off.
 */
final class Barriers {
  static final String NAME = "optimization_barrier";

  /** Less is not worth storing, and may be in a small loop, whose compiler knows no barriers. */
  private static final long MIN_BYTES = 16 << 10;

  private Barriers() {}

  static boolean holds(Value value) {
    return value.type() instanceof TensorType tensor && tensor.bytes() >= MIN_BYTES;
  }

  static Value stored(OpBuilder out, Value value) {
    return holds(value) ? out.elementwise(NAME, value) : value;
  }

  /** Whether the program has barriers, and each holds one large tensor. */
  static boolean canStay(Region body) {
    List<Op> barriers =
        Regions.flatten(body).stream().filter(op -> op.name().equals(NAME)).toList();
    return !barriers.isEmpty()
        && barriers.stream().allMatch(op -> op.results().size() == 1 && holds(op.result()));
  }
}
