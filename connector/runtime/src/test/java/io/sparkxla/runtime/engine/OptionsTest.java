package io.sparkxla.runtime.engine;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparkxla.runtime.cuda.PinnedKind;
import io.sparkxla.runtime.dlpack.CopyMode;
import io.sparkxla.stablehlo.lower.Precision;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OptionsTest {
  @Test
  void namesAndCasesIgnoreCase() {
    CallOptions options =
        CallOptions.parse(
            Map.of(
                "BATCHSIZE",
                " 8",
                "precision",
                "BFloat16",
                "batchaxis",
                "None",
                "pad",
                "0.0, -INF"));
    Settings settings = Settings.parse(Map.of("COPY", "ifneeded", "pinned", "HOSTNUMA"));

    assertThat(options.batchSize()).hasValue(8);
    assertThat(options.precision()).isEqualTo(Precision.BFLOAT16);
    assertThat(options.wholeTensorRows()).isTrue();
    assertThat(options.pad()).containsExactly("0", "-Infinity");
    assertThat(settings.copy()).isEqualTo(CopyMode.IF_NEEDED);
    assertThat(settings.launch().pinned()).isEqualTo(PinnedKind.HOST_NUMA);
  }

  @ParameterizedTest
  @CsvSource({
    "batch_size, 4, 'known ones are: batchSize, pad'",
    "batchSize, 0, positive whole number",
    "batchSize, 1.5, 'but is ''1.5'''",
    "pad, zero, must be a number",
    "pad, '0,', must be a number",
    "precision, half, 'one of exported, highest, bfloat16'",
    "batchAxis, 1, 'one of 0, none'",
    "assumeIndependentRows, yes, 'one of false, true'",
    "weights, ' ', has no value"
  })
  void badOptionIsNamed(String name, String value, String message) {
    assertThatThrownBy(() -> CallOptions.parse(Map.of(name, value)))
        .hasMessageContainingAll(name, message);
  }

  @ParameterizedTest
  @CsvSource({
    "devices, cpu, known ones",
    "device, gpu, 'one of auto, cpu, cuda'",
    "gpu.memoryFraction, 1.5, at most 1",
    "gpu.memoryFraction, NaN, at most 1"
  })
  void badSettingIsNamed(String name, String value, String message) {
    assertThatThrownBy(() -> Settings.parse(Map.of(name, value)))
        .hasMessageContainingAll("spark.xla." + name, message);
  }

  @Test
  void settingsAreTakenWithOrWithoutTheirPrefix() {
    assertThat(Settings.parse(Map.of("Spark.XLA.copy", "never", "device", "cpu")))
        .extracting(Settings::copy, Settings::device)
        .containsExactly(CopyMode.NEVER, Settings.DeviceChoice.CPU);
    assertThatThrownBy(() -> Settings.parse(Map.of("spark.xla.copy", "never", "copy", "always")))
        .hasMessage("The setting 'spark.xla.copy' is given twice");
  }

  @Test
  void onlyPrefixedNamesOfAConfigurationAreSettings() {
    assertThat(Settings.among(Map.of("spark.xla.copy", "never", "device", "phone")))
        .isEqualTo(Settings.parse(Map.of("copy", "never")));
  }

  @Test
  void launchSettingsCannotChangeLater() {
    Backends.of(Placement.standalone(Map.of()));

    assertThatThrownBy(() -> Backends.of(Placement.standalone(Map.of("pinned", "legacy"))))
        .hasMessageContaining("read once per process");
  }
}
