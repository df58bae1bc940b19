package io.sparkxla.spark.parquet;

import java.io.DataOutput;
import java.io.IOException;
import java.util.Map;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.WritableUtils;

/**
 * A copy of a Hadoop configuration that is quick to broadcast, and is read back as an ordinary one.
 * Hadoop would also write where each of some thousand settings came from, each time through gzip.
 */
final class LeanConfiguration extends Configuration {
  LeanConfiguration(Configuration original) {
    super(original);
  }

  @Override
  public void write(DataOutput out) throws IOException {
    Properties settings = (Properties) getProps().clone();
    WritableUtils.writeVInt(out, settings.size());
    for (Map.Entry<Object, Object> setting : settings.entrySet()) {
      Text.writeString(out, (String) setting.getKey());
      Text.writeString(out, (String) setting.getValue());
      WritableUtils.writeCompressedStringArray(out, null);
    }
  }
}
