package io.sparkxla.spark.parquet;

import io.sparkxla.runtime.memory.Raw;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.io.SeekableInputStream;

/**
 * Reads ranges of one file into native memory, through its Hadoop stream, which it borrows. A
 * request to a store is slow, so each takes in the neighbouring column chunks that will be needed.
 */
class FileBytes implements Closeable {
  private static final int MAX_MERGED_BYTES = 16 << 20;

  private final SeekableInputStream stream;
  private final long length;

  /** The end of each chunk that will be read, by its start. */
  private final NavigableMap<Long, Long> chunks = new TreeMap<>();

  /** What the last request for several chunks gave. */
  private final Block merged = new Block();

  private long mergedStart;
  private long mergedEnd;

  FileBytes(SeekableInputStream stream, long length) {
    this.stream = stream;
    this.length = length;
  }

  final long length() {
    return length;
  }

  /** How much to read beyond what is needed: all of most chunks. */
  int readAhead() {
    return 32 << 20;
  }

  /** Ranges start at a multiple of this, and end at one or with the file. */
  int alignment() {
    return 1;
  }

  /** Announces the chunks of a row group. */
  final void expect(List<ColumnChunkMetaData> next) {
    chunks.clear();
    for (ColumnChunkMetaData chunk : next) {
      chunks.put(chunk.getStartingPos(), chunk.getStartingPos() + chunk.getTotalSize());
    }
  }

  void read(long position, long address, int bytes) throws IOException {
    long end = position + bytes;
    if (position < mergedStart || end > mergedEnd) {
      long farther = endOfNeighbours(position, end);
      if (farther == end) {
        request(position, address, bytes);
        return;
      }
      mergedEnd = 0;
      request(position, merged.reserve(farther - position), (int) (farther - position));
      mergedStart = position;
      mergedEnd = farther;
    }
    Raw.copy(merged.address() + (position - mergedStart), address, bytes);
  }

  private long endOfNeighbours(long start, long end) {
    long limit = Math.min(length, start + MAX_MERGED_BYTES);
    long farthest = end;
    for (var chunk : chunks.tailMap(end, true).entrySet()) {
      if (chunk.getKey() != farthest || chunk.getValue() < farthest || chunk.getValue() > limit) {
        break;
      }
      farthest = chunk.getValue();
    }
    return farthest;
  }

  private void request(long position, long address, int bytes) throws IOException {
    stream.seek(position);
    stream.readFully(Raw.wrap(address, bytes));
  }

  @Override
  public void close() {
    merged.close();
  }
}
