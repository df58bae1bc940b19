package io.sparkxla.stablehlo.lower;

import io.sparkxla.stablehlo.ir.Axes;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.TensorType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * The XLA options that make a program fast and change no result beyond rounding. None is
 * experimental, so they suit other releases of the plugins too.
 */
final class CompilerOptions {
  /** The most terms that may be summed one after another, within a relative error of 1e-4. */
  private static final Map<ElementType, Long> PLAIN_SUM_TERMS =
      Map.of(ElementType.F32, 4096L, ElementType.F64, 1L << 32);

  /** XLA itself sums this many terms one after another. */
  private static final long TREE_WIDTH = 32;

  private CompilerOptions() {}

  static Map<String, Object> choose(Region body, Target target) {
    Map<String, Object> options = new TreeMap<>();
    if (target.isCpu()) {
      options.put("xla_cpu_prefer_vector_width", 512L);
      List<String> skipped = new ArrayList<>();
      if (prefersPlainReductions(body)) {
        skipped.add("tree_reduction_rewriter");
      }
      if (Barriers.canStay(body)) {
        skipped.add("cse_barrier_expander");
      }
      if (!skipped.isEmpty()) {
        options.put("xla_disable_hlo_passes", String.join(",", skipped));
      }
    } else if (target.platform().equals("cuda")) {
      // cuBLAS is as fast, and needs no tuning while compiling.
      options.put("xla_gpu_enable_triton_gemm", false);
    }
    return Collections.unmodifiableMap(options);
  }

  /**
   * XLA splits each reduction into a tree. Along the last axis, as in softmax and layer norm, a
   * plain loop is two to three times as fast; along other axes it is slower by as much.
   */
  private static boolean prefersPlainReductions(Region body) {
    long gain = 0;
    for (Op op : Regions.flatten(body)) {
      if (!op.name().equals("reduce") || op.results().size() > 1) {
        continue;
      }
      TensorType input = op.operand(0).tensor();
      long[] axes = op.longs("dimensions");
      long terms = Axes.pick(input.shape(), axes).elements();
      if (terms <= TREE_WIDTH) {
        continue;
      }
      boolean exact = input.element().isWhole();
      if (!exact && terms > PLAIN_SUM_TERMS.getOrDefault(input.element(), TREE_WIDTH)) {
        return false;
      }
      boolean last = Arrays.stream(axes).anyMatch(axis -> axis == input.rank() - 1);
      gain += last ? input.shape().elements() : -input.shape().elements();
    }
    return gain > 0;
  }
}
