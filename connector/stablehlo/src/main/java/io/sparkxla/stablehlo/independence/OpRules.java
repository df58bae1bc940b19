package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.independence.Layout.Mixed;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ops.OpTable;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;

/** The rule of each op that is not control flow. All results of one op get the same facts. */
final class OpRules {
  /**
   * Attributes that may differ between batch sizes: shapes already tell the first two, and the
   * rules of {@code slice} and {@code constant} compare the others.
   */
  private static final Set<String> SIZED =
      Set.of("limit_indices", "slice_sizes", "start_indices", "value");

  private static final Map<String, Function<Step, Facts>> RULES = new HashMap<>();

  static {
    OpTable.ELEMENTWISE.forEach(name -> RULES.put(name, Elementwise::apply));
    List.of("clamp", "@mhlo.erf", "select").forEach(name -> RULES.put(name, Elementwise::apply));
    lanes("batch_norm_grad", LaneRules::batchStatistics);
    lanes("batch_norm_inference", LaneRules::batchNormInference);
    lanes("batch_norm_training", LaneRules::batchStatistics);
    lanes("bitcast_convert", LaneRules::bitcast);
    lanes("cholesky", LaneRules::matrices);

    lanes("dot", LaneRules::dot);
    lanes("dot_general", LaneRules::dotGeneral);

    lanes("dynamic_update_slice", LaneRules::dynamicUpdateSlice);
    lanes("fft", LaneRules::fft);
    lanes("@mhlo.topk", LaneRules::topK);
    lanes("pad", LaneRules::pad);
    lanes("reduce", LaneRules::reduce);
    lanes("reduce_window", LaneRules::window);
    lanes("reverse", LaneRules::reverse);
    lanes("select_and_scatter", LaneRules::window);
    lanes("sort", LaneRules::sort);
    lanes("triangular_solve", LaneRules::triangularSolve);
    RULES.put("broadcast", step -> Moves.along(step, LaneRules.broadcast(step.op())));
    RULES.put("broadcast_in_dim", step -> Moves.along(step, LaneRules.broadcastInDim(step.op())));
    RULES.put("transpose", step -> Moves.along(step, LaneRules.transpose(step.op())));
    RULES.put("convolution", RowKernels::convolution);
    RULES.put("concatenate", Moves::concatenate);
    RULES.put("slice", Moves::slice);
    RULES.put("dynamic_slice", RowLoop::slice);
    RULES.put("reshape", Reshapes::apply);
    RULES.put("gather", Indexing::gather);
    RULES.put("scatter", Indexing::scatter);
    RULES.put("constant", Sources::constant);
    RULES.put("iota", Sources::iota);
    RULES.put("rng_bit_generator", Sources::randomBits);
    RULES.put("rng", step -> new Facts(Mixed.by(step.op(), "draws new random numbers per batch")));
  }

  private OpRules() {}

  private static void lanes(String name, Function<Op, Lanes> rule) {
    RULES.put(name, step -> new Facts(rule.apply(step.op()).apply(step)));
  }

  static Facts apply(Step step) {
    Op op = step.op();
    Function<Step, Facts> rule = RULES.get(op.label());
    if (rule == null) {
      return new Facts(Mixed.by(op, "is not known to keep rows apart"));
    }
    Facts facts = rule.apply(step);
    boolean sameAtBothSizes =
        sameAttributes(op, step.twins().twin(op))
            && op.results().stream()
                .allMatch(result -> step.twins().allows(result, facts.layout()));
    return sameAtBothSizes ? facts : facts.spoiledBySize(op);
  }

  private static boolean sameAttributes(Op op, Op twin) {
    for (Map.Entry<String, Attribute> entry : op.attributes().entrySet()) {
      if (!SIZED.contains(entry.getKey())
          && !Objects.equals(entry.getValue(), twin.attributes().get(entry.getKey()))) {
        return false;
      }
    }
    return op.attributes().size() == twin.attributes().size();
  }
}
