package io.sparkxla.it;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparkxla.runtime.engine.LoadedModel;
import io.sparkxla.runtime.memory.NativeBytes;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.ToLongFunction;

/** What Linux says that this process holds. Resident memory includes mapped files. */
record ProcessUse(long residentMegabytes, long mappings, long threads, long openFiles) {
  static ProcessUse now() throws IOException {
    return new ProcessUse(
        Long.parseLong(status("VmRSS:")) / 1024,
        Files.readAllLines(Path.of("/proc/self/maps")).size(),
        count("/proc/self/task"),
        count("/proc/self/fd"));
  }

  /** Checks that the last quarter of the samples is no higher than the third, but for noise. */
  static void assertLevel(List<ProcessUse> samples, ProcessUse noise) {
    assertThat(samples).hasSizeGreaterThan(20);
    int size = samples.size();
    mean(samples.subList(size * 3 / 4, size))
        .assertAtMost(mean(samples.subList(size / 2, size * 3 / 4)), noise);
  }

  void assertAtMost(ProcessUse earlier, ProcessUse noise) {
    assertThat(residentMegabytes - earlier.residentMegabytes)
        .as("more MB")
        .isLessThan(noise.residentMegabytes);
    assertThat(mappings - earlier.mappings).as("more mappings").isLessThan(noise.mappings);
    assertThat(threads - earlier.threads).as("more threads").isLessThan(noise.threads);
    assertThat(openFiles - earlier.openFiles).as("more open files").isLessThan(noise.openFiles);
  }

  /** Waits for tasks that are still ending, then checks that only the cache held native memory. */
  static void assertNothingLeaked() throws InterruptedException {
    LoadedModel.unloadIdle();
    for (int i = 0; i < 600 && NativeBytes.handles() != 0; i++) {
      Thread.sleep(100);
      LoadedModel.unloadIdle();
    }
    assertThat(NativeBytes.handles()).as("native handles").isZero();
    assertThat(NativeBytes.leased()).as("native bytes").isZero();
  }

  private static ProcessUse mean(List<ProcessUse> samples) {
    return new ProcessUse(
        mean(samples, ProcessUse::residentMegabytes),
        mean(samples, ProcessUse::mappings),
        mean(samples, ProcessUse::threads),
        mean(samples, ProcessUse::openFiles));
  }

  private static long mean(List<ProcessUse> samples, ToLongFunction<ProcessUse> figure) {
    return samples.stream().mapToLong(figure).sum() / samples.size();
  }

  private static String status(String field) throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
        .filter(line -> line.startsWith(field))
        .findFirst()
        .orElseThrow()
        .replaceAll("\\D", "");
  }

  private static int count(String folder) {
    return Objects.requireNonNull(new File(folder).list()).length;
  }
}
