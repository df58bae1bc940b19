package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.independence.Facts.CurrentRow;
import io.sparkxla.stablehlo.independence.Facts.Parts;
import io.sparkxla.stablehlo.independence.Facts.RowIndex;
import io.sparkxla.stablehlo.independence.Facts.Splat;
import io.sparkxla.stablehlo.independence.Layout.Mixed;
import io.sparkxla.stablehlo.independence.Layout.Rows;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Ops that move elements without changing them, and so keep hints. */
final class Moves {
  private Moves() {}

  /** The facts of a tensor whose elements went where {@code moved} takes its layout. */
  static Facts move(Twins twins, Facts facts, UnaryOperator<Layout> moved) {
    Layout layout = moved.apply(facts.layout());
    if (facts.hint() instanceof RowIndex index
        && moved.apply(index.along()) instanceof Rows along) {
      return new Facts(layout, new RowIndex(along, index.perRow(), index.offsets()));
    }
    boolean uniform = facts.hint() instanceof Splat || facts.hint() instanceof CurrentRow;
    return new Facts(layout, uniform ? facts.hint() : IndexArithmetic.rangeOf(facts, twins));
  }

  /** An op with one operand, whose elements reach the result along these lanes. */
  static Facts along(Step step, Lanes lanes) {
    UnaryOperator<Layout> moved =
        layout -> {
          Layout carried = lanes.carry(step, 0, layout);
          return step.twins().allows(step.op().result(), carried)
              ? carried
              : Mixed.by(step.op(), "repeats each row once for every row of the batch");
        };
    Facts facts = move(step.twins(), step.operand(0), moved);
    if (step.operand(0).hint() instanceof Parts parts) {
      int axis = lanes.resultAxis(0, parts.axis());
      if (axis != Lanes.NONE && !step.twins().varies(step.op().result(), axis)) {
        List<Facts> movedParts =
            parts.parts().stream().map(part -> move(step.twins(), part, moved)).toList();
        return new Facts(facts.layout(), new Parts(axis, movedParts));
      }
    }
    return facts;
  }

  /** Whole batches may be stacked along the batch axis, as a model with shared towers does. */
  static Facts concatenate(Step step) {
    Op op = step.op();
    int axis = op.axis("dimension");
    for (Facts operand : step.operands()) {
      if (operand.layout() instanceof Rows rows && rows.axis() == axis && allHold(step, rows)) {
        return new Facts(rows);
      }
    }
    return new Facts(LaneRules.concatenate(op).apply(step), parts(step, axis));
  }

  /** The components of index vectors that are joined from pieces. */
  private static @Nullable Parts parts(Step step, int axis) {
    Value result = step.op().result();
    long count = result.shape().size(axis);
    if (count < 2 || count > Parts.MOST || !IndexArithmetic.isWide(result.tensor().element())) {
      return null;
    }
    List<Facts> parts = new ArrayList<>();
    for (int i = 0; i < step.operands().size(); i++) {
      Value piece = step.op().operand(i);
      if (step.twins().varies(piece, axis)
          || (step.layout(i) instanceof Rows rows && rows.axis() == axis)) {
        return null;
      }
      for (int at = 0; at < piece.shape().size(axis); at++) {
        parts.add(Elementwise.part(step.operand(i), axis, at));
      }
    }
    return new Parts(axis, parts);
  }

  private static boolean allHold(Step step, Rows rows) {
    return IntStream.range(0, step.operands().size())
        .allMatch(i -> step.twins().holds(step.op().operand(i), step.layout(i), rows));
  }

  /** Stacked batches may be cut apart again. */
  static Facts slice(Step step) {
    Op op = step.op();
    long[] starts = op.longs("start_indices");
    long[] twinStarts = step.twins().twin(op).longs("start_indices");
    int cut =
        step.layout(0) instanceof Rows rows && cutsWholeBatches(step, rows) ? rows.axis() : -1;
    Facts facts = cut < 0 ? along(step, LaneRules.slice(op)) : new Facts(step.layout(0));
    boolean sameStarts =
        IntStream.range(0, starts.length).allMatch(i -> i == cut || starts[i] == twinStarts[i]);
    return sameStarts ? facts : facts.spoiledBySize(op);
  }

  private static boolean cutsWholeBatches(Step step, Rows rows) {
    Op op = step.op();
    Twins twins = step.twins();
    Value result = op.result();
    long start = op.longs("start_indices")[rows.axis()];
    return op.longs("strides")[rows.axis()] == 1
        && start % (rows.inner() * twins.batch()) == 0
        && twins.scales(start, twins.twin(op).longs("start_indices")[rows.axis()])
        && twins.allows(result, rows);
  }
}
