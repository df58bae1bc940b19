package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.ir.Op;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the check knows about one value.
 *
 * @param hint what else is known of an integer or boolean tensor. Hints let the check accept {@code
 *     x[arange(batch), i]}, where row positions and the batch size serve only to find a row's own
 *     data.
 */
record Facts(Layout layout, @Nullable Hint hint) {

  Facts(Layout layout) {
    this(layout, null);
  }

  sealed interface Hint {}

  /** Every element is {@code value}, and {@code twinValue} at the other batch size. */
  record Splat(long value, long twinValue) implements Hint {}

  /** Bounds, both included, that hold at both batch sizes. */
  record Range(long least, long most) implements Hint {
    /** Null unless all its numbers could be 32-bit indices. */
    @Nullable Range ifIndex() {
      return least >= 0 && most <= Integer.MAX_VALUE ? this : null;
    }

    Range plus(Range other) {
      return new Range(least + other.least, most + other.most);
    }

    Range times(Range other) {
      return new Range(least * other.least, most * other.most);
    }
  }

  /**
   * The elements of row r are {@code r * perRow} plus offsets that the row would have alone, all
   * under {@code perRow}.
   */
  record RowIndex(Layout.Rows along, long perRow, Range offsets) implements Hint {
    /** Null if an index could reach another row, or wrap. */
    static @Nullable RowIndex of(Layout.Rows along, long perRow, Range offsets, Twins twins) {
      return offsets.most() < perRow && perRow <= Integer.MAX_VALUE / twins.batch()
          ? new RowIndex(along, perRow, offsets)
          : null;
    }

    long greatest(long batch) {
      return (batch - 1) * perRow + offsets.most();
    }
  }

  /** Every element is the number of the row that a {@link RowLoop} has reached. */
  record CurrentRow() implements Hint {}

  /** Facts for each position of a short axis, as if that slice were repeated along the axis. */
  record Parts(int axis, List<Facts> parts) implements Hint {
    static final int MOST = 8;
  }

  /** Whether every element is this value, whatever the batch size. */
  boolean isAlways(long value) {
    return layout instanceof Layout.Shared && new Splat(value, value).equals(hint);
  }

  /** For the result of an op that changes with the batch size. An earlier fault keeps the blame. */
  Facts spoiledBySize(Op op) {
    return new Facts(layout instanceof Layout.Mixed ? layout : Layout.Mixed.bySize(op));
  }
}
