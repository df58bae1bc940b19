package io.sparkxla.spark.models;

import io.sparkxla.runtime.engine.Recent;
import io.sparkxla.spark.models.ModelCopies.Copy;
import io.sparkxla.stablehlo.container.WrongFiles;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Optional;
import org.apache.hadoop.fs.EtagSource;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/**
 * Gives a private copy of what a file holds now. A file seen before is not copied or hashed again
 * if its content is provably the same: by the store's own content tag where there is one, and
 * otherwise by comparing every byte. Size and time are never taken as proof.
 */
final class Snapshots {
  private static final int BLOCK_BYTES = 1 << 16;
  private static final Recent<Path, Seen> SEEN = new Recent<>(1024);

  private record Seen(Optional<String> tag, String hash) {}

  private Snapshots() {}

  static Copy take(FileSystem system, Path file, ModelCopies copies) throws IOException {
    FileStatus status = system.getFileStatus(file);
    if (status.isDirectory()) {
      throw WrongFiles.folder(file.toString());
    }
    Optional<String> tag = contentTag(system, status);
    Optional<Seen> seen = SEEN.get(file).filter(before -> before.tag().equals(tag));
    Optional<Copy> known = seen.flatMap(before -> copies.find(before.hash()));
    if (known.isPresent() && (tag.isPresent() || hasSameBytes(system, file, known.get()))) {
      return known.get();
    }
    Copy copy;
    try (InputStream content = system.open(file)) {
      copy = copies.add(content);
    }
    FileStatus after = system.getFileStatus(file);
    if (after.getModificationTime() != status.getModificationTime()
        || after.getLen() != status.getLen()
        || !contentTag(system, after).equals(tag)) {
      throw new IOException("it changed while it was being read");
    }
    SEEN.put(file, new Seen(tag, copy.hash()));
    return copy;
  }

  /** An object store's ETag, or the checksum that HDFS keeps of the blocks. */
  private static Optional<String> contentTag(FileSystem system, FileStatus status)
      throws IOException {
    if (status instanceof EtagSource source) {
      return Optional.ofNullable(source.getEtag()).filter(tag -> !tag.isEmpty());
    }
    return Optional.ofNullable(system.getFileChecksum(status.getPath()))
        .map(checksum -> Arrays.toString(checksum.getBytes()));
  }

  private static boolean hasSameBytes(FileSystem system, Path file, Copy copy) throws IOException {
    byte[] expected = new byte[BLOCK_BYTES];
    byte[] found = new byte[BLOCK_BYTES];
    try (InputStream before = Files.newInputStream(copy.path());
        InputStream now = system.open(file)) {
      int count;
      do {
        count = before.readNBytes(expected, 0, BLOCK_BYTES);
        if (!Arrays.equals(expected, 0, count, found, 0, now.readNBytes(found, 0, BLOCK_BYTES))) {
          return false;
        }
      } while (count > 0);
      return true;
    }
  }
}
