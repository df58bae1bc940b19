package io.sparkxla.spark.models;

import io.sparkxla.runtime.engine.ModelFiles;
import io.sparkxla.runtime.engine.Sha256;
import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.plugin.CacheFolder;
import io.sparkxla.spark.models.ModelCopies.Copy;
import io.sparkxla.stablehlo.container.WrongFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/**
 * Private copies of local files for the life of one command, with no Spark on the class path. The
 * user's own are never mapped, since an export that rewrites them meanwhile would change results or
 * kill the process.
 */
public final class CommandCopies implements AutoCloseable {
  private final ProcessFolder folder;
  private final ModelCopies copies;

  public CommandCopies(CacheFolder cache) throws IOException {
    folder = ProcessFolder.create(cache.folder("commands"));
    copies = new ModelCopies(folder, Long.MAX_VALUE);
    Runtime.getRuntime().addShutdownHook(new Thread(() -> Cleanup.closeAll(this))); // on Ctrl-C
  }

  /** The copies last until this is closed. */
  public ModelFiles copy(Path model, Optional<Path> weights) throws IOException {
    if (Files.isDirectory(model)) {
      throw WrongFiles.folder(model.toString());
    }
    if (weights.filter(Files::isDirectory).isPresent()) {
      throw new IOException(weights.get() + " is a folder, but weights are one safetensors file");
    }
    Copy program = copy(model);
    if (weights.isEmpty()) {
      return new ModelFiles(program.hash(), program.path(), null);
    }
    Copy tensors = copy(weights.get());
    return new ModelFiles(
        Sha256.ofPair(program.hash(), tensors.hash()), program.path(), tensors.path());
  }

  private Copy copy(Path file) throws IOException {
    try (InputStream content = Files.newInputStream(file)) {
      return copies.add(content);
    }
  }

  @Override
  public void close() throws IOException {
    folder.delete();
  }
}
