package io.sparkxla.stablehlo.text;

import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Type;
import io.sparkxla.stablehlo.ir.Value;
import io.sparkxla.stablehlo.ops.OpTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** An op as the text spells it, filled in while it is read. */
final class Draft {
  /** Attributes whose fields VHLO lists as attributes of the op itself. */
  private static final List<String> STRUCTURES =
      List.of(
          "dimension_numbers", "dot_dimension_numbers", "scatter_dimension_numbers", "algorithm");

  /** With its dialect. */
  final String name;

  final List<Value> operands = new ArrayList<>();
  final Map<String, Attribute> attributes = new TreeMap<>();
  final List<Region> regions = new ArrayList<>();
  Type.Signature type = new Type.Signature(List.of(), List.of());

  /** Refuses an unknown op by name, before its syntax can cause a less helpful error. */
  Draft(String name) {
    this.name =
        switch (name) {
          case "return", "call" -> "func." + name;
          case "unrealized_conversion_cast" -> "builtin." + name;
          default -> name;
        };
    if (!OpTable.TRANSPARENT.contains(this.name) && !Chlo.supports(this.name)) {
      irName();
    }
  }

  /** The name without its dialect. */
  String shortName() {
    return name.substring(name.indexOf('.') + 1);
  }

  /** Adds the IR for this op to a block, and returns its results. */
  List<Value> appendTo(List<Op> block) {
    checkOperands();
    if (OpTable.TRANSPARENT.contains(name)) {
      if (!type.results().isEmpty() && !type.results().equals(type.inputs())) {
        throw new ModelException(name + " must keep the types of its operands");
      }
      return List.copyOf(operands.subList(0, type.results().size()));
    } else if (Chlo.supports(name)) {
      return Chlo.expand(this, block);
    }
    Op op = toOp(irName());
    block.add(op);
    return op.results();
  }

  /** Builds an op of the IR from these parts. */
  Op toOp(String irName) {
    flatten(irName);
    List<Value> results = Value.ofTypes(type.results());
    return OpTable.normalize(
        new Op(irName, List.copyOf(operands), results, attributes, List.copyOf(regions)));
  }

  private String irName() {
    if (name.startsWith("vhlo.")) {
      return OpTable.versioned(shortName()).name();
    } else if (name.equals("func.call") || name.equals("func.return")) {
      return shortName();
    } else if (name.startsWith("stablehlo.") && OpTable.names().contains(shortName())) {
      return shortName();
    }
    throw name.startsWith("chlo.") ? Chlo.refusal(name) : OpTable.unknown(name);
  }

  private void checkOperands() {
    List<Type> declared = type.inputs();
    if (declared.size() != operands.size()) {
      throw new ModelException(
          "%s has %d operands, but types for %d".formatted(name, operands.size(), declared.size()));
    }
    for (int i = 0; i < declared.size(); i++) {
      Type actual = operands.get(i).type();
      if (!actual.equals(declared.get(i))) {
        throw new ModelException(
            "expected %s for operand %d of %s, found %s"
                .formatted(declared.get(i), i, name, actual));
      }
    }
  }

  /** Moves the fields of structures up. Lists and numbers that are empty or zero go unprinted. */
  private void flatten(String irName) {
    Set<String> known = OpTable.newest(irName).attributes().keySet();
    for (String structure : STRUCTURES) {
      if (!irName.equals("custom_call")
          && attributes.get(structure) instanceof Attribute.Dictionary fields) {
        attributes.remove(structure);
        fields.entries().forEach((field, value) -> putField(known, field, value));
      }
    }
    if (attributes.get("channel_handle") instanceof Attribute.Dictionary channel) {
      attributes.remove("channel_handle");
      Attribute zero = Attribute.Int.of(0);
      attributes.put("channel_id", channel.entries().getOrDefault("handle", zero));
      if (known.contains("channel_type")) {
        attributes.put("channel_type", channel.entries().getOrDefault("type", zero));
      }
    }
    if (known.contains("index_vector_dim")) {
      attributes.putIfAbsent("index_vector_dim", Attribute.Int.of(0));
    }
  }

  private void putField(Set<String> known, String field, Attribute value) {
    if (!known.contains(field)) {
      throw new ModelException("%s has no field named '%s'".formatted(name, field));
    }
    attributes.put(field, value);
  }
}
