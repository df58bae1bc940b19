package io.sparkxla.stablehlo.specialize;

import io.sparkxla.stablehlo.builder.KnownValues;
import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.Value;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Makes {@code real_dynamic_slice} static. Its operands: tensor, starts, limits, strides. */
final class DynamicSlices {
  private static final int MAX_COMPARED_OPS = 1000;

  private final KnownValues known;
  private int compared;

  private DynamicSlices(KnownValues known) {
    this.known = known;
  }

  static List<Value> emit(Op op, OpBuilder out) {
    long[] sizes = new DynamicSlices(out.known()).sizesFromRunTimeStart(op);
    if (sizes == null) {
      return DynamicOps.attributesFromOperands("slice", "start_indices", "limit_indices", "strides")
          .apply(op, out);
    }
    List<Value> operands = new ArrayList<>(List.of(op.operand(0)));
    for (int axis = 0; axis < sizes.length; axis++) {
      operands.add(out.reshape(entry(op.operand(1), axis, out), Shape.SCALAR));
    }
    Map<String, Attribute> attributes = Map.of("slice_sizes", Dense.ofLongs(sizes));
    return DynamicOps.emitStatic(
        new Op("dynamic_slice", operands, op.results(), attributes, List.of()), out);
  }

  /** One entry of a list. Taking it from before a join keeps what the row check knows of it. */
  private static Value entry(Value list, int index, OpBuilder out) {
    Op source = out.known().definition(list);
    return source != null
            && source.name().equals("concatenate")
            && source.operands().stream().allMatch(piece -> piece.shape().elements() == 1)
        ? source.operand(index)
        : out.slice(list, 0, index, index + 1, 1);
  }

  /** The sizes, if the starts come from the data and the limits are the starts plus a constant. */
  private long @Nullable [] sizesFromRunTimeStart(Op op) {
    Value starts = op.operand(1);
    Op limits = known.definition(op.operand(2));
    if (known.contents(starts) != null
        || limits == null
        || !limits.name().equals("add")
        || Arrays.stream(known.integers(op, 3)).anyMatch(stride -> stride != 1)) {
      return null;
    }
    for (int side = 0; side < 2; side++) {
      Dense sizes = known.contents(limits.operand(side));
      if (sizes != null && alike(starts, limits.operand(1 - side))) {
        return sizes.longs();
      }
    }
    return null;
  }

  /** Whether two values are computed in the same way: exporters often build the starts twice. */
  private boolean alike(Value left, Value right) {
    if (left.equals(right)) {
      return true;
    }
    Op first = known.definition(left);
    Op second = known.definition(right);
    return first != null
        && second != null
        && ++compared < MAX_COMPARED_OPS
        && left.type().equals(right.type())
        && first.name().equals(second.name())
        && !first.name().equals("rng")
        && first.results().size() == 1
        && first.regions().isEmpty()
        && first.attributes().equals(second.attributes())
        && first.operands().size() == second.operands().size()
        && IntStream.range(0, first.operands().size())
            .allMatch(i -> alike(first.operand(i), second.operand(i)));
  }
}
