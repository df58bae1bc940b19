package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.independence.Layout.Mixed;
import io.sparkxla.stablehlo.independence.Layout.Rows;
import io.sparkxla.stablehlo.independence.Layout.Shared;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.Value;
import io.sparkxla.stablehlo.specialize.Specializer.Trace;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One model specialized at two batch sizes, paired op by op: what differs between the two depends
 * on the batch size. A model with a static batch size is its own twin.
 */
final class Twins {
  private final Trace trace;
  private final Trace twinTrace;
  private final long batch;
  private final long twinBatch;
  private final IdentityHashMap<Op, Op> ops = new IdentityHashMap<>();
  private final Map<Value, Value> values = new HashMap<>();

  private Twins(Trace trace, long batch, Trace twinTrace, long twinBatch) {
    this.trace = trace;
    this.batch = batch;
    this.twinTrace = twinTrace;
    this.twinBatch = twinBatch;
  }

  /** Empty when the batch size chooses between branches. {@code batch} is at least 2. */
  static Optional<Twins> pair(Trace trace, long batch, Trace twinTrace, long twinBatch) {
    Twins twins = new Twins(trace, batch, twinTrace, twinBatch);
    boolean paired =
        branchSizes(trace).equals(branchSizes(twinTrace))
            && twins.pair(twins.body(), twinTrace.program().main().body());
    return paired ? Optional.of(twins) : Optional.empty();
  }

  private static List<Long> branchSizes(Trace trace) {
    return trace.branchSizes().stream()
        .map(size -> size.tensor().shape().size(size.axis()))
        .sorted()
        .toList();
  }

  private boolean pair(Region region, Region twin) {
    return region.ops().size() == twin.ops().size()
        && pair(region.arguments(), twin.arguments())
        && IntStream.range(0, region.ops().size())
            .allMatch(i -> pair(region.ops().get(i), twin.ops().get(i)));
  }

  private boolean pair(Op op, Op twin) {
    ops.put(op, twin);
    return op.name().equals(twin.name())
        && op.operands().stream().map(values::get).toList().equals(twin.operands())
        && op.regions().size() == twin.regions().size()
        && IntStream.range(0, op.regions().size())
            .allMatch(i -> pair(op.regions().get(i), twin.regions().get(i)))
        && pair(op.results(), twin.results());
  }

  private boolean pair(List<Value> own, List<Value> twins) {
    if (own.size() != twins.size()) {
      return false;
    }
    for (int i = 0; i < own.size(); i++) {
      values.put(own.get(i), twins.get(i));
      if (own.get(i).shape().rank() != twins.get(i).shape().rank()) {
        return false;
      }
    }
    return true;
  }

  Region body() {
    return trace.program().main().body();
  }

  long batch() {
    return batch;
  }

  long twinBatch() {
    return twinBatch;
  }

  boolean isStatic() {
    return batch == twinBatch;
  }

  Op twin(Op op) {
    return Objects.requireNonNull(ops.get(op));
  }

  Value twin(Value value) {
    return Objects.requireNonNull(values.get(value));
  }

  /** The elements of a small integer tensor that the specializer could work out. */
  @Nullable Dense known(Value value) {
    return trace.known().get(value);
  }

  @Nullable Dense knownOfTwin(Value value) {
    return twinTrace.known().get(twin(value));
  }

  long twinSize(Value value, int axis) {
    return twin(value).shape().size(axis);
  }

  /** Whether the size of an axis depends on the batch size. */
  boolean varies(Value value, int axis) {
    return value.shape().size(axis) != twinSize(value, axis);
  }

  /** Whether two numbers are the same multiple of their batch sizes. */
  boolean scales(long number, long twinNumber) {
    return number % batch == 0 && number / batch * twinBatch == twinNumber;
  }

  /** Whether a value's shapes at both batch sizes allow this layout. */
  boolean allows(Value value, Layout layout) {
    Shape shape = value.shape();
    for (int axis = 0; axis < shape.rank(); axis++) {
      long size = shape.size(axis);
      if (layout instanceof Rows rows && rows.axis() == axis) {
        if (size % (rows.inner() * batch) != 0 || !scales(size, twinSize(value, axis))) {
          return false;
        }
      } else if (varies(value, axis) && !(layout instanceof Mixed)) {
        if (!(size > 1
            && layout instanceof Shared shared
            && shared.isConstantAlong(Span.whole(axis, size)))) {
          return false;
        }
      }
    }
    return true;
  }

  /** Whether a value with this layout may be taken to hold these rows. */
  boolean holds(Value value, Layout layout, Rows rows) {
    return allows(value, rows)
        && (layout.equals(rows)
            || (layout instanceof Shared shared && shared.isConstantAlong(rows.span(batch))));
  }

  /** The layout of what an op computes, element by element, from tensors of two layouts. */
  Layout join(Op op, Layout first, Layout second) {
    if (first instanceof Mixed || second instanceof Mixed) {
      return first instanceof Mixed ? first : second;
    }
    if (first instanceof Shared one && second instanceof Shared other) {
      return one.overlap(other);
    }
    if (first instanceof Shared shared && second instanceof Rows rows) {
      return shared.isConstantAlong(rows.span(batch))
          ? rows
          : Mixed.by(
              op, "combines each row with a value that depends on its position in the batch");
    }
    if (second instanceof Shared) {
      return join(op, second, first);
    }
    return first.equals(second) ? first : Mixed.by(op, "pairs each row with other rows");
  }
}
