package io.sparkxla.stablehlo.text;

import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Type;
import java.util.Collections;
import java.util.List;

/**
 * Reads an op in pretty syntax, after its name. Most have the form {@code operands, clauses
 * {attributes} : types}; the rest are the cases of {@link #read}.
 */
final class PrettyOps {
  private final Cursor in;
  private final TypeReader types;
  private final AttributeReader attributes;
  private final Scope scope;
  private final BodyReader bodies;
  private final Clauses clauses;
  private final RegionOps regionOps;

  PrettyOps(
      Cursor in, TypeReader types, AttributeReader attributes, Scope scope, BodyReader bodies) {
    this.in = in;
    this.types = types;
    this.attributes = attributes;
    this.scope = scope;
    this.bodies = bodies;
    this.clauses = new Clauses(in, attributes);
    this.regionOps = new RegionOps(in, types, attributes, scope, bodies);
  }

  void read(Draft op) {
    switch (op.shortName()) {
      case "constant" -> constant(op);
      case "return" -> terminator(op);
      case "optimization_barrier" -> barrier(op);
      case "reduce" -> regionOps.reduce(op);
      case "while" -> regionOps.loop(op);
      default -> {
        head(op);
        op.attributes.putAll(attributes.dictionary());
        in.expect(":");
        op.type = in.peek() == '(' ? types.signature() : shortSignature(op);
      }
    }
  }

  /** Reads all that comes before the attribute dictionary. */
  private void head(Draft op) {
    switch (op.shortName()) {
      case "call" -> call(op, "callee");
      case "custom_call" -> call(op, "call_target_name");
      case "compare" -> compare(op);
      case "composite" -> {
        op.attributes.put("name", new Attribute.Text(in.string()));
        operands(op);
        op.regions.addAll(bodies.regions());
      }
      case "convolution" -> {
        op.operands.addAll(in.list("(", ")", scope::use));
        items(op);
      }
      case "top_k" -> in.each("(", ")", () -> item(op));
      case "get_tuple_element" -> {
        operands(op);
        in.expect("[");
        op.attributes.put("index", Attribute.Int.of(in.integer()));
        in.expect("]");
      }
      case "slice" -> slice(op);
      case "sharding_constraint", "reshard" -> {
        operands(op);
        in.skipBrackets();
      }
      case "sharding_group", "propagation_barrier" -> {
        operands(op);
        in.word("a setting");
        in.expect("=");
        in.word("a value");
      }
      default -> items(op);
    }
  }

  private void items(Draft op) {
    if (in.peek() != '{' && in.peek() != ':') {
      do {
        item(op);
      } while (in.take(","));
    }
  }

  private void item(Draft op) {
    if (in.peek() == '%') {
      op.operands.add(scope.use());
    } else {
      clauses.read(op);
    }
  }

  private void operands(Draft op) {
    if (in.peek() == '%') {
      op.operands.addAll(in.separated(scope::use));
    }
  }

  /** Reads the forms that leave out what follows from the rest, most often one type for all. */
  private Type.Signature shortSignature(Draft op) {
    int start = in.position();
    List<Type> listed = in.separated(types::type);
    if (in.take("->") || in.take("to")) {
      return new Type.Signature(listed, types.results());
    }
    Type last = listed.get(listed.size() - 1);
    String name = op.shortName();
    if (listed.size() != (name.equals("select") ? 2 : 1)) {
      throw in.expectedAt(start, "'(operand types) -> result type'");
    }
    List<Type> inputs = Collections.nCopies(op.operands.size(), last);
    if (name.equals("select")) {
      inputs = List.of(listed.get(0), last, last);
    } else if (name.equals("tuple") && last instanceof Type.Tuple tuple) {
      inputs = tuple.elements();
    } else if (name.equals("complex") && last instanceof TensorType tensor) {
      inputs = Collections.nCopies(2, tensor.withElement(tensor.element().realPart()));
    }
    return new Type.Signature(inputs, name.equals("sharding_group") ? List.of() : List.of(last));
  }

  private void constant(Draft op) {
    if (in.take("()")) {
      op.attributes.putAll(bodies.properties());
      op.attributes.putAll(attributes.dictionary());
      in.expect(":");
      op.type = types.signature();
      return;
    }
    op.attributes.putAll(attributes.dictionary());
    int start = in.position();
    if (!(attributes.attribute() instanceof Dense value)) {
      throw in.expectedAt(start, "a tensor, such as dense<1.0> : tensor<f32>");
    }
    op.attributes.put("value", value);
    op.type = new Type.Signature(List.of(), List.of(value.type()));
  }

  private void terminator(Draft op) {
    op.attributes.putAll(attributes.dictionary());
    operands(op);
    op.attributes.putAll(attributes.dictionary());
    if (!op.operands.isEmpty()) {
      in.expect(":");
      op.type = new Type.Signature(in.separated(types::type), List.of());
    }
  }

  private void barrier(Draft op) {
    terminator(op);
    if (op.operands.isEmpty()) {
      in.expect("(", ")");
    }
    op.type = new Type.Signature(op.type.inputs(), op.type.inputs());
  }

  private void call(Draft op, String attribute) {
    op.attributes.put(attribute, new Attribute.Text(in.name("@")));
    op.operands.addAll(in.list("(", ")", scope::use));
  }

  private void compare(Draft op) {
    op.attributes.put("comparison_direction", DialectAttributes.choice(in, "ComparisonDirection"));
    for (int side = 0; side < 2; side++) {
      in.expect(",");
      op.operands.add(scope.use());
    }
    if (in.take(",")) {
      op.attributes.put("compare_type", DialectAttributes.choice(in, "ComparisonType"));
    }
  }

  private void slice(Draft op) {
    operands(op);
    List<long[]> ranges = in.list("[", "]", this::range);
    List<String> names = List.of("start_indices", "limit_indices", "strides");
    for (String name : names) {
      int part = names.indexOf(name);
      op.attributes.put(
          name, Dense.ofLongs(ranges.stream().mapToLong(range -> range[part]).toArray()));
    }
  }

  private long[] range() {
    long start = in.integer();
    in.expect(":");
    return new long[] {start, in.integer(), in.take(":") ? in.integer() : 1};
  }
}
