package io.sparkxla.spark.parquet;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparkxla.runtime.engine.LoadedModel;
import io.sparkxla.runtime.memory.NativeBytes;
import io.sparkxla.stablehlo.Fixtures;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The direct reader under a model. */
class DirectScansTest {
  private static final String SUM_BYTES =
      """
      func.func @main(%x: tensor<?x150000xui8>) -> tensor<?xi32> {
        %wide = stablehlo.convert %x : (tensor<?x150000xui8>) -> tensor<?x150000xi32>
        %zero = stablehlo.constant dense<0> : tensor<i32>
        %sum = stablehlo.reduce(%wide init: %zero) applies stablehlo.add across dimensions = [1]
            : (tensor<?x150000xi32>, tensor<i32>) -> tensor<?xi32>
        return %sum : tensor<?xi32>
      }""";

  private final SparkSession session = Scans.newSession();
  private final String model = Fixtures.path("dense.jaxexport").toString();
  @TempDir Path folder;
  private long leased;

  @BeforeEach
  void noteMemory() {
    LoadedModel.unloadIdle();
    leased = NativeBytes.leased();
  }

  @AfterEach
  void memoryIsBack() {
    LoadedModel.unloadIdle();
    assertThat(NativeBytes.leased()).isEqualTo(leased);
  }

  private Dataset<Row> table(int rows, int files, String... columns) {
    String path = folder.resolve("table").toString();
    session.range(0, rows, 1, files).selectExpr(columns).write().parquet(path);
    return session.read().parquet(path);
  }

  private Dataset<Row> features(int rows, int files) {
    return table(rows, files, "id", "array(float(id / 999), 1f, float(id % 7), -2f) as x");
  }

  private Dataset<Row> scored(Dataset<Row> input) {
    return input.selectExpr("id", "xla_predict('%s', x)".formatted(model));
  }

  private static boolean isDirect(Dataset<Row> query) {
    return Scans.scan(query).relation().fileFormat() instanceof DirectFormat;
  }

