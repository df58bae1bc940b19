package io.sparkxla.runtime.batch;

import io.sparkxla.runtime.engine.Backend;
import io.sparkxla.runtime.engine.CallOptions;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ShapeException;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.rows.RowModel;
import java.util.List;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * How rows of one shape are batched on one backend.
 *
 * @param inputs the type of one row for a batched input, and of the whole tensor for a constant
 * @param outputs the type of one row of each output
 * @param provenSizes the batch sizes at which the rows have been shown to be independent
 */
record BatchShape(
    List<TensorType> inputs,
    List<TensorType> outputs,
    Footprint footprint,
    Ladder ladder,
    Set<Integer> provenSizes) {

  private static final int CPU_MAX_ROWS = 8192;
  private static final int GPU_MAX_ROWS = 16384;

  // A CPU is fastest while the largest value stays in cache. Large weights justify more rows,
  // because each batch reads them all.
  private static final long CPU_VALUE_BYTES = 4L << 20;
  private static final long CPU_MAX_VALUE_BYTES = 8L << 20;
  private static final long FREE_PADDING_BYTES = 32L << 10;

  private static final long GPU_VALUE_BYTES = 512L << 20;
  private static final long GPU_TRANSFER_BYTES = 24L << 20;

  /** Throws {@link ShapeException} if the export forbids these sizes. */
  static BatchShape of(RowModel rows, List<Shape> shapes, CallOptions options, Backend backend) {
    List<Shape> outputShapes = rows.outputRowShapes(shapes);
    List<TensorType> inputs = inputTypes(rows, shapes);
    List<TensorType> outputs =
        IntStream.range(0, outputShapes.size())
            .mapToObj(i -> new TensorType(rows.outputs().get(i).element(), outputShapes.get(i)))
            .toList();
    int few = nearestLegal(rows, shapes, 2);
    Footprint footprint =
        Footprint.of(
            rows.model().specialize(rows.tensorShapes(few, shapes), backend.platform()), few);
    if (options.batchSize().isPresent()) {
      int size = requireLegal(rows, shapes, options.batchSize().getAsInt());
      return new BatchShape(
          inputs, outputs, footprint, Ladder.fixed(size), ConcurrentHashMap.newKeySet());
    }
    long rowBytes = footprint.largestRowBytes();
    long wanted =
        backend.isGpu()
            ? Math.min(
                GPU_VALUE_BYTES / rowBytes, GPU_TRANSFER_BYTES / transfer(rows, inputs, outputs))
            : cpuValueBytes(rows.model().weightBytes()) / rowBytes;
    long limited = clamp(wanted, 1, backend.isGpu() ? GPU_MAX_ROWS : CPU_MAX_ROWS);
    int full = nearestLegal(rows, shapes, (int) Long.highestOneBit(limited));
    // A compile for a GPU takes seconds and a batch milliseconds, so every tail is padded.
    // Rows of variable size are the exception: most of their batches are tails.
    boolean oneSize = backend.isGpu() && !rows.hasVariableAxes();
    int smallest = oneSize ? full : (int) (FREE_PADDING_BYTES / rowBytes);
    Ladder ladder = new Ladder(full, smallest, size -> rows.batchSizeAtMost(size, shapes));
    return new BatchShape(inputs, outputs, footprint, ladder, ConcurrentHashMap.newKeySet());
  }

  static List<TensorType> inputTypes(RowModel rows, List<Shape> shapes) {
    return IntStream.range(0, shapes.size())
        .mapToObj(i -> new TensorType(rows.inputs().get(i).element(), shapes.get(i)))
        .toList();
  }

  List<Shape> rowShapes() {
    return inputs.stream().map(TensorType::shape).toList();
  }

  private static long cpuValueBytes(long weightBytes) {
    return clamp(weightBytes / 4, CPU_VALUE_BYTES, CPU_MAX_VALUE_BYTES);
  }

  /** The bytes that one row sends to the device and back. */
  private static long transfer(RowModel rows, List<TensorType> inputs, List<TensorType> outputs) {
    long up =
        IntStream.range(0, inputs.size())
            .filter(i -> rows.inputs().get(i).isBatched())
            .mapToLong(i -> inputs.get(i).bytes())
            .sum();
    return Math.max(1, up + outputs.stream().mapToLong(TensorType::bytes).sum());
  }

  private static int nearestLegal(RowModel rows, List<Shape> shapes, int size) {
    OptionalInt below = rows.batchSizeAtMost(size, shapes);
    return (below.isPresent() ? below : rows.batchSizeAtLeast(size, shapes))
        .orElseThrow(() -> new ShapeException("The export allows no batch of rows of " + shapes));
  }

  static int requireLegal(RowModel rows, List<Shape> shapes, int size) {
    long widest =
        Stream.concat(
                IntStream.range(0, shapes.size())
                    .filter(i -> rows.inputs().get(i).isBatched())
                    .mapToObj(shapes::get),
                rows.outputRowShapes(shapes).stream())
            .mapToLong(Shape::elements)
            .reduce(1, Math::max);
    if (size > Integer.MAX_VALUE / widest) {
      throw new ModelException(
          "batchSize %d is too large: a row has %d values, and a batch holds under 2^31. Leave the option out, and a size is chosen"
              .formatted(size, widest));
    }
    int nearest = nearestLegal(rows, shapes, size);
    if (nearest != size) {
      throw new ModelException(
          "The export does not allow batchSize %d. Use %d, or leave the option out"
              .formatted(size, nearest));
    }
    return size;
  }

  private static long clamp(long value, long low, long high) {
    return Math.max(low, Math.min(high, value));
  }
}
