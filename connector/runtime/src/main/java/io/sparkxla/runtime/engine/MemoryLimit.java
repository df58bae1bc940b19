package io.sparkxla.runtime.engine;

/**
 * How much of a device's memory models may use, in bytes. The shares of runs hold while no weights
 * are loaded, and shrink in proportion to what weights leave.
 *
 * @param total the bytes beyond which weights and a run are refused
 * @param perRun the bytes beyond which a batch is halved, where it can be
 * @param largeRun the bytes beyond which runs take turns
 * @param largeRunsTogether the bytes that those runs share
 * @param advice ends a refusal
 */
record MemoryLimit(long total, long perRun, long largeRun, long largeRunsTogether, String advice) {
  /** Classes, compiled code, threads and the plugin itself. */
  private static final long JVM_BYTES = 256L << 20;

  private static final int LEAST_FRACTION = 16;
  private static final long GPU_BYTES_IN_FLIGHT = 3L << 30;

  /**
   * What the JVM leaves of a machine or container once its heap is full. A heap may be allowed more
   * than there is, as it often is on a laptop, so a small part is always left for models.
   */
  static MemoryLimit cpu(long memory, long maxHeap, int slots) {
    long total = Math.max(memory - maxHeap - JVM_BYTES, memory / LEAST_FRACTION);
    String advice =
        ". The JVM's heap may take %,d of the %,d bytes of this machine or container. Raise spark.executor.memoryOverhead, or lower the heap's size"
            .formatted(maxHeap, memory);
    return new MemoryLimit(total, total / 2 / slots, total / 2 / slots, total / 2, advice);
  }

  /** A queued run holds its memory, and two or three of them already keep a GPU busy. */
  static MemoryLimit gpu(long memory, int slots) {
    long together = Math.min(memory / 2, GPU_BYTES_IN_FLIGHT);
    return new MemoryLimit(memory, memory / 4, together / 2 / slots, together, "");
  }
}
