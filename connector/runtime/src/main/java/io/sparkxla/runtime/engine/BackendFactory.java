package io.sparkxla.runtime.engine;

import com.sun.management.OperatingSystemMXBean;
import io.sparkxla.runtime.cuda.Gpu;
import io.sparkxla.runtime.cuda.PinnedKind;
import io.sparkxla.runtime.cuda.PinnedMemory;
import io.sparkxla.runtime.memory.AlignedMemory;
import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.memory.HostMemory;
import io.sparkxla.runtime.memory.Libc;
import io.sparkxla.runtime.memory.PooledMemory;
import io.sparkxla.runtime.pjrt.Client;
import io.sparkxla.runtime.pjrt.Device;
import io.sparkxla.runtime.pjrt.PjrtPlugin;
import io.sparkxla.runtime.plugin.PluginLibrary;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.System.Logger.Level;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Starts a PJRT client with the options and host memory that its kind of device needs. */
final class BackendFactory {
  private static final System.Logger LOG = System.getLogger(BackendFactory.class.getName());

  private static final String THREADS = "PJRT_NPROC";
  private static final long IDLE_BYTES_PER_CPU_SLOT = 32L << 20;
  private static final long IDLE_BYTES_PER_GPU_SLOT = 128L << 20;

  private BackendFactory() {}

  /**
   * Runs on one CPU device are serial, so each task slot gets its own. XLA has as many threads as
   * it has devices or as {@code PJRT_NPROC} says, by default one for each core of the host.
   */
  static Backend cpu(Path file, boolean bundled, Placement placement) {
    PjrtPlugin plugin = PjrtPlugin.load(file);
    int slots = placement.taskSlots();
    int cores = Math.min(placement.cores(), Runtime.getRuntime().availableProcessors());
    long devices = Math.max(slots, cores);
    // The bundled plugin's file is named after its release.
    String identity = bundled ? file.getFileName().toString() : PluginLibrary.checksum(file);
    // The compiler splits work for the number of threads that there are.
    String threads = devices + " " + System.getenv(THREADS);
    ExecutableStore store = store(placement, identity + cpuFeatures() + threads);
    int laneThreads = Math.max(1, poolThreads(cores) / slots);
    List<Device> lanes =
        Stream.generate(() -> cpuClient(plugin, 1, laneThreads).devices().get(0))
            .limit(slots > 1 && slots <= cores ? slots : 0)
            .toList();
    // Last, since the compiler reads the variable too.
    Client client = cpuClient(plugin, devices, poolThreads(cores));
    long memory =
        ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class).getTotalMemorySize();
    return new Backend(
        "cpu",
        new Compiler(client, store),
        lanes,
        new PooledMemory(AlignedMemory.INSTANCE, IDLE_BYTES_PER_CPU_SLOT * slots),
        MemoryLimit.cpu(memory, Runtime.getRuntime().maxMemory(), slots));
  }

  /** The user's choice, if the process was started with one. */
  private static int poolThreads(int cores) {
    String chosen = System.getenv().getOrDefault(THREADS, "");
    return chosen.matches("[1-9][0-9]{0,5}") ? Integer.parseInt(chosen) : cores;
  }

  private static Client cpuClient(PjrtPlugin plugin, long devices, int threads) {
    Libc.setEnvironment(THREADS, Integer.toString(threads));
    return plugin.createClient(Map.of("cpu_device_count", devices));
  }

  static Backend cuda(Path file, Gpu gpu, Placement placement) {
    Settings.Launch launch = placement.settings().launch();
    PjrtPlugin plugin = PjrtPlugin.load(file);
    ExecutableStore store = store(placement, PluginLibrary.checksum(file) + gpu.name());
    PinnedMemory pinned =
        launch.pinned() == PinnedKind.OFF ? null : PinnedMemory.open(gpu, launch.pinned());
    Map<String, Object> options = new HashMap<>();
    options.put("visible_devices", List.of((long) gpu.ordinal()));
    options.put("preallocate", false);
    // XLA does not know pool memory to be pinned, and would copy it to staging of its own first.
    options.put("should_stage_host_to_device_transfers", pinned == null);
    if (launch.memoryFraction() != null) {
      options.put("memory_fraction", launch.memoryFraction());
    }
    Client client =
        Cleanup.closeOnFailure(() -> Cleanup.closeAll(pinned), () -> plugin.createClient(options));
    String name = "%s, pinned=%s".formatted(gpu, pinned == null ? PinnedKind.OFF : pinned.kind());
    LOG.log(Level.INFO, "Models run on {0}", name);
    HostMemory staging = pinned == null ? AlignedMemory.INSTANCE : pinned;
    long memory = client.devices().get(0).memoryLimit().orElse(Long.MAX_VALUE);
    return new Backend(
        name,
        new Compiler(client, store),
        List.of(),
        new PooledMemory(staging, IDLE_BYTES_PER_GPU_SLOT * placement.taskSlots()),
        MemoryLimit.gpu(memory, placement.taskSlots()));
  }

  private static ExecutableStore store(Placement placement, String machine) {
    String flags = System.getenv().getOrDefault("XLA_FLAGS", "");
    return new ExecutableStore(placement.cacheFolder(), machine + '\n' + flags);
  }

  /** XLA only logs that a stored executable needs instructions which this processor lacks. */
  private static String cpuFeatures() {
    try (Stream<String> lines = Files.lines(Path.of("/proc/cpuinfo"))) {
      return lines
          .takeWhile(line -> !line.isBlank())
          .filter(line -> line.matches("(flags|Features|model name|CPU part)\\s*:.*"))
          .collect(Collectors.joining("\n"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
