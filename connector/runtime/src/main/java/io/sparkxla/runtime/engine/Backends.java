package io.sparkxla.runtime.engine;

import io.sparkxla.runtime.cuda.Cuda;
import io.sparkxla.runtime.cuda.CudaPlugin;
import io.sparkxla.runtime.cuda.Gpu;
import io.sparkxla.runtime.pjrt.PjrtPlugin;
import io.sparkxla.runtime.plugin.BundledPlugin;
import io.sparkxla.runtime.plugin.PluginException;
import java.lang.System.Logger.Level;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The process's backends: one for the CPU and one per GPU, each started on first use. */
public final class Backends {
  private static final System.Logger LOG = System.getLogger(Backends.class.getName());

  private static final Map<Integer, Backend> GPUS = new HashMap<>();
  // By cores and task slots, which change with a new Spark in this process or a stage's profile.
  private static final Map<List<Integer>, Backend> CPUS = new HashMap<>();
  private static Settings.@Nullable Launch launch;

  private Backends() {}

  /** The backend that a task must use. A GPU that cannot be used is an error. */
  public static synchronized Backend of(Placement placement) {
    Settings.Launch given = placement.settings().launch();
    if (launch != null && !launch.equals(given)) {
      throw new IllegalStateException(
          ("The settings spark.xla.plugin, pinned, gpu.memoryFraction and cacheDir are read once per"
                  + " process. This one started with %s, and now has %s")
              .formatted(launch, given));
    }
    placement.prepareJna();
    Backend backend = placement.usesGpu() ? gpu(placement) : cpu(placement);
    launch = given;
    return backend;
  }

  private static Backend cpu(Placement placement) {
    return CPUS.computeIfAbsent(
        List.of(placement.cores(), placement.taskSlots()), size -> startCpu(placement));
  }

  private static Backend startCpu(Placement placement) {
    Path chosen = placement.settings().launch().pluginFile();
    boolean bundled = chosen == null || PjrtPlugin.load(chosen).isGpu();
    Path file = chosen == null || bundled ? BundledPlugin.unpack(placement.cacheFolder()) : chosen;
    Backend cpu = BackendFactory.cpu(file, bundled, placement);
    if (placement.settings().device() == Settings.DeviceChoice.AUTO
        && Files.exists(Path.of("/dev/nvidiactl"))) {
      LOG.log(
          Level.WARNING,
          "Models run on the CPU, because this task holds no GPU. To use this machine's, set"
              + " spark.xla.device=cuda, or request one with spark.task.resource.gpu.amount");
    }
    return cpu;
  }

  private static Backend gpu(Placement placement) {
    Cuda cuda = Cuda.load();
    Gpu gpu =
        placement.gpuAddresses().isEmpty()
            ? cuda.gpus().get(0)
            : cuda.assigned(placement.gpuAddresses().get(0));
    return GPUS.computeIfAbsent(
        gpu.ordinal(), ordinal -> BackendFactory.cuda(cudaPlugin(placement), gpu, placement));
  }

  private static Path cudaPlugin(Placement placement) {
    Path chosen = placement.settings().launch().pluginFile();
    Path file = chosen == null ? CudaPlugin.discover() : chosen;
    if (!PjrtPlugin.load(file).isGpu()) {
      throw new PluginException(
          file, "it is not a GPU plugin", "Set spark.xla.plugin to xla_cuda_plugin.so", null);
    }
    return file;
  }
}
