package io.sparkxla.spark.exec;

import io.sparkxla.runtime.batch.Batch;
import io.sparkxla.runtime.memory.HostMemory;
import io.sparkxla.spark.columns.Packer;
import io.sparkxla.spark.columns.RowCopier;
import io.sparkxla.stablehlo.ir.Shape;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;

/** One batch of a model whose rows all have one shape. */
final class BatchWork implements Work {

  /**
   * What is the same for all batches of a task.
   *
   * @param inputs the inputs that come from columns
   * @param inputBytes the size of a row of each input
   * @param mayLend whether the model may read the input's own memory
   */
  record Layout(
      int[] inputs, long[] inputBytes, Shape[] outputShapes, long[] outputBytes, boolean mayLend) {}

  private final Batch batch;
  private final Layout layout;
  private final boolean[] lent;
  private final long[] inputs;
  private final long[] outputs;
  private boolean anyLent;
  private int size;

  BatchWork(Batch batch, Layout layout) {
    this.batch = batch;
    this.layout = layout;
    this.lent = new boolean[layout.inputBytes.length];
    this.inputs = new long[layout.inputBytes.length];
    this.outputs = new long[layout.outputBytes.length];
  }

  @Override
  public void fill(Packer packer) {
    if (layout.mayLend && size == 0 && packer.remaining() >= room()) {
      lend(packer);
    }
    while (room() > 0 && packer.remaining() > 0) {
      size += packer.write(Math.min(room(), packer.remaining()), this::nextAddress);
    }
  }

  /** Lends the inputs that are tensors already, unless a conversion might yet drop a row. */
  private void lend(Packer packer) {
    if (!packer.isVerbatim()) {
      return;
    }
    for (int input : layout.inputs) {
      long address = packer.address(input, room());
      if (address != 0 && address % HostMemory.ALIGNMENT == 0) {
        batch.lend(input, address, room() * layout.inputBytes[input]);
        lent[input] = true;
        anyLent = true;
      }
    }
  }

  private long nextAddress(int input) {
    if (lent[input]) {
      return 0;
    }
    inputs[input] = batch.inputAddress(input);
    return inputs[input] + size * layout.inputBytes[input];
  }

  /** Takes one more row, if the copier can write it. Only after {@link #fill} has left room. */
  boolean add(UnsafeRow row, RowCopier copier) {
    boolean copied = copier.copy(row, inputs, size);
    size += copied ? 1 : 0;
    return copied;
  }

  @Override
  public int room() {
    return batch.capacity() - size;
  }

  @Override
  public void start() {
    if (size > 0) {
      batch.submit(size);
    }
    if (anyLent) {
      batch.await();
    }
  }

  @Override
  public void await() {
    if (size > 0) {
      if (!anyLent) {
        batch.await();
      }
      for (int output = 0; output < outputs.length; output++) {
        outputs[output] = batch.outputAddress(output);
      }
    }
  }

  @Override
  public long address(int row, int output) {
    return outputs[output] + row * layout.outputBytes[output];
  }

  @Override
  public Shape shape(int row, int output) {
    return layout.outputShapes[output];
  }

  @Override
  public boolean hasOneShape() {
    return true;
  }

  @Override
  public void close() {
    batch.close();
  }
}
