package io.sparkxla.runtime.engine;

import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.memory.Libc;
import io.sparkxla.runtime.memory.Raw;
import io.sparkxla.stablehlo.Model;
import io.sparkxla.stablehlo.weights.Safetensors;
import java.nio.MappedByteBuffer;
import java.nio.file.Path;
import java.util.List;

/**
 * A model, and the mapped file that its constants lie in. Closing unmaps the file, which a large
 * heap might otherwise never collect. Using the model after that ends the process.
 */
public final class MappedModel implements AutoCloseable {
  private final MappedByteBuffer file;
  private final Model model;

  /** Needs no plugin, and no native library. */
  public MappedModel(ModelFiles files, List<String> platforms) {
    MappedByteBuffer mapped = Model.map(files.model());
    file = mapped;
    model =
        Cleanup.closeOnFailure(
            () -> Raw.unmap(mapped),
            () -> {
              Model read = Model.read(mapped, platforms);
              Path weights = files.weights();
              return weights == null ? read : read.withWeights(Safetensors.open(weights));
            });
  }

  public Model model() {
    return model;
  }

  public long fileBytes() {
    return file.capacity();
  }

  /** Takes the file out of resident memory until it is next read. */
  void dropPages() {
    Libc.dropPages(file);
  }

  @Override
  public void close() {
    Raw.unmap(file);
  }
}
