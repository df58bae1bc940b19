package io.sparkxla.runtime.memory;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reuses the blocks of another memory, which spares each batch the page faults or the pinning of
 * fresh ones. It keeps a bounded number of idle bytes, and frees the longest idle first.
 */
public final class PooledMemory implements HostMemory, AutoCloseable {
  private static final long SMALLEST_BLOCK = 4096;
  private static final int MAX_IDLE_BLOCKS = 1024;

  private final HostMemory source;
  private final long maxIdleBytes;
  private final Deque<HostBuffer> idle = new ArrayDeque<>(); // most recently used first
  private long idleBytes;
  private boolean closed;

  public PooledMemory(HostMemory source, long maxIdleBytes) {
    this.source = source;
    this.maxIdleBytes = maxIdleBytes;
  }

  @Override
  public HostBuffer allocate(long bytes) {
    if (bytes < 0) {
      throw new IllegalArgumentException("Cannot allocate %d bytes".formatted(bytes));
    }
    long size = blockSize(bytes);
    HostBuffer reused = takeIdle(size);
    HostBuffer block = reused != null ? reused : newBlock(size);
    return new HostBuffer(block.address(), bytes, block.isPinned(), () -> free(giveBack(block)));
  }

  synchronized long idleBytes() {
    return idleBytes;
  }

  /** Frees the idle blocks. Buffers still leased stay valid, and are freed when they close. */
  @Override
  public void close() {
    List<HostBuffer> surplus;
    synchronized (this) {
      closed = true;
      surplus = takeSurplus();
    }
    free(surplus);
  }

  /** Rounds up to one of eight steps between powers of two, so that near sizes share blocks. */
  private static long blockSize(long bytes) {
    long step = Math.max(SMALLEST_BLOCK, Long.highestOneBit(bytes) / 8);
    return Math.max(SMALLEST_BLOCK, Math.addExact(bytes, step - 1) & -step);
  }

  private HostBuffer newBlock(long size) {
    HostBuffer block = source.allocate(size);
    NativeBytes.closed(size); // leases count, the blocks under them do not
    return block;
  }

  private static void free(List<HostBuffer> blocks) {
    blocks.forEach(block -> NativeBytes.opened(block.bytes()));
    Cleanup.closeAll(blocks);
  }

  private synchronized @Nullable HostBuffer takeIdle(long size) {
    for (Iterator<HostBuffer> blocks = idle.iterator(); blocks.hasNext(); ) {
      HostBuffer block = blocks.next();
      if (block.bytes() == size) {
        blocks.remove();
        idleBytes -= size;
        return block;
      }
    }
    return null;
  }

  /** Returns the blocks to free, which can be slow and so happens outside the lock. */
  private synchronized List<HostBuffer> giveBack(HostBuffer block) {
    if (block.bytes() > maxIdleBytes) {
      return List.of(block);
    }
    idle.addFirst(block);
    idleBytes += block.bytes();
    return takeSurplus();
  }

  private List<HostBuffer> takeSurplus() {
    List<HostBuffer> surplus = new ArrayList<>();
    while (idleBytes > (closed ? 0 : maxIdleBytes) || idle.size() > MAX_IDLE_BLOCKS) {
      HostBuffer oldest = idle.removeLast();
      idleBytes -= oldest.bytes();
      surplus.add(oldest);
    }
    return surplus;
  }
}
