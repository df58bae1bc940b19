package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Value;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Recognizes a loop that runs while {@code any(mask)}, and leaves a row as it is once its mask is
 * false, however long the others go on. {@code vmap} makes such loops, and JAX writes them for
 * special functions.
 *
 * <p>A part of the state is <i>frozen</i> if it becomes {@code select(mask, new, old)}, or if it is
 * the mask and becomes {@code and(mask, x)}. The mask must follow from frozen parts alone, so that
 * it stays false. Other parts, such as a counter, are right while a row needs them and wrong after.
 */
final class MaskedLoop {
  private final Region condition;
  private final Region body;
  private final Expressions expressions;
  private final Value mask;

  /** What must hold besides {@code any(mask)} for the loop to go on. */
  private final List<Value> limits;

  private MaskedLoop(Op loop, Expressions expressions, Value mask, List<Value> limits) {
    this.condition = loop.regions().get(0);
    this.body = loop.regions().get(1);
    this.expressions = expressions;
    this.mask = mask;
    this.limits = limits;
  }

  /** Empty for any other loop. */
  static Optional<MaskedLoop> of(Op loop, Predicate<Value> isFalse) {
    Expressions expressions = new Expressions(loop);
    Value goesOn = loop.regions().get(0).returned().get(0);
    List<Value> terms = expressions.source(goesOn, "and").map(Op::operands).orElse(List.of(goesOn));
    for (Value term : terms) {
      Op any = expressions.source(term, "reduce").orElse(null);
      if (any != null && isAny(any, isFalse)) {
        List<Value> limits = terms.stream().filter(other -> !other.equals(term)).toList();
        MaskedLoop masked = new MaskedLoop(loop, expressions, any.operand(0), limits);
        if (masked.staysFalse()) {
          return Optional.of(masked);
        }
      }
    }
    return Optional.empty();
  }

  private static boolean isAny(Op reduce, Predicate<Value> isFalse) {
    return isFalse.test(reduce.operand(1))
        && OpBuilder.combinerName(reduce.regions().get(0)).equals("or");
  }

  /** The values of the condition that end a row's rounds. None of them may mix rows. */
  List<Value> deciders() {
    return Stream.concat(Stream.of(mask), limits.stream()).toList();
  }

  /** Whether a part of the state stays as it is wherever the mask is false. */
  boolean freezes(int part) {
    Value old = body.arguments().get(part);
    Value next = body.returned().get(part);
    return next.equals(old)
        || expressions
            .source(next, "select")
            .filter(select -> select.operand(2).equals(old) && isMask(select.operand(0)))
            .isPresent()
        || expressions
            .source(next, "and")
            .filter(and -> and.operands().contains(old) && expressions.same(old, mask))
            .isPresent();
  }

  /** Whether a value is the mask, perhaps spread over more axes. */
  private boolean isMask(Value value) {
    Value spread = value;
    while (!expressions.same(spread, mask)) {
      Op source = expressions.source(spread, "broadcast_in_dim", "reshape").orElse(null);
      if (source == null) {
        return false;
      }
      spread = source.operand(0);
    }
    return true;
  }

  private boolean staysFalse() {
    Set<Value> changing = new HashSet<>();
    for (int part = 0; part < body.arguments().size(); part++) {
      if (!freezes(part)) {
        changing.add(condition.arguments().get(part));
      }
    }
    for (Op op : condition.ops()) {
      if (readsAny(op, changing)) {
        changing.addAll(op.results());
      }
    }
    return !changing.contains(mask);
  }

  private static boolean readsAny(Op op, Set<Value> values) {
    return op.operands().stream().anyMatch(values::contains)
        || op.regions().stream()
            .flatMap(region -> region.ops().stream())
            .anyMatch(inner -> readsAny(inner, values));
  }
}
