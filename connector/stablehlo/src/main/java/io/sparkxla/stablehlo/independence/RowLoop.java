package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.independence.Facts.CurrentRow;
import io.sparkxla.stablehlo.independence.Facts.Splat;
import io.sparkxla.stablehlo.independence.Layout.Mixed;
import io.sparkxla.stablehlo.independence.Layout.Rows;
import io.sparkxla.stablehlo.independence.Layout.Shared;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Value;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Recognizes what {@code lax.map} makes: a loop that counts through the rows, reads one of them in
 * each round, and writes that row's results.
 *
 * <p>Within a round the row that was read counts as shared. That is sound because nothing passes
 * from one round to the next but counters, and results that no round may read.
 */
final class RowLoop {
  private final Step step;
  private final Twins twins;
  private final RowFlow flow;
  private final Region condition;
  private final Region body;

  RowLoop(Step step, RowFlow flow) {
    this.step = step;
    this.flow = flow;
    twins = step.twins();
    condition = step.op().regions().get(0);
    body = step.op().regions().get(1);
  }

  /** The rule of {@code dynamic_slice}. */
  static Facts slice(Step step) {
    Op op = step.op();
    boolean readsCurrentRow =
        step.operands().size() > 1
            && step.operand(1).hint() instanceof CurrentRow
            && isOneRow(step.twins(), op.result(), op.operand(0))
            && step.twins().holds(op.operand(0), step.layout(0), Rows.BATCH_FIRST);
    return new Facts(readsCurrentRow ? Shared.ARBITRARY : LaneRules.slice(op).apply(step));
  }

  /** The facts of the loop's results; empty for any other loop. */
  Optional<List<Facts>> results() {
    Optional<Op> test = source(condition, condition.returned().get(0), "compare");
    int counter = test.map(op -> condition.arguments().indexOf(op.operand(0))).orElse(-1);
    if (counter < 0 || !counts(counter)) {
      return Optional.empty();
    }
    Mixed changing = Mixed.by(step.op(), "passes a value on from one row to the next");
    List<Facts> state = new ArrayList<>();
    for (int i = 0; i < step.operands().size(); i++) {
      boolean unchanged = body.returned().get(i).equals(body.arguments().get(i));
      state.add(
          unchanged ? step.operand(i) : new Facts(changing, counts(i) ? new CurrentRow() : null));
    }
    flow.run(condition, state);
    flow.run(body, state);
    if (!endsAtBatchSize(test.orElseThrow())) {
      return Optional.empty();
    }

    for (int i = 0; i < state.size(); i++) {
      if (writesCurrentRow(i)) {
        state.set(i, new Facts(Rows.BATCH_FIRST));
      } else if (counts(i)) {
        state.set(i, new Facts(Mixed.bySize(step.op())));
      }
    }
    return Optional.of(state);
  }

  /** Whether a part of the state goes 0, 1, 2, and so on. */
  private boolean counts(int index) {
    Value count = body.arguments().get(index);
    return IndexArithmetic.isWide(count.tensor().element())
        && step.operand(index).isAlways(0)
        && source(body, body.returned().get(index), "add")
            .filter(
                add ->
                    add.operand(0).equals(count)
                        && isOne(twins.known(add.operand(1)))
                        && isOne(twins.knownOfTwin(add.operand(1))))
            .isPresent();
  }

  private static boolean isOne(@Nullable Dense value) {
    return value != null && value.isSplat() && value.longAt(0) == 1;
  }

  private boolean endsAtBatchSize(Op test) {
    return test.choice("comparison_direction").equals("LT")
        && new Splat(twins.batch(), twins.twinBatch()).equals(flow.factsOf(test.operand(1)).hint());
  }

  private boolean writesCurrentRow(int index) {
    Value results = body.arguments().get(index);
    return source(body, body.returned().get(index), "dynamic_update_slice")
        .filter(
            write ->
                write.operand(0).equals(results)
                    && isOneRow(twins, write.operand(1), results)
                    && flow.factsOf(write.operand(1)).layout() instanceof Shared
                    && flow.factsOf(write.operand(2)).hint() instanceof CurrentRow)
        .isPresent();
  }

  /** Starts are clamped, so those of the other axes of such a part make no difference. */
  private static boolean isOneRow(Twins twins, Value part, Value whole) {
    return whole.shape().rank() > 0
        && whole.shape().size(0) == twins.batch()
        && twins.allows(whole, Rows.BATCH_FIRST)
        && twins.allows(part, Shared.ARBITRARY)
        && part.shape().equals(whole.shape().with(0, 1));
  }

  /** The op of the region that gives a value, if it has this name. */
  private static Optional<Op> source(Region region, Value value, String name) {
    return region.ops().stream()
        .filter(op -> op.name().equals(name) && op.results().contains(value))
        .findFirst();
  }
}
