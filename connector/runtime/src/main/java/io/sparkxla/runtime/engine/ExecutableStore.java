package io.sparkxla.runtime.engine;

import io.sparkxla.runtime.plugin.CacheFolder;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.zip.CRC32C;

/**
 * Serialized executables on disk, each followed by its checksum. A cache that is damaged, full or
 * read-only costs compiles and nothing else.
 */
final class ExecutableStore {
  private static final System.Logger LOG = System.getLogger(ExecutableStore.class.getName());
  private static final String FOLDER = "executables";
  private static final long MAX_BYTES = 1L << 30;

  private final CacheFolder cache;
  private final String machine;

  /** {@code machine} holds all that machine code depends on, besides the program and options. */
  ExecutableStore(CacheFolder cache, String machine) {
    this.cache = cache;
    this.machine = machine;
  }

  String key(ByteBuffer bytecode, Map<String, Object> options) {
    return Sha256.of(machine + '\n' + new TreeMap<>(options) + '\n', bytecode);
  }

  Optional<ByteBuffer> read(String key) {
    try {
      Path file = cache.folder(FOLDER).path().resolve(key);
      byte[] content = Files.readAllBytes(file);
      int length = content.length - Integer.BYTES;
      if (length < 0 || ByteBuffer.wrap(content).getInt(length) != checksum(content, length)) {
        throw new IOException(file + " is damaged");
      }
      Files.setLastModifiedTime(file, FileTime.from(Instant.now()));
      return Optional.of(ByteBuffer.wrap(content, 0, length));
    } catch (NoSuchFileException e) {
      return Optional.empty();
    } catch (IOException | UncheckedIOException e) {
      LOG.log(
          Level.INFO,
          "Compiling again, since a stored executable is unusable: {0}",
          e.getMessage());
      return Optional.empty();
    }
  }

  void write(String key, byte[] executable) {
    int checksum = checksum(executable, executable.length);
    try {
      CacheFolder folder = cache.folder(FOLDER);
      folder.publish(
          key,
          file -> {
            try (OutputStream out = Files.newOutputStream(file)) {
              out.write(executable);
              out.write(ByteBuffer.allocate(Integer.BYTES).putInt(checksum).array());
            }
          });
      folder.trim(MAX_BYTES);
    } catch (UncheckedIOException e) {
      LOG.log(Level.INFO, "Cannot store an executable: {0}", e.getMessage());
    }
  }

  private static int checksum(byte[] content, int length) {
    CRC32C checksum = new CRC32C();
    checksum.update(content, 0, length);
    return (int) checksum.getValue();
  }
}
