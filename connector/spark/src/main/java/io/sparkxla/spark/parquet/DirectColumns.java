package io.sparkxla.spark.parquet;

import io.sparkxla.runtime.memory.Cleanup;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.metadata.ColumnPath;
import org.apache.parquet.io.ParquetDecodingException;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.jspecify.annotations.Nullable;

/** The columns of one split that are read directly. Its vectors show the rows last read. */
final class DirectColumns implements AutoCloseable {
  @SuppressWarnings("deprecation")
  private static final Set<Encoding> ENCODINGS =
      EnumSet.of(
          Encoding.PLAIN,
          Encoding.PLAIN_DICTIONARY,
          Encoding.RLE_DICTIONARY,
          Encoding.RLE,
          Encoding.BIT_PACKED);

  /** What a model on a CPU takes in one batch, so that it can read a column where it lies. */
  private static final long COLUMN_BYTES = 4L << 20;

  private static final long BATCH_BYTES = 8L << 20;

  /** A row group, with the chunk of each leaf. */
  private record Group(long firstRow, long endRow, List<ColumnChunkMetaData> chunks) {}

  private final ParquetFile file;
  private final List<LeafReader> leaves;
  private final ColumnVector[] vectors;
  private final Iterator<Group> groups;
  private final long firstRow;
  private final long endRow;
  private final int maxRows;
  private Group group = new Group(0, 0, List.of());
  private boolean opened;
  private int batchRows = 1;
  private int[] fileOrder = {};

  private DirectColumns(
      ParquetFile file,
      List<LeafReader> leaves,
      ColumnVector[] vectors,
      List<Group> groups,
      int maxRows) {
    this.file = file;
    this.leaves = leaves;
    this.vectors = vectors;
    this.groups = groups.iterator();
    this.firstRow = groups.isEmpty() ? 0 : groups.get(0).firstRow;
    this.endRow = groups.isEmpty() ? 0 : groups.get(groups.size() - 1).endRow;
    this.maxRows = maxRows;
  }

  /** Takes over the file, unless it is one for Spark's reader: then the answer is null. */
  static @Nullable DirectColumns of(
      ParquetFile file, StructType columns, boolean caseSensitive, int maxRows) {
    ColumnMatcher matcher = new ColumnMatcher(file, caseSensitive);
    ColumnVector[] vectors = file.isPlain() ? matcher.match(columns) : null;
    if (vectors == null) {
      return null;
    }
    List<Group> groups = new ArrayList<>();
    for (BlockMetaData block : file.rowGroups()) {
      long first = block.getRowIndexOffset();
      List<ColumnChunkMetaData> chunks = readableChunks(block, matcher.leaves());
      boolean follows = groups.isEmpty() || groups.get(groups.size() - 1).endRow == first;
      if (first < 0 || !follows || chunks.size() < matcher.leaves().size()) {
        return null;
      }
      groups.add(new Group(first, first + block.getRowCount(), chunks));
    }
    return new DirectColumns(file, matcher.leaves(), vectors, groups, maxRows);
  }

  private static List<ColumnChunkMetaData> readableChunks(
      BlockMetaData block, List<LeafReader> leaves) {
    Map<ColumnPath, ColumnChunkMetaData> byPath = new HashMap<>();
    block.getColumns().forEach(chunk -> byPath.put(chunk.getPath(), chunk));
    return leaves.stream()
        .map(leaf -> byPath.get(ColumnPath.get(leaf.column().getPath())))
        .filter(chunk -> chunk != null && !chunk.getEncodings().isEmpty())
        .filter(chunk -> ENCODINGS.containsAll(chunk.getEncodings()))
        .toList();
  }

  /** The split's rows are {@code [firstRow, endRow)}, counted from the start of the file. */
  long firstRow() {
    return firstRow;
  }

  long endRow() {
    return endRow;
  }

  ColumnVector vector(int column) {
    return vectors[column];
  }

  /**
   * Reads at most {@code wanted} rows, which lie after those read before, and returns how many.
   * Batches end where the task's count of rows is a multiple of their size, as a model's do.
   */
  int read(long row, long wanted, long rowsOfTask) {
    while (row >= group.endRow) {
      group = groups.next();
      opened = false;
    }
    if (!opened) {
      batchRows = batchRows();
      fileOrder = fileOrder();
      file.bytes().expect(group.chunks);
    }
    long inPhase = batchRows - rowsOfTask % batchRows;
    int rows = (int) Math.min(inPhase, Math.min(wanted, group.endRow - row));
    for (int i : fileOrder) {
      LeafReader leaf = leaves.get(i);
      try {
        if (!opened) {
          leaf.open(group.chunks.get(i));
        }
        leaf.read(row - group.firstRow, rows, batchRows);
      } catch (IOException | RuntimeException e) {
        throw new ParquetDecodingException(
            "Cannot read column %s near row %d: %s"
                .formatted(String.join(".", leaf.column().getPath()), row, e.getMessage()),
            e);
      }
    }
    opened = true;
    return rows;
  }

  /** Leaves are read as their chunks lie, so that one request serves the next ones too. */
  private int[] fileOrder() {
    return IntStream.range(0, leaves.size())
        .boxed()
        .sorted(Comparator.comparingLong(i -> group.chunks.get(i).getStartingPos()))
        .mapToInt(i -> i)
        .toArray();
  }

  private int batchRows() {
    long rows = group.endRow - group.firstRow;
    LongSummaryStatistics rowBytes =
        IntStream.range(0, leaves.size())
            .mapToLong(i -> Math.max(1, leaves.get(i).values().bytesOf(group.chunks.get(i)) / rows))
            .summaryStatistics();
    long fitting = Math.min(COLUMN_BYTES / rowBytes.getMax(), BATCH_BYTES / rowBytes.getSum());
    return (int) Math.min(maxRows, Long.highestOneBit(Math.max(1, fitting)));
  }

  @Override
  public void close() {
    List<AutoCloseable> owned = new ArrayList<>(leaves);
    owned.add(file);
    Cleanup.closeAll(owned);
  }
}
