package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.independence.Layout.Mixed;
import io.sparkxla.stablehlo.independence.Layout.Shared;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Value;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;

/** Follows the rows of a batch through a static program, from its arguments to its results. */
final class RowFlow {
  private final Twins twins;
  private final Map<Value, Facts> facts;
  private final boolean inRowLoop;

  /** Where each loop last settled. An inner loop resumes there, which keeps nesting cheap. */
  private final IdentityHashMap<Op, List<Facts>> settled = new IdentityHashMap<>();

  RowFlow(Twins twins) {
    this(twins, Map.of(), /* inRowLoop= */ false);
  }

  private RowFlow(Twins twins, Map<Value, Facts> outer, boolean inRowLoop) {
    this.twins = twins;
    this.facts = new HashMap<>(outer);
    this.inRowLoop = inRowLoop;
  }

  /** The facts of a region's results. */
  List<Facts> run(Region region, List<Facts> arguments) {
    assign(region.arguments(), arguments);
    for (Op op : region.ops()) {
      try {
        if (!op.results().isEmpty()) {
          assign(op.results(), apply(new Step(op, factsOf(op.operands()), twins)));
        }
      } catch (IndexOutOfBoundsException | ArithmeticException e) {
        throw op.malformed(e);
      }
    }
    return factsOf(region.returned());
  }

  private List<Facts> factsOf(List<Value> values) {
    return values.stream().map(this::factsOf).toList();
  }

  Facts factsOf(Value value) {
    return Objects.requireNonNull(facts.get(value));
  }

  private void assign(List<Value> values, List<Facts> assigned) {
    for (int i = 0; i < values.size(); i++) {
      Value value = values.get(i);
      boolean empty = value.shape().elements() == 0 && twins.twin(value).shape().elements() == 0;
      facts.put(value, empty ? new Facts(Shared.filled(value.shape())) : assigned.get(i));
    }
  }

  private List<Facts> apply(Step step) {
    return switch (step.op().name()) {
      case "while" -> loop(step);
      case "case", "if" -> branch(step);
      case "optimization_barrier" -> step.operands();
      default -> forAllResults(step, plain(step));
    };
  }

  private static List<Facts> forAllResults(Step step, Facts same) {
    return Collections.nCopies(step.op().results().size(), same);
  }

  /** An op whose regions, such as a reducer or a comparator, must be the same for all rows. */
  private Facts plain(Step step) {
    for (Region region : step.op().regions()) {
      Facts scalar = new Facts(Shared.ARBITRARY);
      for (Facts result : run(region, Collections.nCopies(region.arguments().size(), scalar))) {
        if (result.layout() instanceof Mixed) {
          return new Facts(result.layout());
        }
      }
    }
    return Sources.withKnown(step, OpRules.apply(step));
  }

  private List<Facts> branch(Step step) {
    if (step.layout(0) instanceof Mixed cause) {
      return decidedByBatch(step, "takes one branch for the whole batch", cause);
    }
    return step.op().regions().stream()
        .map(branch -> run(branch, List.of()))
        .reduce((first, second) -> join(step, first, second))
        .orElseThrow();
  }

  private List<Facts> loop(Step step) {
    List<Facts> results = loopOverAllRows(step);
    if (inRowLoop || results.stream().noneMatch(RowFlow::isMixed)) {
      return results;
    }
    List<Facts> byRow =
        new RowLoop(step, new RowFlow(twins, facts, /* inRowLoop= */ true))
            .results()
            .orElse(results);
    // Both views are sound, so each result takes the better one.
    return IntStream.range(0, results.size())
        .mapToObj(
            i -> isMixed(results.get(i)) && !isMixed(byRow.get(i)) ? byRow.get(i) : results.get(i))
        .toList();
  }

  private static boolean isMixed(Facts known) {
    return known.layout() instanceof Mixed;
  }

  /** A loop in which every round works on the whole batch. */
  private List<Facts> loopOverAllRows(Step step) {
    Op op = step.op();
    Region condition = op.regions().get(0);
    Region body = op.regions().get(1);
    List<Facts> carried = join(step, step.operands(), settled.getOrDefault(op, step.operands()));
    List<Facts> before;
    do {
      before = carried;
      carried = join(step, before, run(body, before));
    } while (!carried.equals(before));
    settled.put(op, carried);

    return run(condition, carried).get(0).layout() instanceof Mixed cause
        ? endedByBatch(step, carried, cause)
        : carried;
  }

  /** The results of a loop whose rounds the batch decides. Only what a mask freezes is unharmed. */
  private List<Facts> endedByBatch(Step step, List<Facts> carried, Mixed cause) {
    String fault = "repeats the same number of times for the whole batch";
    MaskedLoop masked = MaskedLoop.of(step.op(), value -> factsOf(value).isAlways(0)).orElse(null);
    if (masked == null) {
      return decidedByBatch(step, fault, cause);
    }
    for (Facts decider : factsOf(masked.deciders())) {
      if (decider.layout() instanceof Mixed mixed) {
        return decidedByBatch(step, fault, mixed);
      }
    }
    List<Facts> harmed = decidedByBatch(step, fault, cause);
    return IntStream.range(0, carried.size())
        .mapToObj(i -> masked.freezes(i) ? carried.get(i) : harmed.get(i))
        .toList();
  }

  private static List<Facts> decidedByBatch(Step step, String fault, Mixed cause) {
    String reason = "%s, and to decide, %s".formatted(fault, cause.reason());
    return forAllResults(step, new Facts(Mixed.by(step.op(), reason)));
  }

  /** What holds for each result, whichever of two paths gave it. */
  private List<Facts> join(Step step, List<Facts> first, List<Facts> second) {
    List<Facts> joined = new ArrayList<>();
    for (int i = 0; i < first.size(); i++) {
      Facts one = first.get(i);
      Facts other = second.get(i);
      Layout layout = step.join(one.layout(), other.layout());
      if (!twins.allows(step.op().results().get(i), layout)) {
        layout = Mixed.bySize(step.op());
      }
      joined.add(new Facts(layout, Objects.equals(one.hint(), other.hint()) ? one.hint() : null));
    }
    return joined;
  }
}
