package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.independence.Facts.Hint;
import io.sparkxla.stablehlo.independence.Facts.Parts;
import io.sparkxla.stablehlo.independence.Facts.Range;
import io.sparkxla.stablehlo.independence.Facts.RowIndex;
import io.sparkxla.stablehlo.independence.Facts.Splat;
import io.sparkxla.stablehlo.independence.Layout.Mixed;
import io.sparkxla.stablehlo.independence.Layout.Rows;
import io.sparkxla.stablehlo.independence.Layout.Shared;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.Value;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Values that come from no input: constants, sizes, counters and random bits. */
final class Sources {
  private static final Mixed SIZE =
      new Mixed(
          "the op 'get_dimension_size' brings the batch size into the results,"
              + " as dividing by x.shape[0] does");

  private static final String POSITIONS =
      "brings each row's position in the batch into the results, as arange(batch) and random"
          + " numbers drawn for the whole batch do";

  private static final Set<String> PICKS = Set.of("gather", "slice", "dynamic_slice");

  private Sources() {}

  /** Only the constants that stand for the batch size differ between twins. */
  static Facts constant(Step step) {
    Twins twins = step.twins();
    Dense value = step.op().attribute("value", Dense.class);
    Dense twin = twins.twin(step.op()).attribute("value", Dense.class);
    Shape shape = step.op().result().shape();
    Hint hint = hintOf(value, twin);
    if (!Objects.equals(value, twin)) {
      return new Facts(SIZE, hint);
    }
    if (value.isSplat()) {
      return new Facts(Shared.filled(shape), hint);
    }
    if (!twins.isStatic()) {
      return new Facts(Shared.ARBITRARY, hint);
    }
    // A static export may hold what was computed from the batch size before tracing.
    int counted = countedAxis(value);
    RowIndex index = counted < 0 ? null : rowIndex(step, counted);
    return new Facts(repeats(value, twins.batch()), index != null ? index : hint);
  }

  static Facts iota(Step step) {
    Op op = step.op();
    int axis = op.axis("iota_dimension");
    RowIndex index = rowIndex(step, axis);
    if (step.twins().varies(op.result(), axis)) {
      return new Facts(Mixed.by(op, POSITIONS), index);
    }
    Shape shape = op.result().shape();
    boolean wide = IndexArithmetic.isWide(op.result().tensor().element());
    Range range = wide ? new Range(0, shape.size(axis) - 1).ifIndex() : null;
    return new Facts(Shared.filled(shape).varyingAlong(axis), index != null ? index : range);
  }

  static Facts randomBits(Step step) {
    String fault = "draws one stream of random numbers for the whole batch";
    Value bits = step.op().results().get(1);
    return new Facts(
        step.twins().allows(bits, Shared.ARBITRARY)
            ? new Lanes(step.op(), fault).apply(step)
            : Mixed.by(step.op(), fault));
  }

  /** Adds what the specializer has worked out about the op's result. */
  static Facts withKnown(Step step, Facts facts) {
    Value result = step.op().result();
    Dense value = step.twins().known(result);
    Dense twin = step.twins().knownOfTwin(result);
    if (value == null || twin == null || facts.hint() instanceof RowIndex) {
      return facts;
    }
    Hint hint = hintOf(value, twin);
    boolean leftBehind = facts.layout().equals(SIZE) && value.equals(twin) && dropsSize(step);
    return new Facts(
        leftBehind ? Shared.ARBITRARY : facts.layout(), hint != null ? hint : facts.hint());
  }

  /** Whether the op picks another size out of a shape, or takes the batch size from itself. */
  private static boolean dropsSize(Step step) {
    Value first = step.op().operand(0);
    return PICKS.contains(step.op().name())
        || (step.op().name().equals("subtract")
            && !Objects.equals(step.twins().known(first), step.twins().knownOfTwin(first)));
  }

  /** The hint for a result that counts from 0 along an axis, if that could be the batch axis. */
  private static @Nullable RowIndex rowIndex(Step step, int axis) {
    Value result = step.op().result();
    long size = result.shape().size(axis);
    long perRow = size / step.twins().batch();
    Rows along = new Rows(axis, perRow);
    boolean possible =
        perRow > 0
            && IndexArithmetic.isWide(result.tensor().element())
            && step.twins().allows(result, along);
    return possible ? RowIndex.of(along, perRow, new Range(0, perRow - 1), step.twins()) : null;
  }

  private static @Nullable Hint hintOf(Dense value, Dense twin) {
    Shape shape = value.type().shape();
    if (!value.type().element().isWhole() || shape.elements() == 0) {
      return null;
    }
    if (value.isSplat() && twin.isSplat()) {
      return splat(value, twin, 0);
    }
    if (shape.elements() > Parts.MOST || !shape.equals(twin.type().shape())) {
      return null;
    }
    int count = (int) shape.elements();
    List<Facts> parts = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      Layout layout = value.longAt(i) == twin.longAt(i) ? Shared.filled(shape) : SIZE;
      parts.add(new Facts(layout, splat(value, twin, i)));
    }
    if (parts.stream().allMatch(parts.get(0)::equals)) {
      return parts.get(0).hint();
    }
    int axis = onlyLongAxis(shape);
    return axis < 0 ? null : new Parts(axis, parts);
  }

  private static @Nullable Splat splat(Dense value, Dense twin, int index) {
    Splat splat = new Splat(value.longAt(index), twin.longAt(index));
    boolean wrapped =
        value.type().element() == ElementType.U64 && (splat.value() | splat.twinValue()) < 0;
    return wrapped ? null : splat;
  }

  /** The axis that holds all the elements, or -1. */
  private static int onlyLongAxis(Shape shape) {
    return IntStream.range(0, shape.rank())
        .filter(axis -> shape.size(axis) == shape.elements())
        .findFirst()
        .orElse(-1);
  }

  /** The axis along which a constant holds 0, 1, 2, ..., or -1. */
  private static int countedAxis(Dense value) {
    Shape shape = value.type().shape();
    boolean counts =
        value.type().element().isInteger()
            && IntStream.range(0, (int) shape.elements()).allMatch(i -> value.longAt(i) == i);
    return counts ? onlyLongAxis(shape) : -1;
  }

  /** Finds the axes of a constant that hold one copy of the same data for each row. */
  private static Shared repeats(Dense value, long batch) {
    Shape shape = value.type().shape();
    Set<Span> spans = new HashSet<>();
    for (int axis = 0; axis < shape.rank() && shape.elements() > 0; axis++) {
      long size = shape.size(axis);
      if (size % batch == 0) {
        for (Span span : List.of(Span.whole(axis, size), new Span(axis, size / batch, size))) {
          if (repeatsAlong(value, span)) {
            spans.add(span);
            break;
          }
        }
      }
    }
    return new Shared(spans);
  }

  private static boolean repeatsAlong(Dense value, Span span) {
    ByteBuffer data = value.data();
    long stride =
        Reshapes.stride(value.type().shape(), span.axis()) * value.type().element().bytes();
    int period = (int) (span.low() * stride);
    int block = (int) (span.high() * stride);
    for (int at = 0; at < data.limit(); at += block) {
      if (!data.slice(at, block - period).equals(data.slice(at + period, block - period))) {
        return false;
      }
    }
    return true;
  }
}
