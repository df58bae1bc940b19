package io.sparkxla.stablehlo.text;

import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Function;
import io.sparkxla.stablehlo.ir.Type;
import io.sparkxla.stablehlo.ir.Value;
import io.sparkxla.stablehlo.text.BodyReader.Body;
import io.sparkxla.stablehlo.text.BodyReader.Parameter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Reads a function, after its keyword. */
final class FunctionReader {

  /** A function without its argument names, whose location aliases may come later in the file. */
  record Declaration(
      String name,
      int position,
      Body body,
      List<Type> results,
      List<Map<String, Attribute>> argumentAttributes,
      List<Map<String, Attribute>> resultAttributes) {}

  private final Cursor in;
  private final Aliases aliases;
  private final TypeReader types;
  private final AttributeReader attributes;
  private final BodyReader bodies;

  FunctionReader(
      Cursor in, Aliases aliases, TypeReader types, AttributeReader attributes, BodyReader bodies) {
    this.in = in;
    this.aliases = aliases;
    this.types = types;
    this.attributes = attributes;
    this.bodies = bodies;
  }

  Declaration pretty() {
    if (in.peek() != '@' && !in.take("public") && !in.take("private")) {
      throw in.expected("'@' and the function's name");
    }
    int start = in.position();
    String name = in.name("@");
    List<Parameter> parameters = in.list("(", ")", bodies::parameter);
    List<Type> results = new ArrayList<>();
    List<Map<String, Attribute>> resultAttributes = new ArrayList<>();
    if (in.take("->")) {
      if (in.peek() == '(') {
        in.each(
            "(",
            ")",
            () -> {
              results.add(types.type());
              resultAttributes.add(attributes.dictionary());
            });
      } else {
        results.add(types.type());
        resultAttributes.add(Map.of());
      }
    }
    if (in.take("attributes")) {
      attributes.dictionary();
    }
    List<Map<String, Attribute>> argumentAttributes =
        parameters.stream().map(Parameter::attributes).toList();
    return new Declaration(
        name, start, bodies.body(parameters), results, argumentAttributes, resultAttributes);
  }

  Declaration generic() {
    int start = in.position();
    in.expect("(", ")");
    Map<String, Attribute> found = new TreeMap<>(bodies.properties());
    in.expect("(");
    Body body = bodies.body(List.of());
    in.expect(")");
    found.putAll(attributes.dictionary());
    in.expect(":");
    types.signature();
    if (found.get("sym_name") instanceof Attribute.Text name
        && found.get("function_type") instanceof Attribute.OfType declared
        && declared.type() instanceof Type.Signature type
        && type.inputs().equals(Value.types(body.region().arguments()))) {
      return new Declaration(
          name.value(),
          start,
          body,
          type.results(),
          dictionaries(found, "arg_attrs", type.inputs().size(), start),
          dictionaries(found, "res_attrs", type.results().size(), start));
    }
    throw in.errorAt(start, "expected a sym_name, and a function_type that fits the arguments");
  }

  /** Call this once the whole file is read. */
  Function finish(Declaration function) {
    List<Type> returned = Value.types(function.body().region().returned());
    if (!returned.equals(function.results())) {
      throw in.errorAt(
          function.position(),
          "expected @%s to return %s, found %s"
              .formatted(function.name(), function.results(), returned));
    }
    return new Function(
        function.name(),
        function.body().region(),
        function.body().parameters().stream().map(this::argumentName).toList(),
        function.argumentAttributes(),
        List.copyOf(function.resultAttributes()));
  }

  private String argumentName(Parameter parameter) {
    if (parameter.location() == BodyReader.NO_LOCATION) {
      return "";
    }
    in.moveTo(parameter.location());
    return new Attribute.Text(locationName()).decoded();
  }

  /** The name in {@code loc("x")} or {@code loc("x"(...))}. Other kinds of location have none. */
  private String locationName() {
    in.expect("loc", "(");
    int start = in.position();
    if (in.peek() == '#') {
      return aliases.expand("#" + in.name("#"), start, this::locationName);
    }
    String name = in.peek() == '"' ? in.string() : "";
    return in.peek() == ':' ? "" : name;
  }

  private List<Map<String, Attribute>> dictionaries(
      Map<String, Attribute> found, String key, int count, int start) {
    if (!(found.get(key) instanceof Attribute.Array list) || list.elements().isEmpty()) {
      return Collections.nCopies(count, Map.of());
    }
    List<Map<String, Attribute>> dictionaries = list.dictionaries();
    if (dictionaries.size() != count) {
      throw in.errorAt(start, "expected %d dictionaries in %s".formatted(count, key));
    }
    return dictionaries;
  }
}
