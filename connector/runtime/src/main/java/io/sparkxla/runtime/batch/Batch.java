package io.sparkxla.runtime.batch;

import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.memory.Raw;
import io.sparkxla.runtime.pjrt.PjrtException;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Rows of one shape on their way through the model. Fill the inputs, {@link #submit}, {@link
 * #await}, read the outputs, close. A batch that does not fit in memory runs in smaller parts.
 */
public final class Batch implements AutoCloseable {
  private final Session session;
  private final BatchShape shape;
  private final int capacity;
  private final Columns inputs;
  private final Columns outputs;
  private @Nullable Flight flight;
  private int rows;

  /** Has room for {@code wantedRows}, or for a full batch if that is fewer. */
  Batch(Session session, BatchShape shape, int wantedRows) {
    this(session, shape, wantedRows, 1);
  }

  /** Has room for {@code leastRows} even if another task has just lowered the batch size. */
  Batch(Session session, BatchShape shape, int wantedRows, int leastRows) {
    this.session = session;
    this.shape = shape;
    capacity = Math.max(leastRows, shape.ladder().sizeFor(wantedRows));
    inputs = new Columns(shape.inputs(), capacity, session.backend().memory());
    outputs = new Columns(shape.outputs(), capacity, session.backend().memory());
    session.track(this);
  }

  public int capacity() {
    return capacity;
  }

  /** Where the rows of a batched input go, one after the other, in the model's element type. */
  public long inputAddress(int input) {
    return inputs.address(input);
  }

  /** Uses dense rows where they lie. They must stay unchanged until {@link #await} returns. */
  public void lend(int input, long address, long bytes) {
    inputs.lend(input, address, bytes);
  }

  /** Starts the model on the first {@code count} rows. */
  public void submit(int count) {
    if (count < 1 || count > capacity || rows != 0) {
      throw new IllegalStateException(
          "Cannot submit %d rows in a batch of %d that has %d".formatted(count, capacity, rows));
    }
    rows = count;
    int size = shape.ladder().sizeFor(count);
    if (size >= count) { // or else another task has lowered the size, and it runs in parts
      Flight started = new Flight(session, shape, size);
      flight = started;
      attempt(started, () -> started.start(inputs, count));
    }
  }

  public void await() {
    Flight started = flight;
    if (started == null || !attempt(started, () -> land(started))) {
      runInParts();
    }
  }

  private boolean land(Flight started) {
    started.land(outputs, rows);
    return true;
  }

  /** Where the rows of an output lie, one after the other, until this batch is closed. */
  public long outputAddress(int output) {
    return outputs.address(output);
  }

  @Override
  public void close() {
    session.forget(this);
    Cleanup.closeAll(flight, outputs, inputs);
  }

  /** Runs a step of a flight. If memory runs out, abandons the flight and returns false. */
  private boolean attempt(Flight started, BooleanSupplier step) {
    try {
      if (step.getAsBoolean()) {
        return true;
      }
    } catch (PjrtException e) {
      if (!e.isOutOfMemory()) {
        throw e;
      }
      started.shrinkOrFail(e);
    }
    flight = null;
    Cleanup.closeAll(started, outputs);
    return false;
  }

  private void runInParts() {
    for (int done = 0; done < rows; ) {
      try (Batch part = new Batch(session, shape, rows - done)) {
        int count = Math.min(part.capacity, rows - done);
        for (int input : session.batchedInputs()) {
          long rowBytes = shape.inputs().get(input).bytes();
          part.lend(input, inputs.filled(input) + done * rowBytes, count * rowBytes);
        }
        part.submit(count);
        part.await();
        for (int output = 0; output < shape.outputs().size(); output++) {
          long rowBytes = shape.outputs().get(output).bytes();
          Raw.copy(
              part.outputAddress(output),
              outputAddress(output) + done * rowBytes,
              count * rowBytes);
        }
        done += count;
      }
    }
  }
}
