package io.sparkxla.runtime.batch;

import io.sparkxla.runtime.engine.Backend;
import io.sparkxla.runtime.engine.CompiledShape;
import io.sparkxla.runtime.engine.Lease;
import io.sparkxla.runtime.engine.Run;
import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.pjrt.PjrtException;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ir.Shape;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One attempt to run a batch at one size. */
final class Flight implements AutoCloseable {
  private static final System.Logger LOG = System.getLogger(Flight.class.getName());

  private final Session session;
  private final Counters counters;
  private final BatchShape shape;
  private final int size;
  private @Nullable Lease<CompiledShape> compiled;
  private @Nullable Run run;

  Flight(Session session, BatchShape shape, int size) {
    this.session = session;
    this.counters = session.counters();
    this.shape = shape;
    this.size = size;
  }

  /** Returns false, having lowered the batch size, if the compiler's figures are too large. */
  boolean start(Columns inputs, int rows) {
    List<Shape> tensors = session.rows().tensorShapes(size, shape.rowShapes());
    compiled = session.compiled(shape, size, tensors);
    CompiledShape program = compiled.get();
    Backend backend = session.backend();
    if (backend.budget().exceedsShare(program.runBytes()) && shape.ladder().shrinkBelow(size)) {
      return false;
    }
    if (!program.fits(backend)) {
      throw program.doesNotFit(backend, describe());
    }
    run = session.newRun(program);
    long start = System.nanoTime();
    for (int input : program.inputs()) {
      if (session.rows().inputs().get(input).isBatched()) {
        run.add(inputs.toTensor(input, rows, size, tensors.get(input), !backend.isGpu()));
      } else {
        run.add(session.constant(input));
      }
    }
    long handedOver = System.nanoTime();
    run.start();
    counters.transferNanos += handedOver - start;
    counters.runNanos += System.nanoTime() - handedOver;
    return true;
  }

  /** Follows a start that returned true. */
  void land(Columns outputs, int rows) {
    Run run = Objects.requireNonNull(this.run);
    long start = System.nanoTime();
    for (int output = 0; output < run.outputCount(); output++) {
      outputs.adopt(output, run.take(output));
    }
    counters.runNanos += System.nanoTime() - start;
    counters.rows += rows;
    counters.batches++;
    counters.paddingRows += size - rows;
    counters.bytesShared += run.bytesShared();
    counters.bytesCopied += run.bytesCopied();
    close();
  }

  /** Lowers the batch size for every task of the process, or says that nothing smaller can run. */
  void shrinkOrFail(PjrtException outOfMemory) {
    if (!shape.ladder().shrinkBelow(size)) {
      throw new ModelException(
          "%s cannot fit in the memory that is free on %s: %s"
              .formatted(describe(), session.backend(), outOfMemory.reason()),
          outOfMemory);
    }
    LOG.log(
        Level.WARNING,
        "{0} ran out of memory on {1}. Batches now have at most {2} rows",
        describe(),
        session.backend(),
        shape.ladder().full());
  }

  @Override
  public void close() {
    Cleanup.closeAll(run, compiled);
  }

  private String describe() {
    return session.describe(size, shape.rowShapes());
  }
}
