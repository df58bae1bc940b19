package io.sparkxla.spark.columns;

import io.sparkxla.stablehlo.ir.Shape;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Where the elements of the last result lie in the output row. The next row usually has the same
 * sizes, and then its headers and offsets are already in place and only the elements change.
 */
final class RowTemplate {
  private static final int UNUSABLE = -1;
  private static final int RUN_FIELDS = 4;

  private final ResultElement[] elements;
  private final Shape[] shapes;
  private final boolean hasDecimals;
  private int keptBytes = UNUSABLE;

  /** For each run of elements: its output, offset in that output's row, count, and target. */
  private int[] runs = new int[RUN_FIELDS];

  private int end;

  /**
   * The commonest case, in fewer steps: scores whose rows are each one run that is copied as is.
   */
  private @Nullable Scores verbatim;

  private long firstSource;
  private int runBytes;
  private int runTarget;

  RowTemplate(ResultElement[] elements) {
    this.elements = elements;
    this.shapes = new Shape[elements.length];
    this.hasDecimals = Arrays.asList(elements).contains(ResultElement.U64);
  }

  /** Forgets the runs, for a row whose kept columns take this many bytes. */
  void restart(int bytes, Scores scores, int row) {
    keptBytes = hasDecimals ? UNUSABLE : bytes;
    end = 0;
    verbatim = null;
    for (int output = 0; output < shapes.length; output++) {
      shapes[output] = scores.shape(row, output);
    }
  }

  void addRun(int output, long offset, int count, int target) {
    if (end == runs.length) {
      runs = Arrays.copyOf(runs, 2 * end);
    }
    runs[end++] = output;
    runs[end++] = (int) offset;
    runs[end++] = count;
    runs[end++] = target;
  }

  boolean fits(int bytes, Scores scores, int row) {
    boolean same = bytes == keptBytes;
    if (scores == verbatim || scores.hasOneShape()) {
      return same;
    }
    for (int output = 0; same && output < shapes.length; output++) {
      same = Objects.equals(scores.shape(row, output), shapes[output]);
    }
    return same;
  }

  void fill(byte[] buffer, Scores scores, int row) {
    if (scores == verbatim) {
      Elements.copy(null, firstSource + (long) row * runBytes, buffer, runTarget, runBytes);
      return;
    }
    for (int at = 0; at < end; at += RUN_FIELDS) {
      int output = runs[at];
      long address = scores.address(row, output) + runs[at + 1];
      elements[output].copy(address, runs[at + 2], buffer, runs[at + 3]);
    }
    ResultElement element = elements[0];
    if (end == RUN_FIELDS
        && elements.length == 1
        && element.tensorWidth == element.sparkWidth
        && scores.hasOneShape()) {
      verbatim = scores;
      firstSource = scores.address(0, 0);
      runBytes = runs[2] * element.sparkWidth;
      runTarget = runs[3];
    }
  }
}
