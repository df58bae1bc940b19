package io.sparkxla.runtime.dlpack;

import io.sparkxla.runtime.Internal;
import org.jspecify.annotations.Nullable;

/** DLPack's {@code copy} argument. */
public enum CopyMode {
  /** Gives independent memory, which is complete when the call returns. */
  ALWAYS,
  /** Shares where it can, and otherwise copies and reports why. */
  IF_NEEDED,
  /** Shares, or throws {@link CopyRefusedException}. */
  NEVER;

  /**
   * Decides one handover.
   *
   * @param subject what is handed over, for the message
   * @param obstacle what prevents sharing, if anything
   * @return the reason to copy, or null to share
   */
  @Internal
  public @Nullable CopyReason decide(Object subject, @Nullable CopyReason obstacle) {
    if (this == NEVER && obstacle != null) {
      throw new CopyRefusedException(subject, obstacle);
    }
    return this == ALWAYS ? CopyReason.REQUESTED : obstacle;
  }
}
