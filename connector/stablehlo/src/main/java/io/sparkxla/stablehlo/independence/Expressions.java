package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Value;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Tells which values of a loop's two regions are the same expression of its state. */
final class Expressions {
  private final Map<Value, Op> definitions = new HashMap<>();
  private final Map<Value, Integer> numbers = new HashMap<>();
  private final Map<Object, Integer> expressions = new HashMap<>();

  Expressions(Op loop) {
    loop.regions().forEach(region -> number(region, 0));
  }

  boolean same(Value first, Value second) {
    return numberOf(first) == numberOf(second);
  }

  /** The op of the loop that gives a value, if it has one of these names. */
  Optional<Op> source(Value value, String... names) {
    return Optional.ofNullable(definitions.get(value))
        .filter(op -> List.of(names).contains(op.name()));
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
