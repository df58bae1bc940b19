package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * Recognizes what {@code vmap} makes of a loop: it runs while {@code any(p)}, and every carried
 * value becomes {@code select(p, new, old)}. A finished row then stays as it is, however long the
 * others go on.
 */
final class VmappedLoops {
  private static final Set<String> SPREADS = Set.of("broadcast_in_dim", "reshape");

  private final Map<Value, Op> definitions = new HashMap<>();

  /** Values have the same number when they are the same expression of the carried values. */
  private final Map<Value, Integer> numbers = new HashMap<>();

  private final Map<Object, Integer> expressions = new HashMap<>();

  private VmappedLoops() {}

  /** The value p in the condition of such a loop; empty for other loops. */
  static Optional<Value> rowPredicate(Op loop, Predicate<Value> isFalse) {
    Region condition = loop.regions().get(0);
    Region body = loop.regions().get(1);
    Optional<Value> predicate =
        condition.ops().stream()
            .filter(op -> op.results().equals(condition.returned()) && isAny(op, isFalse))
            .map(any -> any.operand(0))
            .findFirst();
    return predicate.filter(p -> new VmappedLoops().guardsAll(condition, body, p));
  }

  private static boolean isAny(Op op, Predicate<Value> isFalse) {
    return op.name().equals("reduce")
        && isFalse.test(op.operand(1))
        && OpBuilder.combinerName(op.regions().get(0)).equals("or");
  }

  private boolean guardsAll(Region condition, Region body, Value predicate) {
    number(condition, 0);
    number(body, 0);
    return IntStream.range(0, body.arguments().size())
        .allMatch(i -> isGuarded(body.returned().get(i), body.arguments().get(i), predicate));
  }

  private boolean isGuarded(Value next, Value old, Value predicate) {
    Op select = definitions.get(next);
    if (select == null || !select.name().equals("select") || !select.operand(2).equals(old)) {
      return next.equals(old);
    }
    Value guard = select.operand(0);
    while (numberOf(guard) != numberOf(predicate)) {
      Op spread = definitions.get(guard);
      if (spread == null || !SPREADS.contains(spread.name())) {
        return false;
      }
      guard = spread.operand(0);
    }
    return true;
  }

  /** Numbers the values of a region, and returns those of its results. */
  private List<Integer> number(Region region, int depth) {
    for (int i = 0; i < region.arguments().size(); i++) {
      Value argument = region.arguments().get(i);
      numbers.put(argument, intern(List.of(depth, i, argument.type())));
    }
    for (Op op : region.ops()) {
      List<Object> expression = new ArrayList<>(List.of(op.name(), op.attributes()));
      op.operands().forEach(operand -> expression.add(numberOf(operand)));
      op.regions().forEach(inner -> expression.add(number(inner, depth + 1)));
      for (int i = 0; i < op.results().size(); i++) {
        Value result = op.results().get(i);
        definitions.put(result, op);
        numbers.put(result, intern(List.of(expression, i, result.type())));
      }
    }
    return region.returned().stream().map(this::numberOf).toList();
  }

  /** A value from outside the loop stands for itself. */
  private int numberOf(Value value) {
    return numbers.computeIfAbsent(value, this::intern);
  }

  private int intern(Object expression) {
    return expressions.computeIfAbsent(expression, unseen -> expressions.size());
  }
}
