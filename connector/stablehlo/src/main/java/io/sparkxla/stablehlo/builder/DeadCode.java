package io.sparkxla.stablehlo.builder;

import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Removes ops whose results are unused. No op that is allowed to run has an effect. */
public final class DeadCode {
  private DeadCode() {}

  public static Region remove(Region region) {
    return remove(region, new HashSet<>());
  }

  private static Region remove(Region region, Set<Value> used) {
    List<Op> kept = new ArrayList<>();
    for (int i = region.ops().size() - 1; i >= 0; i--) {
      Op op = region.ops().get(i);
      if (op.name().equals("return") || !Collections.disjoint(used, op.results())) {
        used.addAll(op.operands());
        kept.add(op.withRegions(op.regions().stream().map(inner -> remove(inner, used)).toList()));
      }
    }
    Collections.reverse(kept);
    return new Region(region.arguments(), List.copyOf(kept));
  }
}
