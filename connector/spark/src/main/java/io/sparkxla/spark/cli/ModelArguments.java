package io.sparkxla.spark.cli;

import io.sparkxla.runtime.engine.CallOptions;
import io.sparkxla.runtime.engine.ModelFiles;
import io.sparkxla.runtime.engine.Placement;
import io.sparkxla.spark.models.CommandCopies;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The model and its options, for the commands that run without Spark. */
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
final class ModelArguments {
  @Parameters(
      index = "0",
      paramLabel = "MODEL",
      description = "A jax.export file, StableHLO bytecode or StableHLO text.")
  Path model;

  @Option(
      names = "--option",
      paramLabel = "NAME=VALUE",
      description = "An option of the call, such as weights=model.safetensors.")
  Map<String, String> options = new LinkedHashMap<>();

  @Mixin SettingArguments settings;

  CallOptions callOptions() {
    return CallOptions.parse(options);
  }

  Placement placement() {
    return settings.placement();
  }

  CommandCopies newCopies() throws IOException {
    return new CommandCopies(placement().cacheFolder());
  }

  ModelFiles copyInto(CommandCopies copies) throws IOException {
    return copies.copy(model, callOptions().weights().map(Path::of));
  }
}
