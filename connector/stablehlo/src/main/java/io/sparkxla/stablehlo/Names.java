package io.sparkxla.stablehlo;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import io.sparkxla.stablehlo.container.JaxExport.Leaf;
import io.sparkxla.stablehlo.container.TreePath;
import io.sparkxla.stablehlo.container.TreePath.Kind;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Function;
import io.sparkxla.stablehlo.ir.Program;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Names inputs and outputs after the parameters and keys of the function that was exported. */
final class Names {
  /** Where JAX keeps the user's parameters when {@code main} first works out symbolic sizes. */
  private static final String WRAPPED_MAIN = "_wrapped_jax_export_main";

  private Names() {}

  /** The path that the module records for each of the last arguments of main, or the root. */
  static List<TreePath> recordedArguments(Program program, int count) {
    Function named = program.functions().getOrDefault(WRAPPED_MAIN, program.main());
    if (named.argumentNames().size() < count) {
      named = program.main();
    }
    List<TreePath> paths = new ArrayList<>();
    for (int i = named.argumentNames().size() - count; i < named.argumentNames().size(); i++) {
      String info = text(named.argumentAttributes().get(i), "jax.arg_info");
      paths.add(TreePath.parse(info.isEmpty() ? named.argumentNames().get(i) : info));
    }
    return paths;
  }

  /** The path that the module records for a result of main, or the root. */
  static TreePath recordedResult(Function main, int index) {
    String info = text(main.resultAttributes().get(index), "jax.result_info");
    return TreePath.parse(info).skip(info.startsWith("result") ? 1 : 0);
  }

  static String text(Map<String, Attribute> attributes, String key) {
    return attributes.get(key) instanceof Attribute.Text text ? text.decoded() : "";
  }

  /**
   * An input under a key goes by its path within its parameter ({@code age}) unless that is
   * ambiguous, and any other by its full path ({@code features.0}). Weights may use either.
   *
   * @param leaves with paths that start at their parameter, or are empty when that has no name
   */
  static List<Parameter> inputs(List<Leaf> leaves) {
    List<String> full = unique(leaves.stream().map(leaf -> leaf.path().toString()).toList(), "in");
    List<String> inner = leaves.stream().map(leaf -> leaf.path().skip(1).toString()).toList();
    Map<String, Long> uses = uses(Stream.concat(full.stream(), inner.stream()));
    List<Parameter> inputs = new ArrayList<>();
    for (int i = 0; i < leaves.size(); i++) {
      Leaf leaf = leaves.get(i);
      boolean byName = leaf.path().has(Kind.KEY);
      boolean shorten = !inner.get(i).isEmpty() && uses.getOrDefault(inner.get(i), 0L) == 1;
      boolean keyed = leaf.path().skip(1).has(Kind.KEY) || leaf.path().skip(1).has(Kind.FIELD);
      String name = shorten && keyed ? inner.get(i) : full.get(i);
      inputs.add(
          new Parameter(
              new TensorSpec(name, byName, leaf.element(), leaf.dims()),
              shorten ? List.of(full.get(i), inner.get(i)) : List.of(full.get(i))));
    }
    return inputs;
  }

  static List<TensorSpec> outputs(List<Leaf> leaves) {
    List<String> names = unique(leaves.stream().map(Names::outputName).toList(), "out");
    return IntStream.range(0, leaves.size())
        .mapToObj(
            i -> {
              Leaf leaf = leaves.get(i);
              return new TensorSpec(
                  names.get(i), leaf.path().has(Kind.KEY), leaf.element(), leaf.dims());
            })
        .toList();
  }

  private static String outputName(Leaf leaf) {
    TreePath path = leaf.path();
    if (!path.has(Kind.KEY) && !path.has(Kind.FIELD)) {
      return "";
    }
    return (path.steps().get(0).kind() == Kind.INDEX ? "out" : "") + path;
  }

  /** Replaces missing and repeated names by the prefix and the position. */
  private static List<String> unique(List<String> names, String prefix) {
    Map<String, Long> uses = uses(names.stream());
    Set<String> taken = uses.keySet();
    List<String> unique = new ArrayList<>();
    for (String name : names) {
      String numbered = prefix + unique.size();
      while (taken.contains(numbered)) {
        numbered += "_";
      }
      unique.add(name.isEmpty() || uses.getOrDefault(name, 0L) > 1 ? numbered : name);
    }
    return unique;
  }

  private static Map<String, Long> uses(Stream<String> names) {
    return names.collect(groupingBy(name -> name, counting()));
  }
}
