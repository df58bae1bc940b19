package io.sparkxla.spark.plan;

import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparkxla.XlaModel;
import io.sparkxla.spark.TestSpark;
import io.sparkxla.stablehlo.Fixtures;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What analysis accepts and refuses. */
class PredictFunctionTest {
  private static final String DENSE = Fixtures.path("dense.jaxexport").toString();
  private static final Column FEATURES = expr("array(id, 1, 2, 3)");

  private final SparkSession spark = TestSpark.session().newSession();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          xla_predict()                                        | must be the model's path
          xla_predict(x)                                       | must be the model's path
          xla_predict(string(id), x)                           | as a constant string
          xla_predict(string(NULL), x)                         | null or empty
          xla_predict(DENSE, features => x)                    | named_struct
          xla_predict(DENSE, x, map('batchSize', id))          | constant map
          xla_predict(DENSE, x, map('pad', NULL))              | Option 'pad' is null
          xla_predict(DENSE, x, map('batchSzie', '4'))         | batchSize
          xla_predict(DENSE, x, map('batchSize', '2000000000')) | too large: a row has 4 values
          try_xla_predict(DENSE, 'text')                       | try_xla_predict('
          try_xla_predict(DENSE, x, map('weights', 'nowhere')) | [PATH_NOT_FOUND]
          """)
  void aBadCallFailsInAnalysis(String call, String message) {
    Dataset<Row> rows = spark.range(1).withColumn("x", FEATURES);

    assertThatThrownBy(() -> rows.selectExpr(call.replace("DENSE", "'" + DENSE + "'")))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContaining(message);
  }

  @Test
  void aMissingModelListsThePlacesTried() {
    assertThatThrownBy(() -> analyze(XlaModel.at("absent.jaxexport")))
        .isInstanceOfSatisfying(
            AnalysisException.class, e -> assertThat(e.getCondition()).isEqualTo("PATH_NOT_FOUND"))
        .hasMessageContaining(Path.of("absent.jaxexport").toAbsolutePath().toString());
  }

  @Test
  void aFolderIsNotAModel(@TempDir Path folder) {
    assertThatThrownBy(() -> analyze(XlaModel.at(folder.toString())))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContaining("is a folder");
  }

  @Test
  void aModelThatMixesRowsIsRefusedUnlessOverridden() {
    XlaModel centered = XlaModel.at(Fixtures.path("centered.jaxexport").toString());

    assertThatThrownBy(() -> analyze(centered))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContainingAll("Rows are not independent", "reduce");
    assertThat(analyze(centered.option("assumeIndependentRows", true)).columns()).hasSize(1);
  }

  @Test
  void aBatchSizeThatTheExportForbidsIsRefused() {
    XlaModel model = XlaModel.at(Fixtures.path("dense_multiple_of_8.jaxexport").toString());

    assertThatThrownBy(() -> analyze(model.option("batchSize", 12)))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContainingAll("batchSize", "12");
    assertThat(analyze(model.option("BATCHSIZE", 12).option("batchSize", 16)).count()).isEqualTo(1);
  }

  @Test
  void aPadValueThatTheInputCannotHoldIsRefused() {
    XlaModel model = XlaModel.at(Fixtures.path("per_token.jaxexport").toString());

    assertThatThrownBy(() -> analyze(model.option("pad", 0.5)))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContainingAll("pad", "0.5");
  }

  @Test
  void aBadSettingIsRefused() {
    spark.conf().set("spark.xla.device", "tpu");

    assertThatThrownBy(() -> analyze(XlaModel.at(DENSE)))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContaining("spark.xla.device");
  }

  @Test
  void anInputThatWasExportedByPositionMayBeNamed() {
    Dataset<Row> rows = spark.range(3).withColumn("x", FEATURES);

    assertThat(rows.select(XlaModel.at(DENSE).predict(expr("struct(x)"))).collectAsList())
        .isEqualTo(rows.select(XlaModel.at(DENSE).predict(expr("x"))).collectAsList());
  }

  @Test
  void theColumnIsNamedAfterTheCall() {
    Dataset<Row> rows = spark.range(1).withColumn("x", FEATURES);

    assertThat(rows.select(XlaModel.at(DENSE).tryPredict(expr("x"))).columns())
        .containsExactly("try_xla_predict('dense.jaxexport', x)");
  }

  @Test
  void theFunctionDescribesItself() {
    assertThat(spark.sql("DESCRIBE FUNCTION EXTENDED try_xla_predict").collectAsList().toString())
        .contains("* options - ", "> SELECT try_xla_predict('");
  }

  @Test
  void plansAreTheSameExactlyWhenTheContentIs(@TempDir Path folder) throws IOException {
    Path file = Files.copy(Path.of(DENSE), folder.resolve("other name.jaxexport"));
    Dataset<Row> before = analyze(XlaModel.at(file.toString()));
    Files.write(file, Fixtures.bytes("dense_static.jaxexport"));

    assertThat(before.sameSemantics(analyze(XlaModel.at(DENSE)))).isTrue();
    assertThat(before.sameSemantics(analyze(XlaModel.at(file.toString())))).isFalse();
  }

  @Test
  void usersMayReplaceTheSessionsLastRules() {
    analyze(XlaModel.at(DENSE)).queryExecution().optimizedPlan();
    spark.experimental().extraOptimizations_$eq(Trees.seq(List.of()));

    assertThat(analyze(XlaModel.at(DENSE)).queryExecution().executedPlan().toString())
        .contains("XlaPredict");
  }

  private Dataset<Row> analyze(XlaModel model) {
    return spark.range(1).select(model.predict(FEATURES));
  }
}
