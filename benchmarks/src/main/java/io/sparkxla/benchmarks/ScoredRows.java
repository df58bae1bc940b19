package io.sparkxla.benchmarks;

import ai.onnxruntime.OnnxJavaType;
import ai.onnxruntime.OnnxTensor;
import ai.onnxruntime.OrtEnvironment;
import ai.onnxruntime.OrtException;
import ai.onnxruntime.OrtSession;
import ai.onnxruntime.TensorInfo;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** One partition's rows with their scores, for a model of one input and one float output. */
final class ScoredRows implements Iterator<InternalRow> {
  private static final OrtEnvironment ORT = OrtEnvironment.getEnvironment();
  private static final Map<String, OrtSession> SESSIONS = new ConcurrentHashMap<>();

  // Kept per thread, so that a small task pays for no allocation.
  private static final ThreadLocal<Map<List<Object>, Buffers>> BUFFERS =
      ThreadLocal.withInitial(HashMap::new);

  private record Buffers(
      TensorInfo inputInfo, long inputRowBytes, int width, ByteBuffer input, ByteBuffer output) {}

  private final Iterator<InternalRow> rows;
  private final OrtSession session;
  private final Buffers buffers;
  private final long inputAddress;
  private final long outputAddress;
  private final RowPacker packer;
  private final @Nullable UnsafeProjection keep;
  private final InternalRow[] keptRows;
  private final boolean[] present;
  private final UnsafeArrayData scores;
  private final GenericInternalRow result = new GenericInternalRow(1);
  private final JoinedRow joined = new JoinedRow();
  private int count;
  private int next;

  ScoredRows(Iterator<InternalRow> rows, StructType schema, int kept, String model, int batchSize)
      throws OrtException {
    this.rows = rows;
    session = SESSIONS.computeIfAbsent(model, ScoredRows::open);
    Buffers reused = BUFFERS.get().get(List.of(model, batchSize));
    buffers = reused == null ? allocate(session, batchSize) : reused;
    BUFFERS.get().put(List.of(model, batchSize), buffers);
    inputAddress = RowPacker.address(buffers.input());
    outputAddress = RowPacker.address(buffers.output());
    packer = RowPacker.of(schema, kept);
    keep = kept == 0 ? null : projection(schema, kept);
    keptRows = new InternalRow[batchSize];
    present = new boolean[batchSize];
    scores = UnsafeArrayData.fromPrimitiveArray(new float[buffers.width()]);
  }

  @Override
  public boolean hasNext() {
    if (next == count && rows.hasNext()) {
      fill();
      run();
    }
    return next < count;
  }

  @Override
  public InternalRow next() {
    long bytes = 4L * buffers.width();
    long values =
        scores.getBaseOffset() + UnsafeArrayData.calculateHeaderPortionInBytes(buffers.width());
    Platform.copyMemory(null, outputAddress + next * bytes, scores.getBaseObject(), values, bytes);
    result.update(0, present[next] ? scores : null);
    next++;
    return keep == null ? result : joined.apply(keptRows[next - 1], result);
  }

  private void fill() {
    next = 0;
    for (count = 0; count < present.length && rows.hasNext(); count++) {
      InternalRow row = rows.next();
      present[count] = packer.pack(row, inputAddress + count * buffers.inputRowBytes());
      if (keep != null) {
        keptRows[count] = keep.apply(row).copy();
      }
    }
  }

  private void run() {
    long[] shape = buffers.inputInfo().getShape();
    shape[0] = count;
    ByteBuffer in = buffers.input().clear().limit((int) (count * buffers.inputRowBytes()));
    ByteBuffer out = buffers.output().clear().limit(count * 4 * buffers.width());
    try (OnnxTensor x = OnnxTensor.createTensor(ORT, in, shape, buffers.inputInfo().type);
        OnnxTensor y =
            OnnxTensor.createTensor(
                ORT, out, new long[] {count, buffers.width()}, OnnxJavaType.FLOAT)) {
      session.run(Map.of("in0", x), Map.of("out", y)).close();
    } catch (OrtException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Spark gives each task a core, so each run keeps to its calling thread. */
  private static OrtSession open(String model) {
    try (OrtSession.SessionOptions options = new OrtSession.SessionOptions()) {
      options.setIntraOpNumThreads(1);
      return ORT.createSession(model, options);
    } catch (OrtException e) {
      throw new IllegalStateException(e);
    }
  }

  private static Buffers allocate(OrtSession session, int batchSize) throws OrtException {
    TensorInfo input = (TensorInfo) session.getInputInfo().values().iterator().next().getInfo();
    TensorInfo output = (TensorInfo) session.getOutputInfo().values().iterator().next().getInfo();
    long rowBytes =
        Arrays.stream(input.getShape()).skip(1).reduce(input.type.size, (a, b) -> a * b);
    int width = (int) output.getShape()[1];
    return new Buffers(
        input, rowBytes, width, direct(batchSize * rowBytes), direct(4L * batchSize * width));
  }

  private static ByteBuffer direct(long bytes) {
    return ByteBuffer.allocateDirect((int) bytes).order(ByteOrder.nativeOrder());
  }

  private static UnsafeProjection projection(StructType schema, int kept) {
    return UnsafeProjection.create(new StructType(Arrays.copyOf(schema.fields(), kept)));
  }
}
