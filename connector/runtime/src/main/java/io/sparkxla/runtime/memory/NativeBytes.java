package io.sparkxla.runtime.memory;

import io.sparkxla.runtime.Internal;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Counts the host buffers, device buffers and DLPack tensors that are open in this process, so that
 * a leak shows. Memory that lies idle in a pool is not leased, and does not count.
 */
public final class NativeBytes {
  private static final AtomicLong BYTES = new AtomicLong();
  private static final AtomicLong HANDLES = new AtomicLong();

  private NativeBytes() {}

  /** The bytes that open handles own. Shared memory counts once, for its owner. */
  public static long leased() {
    return BYTES.get();
  }

  public static long handles() {
    return HANDLES.get();
  }

  /** Records a new handle that owns this many bytes. */
  @Internal
  public static void opened(long bytes) {
    BYTES.addAndGet(bytes);
    HANDLES.incrementAndGet();
  }

  @Internal
  public static void closed(long bytes) {
    BYTES.addAndGet(-bytes);
    HANDLES.decrementAndGet();
  }
}
