package io.sparkxla.spark.models;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.WRITE;

import io.sparkxla.runtime.plugin.CacheFolder;
import java.io.IOException;
import java.lang.System.Logger.Level;
import java.nio.channels.FileChannel;
import java.nio.channels.OverlappingFileLockException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;

/**
 * A folder of this process alone, so that no other process can evict a file in use. A process that
 * ends without deleting its folder leaves it unlocked, and the next one removes it. Needs no Spark.
 *
 * @param lock held, and so kept reachable, for the life of the process
 */
record ProcessFolder(CacheFolder parent, String name, FileChannel lock) {
  private static final System.Logger LOG = System.getLogger(ProcessFolder.class.getName());
  private static final String LOCK = "lock";

  static ProcessFolder create(CacheFolder parent) throws IOException {
    try (DirectoryStream<Path> others = Files.newDirectoryStream(parent.path())) {
      others.forEach(ProcessFolder::removeIfAbandoned);
    }
    String name = UUID.randomUUID().toString();
    Path folder = parent.folder(name).path();
    // Locked before it gets its name, so that nobody takes the new folder for an abandoned one.
    Path unnamed = folder.resolve(LOCK + ".part");
    FileChannel lock = FileChannel.open(unnamed, CREATE_NEW, WRITE);
    lock.lock();
    Files.move(unnamed, folder.resolve(LOCK));
    return new ProcessFolder(parent, name, lock);
  }

  Path path() {
    return parent.path().resolve(name);
  }

  /** A new private file. The folder is made again if the user has emptied the cache. */
  Path newFile() throws IOException {
    return Files.createTempFile(parent.folder(name).path(), "copy", ".part");
  }

  /** Idempotent. */
  void delete() throws IOException {
    try (lock) {
      if (Files.exists(path())) {
        remove(path());
      }
    }
  }

  /** The lock goes last, so that a folder which is left half removed is still seen as abandoned. */
  private static void remove(Path folder) throws IOException {
    try (DirectoryStream<Path> files =
        Files.newDirectoryStream(folder, file -> !file.endsWith(LOCK))) {
      for (Path file : files) {
        Files.deleteIfExists(file);
      }
    }
    Files.deleteIfExists(folder.resolve(LOCK));
    Files.deleteIfExists(folder);
  }

  private static void removeIfAbandoned(Path folder) {
    try (FileChannel lock = FileChannel.open(folder.resolve(LOCK), WRITE)) {
      if (lock.tryLock() != null) {
        remove(folder);
      }
    } catch (IOException | OverlappingFileLockException e) {
      LOG.log(Level.DEBUG, "Leaving " + folder + " to its owner", e);
    }
  }
}
