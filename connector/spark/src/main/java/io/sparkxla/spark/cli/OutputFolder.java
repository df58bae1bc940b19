package io.sparkxla.spark.cli;

import io.sparkxla.runtime.engine.CallOptions;
import io.sparkxla.spark.models.ModelPaths;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Keeps {@code predict} from deleting anything unasked, and anything that it reads. */
final class OutputFolder {
  private final String name;
  private final String prefix;

  private OutputFolder(String name, Path qualified) throws IOException {
    this.name = name;
    this.prefix = asPrefix(qualified);
  }

  static void check(PredictCommand command, Dataset<Row> input) throws IOException {
    SparkSession spark = input.sparkSession();
    Path path = new Path(command.output);
    FileSystem system = path.getFileSystem(spark.sessionState().newHadoopConf());
    if (!system.exists(path)) {
      return;
    }
    OutputFolder folder = new OutputFolder(command.output, system.makeQualified(path));
    for (String file : input.inputFiles()) {
      folder.requireOutside(new Path(URI.create(file)), "input");
    }
    folder.requireOutside(ModelPaths.find(spark, command.model), "model");
    String weights = CallOptions.parse(command.options).weights().orElse(null);
    if (weights != null) {
      folder.requireOutside(ModelPaths.find(spark, weights), "weights");
    }
    if (!command.overwrite) {
      throw new IllegalArgumentException(
          "%s exists. Choose another --output, or add --overwrite.".formatted(command.output));
    }
  }

  private void requireOutside(Path file, String what) throws IOException {
    if (asPrefix(file).startsWith(prefix)) {
      throw new IllegalArgumentException(
          "%s holds the %s. Choose another --output.".formatted(name, what));
    }
  }

  /** Follows local links, which Hadoop does not. */
  private static String asPrefix(Path path) throws IOException {
    boolean local = "file".equals(path.toUri().getScheme());
    String text = local ? new File(path.toUri().getPath()).getCanonicalPath() : path.toString();
    return text.endsWith(Path.SEPARATOR) ? text : text + Path.SEPARATOR;
  }
}
