package io.sparkxla.runtime.pjrt;

import com.sun.jna.Function;
import io.sparkxla.runtime.Internal;
import io.sparkxla.runtime.memory.Libc;
import io.sparkxla.runtime.plugin.BundledPlugin;
import io.sparkxla.runtime.plugin.CacheFolder;
import io.sparkxla.runtime.plugin.PluginException;
import io.sparkxla.runtime.plugin.PluginLibrary;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.LongStream;

/** A loaded PJRT plugin. It stays loaded until the process ends. Thread-safe. */
public final class PjrtPlugin {
  private static final String CPU_DEVICE_COUNT = "cpu_device_count";

  // JNA closes a library that has been collected, so both maps keep theirs for ever.
  private static final Map<Path, Function> LIBRARIES = new HashMap<>();
  private static final Map<Path, PjrtPlugin> PLUGINS = new HashMap<>();

  private final Path path;
  private final Api api;
  private final int[] stablehloVersion;

  private PjrtPlugin(Path path) {
    this.path = path;
    this.api =
        new Api(LIBRARIES.computeIfAbsent(path, PluginLibrary::open).invokeLong(new Object[0]));
    if (api.majorVersion() != 0) {
      throw unusable("it has PJRT API %s, and only 0.x is supported".formatted(apiVersion()));
    }
    try (Args initialize = api.args(Struct.PLUGIN_INITIALIZE);
        Args args = api.args(Struct.PLUGIN_ATTRIBUTES)) {
      initialize.call();
      args.call();
      long[] version =
          NamedValues.findList(
                  args.get("attributes"), args.get("num_attributes"), "stablehlo_current_version")
              .orElseThrow(() -> unusable("it states no StableHLO version"));
      this.stablehloVersion = LongStream.of(version).mapToInt(Math::toIntExact).toArray();
    } catch (PjrtException e) {
      throw new PluginException(path, e.reason(), "Check the plugin's libraries and driver", e);
    }
  }

  /**
   * Loads and initializes a plugin, once per file.
   *
   * @throws PluginException with the host, the file, the reason and the remedy
   */
  public static synchronized PjrtPlugin load(Path file) {
    // The loader finds a plugin's libraries from the path as given, so links are left in it.
    Path given = file.toAbsolutePath();
    return PLUGINS.computeIfAbsent(identity(given), unused -> new PjrtPlugin(given));
  }

  /** Loads the bundled CPU plugin from the user's cache folder. */
  public static PjrtPlugin cpu() {
    return load(BundledPlugin.unpack(CacheFolder.forUser()));
  }

  public Path path() {
    return path;
  }

  /** Whether the plugin drives GPUs. Asking creates no client and touches no device. */
  @Internal
  public boolean isGpu() {
    return api.streamExtension() != 0;
  }

  public String apiVersion() {
    return api.majorVersion() + "." + api.minorVersion();
  }

  /** The newest StableHLO that the plugin reads: major, minor and patch. */
  public int[] stablehloVersion() {
    return stablehloVersion.clone();
  }

  /**
   * @param options strings, booleans, numbers, and lists of integers
   */
  public Client createClient(Map<String, Object> options) {
    // The CPU plugin throws a C++ exception, which ends the process, on any other type.
    Object count = options.getOrDefault(CPU_DEVICE_COUNT, 1);
    if (!(count instanceof Integer || count instanceof Long) || ((Number) count).intValue() < 1) {
      throw new IllegalArgumentException(
          "%s must be a positive integer, but is %s".formatted(CPU_DEVICE_COUNT, count));
    }
    try (Args args = api.args(Struct.CLIENT_CREATE)) {
      args.setRange("create_options", NamedValues.write(options, args), options.size());
      return new Client(this, callShielded(args).get("client"));
    }
  }

  Api api() {
    return api;
  }

  /**
   * Makes a call that starts XLA's threads, or may multiply matrices on this one. The CPU plugin's
   * kernel for long products moves the stack pointer into the heap, so a signal that is handled
   * there, such as a profiler's, corrupts the heap (github.com/uxlfoundation/oneDNN/issues/4845).
   */
  Args callShielded(Args args) {
    return isGpu() ? args.call() : Libc.withoutSignals(args::call);
  }

  private PluginException unusable(String reason) {
    return new PluginException(
        path, reason, "Use a plugin that is built from OpenXLA 2025 or later", null);
  }

  private static Path identity(Path file) {
    try {
      return file.toRealPath();
    } catch (IOException e) {
      return file; // loading reports what is wrong with it
    }
  }
}
