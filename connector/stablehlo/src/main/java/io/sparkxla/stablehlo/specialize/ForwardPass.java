package io.sparkxla.stablehlo.specialize;

import io.sparkxla.stablehlo.Limits;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ShapeException;
import io.sparkxla.stablehlo.builder.KnownValues.Axis;
import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Program;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Type;
import io.sparkxla.stablehlo.ir.Value;
import io.sparkxla.stablehlo.rewrite.Refusals;
import io.sparkxla.stablehlo.rewrite.Rewrite;
import io.sparkxla.stablehlo.rewrite.Rewrites;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Walks a program once, inlining calls and known branches, and emits static ops. */
final class ForwardPass {
  private static final int MAX_OPS = 2_000_000;

  private final Program program;
  // One map serves every call of a function, since no function calls itself.
  private final Map<Value, Value> replacements = new HashMap<>();
  private final Set<Axis> branchSizes = new HashSet<>();
  private int visited;
  private int depth;
  private int closedRegions;

  ForwardPass(Program program) {
    this.program = program;
  }

  Set<Axis> branchSizes() {
    return Set.copyOf(branchSizes);
  }

  /** Emits a region's ops for the given arguments, and gives what it returns. */
  List<Value> inline(Region region, List<Value> arguments, OpBuilder out) {
    Limits.checkNesting(++depth);
    bind(region.arguments(), arguments, "A call or region");
    for (Op op : region.ops().subList(0, region.ops().size() - 1)) {
      if (++visited > MAX_OPS) {
        throw new ModelException("The model has more than %d ops".formatted(MAX_OPS));
      }
      try {
        bind(op.results(), emit(op, out), "Op '" + op.label() + "'");
      } catch (IndexOutOfBoundsException | ArithmeticException e) {
        throw op.malformed(e);
      }
    }
    depth--;
    return lookUp(region.returned(), out);
  }

  private void bind(List<Value> declared, List<Value> actual, String subject) {
    List<Type> expected = Value.types(declared);
    List<Type> found = Value.types(actual);
    if (!StaticTypes.fit(found, expected)) {
      throw new ShapeException("%s declares %s, but has %s".formatted(subject, expected, found));
    }
    for (int i = 0; i < declared.size(); i++) {
      replacements.put(declared.get(i), actual.get(i));
    }
  }

  private List<Value> lookUp(List<Value> values, OpBuilder out) {
    List<Value> found = new ArrayList<>(values.size());
    for (Value value : values) {
      Value replacement = replacements.get(value);
      if (replacement == null) {
        throw new ModelException("The module uses a %s before it defines it".formatted(value));
      }
      found.add(closedRegions > 0 ? localCopy(replacement, out) : replacement);
    }
    return found;
  }

  /**
   * XLA lets only loops and branches use outer values. But JAX reads sizes in reducers too, and
   * MLIR moves their constants out.
   */
  private static Value localCopy(Value value, OpBuilder out) {
    Op source = out.known().definition(value);
    Dense contents =
        source != null && source.name().equals("constant")
            ? source.attribute("value", Dense.class)
            : out.known().contents(value);
    if (contents == null) {
      return value;
    }
    Value copy = out.constant(contents);
    out.known().alias(copy, value);
    return copy;
  }

  private List<Value> emit(Op original, OpBuilder out) {
    Refusals.requireRunnable(original);
    Op op =
        new Op(
            original.name(),
            lookUp(original.operands(), out),
            original.results(),
            original.attributes(),
            original.regions());
    return switch (op.name()) {
      case "call", "composite" -> call(op, out);
      case "case", "if" -> branch(op, out);
      case "while" -> loop(op, out);
      default -> DynamicOps.emit(withClosedRegions(op, out), out);
    };
  }

  private List<Value> call(Op op, OpBuilder out) {
    Rewrite rewrite = Rewrites.find(op);
    return rewrite != null
        ? rewrite.apply(op, out)
        : inline(program.function(op.callees().get(0)).body(), op.operands(), out);
  }

  private List<Value> branch(Op op, OpBuilder out) {
    Dense selector = out.known().contents(op.operand(0));
    if (selector != null) {
      branchSizes.addAll(out.known().sizesBehind(op.operand(0)));
      long index = op.name().equals("if") ? 1 - selector.longAt(0) : selector.longAt(0);
      int last = op.regions().size() - 1;
      int chosen = index < 0 || index > last ? last : (int) index;
      return inline(op.regions().get(chosen), List.of(), out);
    }
    List<Region> branches = op.regions().stream().map(each -> nest(each, List.of(), out)).toList();
    List<Type> types = Value.types(branches.get(0).returned());
    branches.forEach(each -> requireSame(op, types, each));
    return out.add(new Op(op.name(), op.operands(), Value.ofTypes(types), Map.of(), branches));
  }

  private List<Value> loop(Op op, OpBuilder out) {
    List<Type> types = Value.types(op.operands());
    Region condition = nest(op.regions().get(0), carried(op, out), out);
    Region body = nest(op.regions().get(1), carried(op, out), out);
    requireSame(op, types, body);
    return out.add(
        new Op("while", op.operands(), carried(op, out), Map.of(), List.of(condition, body)));
  }

  /** New values for a loop's state. What the body passes on untouched stays known. */
  private static List<Value> carried(Op loop, OpBuilder out) {
    Region body = loop.regions().get(1);
    List<Value> state = Value.ofTypes(Value.types(loop.operands()));
    for (int i = 0; i < state.size(); i++) {
      if (body.returned().get(i).equals(body.arguments().get(i))) {
        out.known().alias(state.get(i), loop.operand(i));
      }
    }
    return state;
  }

  private static void requireSame(Op op, List<Type> expected, Region region) {
    List<Type> found = Value.types(region.returned());
    if (!found.equals(expected)) {
      throw new ShapeException(
          "Op '%s' needs one shape for each result whichever way it runs, but has %s and %s"
              .formatted(op.name(), expected, found));
    }
  }

  /** The op with its reducers and comparators specialized, those that it calls by name too. */
  private Op withClosedRegions(Op op, OpBuilder out) {
    List<Region> regions = new ArrayList<>(op.regions());
    op.callees().forEach(callee -> regions.add(program.function(callee).body()));
    closedRegions++;
    regions.replaceAll(region -> nest(region, Value.ofTypes(Value.types(region.arguments())), out));
    closedRegions--;
    return op.withRegions(regions);
  }

  private Region nest(Region region, List<Value> arguments, OpBuilder outer) {
    OpBuilder inner = new OpBuilder(outer.known());
    return inner.finish(arguments, inline(region, arguments, inner));
  }
}
