package io.sparkxla.spark.parquet;

import static io.sparkxla.spark.parquet.RandomTable.pick;
import static io.sparkxla.spark.parquet.Scans.assertSameRows;
import static io.sparkxla.spark.parquet.Scans.directRows;
import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The direct reader gives exactly what Spark's does, and runs where it should. */
class SameAsSparkTest {
  private static final List<String> CODECS = List.of("snappy", "zstd", "none", "gzip", "lz4_raw");

  private final SparkSession session = Scans.newSession();
  @TempDir Path folder;

  /** The system property {@code parquet.seeds} asks for a longer run. */
  static IntStream seeds() {
    return IntStream.range(0, Integer.getInteger("parquet.seeds", 10));
  }

  @ParameterizedTest
  @MethodSource("seeds")
  void randomFiles(int seed) {
    Random random = new Random(seed * 0x9e3779b97f4a7c15L);
    int rows = random.nextInt(400, 1200);
    session.conf().set("spark.sql.parquet.writeLegacyFormat", seed % 4 == 3);
    RandomTable.of(session, random, rows)
        .write()
        .mode("overwrite")
        .option("compression", CODECS.get(seed % CODECS.size()))
        .option("parquet.enable.dictionary", seed % 3 != 2)
        .option("parquet.dictionary.page.size", pick(random, 500, 1 << 20))
        .option("parquet.page.size", pick(random, 100, 2000, 1 << 20))
        .option("parquet.page.row.count.limit", pick(random, 13, 64, 100))
        .option("parquet.page.size.row.check.min", 5)
        .option("parquet.block.size", pick(random, 40_000, 1 << 20))
        .parquet(folder.toString());
    session.conf().set("spark.sql.files.maxPartitionBytes", pick(random, 30_000, 1 << 20));
    session.conf().set("spark.sql.parquet.columnarReaderBatchSize", pick(random, 7, 64, 4096));
    session.conf().set("spark.sql.columnVector.offheap.enabled", random.nextBoolean());

    StructType schema = seed % 2 == 0 ? RandomTable.DIRECT : RandomTable.ALL;
    Dataset<Row> all = assertSameRows(session, schema, folder, table -> table);
    for (String column : List.of("cube", "vector")) {
      assertThat(directRows(all, column)).isEqualTo(rows);
    }

    int low = random.nextInt(rows / 2);
    Column wanted = col("id").between(low, low + 30).or(col("id").equalTo(rows - 20));
    Dataset<Row> some =
        assertSameRows(
            session, schema, folder, table -> table.where(wanted.and(col("bin").isNotNull())));
    assertThat(directRows(some, "cube")).as("pages were skipped").isBetween(32, 300);
  }

  /** Pages without nulls are decompressed into the batch, until one turns out to have a null. */
  @ParameterizedTest
  @CsvSource({
    "snappy, 100, 16, false",
    "snappy, 100, 100, false",
    "zstd, 30, 256, false",
    "gzip, 700, 1, false",
    "snappy, 50, 64, true"
  })
  void plainPagesOfFullColumns(String codec, int pageRows, int batchRows, boolean afterDictionary) {
    Dataset<Row> written =
        session
            .range(0, 1500, 1, 1)
            .selectExpr(
                "id",
                "float(sin(id)) as full",
                "float(if(id < 200, id % 3, id)) as varied",
                "tinyint(id % 100) as narrow",
                "if(id = 777, null, cos(id)) as late",
                "transform(sequence(0, id % 9), i -> float(id / (i + 1))) as ragged",
                "if(id = 555, array(), array(id, -id)) as emptied",
                "array(array(int(id)), array(1, 2)) as nested");
    written
        .write()
        .mode("overwrite")
        .option("compression", codec)
        .option("parquet.enable.dictionary", afterDictionary)
        .option("parquet.dictionary.page.size", 400)
        .option("parquet.page.row.count.limit", pageRows)
        .option("parquet.page.size.row.check.min", 5)
        .option("parquet.block.size", 80_000)
        .parquet(folder.toString());
    session.conf().set("spark.sql.parquet.columnarReaderBatchSize", batchRows);
    StructType schema = written.schema();

    Dataset<Row> all = assertSameRows(session, schema, folder, table -> table);
    assertSameRows(session, schema, folder, table -> table.where("id in (5, 450, 451, 1499)"));

    assertThat(directRows(all, "ragged")).isEqualTo(1500);
  }

