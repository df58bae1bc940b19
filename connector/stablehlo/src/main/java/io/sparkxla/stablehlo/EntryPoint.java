package io.sparkxla.stablehlo;

import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Function;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Program;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Type;
import io.sparkxla.stablehlo.ir.Value;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Gives a program a {@code main} that takes and returns plain tensors. */
final class EntryPoint {
  private EntryPoint() {}

  /** A module's only function serves whatever its name, and tuples are taken apart. */
  static Program normalize(Program program) {
    Map<String, Function> functions = new LinkedHashMap<>(program.functions());
    Function main = functions.size() == 1 ? functions.values().iterator().next() : program.main();
    Region body = main.body();
    boolean plain =
        Stream.concat(body.arguments().stream(), body.returned().stream())
            .allMatch(value -> value.type() instanceof TensorType);
    functions.put(
        "main",
        plain
            ? new Function(
                "main",
                body,
                main.argumentNames(),
                main.argumentAttributes(),
                main.resultAttributes())
            : Function.of("main", flatten(body)));
    return new Program(functions, program.attributes());
  }

  /** Whether the first argument chooses a platform, as in a JAX export for several. */
  static boolean takesPlatformIndex(Function main) {
    return !main.body().arguments().isEmpty()
        && main.body().arguments().get(0).type() instanceof TensorType type
        && type.rank() == 0
        && type.element().isInteger()
        && new Attribute.Text("_platform_index")
            .equals(main.argumentAttributes().get(0).get("jax.global_constant"));
  }

  private static Region flatten(Region body) {
    List<Value> arguments = new ArrayList<>();
    List<Op> ops = new ArrayList<>();
    body.arguments().forEach(argument -> assemble(argument, arguments, ops));
    ops.addAll(body.ops().subList(0, body.ops().size() - 1));
    List<Value> results = new ArrayList<>();
    body.returned().forEach(result -> takeApart(result, results, ops));
    ops.add(Op.returning(results));
    return new Region(arguments, ops);
  }

  private static void assemble(Value value, List<Value> tensors, List<Op> ops) {
    if (value.type() instanceof Type.Tuple tuple) {
      List<Value> parts = Value.ofTypes(tuple.elements());
      parts.forEach(part -> assemble(part, tensors, ops));
      ops.add(new Op("tuple", parts, List.of(value), Map.of(), List.of()));
    } else {
      tensors.add(requireTensor(value));
    }
  }

  private static void takeApart(Value value, List<Value> tensors, List<Op> ops) {
    if (value.type() instanceof Type.Tuple tuple) {
      for (int i = 0; i < tuple.elements().size(); i++) {
        Map<String, Attribute> index = Map.of("index", new Attribute.Int(ElementType.I32, i));
        Op part = Op.of("get_tuple_element", List.of(value), tuple.elements().get(i), index);
        ops.add(part);
        takeApart(part.result(), tensors, ops);
      }
    } else {
      tensors.add(requireTensor(value));
    }
  }

  private static Value requireTensor(Value value) {
    if (!(value.type() instanceof TensorType)) {
      throw new ModelException(
          "The model takes or returns a %s, not a tensor. Export it without side effects."
              .formatted(value.type()));
    }
    return value;
  }
}
