package io.sparkxla.stablehlo.rewrite;

import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Valid ops at which XLA's compiler ends the process, rather than return an error. */
final class FatalOps {
  private static final Set<ElementType> UNKNOWN_TO_XLA =
      Set.of(ElementType.F6E2M3FN, ElementType.F6E3M2FN);

  /** By op name: whether the op is fatal, given the element types of its operands and results. */
  private static final Map<String, Predicate<List<ElementType>>> RULES =
      Map.of(
          "rng", types -> types.stream().anyMatch(type -> type.bits() < (type.isFloat() ? 16 : 32)),
          "remainder", types -> types.stream().anyMatch(ElementType::isComplex),
          "bitcast_convert",
              types -> types.contains(ElementType.BOOL) && Set.copyOf(types).size() > 1);

  private FatalOps() {}

  /** The rest of a sentence that starts with the op's name, or null if the op is safe. */
  static @Nullable String reason(Op op) {
    List<ElementType> types = new ArrayList<>();
    for (List<Value> values : List.of(op.operands(), op.results())) {
      for (Value value : values) {
        if (value.type() instanceof TensorType tensor) {
          types.add(tensor.element());
        }
      }
    }
    boolean fatal =
        !Collections.disjoint(UNKNOWN_TO_XLA, types)
            || RULES.getOrDefault(op.name(), any -> false).test(types);
    return fatal
        ? "has element types %s, for which XLA has no code. Export the model with other types there"
            .formatted(new LinkedHashSet<>(types))
        : null;
  }
}
