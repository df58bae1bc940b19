package io.sparkxla.stablehlo.text;

import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Type;
import io.sparkxla.stablehlo.ir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Reads regions and the ops in them. */
final class BodyReader {
  static final int NO_LOCATION = -1;

  /**
   * An argument of a region.
   *
   * @param location the position of its {@code loc}, or {@link #NO_LOCATION}
   */
  record Parameter(
      String name, int position, Type type, Map<String, Attribute> attributes, int location) {}

  /** A region, and its arguments as they were declared. */
  record Body(Region region, List<Parameter> parameters) {}

  private record ResultGroup(String name, int position, long count) {}

  private final Cursor in;
  private final TypeReader types;
  private final AttributeReader attributes;
  private final Scope scope;
  private final PrettyOps pretty;

  BodyReader(Cursor in, TypeReader types, AttributeReader attributes) {
    this.in = in;
    this.types = types;
    this.attributes = attributes;
    this.scope = new Scope(in);
    this.pretty = new PrettyOps(in, types, attributes, scope, this);
  }

  /** Reads {@code %name: type {attributes} loc(...)}. */
  Parameter parameter() {
    int start = in.position();
    String name = in.name("%");
    in.expect(":");
    return new Parameter(name, start, types.type(), attributes.dictionary(), skipLocation());
  }

  /** Passes over a location, if one is next, and returns where it was. */
  int skipLocation() {
    int start = in.position();
    if (!in.take("loc")) {
      return NO_LOCATION;
    } else if (in.peek() != '(') {
      throw in.expected("'('");
    }
    in.skipBrackets();
    return start;
  }

  /** Reads a region whose arguments were declared before it, or else are by its block label. */
  Body body(List<Parameter> declared) {
    in.expect("{");
    in.enter();
    List<Parameter> parameters = declared.isEmpty() && in.peek() == '^' ? label() : declared;
    int mark = scope.mark();
    List<Value> arguments = new ArrayList<>();
    for (Parameter parameter : parameters) {
      Value argument = new Value(parameter.type());
      scope.define(parameter.name(), List.of(argument), parameter.position());
      arguments.add(argument);
    }
    List<Op> ops = new ArrayList<>();
    while (ops.isEmpty() || !ops.get(ops.size() - 1).name().equals("return")) {
      statement(ops);
    }
    in.expect("}");
    scope.rewind(mark);
    in.leave();
    return new Body(new Region(List.copyOf(arguments), List.copyOf(ops)), parameters);
  }

  /** Reads the regions of generic syntax, if there are any. */
  List<Region> regions() {
    return in.peek() == '(' ? in.list("(", ")", () -> body(List.of()).region()) : List.of();
  }

  /** Reads the attributes that generic syntax puts in {@code <{...}>}, if there are any. */
  Map<String, Attribute> properties() {
    if (!in.take("<")) {
      return Map.of();
    }
    Map<String, Attribute> properties = attributes.dictionary();
    in.expect(">");
    return properties;
  }

  private List<Parameter> label() {
    in.name("^");
    List<Parameter> parameters = in.peek() == '(' ? in.list("(", ")", this::parameter) : List.of();
    in.expect(":");
    return parameters;
  }

  private void statement(List<Op> block) {
    List<ResultGroup> groups = List.of();
    if (in.peek() == '%') {
      groups = in.separated(this::resultGroup);
      in.expect("=");
    }
    int start = in.position();
    boolean generic = in.peek() == '"';
    String name = generic ? in.string() : in.word("an op, or a return to end the block");
    Draft draft = in.checkAt(start, () -> new Draft(name));
    if (generic) {
      generic(draft);
    } else {
      pretty.read(draft);
    }
    skipLocation();
    List<Value> results = in.checkAt(start, () -> draft.appendTo(block));
    if (!groups.isEmpty()) {
      bind(groups, results, start);
    }
  }

  private ResultGroup resultGroup() {
    int start = in.position();
    String name = in.name("%");
    long count = in.take(":") ? in.integer() : 1;
    if (count < 1 || count > in.length()) {
      throw in.expectedAt(start, "a possible number of results");
    }
    return new ResultGroup(name, start, count);
  }

  private void generic(Draft op) {
    op.operands.addAll(in.list("(", ")", scope::use));
    op.attributes.putAll(properties());
    op.regions.addAll(regions());
    op.attributes.putAll(attributes.dictionary());
    in.expect(":");
    op.type = types.signature();
  }

  private void bind(List<ResultGroup> groups, List<Value> results, int start) {
    long named = groups.stream().mapToLong(ResultGroup::count).sum();
    if (named != results.size()) {
      throw in.errorAt(
          start, "this op has %d results, but names for %d".formatted(results.size(), named));
    }
    int next = 0;
    for (ResultGroup group : groups) {
      int end = next + (int) group.count();
      scope.define(group.name(), results.subList(next, end), group.position());
      next = end;
    }
  }
}
