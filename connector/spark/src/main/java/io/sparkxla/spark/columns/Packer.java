package io.sparkxla.spark.columns;

import io.sparkxla.stablehlo.ShapeException;
import io.sparkxla.stablehlo.ir.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToLongFunction;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.UserDefinedType$;
import org.jspecify.annotations.Nullable;

/**
 * Packs the rows of one chunk after another into tensors. Null and bad rows are left out; the
 * others queue up, and are taken from the front. Unless the packer is tolerant, the first bad row
 * is a {@link #failure}. One task's, and not thread-safe.
 */
public final class Packer {
  /** A bad row, by its index in the chunk, and what to throw if a query comes to need it. */
  public record Failure(int row, BadRowException error) {}

  private final TensorReader[] readers;
  private final int[] ordinals;
  private final RowStates states;
  private final Shape[] shapes;

  /** The queue is {@code rows[head..tail)}. */
  private int[] rows = new int[0];

  private int head;
  private int tail;

  /**
   * @param ordinals where each of the binding's arguments is found in a chunk
   * @param model the model's name, for messages
   */
  public Packer(Binding binding, int[] ordinals, String model, boolean tolerant) {
    this(
        binding.inputs(),
        binding.knownShapes(),
        ordinals,
        new RowStates(
            "Model '%s' cannot score a row (try_xla_predict would give null): ".formatted(model),
            tolerant));
  }

  Packer(List<InputBinding> inputs, Shape[] shapes, int[] ordinals, RowStates states) {
    this.readers =
        inputs.stream()
            .map(input -> input.form().newReader(input, states))
            .toArray(TensorReader[]::new);
    this.shapes = shapes;
    this.ordinals = ordinals;
    this.states = states;
  }

  /** Replaces the queue by the good rows of a chunk, which must stay valid while any is left. */
  public void load(Chunk chunk) {
    int size = chunk.size();
    states.reset(size);
    int leaf = 0;
    // All nulls come first: a null argument excuses what is wrong with the others.
    for (TensorReader reader : readers) {
      for (int i = 0; i < reader.columns.length; i++) {
        DataType stored = UserDefinedType$.MODULE$.sqlType(reader.input.leafTypes().get(i));
        reader.columns[i] = chunk.column(ordinals[leaf++], stored);
        skipNulls(reader.columns[i], size);
      }
    }
    for (TensorReader reader : readers) {
      reader.check(size);
    }
    if (rows.length < size) {
      rows = new int[size];
    }
    head = 0;
    tail = 0;
    for (int row = 0; row < size; row++) {
      if (!states.isSkipped(row)) {
        rows[tail++] = row;
      }
    }
  }

  private void skipNulls(Column column, int size) {
    for (int row = column.nextNull(0, size); row < size; row = column.nextNull(row + 1, size)) {
      states.skip(row);
    }
  }

  /** How many good rows are queued. */
  public int remaining() {
    return tail - head;
  }

  /** The chunk's index of the row at the front. */
  public int front() {
    return rows[head];
  }

  /** The first null or bad row from {@code from} on, or {@code to}. Not final for queued rows. */
  public int nextSkipped(int from, int to) {
    int row = from;
    while (row < to && !states.isSkipped(row)) {
      row++;
    }
    return row;
  }

  /** The shape that each model input has in the row at the front; a constant's is its whole. */
  public List<Shape> frontShapes() {
    for (TensorReader reader : readers) {
      shapes[reader.input.index()] = reader.shape(front());
    }
    return List.of(shapes);
  }

  /** Drops the row at the front as bad, because the model forbids its sizes. */
  public void rejectFront(ShapeException cause) {
    states.reject(front(), () -> describeFront() + ": " + cause.getMessage());
    head++;
  }

  private String describeFront() {
    return String.join(
        ", ",
        Arrays.stream(readers)
            .map(reader -> reader.input.describe() + " has shape " + reader.shape(front()))
            .toList());
  }

  /** Whether no value needs converting, so that every queued row is sure to be written. */
  public boolean isVerbatim() {
    return Arrays.stream(readers).allMatch(reader -> reader.input.isVerbatim());
  }

  /**
   * Where a model input's next {@code count} rows already lie as a tensor, or 0. Only if verbatim.
   */
  public long address(int input, int count) {
    for (TensorReader reader : readers) {
      if (reader.input.index() == input) {
        return reader.address(rows, head, head + count);
      }
    }
    return 0;
  }

  /**
   * Takes {@code count} rows of one shape from the queue and writes them end to end.
   *
   * @param addresses where each model input's rows go, or 0 to leave that input out
   * @return how many rows were written: fewer when some turn out to hold a value out of range
   */
  public int write(int count, IntToLongFunction addresses) {
    int from = head;
    int to = head + count;
    head = to;
    long badBefore = states.badRows();
    writeRows(from, to, addresses);
    if (states.badRows() == badBefore) {
      return count;
    }
    int good = from;
    for (int i = from; i < to; i++) {
      if (!states.isSkipped(rows[i])) {
        rows[good++] = rows[i];
      }
    }
    writeRows(from, good, addresses);
    return good - from;
  }

  private void writeRows(int from, int to, IntToLongFunction addresses) {
    for (int i = 0; from < to && i < readers.length; i++) {
      long address = addresses.applyAsLong(readers[i].input.index());
      if (address != 0) {
        readers[i].write(rows, from, to, address);
      }
    }
  }

  /** The chunk's first bad row, or null. Not final for queued rows. */
  public @Nullable Failure failure() {
    return states.failure();
  }

  public long badRows() {
    return states.badRows();
  }
}
