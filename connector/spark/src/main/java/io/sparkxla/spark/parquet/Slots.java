package io.sparkxla.spark.parquet;

import io.sparkxla.runtime.memory.HostMemory;
import org.apache.spark.unsafe.Platform;

/**
 * The native memory in which a batch's values lie side by side. A page can be decompressed right
 * behind them, and then the next batch starts where that page's unread values lie.
 */
final class Slots implements AutoCloseable {
  private final Block block = new Block();

  /** Where the batch starts in the block, and whether that is in the middle of a page. */
  private long start;

  private boolean inPage;

  long address() {
    return block.address() + start;
  }

  void startAfresh() {
    start = 0;
    inPage = false;
  }

  void startAt(long address) {
    start = address - block.address();
    inPage = true;
  }

  /** Makes room for this many bytes of values in all, and returns the address. */
  long reserve(long bytes) {
    return block.reserve(start + bytes) + start;
  }

  /**
   * Returns the address that follows the {@code filled} bytes, with memory for so many bytes before
   * and after it. The batch may move.
   */
  long reserveAround(long filled, long before, long after) {
    long least = (Math.max(0, before - filled) + HostMemory.ALIGNMENT - 1) & -HostMemory.ALIGNMENT;
    if (inPage || start < least) {
      long base = block.reserve(least + filled);
      Platform.copyMemory(null, base + start, null, base + least, filled);
      start = least;
      inPage = false;
    }
    return reserve(filled + after) + filled;
  }

  @Override
  public void close() {
    block.close();
  }
}
