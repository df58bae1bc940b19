package io.sparkxla.spark.columns;

import java.util.Arrays;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.unsafe.Platform;

/** Copies of unsafe rows, end to end in one array that grows and is reused. */
public final class RowBuffer extends Chunk {

  private final UnsafeRow view;

  /** The union of the rows' null sets. */
  private final long[] nulls;

  private byte[] bytes = new byte[1024];
  private int[] starts = new int[64];
  private int size;

  public RowBuffer(int fields) {
    view = new UnsafeRow(fields);
    nulls = new long[UnsafeRow.calculateBitSetWidthInBytes(fields) / Long.BYTES];
  }

  public void add(UnsafeRow row) {
    int start = starts[size];
    int end = Math.addExact(start, row.getSizeInBytes());
    if (end > bytes.length) {
      bytes = Arrays.copyOf(bytes, Math.max(end, 2 * bytes.length));
    }
    if (size + 1 == starts.length) {
      starts = Arrays.copyOf(starts, 2 * starts.length);
    }
    long offset = Platform.BYTE_ARRAY_OFFSET + (long) start;
    Elements.copy(row.getBaseObject(), row.getBaseOffset(), bytes, offset, row.getSizeInBytes());
    for (int word = 0; word < nulls.length; word++) {
      nulls[word] |= Platform.getLong(bytes, offset + (long) Long.BYTES * word);
    }
    starts[++size] = end;
  }

  public void clear() {
    size = 0;
    Arrays.fill(nulls, 0);
  }

  public int bytes() {
    return starts[size];
  }

  @Override
  public int size() {
    return size;
  }

  @Override
  public UnsafeRow row(int index) {
    long offset = Platform.BYTE_ARRAY_OFFSET + (long) starts[index];
    view.pointTo(bytes, offset, starts[index + 1] - starts[index]);
    return view;
  }

  @Override
  Column column(int ordinal, DataType type) {
    boolean hasNull = (nulls[ordinal / Long.SIZE] >> (ordinal % Long.SIZE) & 1) != 0;
    return new FieldColumn(bytes, type, starts, view.numFields(), ordinal, hasNull);
  }
}
