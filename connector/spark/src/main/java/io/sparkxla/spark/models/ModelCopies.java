package io.sparkxla.spark.models;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;

import io.sparkxla.runtime.engine.Placement;
import io.sparkxla.runtime.engine.Sha256;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.ref.WeakReference;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.util.ShutdownHookManager;

/**
 * This process's private copies of model and weights files, named by content hash. A copy stays
 * while a plan or task can reach its {@link Copy}; the others go, oldest first, when the folder
 * outgrows its limits. Thread-safe. Only {@link #of} needs Spark.
 */
final class ModelCopies {
  private static final long MAX_BYTES = 8L << 30;
  private static final int MAX_FILES = 256;
  private static final Map<Optional<String>, ModelCopies> BY_CACHE_DIR = new HashMap<>();

  /** A file that is never rewritten, and not removed while this object is reachable. */
  record Copy(String hash, Path path) {}

  private record Stored(long bytes, WeakReference<Copy> inUse) {}

  private final ProcessFolder folder;
  private final long maxBytes;
  private final Map<String, Stored> stored = new LinkedHashMap<>(); // least recently used first

  ModelCopies(ProcessFolder folder, long maxBytes) {
    this.folder = folder;
    this.maxBytes = maxBytes;
  }

  static synchronized ModelCopies of(Placement placement) throws IOException {
    Optional<String> cacheDir = Optional.ofNullable(placement.settings().launch().cacheDir());
    ModelCopies copies = BY_CACHE_DIR.get(cacheDir);
    if (copies == null) {
      ProcessFolder folder = ProcessFolder.create(placement.cacheFolder().folder("models"));
      ShutdownHookManager.registerShutdownDeleteDir(folder.path().toFile());
      copies = new ModelCopies(folder, MAX_BYTES);
      BY_CACHE_DIR.put(cacheDir, copies);
    }
    return copies;
  }

  Path folder() {
    return folder.path();
  }

  synchronized Optional<Copy> find(String hash) {
    Stored entry = stored.get(hash);
    Path file = folder().resolve(hash);
    if (entry == null || !Files.exists(file)) {
      return Optional.empty();
    }
    return Optional.of(use(hash, entry.bytes()));
  }

  /** Reads the stream to its end. The hash is that of the bytes written, whatever the source. */
  Copy add(InputStream content) throws IOException {
    Path part = folder.newFile();
    try {
      return publish(part, write(content, part));
    } finally {
      Files.deleteIfExists(part);
    }
  }

  private static String write(InputStream content, Path file) throws IOException {
    try (OutputStream out = Files.newOutputStream(file)) {
      return Sha256.copy(content, (bytes, from, count) -> store(out, bytes, from, count, file));
    }
  }

  /** Tells a full cache from a source that cannot be read. */
  private static void store(OutputStream out, byte[] bytes, int from, int count, Path file)
      throws IOException {
    try {
      out.write(bytes, from, count);
    } catch (IOException e) {
      throw new IOException(
          "%s in the cache folder %s. Make room, or set spark.xla.cacheDir"
              .formatted(e.getMessage(), file.getParent()),
          e);
    }
  }

  private synchronized Copy publish(Path part, String hash) throws IOException {
    Optional<Copy> known = find(hash);
    if (known.isPresent()) {
      return known.get();
    }
    Copy copy = use(hash, Files.size(Files.move(part, folder().resolve(hash), ATOMIC_MOVE)));
    evictUnused();
    if (isOverLimit()) {
      System.gc(); // only a collection shows which plans have been dropped
      evictUnused();
    }
    return copy;
  }

  private Copy use(String hash, long bytes) {
    Stored before = stored.remove(hash);
    Copy live = before == null ? null : before.inUse().get();
    Copy copy = live == null ? new Copy(hash, folder().resolve(hash)) : live;
    stored.put(hash, new Stored(bytes, new WeakReference<>(copy)));
    return copy;
  }

  private void evictUnused() throws IOException {
    Iterator<Map.Entry<String, Stored>> oldestFirst = stored.entrySet().iterator();
    while (oldestFirst.hasNext() && isOverLimit()) {
      Map.Entry<String, Stored> entry = oldestFirst.next();
      if (entry.getValue().inUse().refersTo(null)) {
        Files.deleteIfExists(folder().resolve(entry.getKey()));
        oldestFirst.remove();
      }
    }
  }

  private boolean isOverLimit() {
    return stored.size() > MAX_FILES
        || stored.values().stream().mapToLong(Stored::bytes).sum() > maxBytes;
  }
}