  /** This writer stores integers and strings as deltas unless a dictionary holds them all. */
  @ParameterizedTest
  @ValueSource(strings = {"snappy", "none"})
  void secondPageVersion(String codec) {
    RandomTable.of(session, new Random(codec.hashCode()), 500)
        .write()
        .mode("overwrite")
        .option("compression", codec)
        .option("parquet.writer.version", "v2")
        .option("parquet.page.row.count.limit", 50)
        .option("parquet.page.size.row.check.min", 5)
        .parquet(folder.toString());

    Dataset<Row> floats =
        assertSameRows(
            session,
            RandomTable.ALL,
            folder,
            table -> table.where("id % 2 = 0 and id > 222").select("cube", "floats", "pair.x"));
    Dataset<Row> deltas = assertSameRows(session, RandomTable.DIRECT, folder, table -> table);

    assertThat(directRows(floats, "cube")).isEqualTo(300);
    assertThat(directRows(deltas, "cube")).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "defaults, 150",
    "small_pages, 150",
    "v2_zstd, 150",
    "v1_gzip, 150",
    "v2_lz4, 150",
    "spark_delta, 0",
    "spark_unsigned, 0"
  })
  void filesOfPyArrow(String name, int direct) throws IOException {
    Path file = folder.resolve(name + ".parquet");
    try (InputStream stored = getClass().getResourceAsStream("/parquet/" + file.getFileName())) {
      Files.copy(stored, file);
    }
    StructType schema = session.read().parquet(file.toString()).schema();
    session.conf().set("spark.sql.parquet.columnarReaderBatchSize", 32);

    Dataset<Row> all = assertSameRows(session, schema, file, table -> table);
    assertSameRows(session, schema, file, table -> table.where("id in (1, 100, 149)"));

    assertThat(directRows(all, "id")).isEqualTo(direct);
  }

  @Test
  void missingReorderedAndRecasedColumns() {
    write("float(id) as x", "array(id, 1) as y");
    write("array(id, 2) as Y", "'other' as z", "float(id) as X");
    write("float(id) as x");
    StructType schema = StructType.fromDDL("x float, y array<bigint>");

    assertThat(directRows(assertSameRows(session, schema, folder, all -> all), "x")).isEqualTo(20);
    session.conf().set("spark.sql.caseSensitive", true);
    assertThat(directRows(assertSameRows(session, schema, folder, all -> all), "x")).isEqualTo(10);
  }

  @ParameterizedTest
  @CsvSource({"int(id), bigint", "float(id), double", "int(id), double"})
  void widenedColumnsAreSparks(String stored, String read) {
    write(stored + " as x");
    StructType schema = StructType.fromDDL("x " + read);

    assertThat(directRows(assertSameRows(session, schema, folder, all -> all), "x")).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "spark.sql.files.ignoreCorruptFiles, true",
    "spark.sql.parquet.fieldId.read.enabled, true",
    "spark.sql.parquet.enableVectorizedReader, false",
    "parquet.page.verify-checksum.enabled, true"
  })
  void someSettingsLeaveAllToSpark(String setting, String value) {
    write("id");
    session.conf().set(setting, value);
    StructType schema = StructType.fromDDL("id bigint");

    assertThat(directRows(assertSameRows(session, schema, folder, all -> all), "id")).isZero();
  }

  @Test
  void listsOfTwoLevels() {
    session.conf().set("spark.sql.parquet.writeLegacyFormat", true);
    write("if(id = 3, null, sequence(0, id)) as x");
    StructType schema = StructType.fromDDL("x array<bigint>");

    assertThat(directRows(assertSameRows(session, schema, folder, all -> all), "x")).isEqualTo(10);
  }

  @Test
  void partitionsFileNamesAndRowIndexes() {
    session
        .range(0, 60, 1, 1)
        .selectExpr("array(id) as x", "if(id < 9, null, string(id % 2)) as part")
        .write()
        .mode("overwrite")
        .partitionBy("part")
        .parquet(folder.toString());
    StructType schema = StructType.fromDDL("x array<bigint>, part string");

    for (String extra :
        List.of("input_file_name()", "_metadata.row_index", "_metadata.file_size")) {
      Dataset<Row> read =
          assertSameRows(session, schema, folder, all -> all.selectExpr("*", extra));
      assertThat(directRows(read, "x")).isEqualTo(60);
    }
  }

  private void write(String... columns) {
    session
        .range(0, 10, 1, 1)
        .selectExpr(columns)
        .write()
        .mode("append")
        .parquet(folder.toString());
  }
}
