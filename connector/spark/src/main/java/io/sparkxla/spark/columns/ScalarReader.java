package io.sparkxla.spark.columns;

import io.sparkxla.stablehlo.ir.Shape;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * Reads a row's elements from one scalar column each. Columns run down and tensors across, so it
 * transposes a tile at a time that fits the first-level cache. Columns that need converting, or do
 * not lie in native memory, are first copied to a tile of its own.
 */
final class ScalarReader extends TensorReader {
  private static final int TILE_ROWS = 256;
  private static final int TILE_COLUMNS = 16;
  private static final long LOW_HALF = 0xffffffffL;

  /** A cache line more than a column needs, so that columns do not compete for one cache set. */
  private static final int COLUMN_BYTES = TILE_ROWS * Long.BYTES + 64;

  private final Shape shape;
  private final long rowBytes;
  private final byte[] tile;
  private final Converter.Overflow overflow = this::overflow;

  /** For each column in hand, the address or the offset in the tile that row 0 would have. */
  private final long[] tops = new long[TILE_COLUMNS];

  /** What is being converted: its column, its first row and where that goes. */
  private int column;

  private int firstRow;
  private long firstOffset;

  ScalarReader(InputBinding input, RowStates states) {
    super(input, states);
    this.shape = input.flatShape(columns.length);
    this.rowBytes = (long) columns.length * width;
    this.tile = new byte[Math.min(columns.length, TILE_COLUMNS) * COLUMN_BYTES];
  }

  @Override
  void check(int size) {}

  @Override
  Shape shape(int row) {
    return shape;
  }

  @Override
  long address(int[] rows, int from, int to) {
    return isOneRun(rows, from, to) ? columns[0].address(rows[from]) : 0;
  }

  private boolean isOneRun(int[] rows, int from, int to) {
    return columns.length == 1 && follow(rows, from, to);
  }

  private static boolean follow(int[] rows, int from, int to) {
    return rows[to - 1] - rows[from] == to - 1 - from;
  }

  @Override
  void write(int[] rows, int from, int to, long address) {
    if (isOneRun(rows, from, to)) {
      column = 0;
      firstRow = rows[from];
      firstOffset = address;
      converter.convert(columns[0], firstRow, to - from, null, address, overflow);
      return;
    }
    int start = from;
    while (start < to) {
      int end = Math.min(to, start + TILE_ROWS);
      while (rows[end - 1] - rows[start] >= TILE_ROWS) {
        end--;
      }
      writeBand(rows, start, end, address + (start - from) * rowBytes);
      start = end;
    }
  }

  /** Writes rows that lie within one tile's height. Skipped rows among them enter the tile only. */
  private void writeBand(int[] rows, int from, int to, long address) {
    firstRow = rows[from];
    for (int left = 0; left < columns.length; left += TILE_COLUMNS) {
      int count = Math.min(TILE_COLUMNS, columns.length - left);
      long target = address + (long) left * width;
      if (findInPlace(left, count)) {
        transpose(null, count, rows, from, to, target);
      } else {
        fillTile(left, count, rows[to - 1] - firstRow + 1);
        transpose(tile, count, rows, from, to, target);
      }
    }
  }

  /** Whether these columns can be read where they lie, and then sets their {@link #tops}. */
  private boolean findInPlace(int left, int count) {
    for (int i = 0; i < count; i++) {
      Column source = columns[left + i];
      tops[i] = source.numberType.element == input.element() ? source.address(0) : 0;
      if (tops[i] == 0) {
        return false;
      }
    }
    return true;
  }

  private void fillTile(int left, int count, int height) {
    for (column = left; column < left + count; column++) {
      firstOffset = Platform.BYTE_ARRAY_OFFSET + (long) (column - left) * COLUMN_BYTES;
      converter.convert(columns[column], firstRow, height, tile, firstOffset, overflow);
      tops[column - left] = firstOffset - (long) firstRow * width;
    }
  }

  private void transpose(
      @Nullable Object base, int count, int[] rows, int from, int to, long address) {
    for (int start = from, end; start < to; start = end) {
      end = follow(rows, start, to) ? to : start + 1;
      while (end < to && rows[end] == rows[end - 1] + 1) {
        end++;
      }
      long first = (long) rows[start] * width;
      long last = first + (long) (end - start) * width;
      transposeRun(base, count, first, last, address + (start - from) * rowBytes);
    }
  }

  /** Moves what lies between two offsets from the top of each column. */
  private void transposeRun(@Nullable Object base, int count, long from, long to, long address) {
    int i = 0;
    for (; width == Integer.BYTES && i + 4 <= count; i += 4) {
      moveFourColumns(base, i, from, to, address + (long) i * width);
    }
    for (; i < count; i++) {
      long target = address + (long) i * width;
      for (long at = tops[i] + from, end = tops[i] + to;
          at < end;
          at += width, target += rowBytes) {
        Elements.move(width, base, at, null, target);
      }
    }
  }

  private void moveFourColumns(@Nullable Object base, int left, long from, long to, long address) {
    long first = tops[left];
    long second = tops[left + 1];
    long third = tops[left + 2];
    long fourth = tops[left + 3];
    long step = rowBytes;
    for (long at = from, target = address; at < to; at += Integer.BYTES, target += step) {
      long leftPair = pair(base, first + at, second + at);
      long rightPair = pair(base, third + at, fourth + at);
      Platform.putLong(null, target, leftPair);
      Platform.putLong(null, target + Long.BYTES, rightPair);
    }
  }

  private static long pair(@Nullable Object base, long low, long high) {
    return (Platform.getInt(base, low) & LOW_HALF) | (long) Platform.getInt(base, high) << 32;
  }

  private void overflow(long offset, Number value) {
    int row = firstRow + (int) ((offset - firstOffset) / width);
    states.reject(row, () -> input.describe(column) + ": " + outOfRange(value));
  }
}
