package io.sparkxla.runtime.plugin;

import io.sparkxla.runtime.Internal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** A plugin or native library cannot be used on this host. The process is unharmed. */
public final class PluginException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /**
   * @param file the library's path or name
   * @param remedy a sentence without its full stop
   */
  @Internal
  public PluginException(Object file, String reason, String remedy, @Nullable Throwable cause) {
    super("Cannot load %s on host %s: %s. %s.".formatted(file, host(), reason, remedy), cause);
  }

  /** Refuses to go on loading {@code file} on any system but Linux. */
  static void requireLinux(Object file) {
    String system = System.getProperty("os.name");
    if (!system.equals("Linux")) {
      throw new PluginException(
          file,
          "PJRT plugins run only on Linux, and this is " + system,
          "Run the executors on Linux, for example in a container or under WSL. The driver of a cluster needs no plugin",
          null);
    }
  }

  /** Asks no name server, which may be slow or absent. */
  private static String host() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/hostname")).strip();
    } catch (IOException e) {
      return System.getenv().getOrDefault("COMPUTERNAME", "localhost");
    }
  }
}
