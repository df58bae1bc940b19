package io.sparkxla.runtime.memory;

import io.sparkxla.runtime.Internal;
import java.util.concurrent.atomic.AtomicBoolean;

/** Owns one range of host memory. Any thread may close it; closing again does nothing. */
public final class HostBuffer implements AutoCloseable {
  private final long address;
  private final long bytes;
  private final boolean pinned;
  private final Runnable free;
  private final AtomicBoolean closed = new AtomicBoolean();

  /**
   * For implementations of {@link HostMemory}.
   *
   * @param pinned whether CUDA has page-locked the range, which makes it DLPack's CUDA-host device
   * @param free runs once, on close
   */
  @Internal
  public HostBuffer(long address, long bytes, boolean pinned, Runnable free) {
    this.address = address;
    this.bytes = bytes;
    this.pinned = pinned;
    this.free = free;
    NativeBytes.opened(bytes);
  }

  public long address() {
    if (closed.get()) {
      throw new IllegalStateException("The host buffer is closed");
    }
    return address;
  }

  public long bytes() {
    return bytes;
  }

  public boolean isPinned() {
    return pinned;
  }

  @Override
  public void close() {
    if (closed.compareAndSet(false, true)) {
      NativeBytes.closed(bytes);
      free.run();
    }
  }
}
