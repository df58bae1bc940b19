package io.sparkxla.spark.columns;

import static java.util.stream.Collectors.joining;

import io.sparkxla.stablehlo.rows.RowInput;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.util.QuotingUtils;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Decides which arguments go to which model input. They go by position, except that two or more
 * inputs which were exported by name share one struct, at the place of the first of them: JAX sorts
 * those by name, so an order would invite a silent swap.
 */
final class ArgumentMatcher {
  private final List<RowInput> inputs;

  /** The inputs that share the struct; none if there is no struct. */
  private final List<RowInput> named;

  /** For each place in the call, its input, or the first of those that share the struct. */
  private final List<RowInput> places;

  private ArgumentMatcher(List<RowInput> inputs) {
    List<RowInput> byName = inputs.stream().filter(input -> input.spec().byName()).toList();
    this.inputs = inputs;
    this.named = byName.size() > 1 ? byName : List.of();
    this.places = inputs.stream().filter(input -> named.indexOf(input) <= 0).toList();
  }

  /** The arguments of each input: one, or the scalar columns of a model's only batched input. */
  static List<List<Expression>> match(List<RowInput> inputs, List<Expression> arguments) {
    return new ArgumentMatcher(inputs).match(arguments);
  }

  private List<List<Expression>> match(List<Expression> arguments) {
    int extra = arguments.size() - places.size();
    if (extra < 0 || (extra > 0 && !takesScalarColumns())) {
      throw mismatch("found %d".formatted(arguments.size()));
    }
    Map<String, List<Expression>> matched = new LinkedHashMap<>();
    int next = 0;
    for (RowInput input : places) {
      int count = input.isBatched() ? 1 + extra : 1;
      List<Expression> given = arguments.subList(next, next + count);
      next += count;
      if (named.contains(input)) {
        matched.putAll(matchFields(named, given.get(0)));
      } else if (count == 1 && hasOnlyField(given.get(0), input)) {
        matched.putAll(matchFields(List.of(input), given.get(0)));
      } else {
        matched.put(input.name(), given);
      }
    }
    return inputs.stream().map(input -> matched.getOrDefault(input.name(), List.of())).toList();
  }

  private boolean takesScalarColumns() {
    List<RowInput> batched = inputs.stream().filter(RowInput::isBatched).toList();
    return batched.size() == 1 && batched.get(0).rowShape().rank() > 0 && named.isEmpty();
  }

  private static boolean hasOnlyField(Expression argument, RowInput input) {
    return argument.dataType() instanceof StructType struct
        && struct.size() == 1
        && struct.fieldNames()[0].equalsIgnoreCase(input.name());
  }

  private Map<String, List<Expression>> matchFields(List<RowInput> wanted, Expression struct) {
    if (!(struct.dataType() instanceof StructType)) {
      throw mismatch("found `%s` in place of the struct".formatted(Expressions.label(struct)));
    }
    Map<String, List<Expression>> matched = new LinkedHashMap<>();
    collect(wanted, "", struct, matched);
    for (RowInput input : wanted) {
      if (!matched.containsKey(input.name())) {
        throw mismatch("the struct has no field '%s'".formatted(input.name()));
      }
    }
    return matched;
  }

  /** A nested struct stands for a nested dict: its path, joined by dots, is the input's name. */
  private void collect(
      List<RowInput> wanted,
      String path,
      Expression struct,
      Map<String, List<Expression>> matched) {
    String[] names = ((StructType) struct.dataType()).fieldNames();
    List<Expression> fields = Expressions.fields(struct);
    for (int i = 0; i < names.length; i++) {
      String name = path + names[i];
      List<String> found = find(wanted, name);
      if (found.isEmpty()
          && fields.get(i).dataType() instanceof StructType inner
          && inner.size() > 0) {
        collect(wanted, name + ".", fields.get(i), matched);
      } else if (found.size() != 1) {
        throw mismatch("the struct's field '%s' is none of the inputs".formatted(name));
      } else if (matched.put(found.get(0), List.of(fields.get(i))) != null) {
        throw mismatch("the struct has the field '%s' twice".formatted(name));
      }
    }
  }

  /** The input of exactly this name, or else those that differ from it only in case. */
  private static List<String> find(List<RowInput> wanted, String name) {
    List<String> names = wanted.stream().map(RowInput::name).toList();
    return names.contains(name)
        ? List.of(name)
        : names.stream().filter(name::equalsIgnoreCase).toList();
  }

  private IllegalArgumentException mismatch(String problem) {
    List<String> wanted = new ArrayList<>();
    for (RowInput input : places) {
      wanted.add(named.contains(input) ? structToWrite() : InputBinding.describe(input));
    }
    return new IllegalArgumentException(
        "The model takes %d argument%s, but %s. Pass: %s"
            .formatted(
                places.size(), places.size() == 1 ? "" : "s", problem, String.join(", ", wanted)));
  }

  private String structToWrite() {
    return named.stream()
        .map(RowInput::name)
        .map(
            name ->
                Literal.create(name, DataTypes.StringType).sql()
                    + ", "
                    + QuotingUtils.quoteIfNeeded(name))
        .collect(joining(", ", "named_struct(", ") for the inputs that were exported by name"));
  }
}
