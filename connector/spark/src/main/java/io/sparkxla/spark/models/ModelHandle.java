package io.sparkxla.spark.models;

import io.sparkxla.runtime.engine.ModelFiles;
import io.sparkxla.runtime.engine.Placement;
import io.sparkxla.runtime.engine.Sha256;
import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import org.jspecify.annotations.Nullable;

/** A model and its weights, as they were when a query was analyzed. Equal by content. */
public final class ModelHandle implements Serializable {
  private static final long serialVersionUID = 1L;

  private final String name;
  private final PinnedFile model;
  private final @Nullable PinnedFile weights;
  private final String hash;

  ModelHandle(String name, PinnedFile model, @Nullable PinnedFile weights) {
    this.name = name;
    this.model = model;
    this.weights = weights;
    this.hash = weights == null ? model.hash() : Sha256.ofPair(model.hash(), weights.hash());
  }

  /** The model's file name, for plans and messages. */
  public String name() {
    return name;
  }

  /**
   * This process's private copies, fetched on first use. They last while this handle is reachable.
   */
  public ModelFiles files(Placement placement) {
    try {
      ModelCopies copies = ModelCopies.of(placement);
      return new ModelFiles(
          hash, model.localCopy(copies), weights == null ? null : weights.localCopy(copies));
    } catch (IOException e) {
      throw new UncheckedIOException(
          "Cannot fetch model %s into the cache folder: %s".formatted(name, e.getMessage()), e);
    }
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof ModelHandle handle && hash.equals(handle.hash);
  }

  @Override
  public int hashCode() {
    return hash.hashCode();
  }

  @Override
  public String toString() {
    return name + "@" + hash.substring(0, 8);
  }
}
