package io.sparkxla.runtime.engine;

import io.sparkxla.stablehlo.ModelException;
import java.util.concurrent.CancellationException;
import java.util.concurrent.Semaphore;

/**
 * Keeps the models and runs of one backend within its memory. Linux grants more memory than it has
 * and then kills the process, so waiting for an allocation to fail is too late. Thread-safe.
 */
public final class MemoryBudget {
  private static final long PERMIT_BYTES = 1 << 20;

  private final String device;
  private final MemoryLimit limit;
  private final int permits;
  private final Semaphore largeRuns;
  private long weightBytes;

  MemoryBudget(String device, MemoryLimit limit) {
    this.device = device;
    this.limit = limit;
    this.permits = permitsFor(limit.largeRunsTogether(), Integer.MAX_VALUE);
    this.largeRuns = new Semaphore(permits, /* fair= */ true);
  }

  public long totalBytes() {
    return limit.total();
  }

  /** Whether this many bytes fit in the memory at all. A double, since sizes can overflow. */
  public boolean holds(double bytes) {
    return bytes <= (double) limit.total();
  }

  /** The error for something that {@link #holds} does not allow. */
  public ModelException refusal(String what, double bytes) {
    return refusal(what, "it needs %,.0f bytes".formatted(bytes));
  }

  /** Whether a run needs more than one task's share, so that a smaller batch should be tried. */
  public boolean exceedsShare(long runBytes) {
    return weighed(runBytes) > (double) limit.perRun();
  }

  /** Whether a run fits beside all weights, if need be once the idle models are unloaded. */
  boolean makeRoomForRun(long runBytes) {
    if (!holdsBesideWeights(runBytes)) {
      LoadedModel.unloadIdle();
    }
    return holdsBesideWeights(runBytes);
  }

  /** The error for a run that {@link #makeRoomForRun} does not allow. */
  synchronized ModelException runRefusal(String what, long runBytes) {
    return refusal(
        what, "it needs %,d bytes beside %,d of weights".formatted(runBytes, weightBytes));
  }

  /**
   * Counts weights that are about to be loaded, or refuses them. Idle models stay only while the
   * weights leave half of the memory to runs.
   */
  void reserveWeights(long bytes) {
    if (bytes > 0 && !holdsBesideWeights(bytes + limit.total() / 2)) {
      LoadedModel.unloadIdle();
    }
    synchronized (this) {
      if (!holdsBesideWeights(bytes)) {
        throw refusal("The model, beside those that other queries are using,", (double) bytes);
      }
      weightBytes += bytes;
    }
  }

  synchronized void releaseWeights(long bytes) {
    weightBytes -= bytes;
  }

  /** Whether a run needs more than every task could have at once. */
  boolean isLarge(long runBytes) {
    return weighed(runBytes) > (double) limit.largeRun();
  }

  /** Large runs wait their turn for their share of the memory. The step must finish its run. */
  void inTurn(long runBytes, Runnable step) {
    int share = permitsFor((long) weighed(runBytes), permits);
    try {
      largeRuns.acquire(share);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new CancellationException("Interrupted while waiting for memory");
    }
    try {
      step.run();
    } finally {
      largeRuns.release(share);
    }
  }

  private ModelException refusal(String what, String need) {
    return new ModelException(
        "%s cannot fit in the memory of %s: %s, and the limit is %,d%s"
            .formatted(what, device, need, limit.total(), limit.advice()));
  }

  private synchronized boolean holdsBesideWeights(long bytes) {
    return bytes <= limit.total() - weightBytes;
  }

  /** The bytes that are the same part of the whole memory as these are of what weights leave. */
  private synchronized double weighed(long runBytes) {
    return (double) runBytes * limit.total() / Math.max(1, limit.total() - weightBytes);
  }

  private static int permitsFor(long bytes, int most) {
    return (int) Math.min(most, bytes / PERMIT_BYTES + 1);
  }
}
