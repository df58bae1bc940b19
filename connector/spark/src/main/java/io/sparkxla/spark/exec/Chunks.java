package io.sparkxla.spark.exec;

import io.sparkxla.spark.columns.BadRowException;
import io.sparkxla.spark.columns.Chunk;
import io.sparkxla.spark.columns.RowBuffer;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;
import scala.collection.Iterator;

/** An operator's input, a chunk at a time. Asking for one ends the life of the one before. */
interface Chunks {
  /**
   * The next chunk, or null at the end.
   *
   * @param wanted how many rows can be used now; a source that has the choice gives no more
   */
  @Nullable Chunk next(int wanted);

  /** Called once every row has been given out. Throws what ended the input early, if anything. */
  default void finish() {}

  static Chunks ofBatches(Iterator<ColumnarBatch> batches) {
    return wanted -> batches.hasNext() ? Chunk.of(batches.next()) : null;
  }

  static Chunks ofRows(Iterator<InternalRow> rows, DataType[] types) {
    return new Gathered(rows, types);
  }

  /** Gathers rows, as many as stay in the second-level cache, so that they are packed in bulk. */
  final class Gathered implements Chunks {
    private static final int MAX_BYTES = 256 << 10;

    private final Iterator<InternalRow> rows;
    private final DataType[] types;
    private final RowBuffer buffer;
    private @Nullable UnsafeProjection toUnsafe;

    /** From a model further down, met while reading ahead. */
    private @Nullable BadRowException failure;

    private Gathered(Iterator<InternalRow> rows, DataType[] types) {
      this.rows = rows;
      this.types = types;
      this.buffer = new RowBuffer(types.length);
    }

    @Override
    public @Nullable Chunk next(int wanted) {
      buffer.clear();
      try {
        while (failure == null
            && buffer.size() < wanted
            && buffer.bytes() < MAX_BYTES
            && rows.hasNext()) {
          InternalRow row = rows.next();
          buffer.add(row instanceof UnsafeRow unsafe ? unsafe : project(row));
        }
      } catch (BadRowException e) {
        failure = e;
      }
      return buffer.size() == 0 ? null : buffer;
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
}
