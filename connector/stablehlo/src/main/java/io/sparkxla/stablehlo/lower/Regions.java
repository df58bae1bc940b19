package io.sparkxla.stablehlo.lower;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Function;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Program;
import io.sparkxla.stablehlo.ir.Region;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Walks over the ops of a static program. */
final class Regions {
  private static final Set<String> CONTROL_FLOW = Set.of("while", "case", "if");

  /** Adds to {@code out} what takes the op's place, which must define the op's own results. */
  interface Step {
    void apply(Op op, OpBuilder out);
  }

  private Regions() {}

  /** Whether the op's regions may use outer values, as reducers and comparators may not. */
  static boolean isControlFlow(Op op) {
    return CONTROL_FLOW.contains(op.name());
  }

  /** Applies a step to each op of the region, and of the loops and branches in it. */
  static Region rewrite(Region region, Step step) {
    OpBuilder out = new OpBuilder();
    for (Op op : region.ops().subList(0, region.ops().size() - 1)) {
      if (isControlFlow(op)) {
        List<Region> inner = op.regions().stream().map(each -> rewrite(each, step)).toList();
        out.add(new Op(op.name(), op.operands(), op.results(), op.attributes(), inner));
      } else {
        step.apply(op, out);
      }
    }
    return out.finish(region.arguments(), region.returned());
  }

  /** The ops of the region, and of the loops and branches in it, with definitions before uses. */
  static List<Op> flatten(Region region) {
    List<Op> ops = new ArrayList<>();
    for (Op op : region.ops()) {
      if (isControlFlow(op)) {
        op.regions().forEach(inner -> ops.addAll(flatten(inner)));
      }
      ops.add(op);
    }
    return ops;
  }

  static Program program(Region body) {
    return new Program(Map.of("main", Function.of("main", body)), Map.of());
  }
}
