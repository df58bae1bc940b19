package io.sparkxla.it;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparkxla.XlaModel;
import io.sparkxla.stablehlo.Fixtures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** A process that lives long stops growing. */
class LongLifeIT {
  @Test
  @Tag("heavy")
  void sparkStartsAndStopsThirtyTimesWithAnotherLargeModel(@TempDir Path folder) throws Exception {
    // With executables of an earlier run, the compiler's own pages could first be read late.
    List<String> emptyCache = List.of("env", "XDG_CACHE_HOME=" + folder);
    System.out.print(OwnJvm.run(emptyCache, Restarts.class, folder));
  }

  @Test
  @EnabledIfSystemProperty(named = "soak.minutes", matches = "\\d+")
  void soak(@TempDir Path folder) throws Exception {
    System.out.print(OwnJvm.run(List.of(), Soak.class, folder, Long.getLong("soak.minutes")));
  }

  /** The caches are full after ten models, so the second fifteen must add nothing. */
  static final class Restarts {
    private static final int HALF = 15;

    public static void main(String[] arguments) throws Exception {
      Path folder = Path.of(arguments[0]);
      restart(folder, 1);
      long modelsMapped = modelsMapped();
      ProcessUse halfway = settled();

      restart(folder, 1 + HALF);

      // Counted before the collection below, for which nothing may wait.
      assertThat(modelsMapped()).as("mapped models").isPositive().isEqualTo(modelsMapped);
      // One model that was kept, or a thread or file for each start, would exceed this.
      settled().assertAtMost(halfway, new ProcessUse(45, 40, 5, 5));
      ProcessUse.assertNothingLeaked();
    }

    private static void restart(Path folder, int firstModel) throws IOException {
      for (int start = firstModel; start < firstModel + HALF; start++) {
        Chain model = Chain.ofMegabytes(52, folder, start);
        try (SparkSession spark = OwnJvm.startSpark(2)) {
          model.check(spark, 100);
        }
        Files.delete(model.file());
      }
    }

    private static long modelsMapped() throws IOException {
      return Files.readAllLines(Path.of("/proc/self/maps")).stream()
          .filter(mapping -> mapping.contains("/models/"))
          .count();
    }

    /**
     * A stopped Spark keeps its network threads and their files for two seconds, and the buffers in
     * which this test wrote its models go at a collection.
     */
    private static ProcessUse settled() throws Exception {
      for (int i = 0; i < 600 && hasNetworkThreads(); i++) {
        Thread.sleep(100);
      }
      System.gc();
      Thread.sleep(500); // for the cleaners
      ProcessUse use = ProcessUse.now();
      System.out.println(use);
      return use;
    }

    private static boolean hasNetworkThreads() {
      return Thread.getAllStackTraces().keySet().stream()
          .anyMatch(
              thread -> thread.getName().matches("(rpc|shuffle|files)-(boss|client|server).*"));
    }
  }

  /** Each round has a new model, and queries that finish, stop early, fail, and pad their rows. */
  static final class Soak {
    private static final int ROWS = 20_000;
    private static final int SUMS = ROWS / 2 * (ROWS + 1);

    public static void main(String[] arguments) throws Exception {
      Path folder = Path.of(arguments[0]);
      List<ProcessUse> samples = new ArrayList<>();
      try (SparkSession spark = OwnJvm.startSpark(1)) {
        spark.sparkContext().setLogLevel("OFF");
        Dataset<Row> table = table(spark, folder.resolve("table").toString());
        XlaModel mean = XlaModel.at(Fixtures.path("masked_mean.jaxexport").toString());
        long end = System.nanoTime() + Duration.ofMinutes(Long.parseLong(arguments[1])).toNanos();
        for (int round = 0; System.nanoTime() < end; round++) {
          // More models than the cache holds, so that each is loaded again in its turn.
          Chain model = Chain.small(Files.createTempDirectory(folder, "round"), 1 + round % 40);
          scan(table, model);
          pad(table.limit(500), mean);
          samples.add(ProcessUse.now());
          System.out.println(samples.get(round));
        }
      }
      ProcessUse.assertLevel(samples, new ProcessUse(50, 50, 20, 5));
      ProcessUse.assertNothingLeaked();
    }

    private static Dataset<Row> table(SparkSession spark, String path) {
      spark
          .range(ROWS)
          .selectExpr(
              "CAST(array(id, 1) AS ARRAY<FLOAT>) AS x",
              "array_repeat(CAST(id % 10 AS INT), CAST(1 + id % 23 AS INT)) AS ids",
              "array_repeat(1, CAST(1 + id % 23 AS INT)) AS mask")
          .write()
          .parquet(path);
      return spark.read().parquet(path);
    }

    private static void scan(Dataset<Row> table, Chain model) {
      Dataset<Row> scored = table.select(model.predict(col("x")).as("p"));
      assertThat(scored.selectExpr("count(DISTINCT p)", "sum(p)").head())
          .isEqualTo(RowFactory.create((long) ROWS, (double) SUMS * model.factor()));
      assertThat(scored.where("p > 0").head().getFloat(0)).isEqualTo(model.factor());
      Column spoiled = expr("IF(x[0] = 15000, slice(x, 1, 1), x)");
      assertThatThrownBy(() -> table.select(model.predict(spoiled)).collectAsList())
          .hasMessageContaining("found 1");
    }

    /** All ids of a row are the same, so the first alone gives the same mean. */
    private static void pad(Dataset<Row> rows, XlaModel mean) {
      Column padded = mean.option("pad", 0).predict(col("ids"), col("mask"));
      Column first = mean.predict(expr("array(ids[0])"), expr("array(mask[0])"));
      Dataset<Row> both = rows.select(padded.as("a"), first.as("b"));
      assertThat(both.where("abs(a[0] - b[0]) < 1e-4").count()).isEqualTo(500);
    }
  }
}