  @ParameterizedTest
  @ValueSource(strings = {"true", "id > 100 and id % 3 = 0"})
  void theSettingChangesTheReaderAndNotTheScores(String condition) {
    Dataset<Row> input = features(1000, 3).where(condition);
    Dataset<Row> direct = scored(input);
    List<Row> scores = direct.collectAsList();
    session.conf().set("spark.xla.parquet.enabled", false);
    Dataset<Row> sparks = scored(input);

    assertThat(scores).isEqualTo(sparks.collectAsList());
    assertThat(Scans.directRows(direct, "x")).isEqualTo(1000);
    assertThat(isDirect(sparks)).isFalse();
    assertThat(Scans.scan(direct).metadata().apply("PushedFilters"))
        .isEqualTo(Scans.scan(sparks).metadata().apply("PushedFilters"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"broadcast", "merge", "shuffle_hash", "shuffle_replicate_nl"})
  void scansUnderAJoinGiveTheSameScores(String strategy) {
    session.conf().set("spark.sql.shuffle.partitions", 2);
    Dataset<Row> left =
        table(300, 2, "id", "string(id % 7) as k", "array(float(id), 1f, 2f, 3f) as x");
    Dataset<Row> right =
        left.where("id < 5").selectExpr("k as other", "float(id) as y").hint(strategy);
    Dataset<Row> joined =
        left.join(right, left.col("k").equalTo(right.col("other")), "left")
            .selectExpr("id", "array(x[0], x[1], x[2], nvl(y, 9f)) as x");
    Dataset<Row> direct = scored(joined);
    List<Row> scores = direct.collectAsList();
    session.conf().set("spark.xla.parquet.enabled", false);

    assertThat(isDirect(direct)).isTrue();
    assertThat(scores)
        .hasSize(300)
        .containsExactlyInAnyOrderElementsOf(scored(joined).collectAsList());
  }

  @Test
  void batchesStayInPhaseAcrossFilesSoThatNoInputIsCopied() {
    session.conf().set("spark.sql.files.minPartitionNum", 1);
    Dataset<Row> query = scored(features(20_000, 2));

    assertThat(Scans.directBatches(query, "x")).containsExactly(8192, 1808, 6384, 3616);
  }

  @Test
  void imagesComeInSmallBatches() throws IOException {
    Path sum = Files.writeString(folder.resolve("sum.mlir"), SUM_BYTES);
    Dataset<Row> query =
        table(40, 1, "id", "binary(repeat(char(id + 1), 150000)) as image")
            .selectExpr("id", "xla_predict('%s', image)".formatted(sum));

    assertThat(query.collectAsList())
        .hasSize(40)
        .allMatch(row -> row.getInt(1) == 150_000 * (row.getLong(0) + 1));
    assertThat(Scans.directBatches(query, "image")).containsExactly(16, 16, 8);
  }

  @Test
  void hundredsOfColumnsStayInBatches() {
    String[] columns =
        IntStream.range(0, 120)
            .mapToObj(i -> "float(id + %d) as c%d".formatted(i, i))
            .toArray(String[]::new);
    String path = folder.resolve("parts").toString();
    table(50, 1, columns)
        .selectExpr("*", "c0 < 20 as part")
        .write()
        .partitionBy("part")
        .parquet(path);
    Dataset<Row> input = session.read().parquet(path).drop("part");
    String call = "xla_predict('%s', c0, c1, c2, c119)".formatted(model);
    Dataset<Row> direct = input.selectExpr("*", call);
    List<Row> scores = direct.collectAsList();
    session.conf().set("spark.xla.parquet.enabled", false);

    assertThat(scores).isEqualTo(input.selectExpr("*", call).collectAsList());
    assertThat(Scans.directRows(direct, "c7")).isEqualTo(50);
    assertThat(Scans.scan(direct).longMetric("numOutputRows").value()).isEqualTo(50);
  }

  @Test
  void aLimitFreesTheReader() {
    Dataset<Row> query = scored(features(20_000, 1)).limit(3);

    assertThat(query.collectAsList()).hasSize(3);
    assertThat(isDirect(query)).isTrue();
  }

  @Test
  void aScriptsThreadMayReadScoresAfterTheTaskHasEnded() {
    scored(features(300_000, 1)).toDF("id", "p").createOrReplaceTempView("t");

    for (int run = 0; run < 10; run++) {
      assertThat(session.sql("SELECT TRANSFORM(p) USING 'cat' FROM t LIMIT 1").collectAsList())
          .hasSize(1);
    }
  }

  @Test
  void aScanUnderAScriptIsLeftToSpark() {
    features(10, 1).createOrReplaceTempView("t");
    Dataset<Row> piped = session.sql("SELECT TRANSFORM(id) USING 'cat' AS (id int) FROM t");

    assertThat(isDirect(scored(piped.selectExpr("id", "array(id, 1, 2, 3) AS x")))).isFalse();
  }

  @Test
  void aBadRowFreesTheReader() {
    Dataset<Row> query = scored(table(10, 1, "id", "array(1f, 2f) as x"));

    assertThatThrownBy(query::collectAsList).hasMessageContaining("expected 4 values, found 2");
    assertThat(isDirect(query)).isTrue();
  }

  @Test
  void aMissingFileIsSparksToReportOrIgnore() throws IOException {
    Dataset<Row> input = features(10, 2).coalesce(1);
    Files.delete(Path.of(URI.create(input.inputFiles()[0])));

    assertThatThrownBy(scored(input)::collectAsList).hasMessageContaining("FILE_NOT_EXIST");
    session.conf().set("spark.sql.files.ignoreMissingFiles", true);
    assertThat(scored(input).limit(2).collectAsList()).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(classes = {LocalFileSystem.class, RawLocalFileSystem.class})
  void inputMetricsCountWhatWasRead(Class<?> fileSystem) throws IOException {
    Dataset<Row> input = table(30_000, 1, "id", "array(rand(1), rand(2), 0d, 1d) as x");
    long size = Files.size(Path.of(URI.create(input.inputFiles()[0])));
    session.conf().set("fs.file.impl", fileSystem.getName());
    session.conf().set("fs.file.impl.disable.cache", true);
    Dataset<Row> query = scored(session.read().parquet(input.inputFiles()));

    List<Long> bytesAndRecords =
        query.javaRDD().mapPartitions(DirectScansTest::inputMetrics).collect();

    assertThat(bytesAndRecords.get(0)).isBetween(size * 9 / 10, size * 11 / 10);
    assertThat(bytesAndRecords.get(1)).isEqualTo(30_000);
    assertThat(Scans.directRows(query, "x")).isEqualTo(30_000);
  }

  private static java.util.Iterator<Long> inputMetrics(java.util.Iterator<Row> rows) {
    rows.forEachRemaining(row -> {});
    var metrics = TaskContext.get().taskMetrics().inputMetrics();
    return List.of(metrics.bytesRead(), metrics.recordsRead()).iterator();
  }
}
