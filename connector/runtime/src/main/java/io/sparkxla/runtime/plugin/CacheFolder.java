package io.sparkxla.runtime.plugin;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * A folder that only this user can write, shared by the user's processes on one machine. It holds
 * machine code and mapped files, so a file in it appears whole or not at all, and is replaced but
 * never rewritten. Thread-safe. Failures are {@link UncheckedIOException}s.
 */
public final class CacheFolder {
  private static final System.Logger LOG = System.getLogger(CacheFolder.class.getName());

  /** Room for the plugin and a model or two. */
  private static final long AMPLE_BYTES = 1L << 30;

  /** Fills a file that exists and is empty. Throwing discards the file. */
  @FunctionalInterface
  public interface Writer {
    void write(Path file) throws IOException;
  }

  /** Tells whether an existing file holds what it should. */
  @FunctionalInterface
  interface Check {
    boolean isIntact(Path file) throws IOException;
  }

  private final Path path;

  private CacheFolder(Path path) {
    this.path = path;
  }

  /** Opens or creates this folder, and refuses it if another user could change or swap it. */
  public static CacheFolder at(Path folder) {
    return open(folder, /* checkParents= */ true);
  }

  /**
   * The user's cache folder, or one under {@code localDirectory} where that cannot be used or is
   * nearly full.
   *
   * @param localDirectory the scratch space that the process was given. Its parents are trusted,
   *     since Spark loads the application's jars from there too
   */
  public static CacheFolder forUser(Path localDirectory) {
    try {
      return requireRoom(at(userCacheHome().resolve("spark-xla")), localDirectory);
    } catch (UncheckedIOException e) {
      String user = System.getProperty("user.name").replaceAll("[^\\w.-]", "_");
      Path fallback = localDirectory.resolve("spark-xla-" + user);
      LOG.log(Level.INFO, "Caching in {0} instead. {1}", fallback, e.getMessage());
      return open(fallback, /* checkParents= */ false);
    }
  }

  /** The user's cache folder, or one under the temporary folder where that cannot be used. */
  public static CacheFolder forUser() {
    return forUser(Path.of(System.getProperty("java.io.tmpdir")));
  }

  public Path path() {
    return path;
  }

  /** Opens or creates a folder inside this one. */
  public CacheFolder folder(String name) {
    return open(path.resolve(name), /* checkParents= */ false);
  }

  /** Writes a file, replacing any of that name. Whoever has the old one open keeps its contents. */
  public Path publish(String name, Writer writer) {
    Path file = path.resolve(name);
    try {
      return replace(file, Files.createTempFile(path, name, ".part"), writer);
    } catch (IOException e) {
      throw cannotWrite(file, e);
    }
  }

  /**
   * Returns the file of this name, writing it first unless it is there and intact. Of the threads
   * and processes that ask together, one writes and the others wait.
   */
  Path getOrPublish(String name, Check check, Writer writer) {
    Path file = path.resolve(name);
    try {
      return isUsable(file, check) ? file : publishOnce(file, check, writer);
    } catch (IOException e) {
      throw cannotWrite(file, e);
    }
  }

  /**
   * Deletes the least recently modified files until the rest fit. Files being written, locks and
   * folders stay. A process that has a deleted file open or mapped keeps its contents.
   */
  public void trim(long maxBytes) {
    record Entry(File file, long modified, long bytes) {}
    // java.io.File reads a file that another process has just deleted as empty, without throwing.
    List<Entry> newestFirst =
        Stream.ofNullable(path.toFile().listFiles(CacheFolder::isPublished))
            .flatMap(Stream::of)
            .map(file -> new Entry(file, file.lastModified(), file.length()))
            .sorted(Comparator.comparingLong(Entry::modified).reversed())
            .toList();
    long total = 0;
    for (Entry entry : newestFirst) {
      total += entry.bytes();
      if (total > maxBytes) {
        entry.file().delete();
      }
    }
  }

  private static boolean isPublished(File file) {
    return file.isFile() && !file.getName().endsWith(".part") && !file.getName().endsWith(".lock");
  }

  private static Path publishOnce(Path file, Check check, Writer writer) throws IOException {
    // A JVM may hold one lock per file. An interned name is shared even across class loaders.
    String lockFile = (file + ".lock").intern();
    synchronized (lockFile) {
      try (FileChannel lock = FileChannel.open(Path.of(lockFile), CREATE, WRITE)) {
        lock.lock();
        if (isUsable(file, check)) {
          return file;
        }
        Path part = Path.of(file + ".part");
        Files.deleteIfExists(part); // left by a process that was killed
        return replace(file, PrivateFiles.createFile(part), writer);
      }
    }
  }

  private static boolean isUsable(Path file, Check check) throws IOException {
    return PrivateFiles.isPrivateFile(file) && check.isIntact(file);
  }

  private static Path replace(Path file, Path part, Writer writer) throws IOException {
    try {
      writer.write(part);
      PrivateFiles.makePrivate(part);
      return Files.move(part, file, ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(part);
    }
  }

  private static CacheFolder open(Path folder, boolean checkParents) {
    try {
      return new CacheFolder(PrivateFiles.openFolder(folder, checkParents));
    } catch (IOException e) {
      throw new UncheckedIOException(
          "Cannot use %s as the cache folder: %s. Set spark.xla.cacheDir to a folder that only this user can write"
              .formatted(folder, e),
          e);
    }
  }

  private static CacheFolder requireRoom(CacheFolder folder, Path alternative) {
    long free = folder.path.toFile().getUsableSpace();
    if (free < AMPLE_BYTES && free < alternative.toFile().getUsableSpace()) {
      throw new UncheckedIOException(
          "%s has only %,d bytes free".formatted(folder.path, free), new IOException("full"));
    }
    return folder;
  }

  private static Path userCacheHome() {
    Path configured = Path.of(System.getenv().getOrDefault("XDG_CACHE_HOME", ""));
    if (configured.isAbsolute()) {
      return configured;
    }
    Path home = Path.of(System.getProperty("user.home"));
    if (!home.isAbsolute() || !Files.isDirectory(home)) {
      throw new UncheckedIOException(
          "This user has no home folder", new IOException(home.toString()));
    }
    return home.resolve(".cache");
  }

  private static UncheckedIOException cannotWrite(Path file, IOException cause) {
    return new UncheckedIOException("Cannot write %s: %s".formatted(file, cause), cause);
  }
}
