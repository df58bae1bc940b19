package io.sparkxla.stablehlo.rewrite;

import io.sparkxla.stablehlo.Limits;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ir.Function;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Program;
import io.sparkxla.stablehlo.ir.Region;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds what cannot run, and says how to do without it. */
public final class Refusals {
  private record Advice(Pattern names, String text) {
    Advice(String names, String text) {
      this(Pattern.compile(names), text);
    }
  }

  /** Custom calls that the specializer resolves itself. */
  private static final Set<String> SHAPE_CALLS =
      Set.of(
          "@shape_assertion",
          "@stablehlo.dynamic_reduce_window",
          "@stablehlo.dynamic_rng_bit_generator");

  private static final String ONE_DEVICE =
      "exchanges data between devices. Export the model for one device, without pmap or shard_map";
  private static final String HOST =
      "talks to the host while the model runs. Export the model without callbacks or debug prints";
  private static final String QUANTIZED =
      "needs quantized types. Export the model with plain integer or float tensors";

  private static final Map<String, String> OPS =
      Map.ofEntries(
          Map.entry("all_gather", ONE_DEVICE),
          Map.entry("all_reduce", ONE_DEVICE),
          Map.entry("all_to_all", ONE_DEVICE),
          Map.entry("async_start", ONE_DEVICE),
          Map.entry("async_done", ONE_DEVICE),
          Map.entry("collective_broadcast", ONE_DEVICE),
          Map.entry("collective_permute", ONE_DEVICE),
          Map.entry("collective_reduce", ONE_DEVICE),
          Map.entry("cross-replica-sum", ONE_DEVICE),
          Map.entry("reduce_scatter", ONE_DEVICE),
          Map.entry("infeed", HOST),
          Map.entry("outfeed", HOST),
          Map.entry("send", HOST),
          Map.entry("recv", HOST),
          Map.entry("unary_einsum", "is obsolete. Export the model with transpose and reduce"),
          Map.entry("uniform_quantize", QUANTIZED),
          Map.entry("uniform_dequantize", QUANTIZED));

  /** For custom calls; the first match counts. */
  private static final List<Advice> CALLS =
      List.of(
          new Advice(
              ".*(getrf|lu_pivots).*",
              "is jaxlib's LU decomposition, behind solve, inv and det. Use cholesky and"
                  + " solve_triangular, or compute the result before exporting"),
          new Advice(
              "@(lapack|blas|cusolver|cublas|cusparse|hipsolver|hipblas|hipsparse|cu_hybrid)_.*",
              "is linear algebra that only jaxlib provides. Cholesky and triangular solves do"
                  + " run; compute other decompositions before exporting"),
          new Advice(".*callback.*", HOST),
          new Advice(
              ".*threefry.*",
              "is a random number kernel of jaxlib's. Export with platforms=[\"cpu\"], which runs"
                  + " on GPUs too"),
          new Advice(
              ".*(triton|mosaic|tpu_custom_call|cudnn).*",
              "is a kernel for one platform. Export the model with ordinary ops in its place"),
          new Advice(
              ".*",
              "is native code that no PJRT plugin holds. Export the model with ordinary ops in its"
                  + " place"));

  private final Program program;
  private final Map<String, Optional<String>> verdicts = new HashMap<>();
  private final Set<String> running = new HashSet<>();

  private Refusals(Program program) {
    this.program = program;
  }

  /**
   * Refuses a program that cannot run on any platform, and drops the functions that it never calls.
   * {@link Rewrites} apply later, once shapes are static and one platform's code is chosen.
   */
  public static Program runnablePart(Program program) {
    Refusals refusals = new Refusals(program);
    Optional<String> reason = refusals.inFunction("main", 0);
    if (reason.isPresent()) {
      throw new ModelException(reason.get());
    }
    Map<String, Function> called = new LinkedHashMap<>(program.functions());
    called.keySet().retainAll(refusals.verdicts.keySet());
    return new Program(called, program.attributes());
  }

  /** Throws if the op itself can never run. */
  public static void requireRunnable(Op op) {
    String reason = reason(op);
    if (reason != null) {
      throw new ModelException(reason);
    }
  }

  /** Why the op itself cannot run, or null if it can. */
  private static @Nullable String reason(Op op) {
    String name = op.label();
    String advice = OPS.getOrDefault(name, FatalOps.reason(op));
    if (name.startsWith("@") && !SHAPE_CALLS.contains(name) && Rewrites.find(op) == null) {
      advice =
          CALLS.stream().filter(row -> row.names().matcher(name).find()).toList().get(0).text();
    } else if (op.attributes().containsKey("block_scaling_config")
        || op.attributes().containsKey("sparsity_config")) {
      advice = "is block-scaled or sparse. Export the model with a dense product";
    }
    return advice == null ? null : "Cannot run this model: '%s' %s".formatted(name, advice);
  }

  private Optional<String> inFunction(String name, int depth) {
    Optional<String> verdict = verdicts.get(name);
    if (verdict == null) {
      if (!running.add(name)) {
        throw new ModelException("Function '%s' calls itself, which XLA forbids".formatted(name));
      }
      verdict = inRegion(program.function(name).body(), depth + 1);
      verdicts.put(name, verdict);
    }
    return verdict;
  }

  private Optional<String> inRegion(Region region, int depth) {
    Limits.checkNesting(depth);
    Optional<String> first = Optional.empty();
    for (Op op : region.ops()) {
      Optional<String> verdict = inOp(op, depth);
      first = first.or(() -> verdict);
    }
    return first;
  }

  /** One branch that can run is enough, since the others may be for other platforms. */
  private Optional<String> inOp(Op op, int depth) {
    List<String> reasons = new ArrayList<>();
    op.regions().forEach(region -> inRegion(region, depth + 1).ifPresent(reasons::add));
    if ((op.name().equals("case") || op.name().equals("if"))
        && reasons.size() < op.regions().size()) {
      return Optional.empty();
    }
    op.callees().forEach(callee -> inFunction(callee, depth).ifPresent(reasons::add));
    return Optional.ofNullable(reason(op)).or(() -> reasons.stream().findFirst());
  }
}
