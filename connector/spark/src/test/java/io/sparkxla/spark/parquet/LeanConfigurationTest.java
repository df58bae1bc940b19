package io.sparkxla.spark.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.commons.lang3.SerializationUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.util.SerializableConfiguration;
import org.junit.jupiter.api.Test;

class LeanConfigurationTest {
  @Test
  void executorsGetEverySetting() {
    Configuration original = new Configuration();
    original.set("städte", "${user.name} 東京");

    assertThat(sent(new LeanConfiguration(original)))
        .containsExactlyInAnyOrderElementsOf(sent(original));
  }

  private static Configuration sent(Configuration conf) {
    return SerializationUtils.roundtrip(new SerializableConfiguration(conf)).value();
  }
}
