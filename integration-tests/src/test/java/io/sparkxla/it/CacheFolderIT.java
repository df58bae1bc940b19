package io.sparkxla.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/**
 * A default cache folder that cannot be used is replaced, and one that the user named is refused.
 * Modes do not bind root, so read-only and full folders are mounts that only the job can see.
 */
@Tag("heavy")
class CacheFolderIT {
  private static final List<String> PRIVATE_MOUNTS =
      List.of("unshare", "--map-root-user", "--mount");

  private final Path folder;
  private final Path home;
  private final Path local;

  CacheFolderIT(@TempDir Path folder) throws IOException {
    this.folder = folder;
    home = Files.createDirectory(folder.resolve("home"));
    local = Files.createDirectory(folder.resolve("local"));
  }

  /** Takes a folder for the model, and what to expect of naming the home folder as the cache. */
  public static void main(String[] arguments) throws Exception {
    Chain model = Chain.small(Files.createTempDirectory(Path.of(arguments[0]), "model"), 7);
    try (SparkSession spark = OwnJvm.startSpark(1)) {
      if (arguments.length > 1) {
        spark.conf().set("spark.xla.cacheDir", System.getenv("XDG_CACHE_HOME"));
        assertThatThrownBy(() -> model.check(spark, 100))
            .hasMessageContainingAll(arguments[1], "spark.xla.cacheDir");
        spark.conf().unset("spark.xla.cacheDir");
      }
      model.check(spark, 100);
    }
    ProcessUse.assertNothingLeaked();
    System.out.println(Files.readString(Path.of("/proc/self/maps")));
  }

  /**
   * Analyzes a query, and waits for the plugin before it runs one. Takes a folder for the model.
   */
  static final class Analysis {
    private Analysis() {}

    public static void main(String[] arguments) throws Exception {
      Chain model = Chain.small(Path.of(arguments[0]), 7);
      Path plugins = Path.of(System.getenv("XDG_CACHE_HOME"), "spark-xla", "plugin");
      try (SparkSession spark = OwnJvm.startSpark(1)) {
        spark.range(1).select(model.predict(functions.expr("array(id, 1)")));
        for (int tries = 0; !holdsLibrary(plugins); tries++) {
          assertThat(tries).as("waiting for the plugin").isLessThan(600);
          Thread.sleep(100);
        }
        model.check(spark, 100);
      }
    }

    private static boolean holdsLibrary(Path folder) {
      String[] libraries = folder.toFile().list((parent, name) -> name.endsWith(".so"));
      return libraries != null && libraries.length == 1;
    }
  }

  @Test
  void emptyIsFilledBeforeAnyTaskRuns() throws Exception {
    OwnJvm.run(List.of("env", "XDG_CACHE_HOME=" + home), Analysis.class, folder);
  }

  @Test
  void readOnly() throws Exception {
    assertLoadsNothingFromHome(score(mounted("ro"), "Read-only file system"));
  }

  @Test
  void full() throws Exception {
    assertLoadsNothingFromHome(score(mounted("size=16k"), "No space left on device"));
  }

  @Test
  void writableByOthers() throws Exception {
    Files.setAttribute(home, "unix:mode", 0777);

    assertLoadsNothingFromHome(score(List.of(), "another user can write it"));
  }

  @Test
  @EnabledIfSystemProperty(named = "user.name", matches = "root", disabledReason = "needs chown")
  void ownedBySomeoneElse() throws Exception {
    Files.setAttribute(home, "unix:uid", 12345);

    assertLoadsNothingFromHome(score(List.of(), "owner 12345"));
  }

  @Test
  void damaged() throws Exception {
    assertThat(score(List.of())).contains(home + "/spark-xla/plugin/");
    List<Path> files;
    try (Stream<Path> all = Files.walk(home)) {
      files = all.filter(Files::isRegularFile).toList();
    }
    assertThat(files).anyMatch(file -> file.toString().contains("/executables/"));
    for (Path file : files) {
      try (RandomAccessFile open = new RandomAccessFile(file.toFile(), "rw")) {
        open.setLength(open.length() / 2);
      }
    }

    assertThat(score(List.of())).contains(home + "/spark-xla/plugin/");
  }

  private void assertLoadsNothingFromHome(String mappings) {
    assertThat(mappings.lines().filter(line -> line.contains(" r-xp ")))
        .anyMatch(line -> line.contains(local + "/spark-xla-"))
        .noneMatch(line -> line.contains(home.toString()));
  }

  private String score(List<String> launcher, String... refusal) throws Exception {
    List<String> command = new ArrayList<>(launcher);
    command.addAll(List.of("env", "XDG_CACHE_HOME=" + home, "SPARK_LOCAL_DIRS=" + local));
    return OwnJvm.run(
        command,
        CacheFolderIT.class,
        Stream.concat(Stream.of(folder), Stream.of(refusal)).toArray());
  }

  private List<String> mounted(String options) throws Exception {
    String script = "mount -t tmpfs -o mode=700,%s tmpfs \"$0\" && exec \"$@\"".formatted(options);
    List<String> launcher = new ArrayList<>(PRIVATE_MOUNTS);
    launcher.addAll(List.of("sh", "-c", script, home.toString()));
    List<String> trial = new ArrayList<>(launcher);
    trial.add("true");
    assumeTrue(
        new ProcessBuilder(trial).start().waitFor() == 0,
        "this user may not make a mount namespace");
    return launcher;
  }
}
