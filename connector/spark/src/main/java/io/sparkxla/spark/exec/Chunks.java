package io.sparkxla.spark.exec;

import io.sparkxla.spark.columns.Chunk;
import org.apache.spark.sql.catalyst.InternalRow;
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
    return new GatheredRows(rows, types);
  }
}
