package io.sparkxla.runtime.batch;

import io.sparkxla.runtime.dlpack.CopyMode;
import io.sparkxla.runtime.engine.Backend;
import io.sparkxla.runtime.engine.CallOptions;
import io.sparkxla.runtime.engine.CompiledShape;
import io.sparkxla.runtime.engine.Lease;
import io.sparkxla.runtime.engine.LoadedModel;
import io.sparkxla.runtime.engine.Run;
import io.sparkxla.runtime.engine.Seat;
import io.sparkxla.runtime.engine.Tensor;
import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.rows.RowModel;
import io.sparkxla.stablehlo.rows.RowVerdict;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** What the batches and windows of one {@link Scorer} share: the model, a device and the call. */
final class Session implements AutoCloseable {
  private static final int GPU_DEPTH = 2;

  private final Lease<LoadedModel> loaded;
  private final CallOptions options;
  private final Map<Integer, Tensor> constants;
  private final CopyMode copy;
  private final RowModel rows;
  private final int[] batchedInputs;
  private final Lease<Seat> seat;
  private final Counters counters = new Counters();
  private final Set<AutoCloseable> open = new LinkedHashSet<>();

  Session(
      Lease<LoadedModel> loaded,
      CallOptions options,
      Map<Integer, Tensor> constants,
      CopyMode copy) {
    LoadedModel model = loaded.get();
    boolean whole = options.wholeTensorRows();
    this.loaded = loaded;
    this.options = options;
    this.constants = constants;
    this.copy = copy;
    rows = model.memo(RowModel.class, whole, () -> RowModel.of(model.model(), whole));
    batchedInputs =
        IntStream.range(0, rows.inputs().size())
            .filter(i -> rows.inputs().get(i).isBatched())
            .toArray();
    seat = model.backend().takeSeat();
  }

  RowModel rows() {
    return rows;
  }

  CallOptions options() {
    return options;
  }

  Backend backend() {
    return loaded.get().backend();
  }

  Counters counters() {
    return counters;
  }

  int[] batchedInputs() {
    return batchedInputs;
  }

  int depth() {
    return backend().isGpu() ? GPU_DEPTH : 1;
  }

  Tensor constant(int input) {
    return Objects.requireNonNull(constants.get(input), () -> "No constant for input " + input);
  }

  List<Shape> withConstantShapes(List<Shape> rowShapes) {
    List<Shape> shapes = new ArrayList<>(rowShapes);
    constants.forEach((input, tensor) -> shapes.set(input, tensor.type().shape()));
    return shapes;
  }

  /** State that every task of the process shares for this model, options and constants. */
  <T> T shared(Class<T> type, Supplier<T> maker) {
    Map<Integer, Object> digests =
        new HashMap<>(); // the memo outlives the query; constants must not
    constants.forEach(
        (input, tensor) ->
            digests.put(input, List.of(tensor.type(), UUID.nameUUIDFromBytes(tensor.data()))));
    return loaded.get().memo(type, List.of(options, digests), maker);
  }

  BatchShape shape(List<Shape> rowShapes) {
    return loaded
        .get()
        .memo(
            BatchShape.class,
            List.of(options, rowShapes),
            () -> requireRoom(BatchShape.of(rows, rowShapes, options, backend())));
  }

  /** Refuses this many rows before memory is taken for their inputs and results. */
  void requireRoom(int size, List<Shape> inputs, List<Shape> outputs) {
    double rowBytes = 0;
    for (int input : batchedInputs) {
      rowBytes +=
          (double) inputs.get(input).elements() * rows.inputs().get(input).element().bytes();
    }
    for (int i = 0; i < outputs.size(); i++) {
      rowBytes += (double) outputs.get(i).elements() * rows.outputs().get(i).element().bytes();
    }
    if (!backend().budget().holds(size * rowBytes)) {
      throw backend().budget().refusal(describe(size, inputs), size * rowBytes);
    }
  }

  String describe(int size, List<Shape> inputs) {
    List<TensorType> types = BatchShape.inputTypes(rows, inputs);
    return (size == 1 ? "One row" : "A batch of " + size + " rows") + " of " + types;
  }

  Lease<CompiledShape> compiled(BatchShape shape, int size, List<Shape> tensors) {
    long start = System.nanoTime();
    requireIndependentRows(shape, size);
    Lease<CompiledShape> compiled =
        loaded.get().compiled(tensors, options.precision(), () -> counters.compiles++);
    counters.compileNanos += System.nanoTime() - start;
    return compiled;
  }

  Run newRun(CompiledShape program) {
    long start = System.nanoTime();
    Run run = new Run(backend(), seat.get(), program, copy); // may load the program for a lane
    counters.compileNanos += System.nanoTime() - start;
    return run;
  }

  /** Makes {@link #close} close {@code owned}, unless it is forgotten first. */
  void track(AutoCloseable owned) {
    open.add(owned);
  }

  void forget(AutoCloseable owned) {
    open.remove(owned);
  }

  @Override
  public void close() {
    List<AutoCloseable> owned = new ArrayList<>(open);
    owned.addAll(List.of(seat, loaded));
    Cleanup.closeAll(owned);
  }

  private BatchShape requireRoom(BatchShape shape) {
    List<Shape> inputs = shape.rowShapes();
    int fewest =
        options.batchSize().orElseGet(() -> rows.batchSizeAtLeast(1, inputs).orElseThrow());
    requireRoom(fewest, inputs, rows.outputRowShapes(inputs));
    return shape;
  }

  /** Analysis tried a few sizes. This proves the one that is about to run. */
  private void requireIndependentRows(BatchShape shape, int size) {
    if (!options.assumeIndependentRows() && !shape.provenSizes().contains(size)) {
      RowVerdict verdict = rows.verdict(size, shape.rowShapes(), backend().platform());
      if (!verdict.independent()) {
        throw new ModelException(verdict.message());
      }
      shape.provenSizes().add(size);
    }
  }
}
