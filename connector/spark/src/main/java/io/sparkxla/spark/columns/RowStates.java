package io.sparkxla.spark.columns;

import io.sparkxla.spark.columns.Packer.Failure;
import java.util.Arrays;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Which rows of a chunk get no score, because they are null or bad. */
final class RowStates {
  private final String context;
  private final boolean tolerant;
  private boolean[] skipped = new boolean[0];
  private long badRows;
  private @Nullable Failure failure;

  /**
   * @param context the start of the message for a bad row
   * @param tolerant whether a bad row is counted and no more, or also gives a {@link #failure}
   */
  RowStates(String context, boolean tolerant) {
    this.context = context;
    this.tolerant = tolerant;
  }

  void reset(int rows) {
    failure = null;
    if (skipped.length < rows) {
      skipped = new boolean[rows];
    } else {
      Arrays.fill(skipped, 0, rows, false);
    }
  }

  boolean isSkipped(int row) {
    return skipped[row];
  }

  void skip(int row) {
    skipped[row] = true;
  }

  /** Declares a row bad, unless it is skipped already. */
  void reject(int row, Supplier<String> problem) {
    if (skipped[row]) {
      return;
    }
    if (!tolerant && (failure == null || row < failure.row())) {
      failure = new Failure(row, new BadRowException(context + problem.get()));
    }
    skipped[row] = true;
    badRows++;
  }

  @Nullable Failure failure() {
    return failure;
  }

  /** The count over all chunks so far. */
  long badRows() {
    return badRows;
  }
}
