package io.sparkxla.spark.cli;

import io.sparkxla.runtime.engine.Placement;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Option;

/** The {@code spark.xla.} settings, for the commands that run without Spark. */
final class SettingArguments {
  @Option(
      names = "--conf",
      paramLabel = "NAME=VALUE",
      description = "A setting, such as spark.xla.device=cuda.")
  Map<String, String> settings = new LinkedHashMap<>();

  Placement placement() {
    return Placement.standalone(settings);
  }
}
