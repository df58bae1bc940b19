package io.sparkxla.spark.models;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparkxla.runtime.plugin.CacheFolder;
import io.sparkxla.spark.models.ModelCopies.Copy;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Optional;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.EtagSource;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ModelCopiesTest {
  @TempDir private Path folder;
  private ModelCopies copies;

  @BeforeEach
  void createCopies() throws IOException {
    copies = new ModelCopies(ProcessFolder.create(CacheFolder.at(folder.resolve("cache"))), 10);
  }

  @Test
  void aCopyIsNamedByItsSha256() throws IOException {
    Copy copy = add("abc");

    assertThat(copy.hash())
        .isEqualTo("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    assertThat(copy.path()).hasContent("abc");
    assertThat(add("abc")).isSameAs(copy);
  }

  @Test
  void copiesThatNothingUsesGoWhenTheFolderIsFull() throws IOException {
    Copy held = add("held");
    for (int i = 0; i < 5; i++) {
      add("old" + i);
    }
    Copy newest = add("last");

    assertThat(copies.folder().toFile().list())
        .containsExactlyInAnyOrder("lock", held.hash(), newest.hash());
  }

  @Test
  void theFolderOfAKilledProcessIsRemoved() throws IOException {
    Copy live = add("live");
    ProcessFolder killed = ProcessFolder.create(CacheFolder.at(folder.resolve("cache")));
    killed.lock().close();

    ProcessFolder.create(CacheFolder.at(folder.resolve("cache")));

    assertThat(killed.path()).doesNotExist();
    assertThat(live.path()).exists();
  }

  @Test
  void aCommandLeavesNoCopyBehind() throws IOException {
    Path model = Files.writeString(folder.resolve("model"), "abc");
    CacheFolder cache = CacheFolder.at(folder.resolve("cache"));

    try (CommandCopies command = new CommandCopies(cache)) {
      Path copy = command.copy(model, Optional.empty()).model();
      Files.writeString(model, "new");
      assertThat(copy).hasContent("abc");
    }

    assertThat(cache.folder("commands").path()).isEmptyDirectory();
  }

  @Test
  void anEmptiedCacheFillsAgain() throws IOException {
    Copy first = add("abc");
    org.apache.spark.util.Utils.deleteRecursively(folder.resolve("cache").toFile());

    assertThat(copies.find(first.hash())).isEmpty();
    assertThat(add("abc").path()).hasContent("abc");
  }

  @Test
  void newContentIsSeenDespiteTheSameSizeAndTime() throws IOException {
    Path file = Files.writeString(folder.resolve("model"), "one");
    FileTime written = Files.getLastModifiedTime(file);
    Copy before = snapshot(new RawLocalFileSystem(), file);

    Files.setLastModifiedTime(Files.writeString(file, "two"), written);

    assertThat(snapshot(new RawLocalFileSystem(), file).path()).hasContent("two");
    assertThat(before.path()).hasContent("one");
    assertThat(snapshot(new RawLocalFileSystem(), Files.writeString(file, "two+")).path())
        .hasContent("two+");
  }

  @Test
  void aFileWithTheSameEtagIsNotReadAgain() throws IOException {
    Path file = Files.writeString(folder.resolve("model"), "one");
    ObjectStore store = new ObjectStore();

    assertThat(snapshot(store, file)).isSameAs(snapshot(store, file));
    assertThat(store.reads).isEqualTo(1);
    assertThat(snapshot(store, Files.writeString(file, "two")).path()).hasContent("two");
  }

  @Test
  void aFileThatChangesDuringTheCopyIsRefused() throws IOException {
    Path file = Files.writeString(folder.resolve("model"), "half");
    ObjectStore store = new ObjectStore();
    store.nextContent = "half and half";

    assertThatThrownBy(() -> snapshot(store, file))
        .hasMessage("it changed while it was being read");
  }

  private Copy add(String content) throws IOException {
    return copies.add(new ByteArrayInputStream(content.getBytes(UTF_8)));
  }

  private Copy snapshot(RawLocalFileSystem system, Path file) throws IOException {
    system.initialize(URI.create("file:///"), new Configuration(false));
    return Snapshots.take(system, new org.apache.hadoop.fs.Path(file.toUri()), copies);
  }

  /** Local files whose ETag is their text. */
  private static final class ObjectStore extends RawLocalFileSystem {
    int reads;
    @Nullable String nextContent;

    @Override
    public FSDataInputStream open(org.apache.hadoop.fs.Path file, int buffer) throws IOException {
      reads++;
      if (nextContent != null) {
        Files.writeString(pathToFile(file).toPath(), nextContent);
      }
      return super.open(file, buffer);
    }

    @Override
    public FileStatus getFileStatus(org.apache.hadoop.fs.Path file) throws IOException {
      return new Tagged(file, Files.readString(pathToFile(file).toPath()));
    }
  }

  private static final class Tagged extends FileStatus implements EtagSource {
    private static final long serialVersionUID = 1L;
    private final String tag;

    Tagged(org.apache.hadoop.fs.Path file, String tag) {
      super(0, false, 1, 0, 0, file);
      this.tag = tag;
    }

    @Override
    public String getEtag() {
      return tag;
    }
  }
}
