package io.sparkxla.stablehlo.builder;

import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is known about the values of a static program while it is being built: the op behind each,
 * the contents of small integer tensors, and which sizes those were computed from.
 *
 * <p>The ops themselves stay in the program, so nothing computed here is ever a result.
 */
public final class KnownValues {
  /** One axis of a tensor whose size the program asked for. */
  public record Axis(Value tensor, int axis) {}

  private final Map<Value, Op> definitions = new HashMap<>();
  private final Map<Value, Dense> contents = new HashMap<>();
  private final Map<Value, Set<Axis>> sizes = new HashMap<>();

  void observe(Op op) {
    op.results().forEach(result -> definitions.put(result, op));
    List<Dense> operands = new ArrayList<>();
    Set<Axis> origins = new HashSet<>();
    for (Value operand : op.operands()) {
      Dense value = contents.get(operand);
      if (value == null) {
        return;
      }
      operands.add(value);
      origins.addAll(sizesBehind(operand));
    }
    Dense folded = IntegerFolding.fold(op, operands);
    if (folded != null) {
      contents.put(op.result(), folded);
      markSizes(op.result(), origins);
    }
  }

  /** Null for a region's argument. */
  public @Nullable Op definition(Value value) {
    return definitions.get(value);
  }

  public @Nullable Dense contents(Value value) {
    return contents.get(value);
  }

  public Map<Value, Dense> allContents() {
    return Collections.unmodifiableMap(contents);
  }

  /** The contents of an operand that decides a shape. */
  public long[] integers(Op op, int operand) {
    Dense value = contents.get(op.operand(operand));
    if (value == null) {
      throw new ModelException(
          ("Op '%s' takes a size that depends on the data, and XLA needs every size before it"
                  + " runs. Export the model with a fixed size there, such as size= in jnp.nonzero")
              .formatted(op.label()));
    }
    return value.longs();
  }

  /** Records that {@code copy} always equals {@code original}. */
  public void alias(Value copy, Value original) {
    Dense value = contents.get(original);
    if (value != null) {
      contents.put(copy, value);
      markSizes(copy, sizesBehind(original));
    }
  }

  public void markSizes(Value value, Set<Axis> origins) {
    if (!origins.isEmpty()) {
      sizes.put(value, origins);
    }
  }

  public Set<Axis> sizesBehind(Value value) {
    return sizes.getOrDefault(value, Set.of());
  }
}
