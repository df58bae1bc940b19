package io.sparkxla.stablehlo.specialize;

import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ShapeException;
import io.sparkxla.stablehlo.builder.DeadCode;
import io.sparkxla.stablehlo.builder.KnownValues.Axis;
import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.Function;
import io.sparkxla.stablehlo.ir.Program;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Value;
import io.sparkxla.stablehlo.rewrite.Refusals;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;

/**
 * Rewrites a program for concrete input shapes and one platform, in one forward pass.
 *
 * <p>The result has one function, static types only, and no op that a bare plugin lacks. Ops are
 * neither merged nor replaced by their folded values, so two sizes give the same list of ops unless
 * a size chooses a branch.
 */
public final class Specializer {
  /**
   * A static program, and what was learnt on the way to it.
   *
   * @param known the contents of each small integer value that does not depend on the data
   * @param branchSizes the axes whose sizes chose a branch
   */
  public record Trace(Program program, Map<Value, Dense> known, Set<Axis> branchSizes) {}

  private Specializer() {}

  /**
   * Specializes a program that {@link Refusals#runnablePart} has given.
   *
   * @param shapes of {@code main}'s arguments after the platform index
   * @param platformIndex present when {@code main} takes one as its first argument
   * @throws ShapeException if the program's types, ops or assertions forbid these shapes
   */
  public static Program specialize(Program program, List<Shape> shapes, OptionalInt platformIndex) {
    return trace(program, shapes, platformIndex).program();
  }

  /** As {@link #specialize}, for callers that must know what depends on a size. */
  public static Trace trace(Program program, List<Shape> shapes, OptionalInt platformIndex) {
    Function main = program.main();
    List<Value> declared = main.body().arguments();
    int first = platformIndex.isPresent() ? 1 : 0;
    if (declared.size() != first + shapes.size()) {
      throw new ModelException(
          "The model takes %d arguments, but %d were given"
              .formatted(declared.size(), first + shapes.size()));
    }
    OpBuilder out = new OpBuilder();
    List<Value> bound = new ArrayList<>();
    platformIndex.ifPresent(
        index -> bound.add(out.constant(Dense.ofLongs(declared.get(0).tensor(), index))));
    for (int i = 0; i < shapes.size(); i++) {
      bound.add(argument(declared.get(first + i).tensor(), shapes.get(i), i));
    }
    ForwardPass pass = new ForwardPass(program);
    List<Value> returned = pass.inline(main.body(), bound, out);
    Function specialized =
        new Function(
            "main",
            DeadCode.remove(out.finish(from(first, bound), returned)),
            from(first, main.argumentNames()),
            from(first, main.argumentAttributes()),
            main.resultAttributes());
    return new Trace(
        new Program(Map.of("main", specialized), Map.of()),
        out.known().allContents(),
        pass.branchSizes());
  }

  private static Value argument(TensorType declared, Shape shape, int index) {
    TensorType type = declared.withShape(shape);
    if (!StaticTypes.fits(type, declared)) {
      String bounds = declared.bounds() == null ? "" : " of at most " + declared.bounds();
      throw new ShapeException(
          "Argument %d must have shape %s%s, found %s"
              .formatted(index, declared.shape(), bounds, shape));
    }
    return new Value(StaticTypes.checked(type));
  }

  private static <T> List<T> from(int first, List<T> list) {
    return List.copyOf(list.subList(first, list.size()));
  }
}
