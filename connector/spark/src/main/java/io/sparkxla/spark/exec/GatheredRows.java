package io.sparkxla.spark.exec;

import io.sparkxla.spark.columns.BadRowException;
import io.sparkxla.spark.columns.Chunk;
import io.sparkxla.spark.columns.RowBuffer;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;
import scala.collection.Iterator;

/** Gathers rows, as many as stay in the second-level cache, so that they are packed in bulk. */
final class GatheredRows implements Chunks {
  private static final int MAX_BYTES = 256 << 10;

  private final Iterator<InternalRow> rows;
  private final DataType[] types;
  private final RowBuffer buffer;
  private @Nullable UnsafeProjection toUnsafe;

  /** A row that was taken singly and given back. */
  private @Nullable UnsafeRow returned;

  /** From a model further down, met while reading ahead. */
  private @Nullable BadRowException failure;

  GatheredRows(Iterator<InternalRow> rows, DataType[] types) {
    this.rows = rows;
    this.types = types;
    this.buffer = new RowBuffer(types.length);
  }

  @Override
  public @Nullable Chunk next(int wanted) {
    buffer.clear();
    if (returned != null) {
      buffer.add(returned);
      returned = null;
    }
    for (UnsafeRow row;
        buffer.size() < wanted && buffer.bytes() < MAX_BYTES && (row = nextRow()) != null; ) {
      buffer.add(row);
    }
    return buffer.size() == 0 ? null : buffer;
  }

  /** One row, valid until the next is asked for; null at the end. The last chunk stays valid. */
  @Nullable UnsafeRow nextRow() {
    try {
      if (failure == null && rows.hasNext()) {
        InternalRow row = rows.next();
        return row instanceof UnsafeRow unsafe ? unsafe : project(row);
      }
    } catch (BadRowException e) {
      failure = e;
    }
    return null;
  }

  /** Puts the last single row at the start of the next chunk, which must be asked for next. */
  void giveBack(UnsafeRow row) {
    returned = row;
  }

  @Override
  public void finish() {
    if (failure != null) {
      throw failure;
    }
  }

  private UnsafeRow project(InternalRow row) {
    if (toUnsafe == null) {
      toUnsafe = UnsafeProjection.create(types);
    }
    return toUnsafe.apply(row);
  }
}
