package io.sparkxla.spark.cli;

import io.sparkxla.runtime.cuda.Cuda;
import io.sparkxla.runtime.cuda.Gpu;
import io.sparkxla.runtime.cuda.PinnedKind;
import io.sparkxla.runtime.cuda.PinnedMemory;
import io.sparkxla.runtime.engine.Backend;
import io.sparkxla.runtime.engine.Backends;
import io.sparkxla.runtime.engine.Placement;
import io.sparkxla.runtime.engine.Settings;
import io.sparkxla.runtime.engine.Settings.DeviceChoice;
import io.sparkxla.runtime.pjrt.PjrtPlugin;
import java.io.PrintWriter;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(name = "devices", description = "Shows plugins, devices and pinned memory verdicts.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
final class DevicesCommand implements Runnable {
  @Mixin private SettingArguments settings;
  @Spec private CommandSpec spec;

  @Override
  public void run() {
    PrintWriter out = spec.commandLine().getOut();
    Placement given = settings.placement();
    out.println("cpu\n" + orReason(() -> backend(given, DeviceChoice.CPU, List.of())));
    out.print(orReason(() -> gpus(given), "cuda\n"));
    out.flush();
  }

  private static String gpus(Placement given) {
    return Cuda.load().gpus().stream().map(gpu -> gpu(gpu, given)).collect(Collectors.joining());
  }

  private static String gpu(Gpu gpu, Placement given) {
    StringBuilder text = new StringBuilder("%s, GPU-%s\n".formatted(gpu, gpu.uuid()));
    for (PinnedKind kind : PinnedKind.ALLOCATORS) {
      String support = kind.support(gpu).name().toLowerCase(Locale.ROOT);
      text.append("  pinned %s: %s; %s\n".formatted(kind, support, verdict(gpu, kind)));
    }
    return text + orReason(() -> backend(given, DeviceChoice.CUDA, List.of(gpu.uuid())));
  }

  private static String verdict(Gpu gpu, PinnedKind kind) {
    try {
      PinnedMemory.open(gpu, kind).close();
      return "round trip passed";
    } catch (RuntimeException e) {
      return String.valueOf(e.getMessage());
    }
  }

  private static String backend(Placement given, DeviceChoice device, List<String> gpus) {
    Settings chosen =
        new Settings(device, given.settings().copy(), true, given.settings().launch());
    Backend backend =
        Backends.of(new Placement(chosen, gpus, given.cores(), 1, given.localDirectory()));
    PjrtPlugin plugin = backend.client().plugin();
    String stablehlo =
        Arrays.stream(plugin.stablehloVersion())
            .mapToObj(Integer::toString)
            .collect(Collectors.joining("."));
    return "  plugin: %s (PJRT %s, StableHLO %s)\n  jobs use: %s, up to %,d MiB\n"
        .formatted(
            plugin.path(),
            plugin.apiVersion(),
            stablehlo,
            backend,
            backend.budget().totalBytes() >> 20);
  }

  private static String orReason(Supplier<String> report) {
    return orReason(report, "");
  }

  private static String orReason(Supplier<String> report, String heading) {
    try {
      return report.get();
    } catch (RuntimeException e) {
      return heading + "  unavailable: " + e.getMessage() + "\n";
    }
  }
}
