package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.independence.Facts.Parts;
import io.sparkxla.stablehlo.independence.Facts.Range;
import io.sparkxla.stablehlo.independence.Facts.RowIndex;
import io.sparkxla.stablehlo.independence.Facts.Splat;
import io.sparkxla.stablehlo.independence.Layout.Mixed;
import io.sparkxla.stablehlo.independence.Layout.Rows;
import io.sparkxla.stablehlo.independence.Layout.Shared;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Elementwise ops, applied to whole tensors and to the parts of index vectors. */
final class Elementwise {
  private Elementwise() {}

  static Facts apply(Step step) {
    Facts whole = ofWhole(step);
    Parts parts = whole.hint() == null || whole.hint() instanceof Range ? ofParts(step) : null;
    if (parts == null) {
      return whole;
    }
    return new Facts(sharper(whole.layout(), stack(step, parts)), parts);
  }

  /** What two true layouts of one tensor say together. */
  private static Layout sharper(Layout first, Layout second) {
    if (first instanceof Shared one && second instanceof Shared other) {
      Set<Span> spans = new HashSet<>(one.constantAlong());
      spans.addAll(other.constantAlong());
      return new Shared(spans);
    }
    return first instanceof Mixed ? second : first;
  }

  private static Facts ofWhole(Step step) {
    IndexArithmetic arithmetic = new IndexArithmetic(step);
    Facts simplified = arithmetic.simplify();
    return simplified != null
        ? simplified
        : new Facts(LaneRules.elementwise(step.op()).apply(step), arithmetic.hint());
  }

  /** Applies the op to each part, where an operand has parts. */
  private static @Nullable Parts ofParts(Step step) {
    Parts model = null;
    for (Facts operand : step.operands()) {
      model = operand.hint() instanceof Parts parts ? parts : model;
    }
    if (model == null) {
      return null;
    }
    List<Facts> results = new ArrayList<>();
    for (int index = 0; index < model.parts().size(); index++) {
      List<Facts> operands = new ArrayList<>();
      for (Facts operand : step.operands()) {
        if (operand.layout() instanceof Rows rows && rows.axis() == model.axis()) {
          return null;
        }
        operands.add(part(operand, model.axis(), index));
      }
      results.add(ofWhole(step.with(operands)));
    }
    return new Parts(model.axis(), results);
  }

  /** The facts of one position along an axis that holds no rows. */
  static Facts part(Facts facts, int axis, int index) {
    if (facts.hint() instanceof Parts parts && parts.axis() == axis) {
      Facts part = parts.parts().get(index);
      return part.hint() instanceof Parts ? new Facts(part.layout()) : part;
    }
    boolean keepsHint =
        facts.hint() instanceof Splat
            || facts.hint() instanceof Range
            || (facts.hint() instanceof RowIndex rowIndex && rowIndex.along().axis() != axis);
    return keepsHint ? facts : new Facts(facts.layout());
  }

  private static Layout stack(Step step, Parts parts) {
    Layout layout = parts.parts().stream().map(Facts::layout).reduce(step::join).orElseThrow();
    return layout instanceof Shared shared ? shared.varyingAlong(parts.axis()) : layout;
  }
}
