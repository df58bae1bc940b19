package io.sparkxla.stablehlo.ir;

import io.sparkxla.stablehlo.ModelException;
import java.util.List;
import java.util.Map;

/**
 * One operation, whichever form and version it was read from.
 *
 * @param name the StableHLO name without dialect or version, such as {@code dot_general}. Calls are
 *     {@code call}, and every terminator is {@code return}.
 * @param attributes named and typed as in the op's newest VHLO version. One that holds a fixed
 *     default (an empty list or string, false, none, the default case of an enum) is left out. One
 *     whose default depends on rank, such as window strides, is present.
 */
public record Op(
    String name,
    List<Value> operands,
    List<Value> results,
    Map<String, Attribute> attributes,
    List<Region> regions) {

  /** An op with one result and no regions. */
  public static Op of(
      String name, List<Value> operands, Type result, Map<String, Attribute> attributes) {
    return new Op(name, operands, List.of(new Value(result)), attributes, List.of());
  }

  public static Op returning(List<Value> values) {
    return new Op("return", values, List.of(), Map.of(), List.of());
  }

  public Value operand(int index) {
    return operands.get(index);
  }

  public Value result() {
    return results.get(0);
  }

  /** An attribute that must be present. */
  public <T extends Attribute> T attribute(String key, Class<T> kind) {
    Attribute attribute = attributes.get(key);
    if (!kind.isInstance(attribute)) {
      throw invalidAttribute(key);
    }
    return kind.cast(attribute);
  }

  /** A list of integers; empty when left out. */
  public long[] longs(String key) {
    return attributes.containsKey(key) ? attribute(key, Dense.class).longs() : new long[0];
  }

  public long integer(String key) {
    return attribute(key, Attribute.Int.class).value();
  }

  /** A string; empty when left out. */
  public String text(String key) {
    return attributes.containsKey(key) ? attribute(key, Attribute.Text.class).value() : "";
  }

  /** A boolean; false when left out. */
  public boolean flag(String key) {
    return attributes.containsKey(key) && attribute(key, Attribute.Bool.class).value();
  }

  /** The number of one axis. */
  public int axis(String key) {
    return Math.toIntExact(integer(key));
  }

  /** The case of an enum, such as {@code LT}. */
  public String choice(String key) {
    return attribute(key, Attribute.Choice.class).value();
  }

  /** The op's name; for a custom call, {@code @} and its target. Tables and messages use it. */
  public String label() {
    return name.equals("custom_call") ? "@" + text("call_target_name") : name;
  }

  /** The names of the functions that this op calls. */
  public List<String> callees() {
    return switch (name) {
      case "call" -> List.of(text("callee"));
      case "composite" -> List.of(text("decomposition"));
      default ->
          attributes.get("called_computations") instanceof Attribute.Array names
              ? names.elements().stream()
                  .map(callee -> callee instanceof Attribute.Text text ? text.value() : "")
                  .toList()
              : List.of();
    };
  }

  public Op withAttributes(Map<String, Attribute> newAttributes) {
    return new Op(name, operands, results, newAttributes, regions);
  }

  public Op withRegions(List<Region> newRegions) {
    return new Op(name, operands, results, attributes, newRegions);
  }

  public ModelException invalidAttribute(String key) {
    return new ModelException("Op '%s' has no valid attribute '%s'".formatted(name, key));
  }

  /** The refusal of an op whose axes or sizes made a rule fail. */
  public ModelException malformed(RuntimeException cause) {
    return new ModelException(
        "Op '%s' has invalid operands or attributes".formatted(label()), cause);
  }
}
