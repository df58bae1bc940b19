package io.sparkxla.it;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;

import io.sparkxla.XlaModel;
import io.sparkxla.runtime.memory.NativeBytes;
import java.io.File;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Properties;
import java.util.stream.IntStream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.Function;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/** The application that {@link ClusterIT} submits. It writes what it finds to a properties file. */
public final class ClusterJob {
  private static final int ROWS = 200_000;

  private final SparkSession spark = SparkSession.builder().getOrCreate();
  private final Properties findings = new Properties();
  private final Path folder;

  private ClusterJob(Path folder) {
    this.folder = folder;
  }

  public static void main(String[] arguments) throws Exception {
    ClusterJob job = new ClusterJob(Path.of(arguments[0]));
    job.run();
    try (Writer out = Files.newBufferedWriter(job.folder.resolve("findings"))) {
      job.findings.store(out, null);
    }
    job.spark.stop();
  }

  private void run() throws IOException, InterruptedException {
    Path model = folder.resolve("biased.mlir");
    Path weights = folder.resolve("bias.safetensors");
    Column biased =
        XlaModel.at(model.toString()).option("weights", weights).predict(expr("array(id, 1)"));
    Dataset<Row> plain = numbers().select(col("id"), biased.as("p"));
    Dataset<Row> killing =
        numbers().select(killingOnce().as("id")).select(col("id"), biased.as("p"));
    Files.write(model, new byte[0]); // from here on, only the driver's memory of them remains
    Files.delete(weights);
    while (spark.sparkContext().getExecutorIds().size() < 2) {
      Thread.sleep(50);
    }

    check("driverOnly", plain, 101);
    findings.setProperty("leasedBefore", mostInAnyExecutor(task -> NativeBytes.leased()));
    check("killed", killing, 101);
    check("again", plain.select("id", "p"), 101);
    findings.setProperty("leasedAfter", mostInAnyExecutor(task -> NativeBytes.leased()));
    check("files", numbers().selectExpr("id", "xla_predict('sum.mlir', array(id, 1)) AS p"), 1);
    findings.setProperty("computeThreads", mostInAnyExecutor(task -> computeThreads()));
    findings.setProperty(
        "driverHasPlugin", "" + Files.readString(Path.of("/proc/self/maps")).contains("pjrt"));
  }

  private Dataset<Long> numbers() {
    return spark.range(0, ROWS, 1, 8);
  }

  /** Records whether each id came once with its own result, and which processes scored. */
  private void check(String name, Dataset<Row> scored, int offset) {
    Column process =
        functions
            .udf(() -> ProcessHandle.current().pid(), DataTypes.LongType)
            .asNondeterministic()
            .apply();
    List<Row> rows = scored.withColumn("process", process).collectAsList();
    boolean right =
        rows.size() == ROWS
            && IntStream.range(0, ROWS)
                .allMatch(
                    i -> rows.get(i).getLong(0) == i && rows.get(i).getFloat(1) == i + offset);
    findings.setProperty(name, "" + right);
    findings.setProperty(
        name + ".processes", "" + rows.stream().map(row -> row.getLong(2)).distinct().count());
  }

  /** The id column. The first executor to pass one of its rows dies there, in mid batch. */
  private Column killingOnce() {
    String marker = folder.resolve("killed").toString();
    UDF1<Long, Long> identity =
        id -> {
          if (id == 20_000 && new File(marker).createNewFile()) {
            Runtime.getRuntime().halt(1);
          }
          return id;
        };
    return functions.udf(identity, DataTypes.LongType).asNondeterministic().apply(col("id"));
  }

  private static long computeThreads() throws IOException {
    long count = 0;
    try (DirectoryStream<Path> threads = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
      for (Path thread : threads) {
        count += name(thread).contains("XLAEigen") ? 1 : 0;
      }
    }
    return count;
  }

  private static String name(Path thread) {
    try {
      return Files.readString(thread.resolve("comm"));
    } catch (IOException e) {
      return ""; // it has just ended
    }
  }

  private String mostInAnyExecutor(Function<Integer, Long> figure) {
    JavaSparkContext context = JavaSparkContext.fromSparkContext(spark.sparkContext());
    return context
        .parallelize(Collections.nCopies(8, 0), 8)
        .map(figure)
        .reduce(Math::max)
        .toString();
  }
}
