package io.sparkxla.runtime.cuda;

import com.sun.jna.Native;
import io.sparkxla.runtime.plugin.PluginException;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The NVIDIA driver of this machine. */
public final class Cuda {
  private static final String LIBRARY = "libcuda.so.1";
  private static final String REMEDY =
      "Install an NVIDIA driver and give the container access to the GPU, or set"
          + " spark.xla.device=cpu";

  // Held for ever, because JNA closes a library that is collected.
  private static @Nullable Cuda loaded;

  private final CudaDriver driver;
  private final List<Gpu> gpus;

  Cuda(CudaDriver driver) {
    this.driver = driver;
    int started = driver.cuInit(0);
    if (started != CudaDriver.SUCCESS) {
      throw new PluginException(LIBRARY, "cuInit gave " + describe(started), REMEDY, null);
    }
    int[] count = new int[1];
    check("cuDeviceGetCount", driver.cuDeviceGetCount(count));
    gpus = IntStream.range(0, count[0]).mapToObj(ordinal -> new Gpu(this, ordinal)).toList();
  }

  /** Loads and starts the driver, once. */
  public static synchronized Cuda load() {
    if (loaded == null) {
      loaded = open(LIBRARY);
    }
    return loaded;
  }

  static Cuda open(String library) {
    try {
      return new Cuda(Native.load(library, CudaDriver.class));
    } catch (UnsatisfiedLinkError e) {
      List<String> lines = String.valueOf(e.getMessage()).lines().toList();
      String reason = lines.get(Math.min(1, lines.size() - 1)); // after JNA's heading
      throw new PluginException(library, reason, REMEDY, e);
    }
  }

  /** The GPUs that this process can see, by ordinal. */
  public List<Gpu> gpus() {
    return gpus;
  }

  /** The GPU that a resource manager calls {@code address}: an index or a UUID. */
  public Gpu assigned(String address) {
    return GpuAddress.find(address, System.getenv("CUDA_VISIBLE_DEVICES"), gpus);
  }

  CudaDriver driver() {
    return driver;
  }

  void check(String call, int result) {
    if (result != CudaDriver.SUCCESS) {
      throw new CudaException(call + " gave " + describe(result));
    }
  }

  private String describe(int result) {
    String[] name = {""};
    boolean known = driver.cuGetErrorName(result, name) == CudaDriver.SUCCESS;
    return "%s (%d)".formatted(known ? name[0] : "an unknown error", result);
  }
}
