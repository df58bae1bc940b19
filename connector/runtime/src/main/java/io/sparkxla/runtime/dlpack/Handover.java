package io.sparkxla.runtime.dlpack;

import io.sparkxla.runtime.Internal;
import io.sparkxla.runtime.memory.Cleanup;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The result of a conversion, and whether it shares the source's memory. Closing it closes the
 * value, so close either one.
 *
 * @param copyReason empty if nothing was copied
 */
public record Handover<T extends AutoCloseable>(T value, Optional<CopyReason> copyReason)
    implements AutoCloseable {

  @Internal
  public Handover {}

  @Internal
  public static <T extends AutoCloseable> Handover<T> of(T value, @Nullable CopyReason reason) {
    return new Handover<>(value, Optional.ofNullable(reason));
  }

  public boolean isShared() {
    return copyReason.isEmpty();
  }

  @Override
  public void close() {
    Cleanup.closeAll(value);
  }

  @Override
  public String toString() {
    return copyReason.map(reason -> "copied, because " + reason.description()).orElse("shared");
  }
}
