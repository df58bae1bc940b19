package io.sparkxla.spark.exec;

import static io.sparkxla.spark.columns.Queries.identity;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparkxla.runtime.engine.Settings;
import io.sparkxla.runtime.memory.AlignedMemory;
import io.sparkxla.runtime.memory.HostBuffer;
import io.sparkxla.runtime.memory.NativeBytes;
import io.sparkxla.runtime.memory.Raw;
import io.sparkxla.spark.columns.Chunk;
import io.sparkxla.spark.columns.DenseValues;
import io.sparkxla.spark.columns.Queries;
import io.sparkxla.spark.plan.ModelCall;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.execution.vectorized.ConstantColumnVector;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import scala.jdk.javaapi.CollectionConverters;

/** The operator's loop, on batches in native memory that are overwritten as early as is allowed. */
class PredictionsTest {
  private static final int WIDTH = 16;
  private static final int ROWS = 1000;
  private static final String MODEL = identity("?x" + WIDTH + "xf32");

  private final HostBuffer memory =
      AlignedMemory.INSTANCE.allocate(ROWS * WIDTH * Float.BYTES + 64);

  @AfterEach
  void free() {
    memory.close();
  }

  /** A depth above 1 is how a GPU is fed. */
  @ParameterizedTest
  @CsvSource({
    "1, 64, 64, 0", "1, 100, 64, 0", "1, 10, 64, 0", "1, 100, 64, 37",
    "3, 64, 64, 0", "3, 500, 64, 37", "3, 10, 64, 3", "3, 64, 1, 2"
  })
  void rowsKeepTheirOrderAndColumns(int depth, int inputRows, int batchSize, int nullEvery) {
    try (Predictions rows = open(depth, batchSize, new Batches(0, inputRows, nullEvery))) {
      for (int id = 0; id < ROWS; id++) {
        InternalRow row = rows.next();
        assertThat(row.getUTF8String(0)).hasToString("row " + id);
        assertThat(row.isNullAt(1)).isEqualTo(nullEvery > 0 && id % nullEvery == 0);
        if (!row.isNullAt(1)) {
          assertThat(row.getArray(1).toFloatArray()).isEqualTo(values(id));
        }
      }
      assertThat(rows.hasNext()).isFalse();
    }
  }

  /** Most rows are copied singly. Spark reuses the memory of each for the next. */
  @ParameterizedTest
  @CsvSource({"1, 64", "3, 64", "1, 500", "1, 1"})
  void rowInputKeepsOrderAroundNullAndBadRows(int depth, int batchSize) {
    DataType[] types = {DataTypes.StringType, DataTypes.createArrayType(DataTypes.FloatType)};
    Iterator<InternalRow> source =
        IntStream.range(0, ROWS).mapToObj(PredictionsTest::mixedRow).iterator();
    Chunks input = Chunks.ofRows(CollectionConverters.asScala(source), types);

    try (Predictions rows = open("try_xla_predict", depth, batchSize, input)) {
      for (int id = 0; id < ROWS; id++) {
        InternalRow row = rows.next();
        assertThat(row.getUTF8String(0)).hasToString("row " + id);
        assertThat(row.isNullAt(1) ? null : row.getArray(1).toFloatArray())
            .isEqualTo(id % 7 == 0 || id % 151 == 0 || id % 173 == 0 ? null : values(id));
      }
      assertThat(rows.hasNext()).isFalse();
    }
  }

  private static InternalRow mixedRow(int id) {
    Object[] items = new GenericArrayData(values(id)).array();
    if (id % 151 == 0) {
      items[WIDTH - 1] = null;
    }
    Object array = new GenericArrayData(id % 173 == 0 ? Arrays.copyOf(items, WIDTH - 1) : items);
    return new GenericInternalRow(
        new Object[] {UTF8String.fromString("row " + id), id % 7 == 0 ? null : array});
  }

  @Test
  void denseAlignedArraysAreNotCopied() {
    long whenAligned = bytesInUse(0);
    long whenMisaligned = bytesInUse(Float.BYTES);

    assertThat(whenMisaligned - whenAligned).isGreaterThanOrEqualTo(ROWS * WIDTH * Float.BYTES);
  }

  private long bytesInUse(int misalignment) {
    try (Predictions rows = open(1, ROWS, new Batches(misalignment, ROWS, 0))) {
      assertThat(rows.next().getArray(1).toFloatArray()).isEqualTo(values(0));
      return NativeBytes.leased();
    }
  }

  private static Predictions open(int depth, int batchSize, Chunks input) {
    return open("xla_predict", depth, batchSize, input);
  }

  private static Predictions open(String function, int depth, int batchSize, Chunks input) {
    String query =
        "SELECT %s($M, array_repeat(float(id), %d), map('batchSize', '%d')) FROM range(1)";
    ModelCall call =
        Queries.operator(Queries.sql(MODEL, query.formatted(function, WIDTH, batchSize))).call();
    TaskModel model =
        new TaskModel(call, Settings.parse(Map.of())) {
          @Override
          int depth() {
            return depth;
          }
        };
    BoundReference label = new BoundReference(0, DataTypes.StringType, false);
    return new Predictions(model, input, new int[] {1}, List.of(label), Metrics.NONE);
  }

  private static float[] values(int id) {
    float[] values = new float[WIDTH];
    for (int i = 0; i < WIDTH; i++) {
      values[i] = (float) (id * WIDTH + i);
    }
    return values;
  }

  /** Batches of a label and an array, all in the same memory. */
  private final class Batches implements Chunks {
    private final OnHeapColumnVector labels = new OnHeapColumnVector(ROWS, DataTypes.StringType);
    private final Floats floats;
    private final int size;
    private final int nullEvery;
    private int done;

    Batches(int misalignment, int size, int nullEvery) {
      this.floats = new Floats(memory.address() + misalignment);
      this.size = size;
      this.nullEvery = nullEvery;
    }

    @Override
    public @Nullable Chunk next(int wanted) {
      int first = done;
      int count = Math.min(size, ROWS - first);
      done += count;
      labels.reset();
      Raw.fill(memory.address(), memory.bytes(), (byte) -1);
      for (int row = 0; row < count; row++) {
        labels.putByteArray(row, ("row " + (first + row)).getBytes(UTF_8));
        float[] values = values(first + row);
        for (int i = 0; i < WIDTH; i++) {
          Raw.putFloat(floats.address + (long) (row * WIDTH + i) * Float.BYTES, values[i]);
        }
      }
      ColumnVector arrays =
          new ConstantColumnVector(count, DataTypes.createArrayType(DataTypes.FloatType)) {
            @Override
            public boolean hasNull() {
              return nullEvery > 0;
            }

            @Override
            public boolean isNullAt(int row) {
              return hasNull() && (first + row) % nullEvery == 0;
            }

            @Override
            public ColumnarArray getArray(int row) {
              return new ColumnarArray(floats, row * WIDTH, WIDTH);
            }
          };
      return count == 0
          ? null
          : Chunk.of(new ColumnarBatch(new ColumnVector[] {labels, arrays}, count));
    }
  }

  /** Its getters give zeros, so right results can only have come through the address. */
  private static final class Floats extends ConstantColumnVector implements DenseValues {
    final long address;

    Floats(long address) {
      super(ROWS * WIDTH, DataTypes.FloatType);
      this.address = address;
    }

    @Override
    public long valuesAddress() {
      return address;
    }
  }
}
