package io.sparkxla.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.List;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Calls in every part of a query: the rows are right, and the model sees only those it must. */
class PlacesIT {
  private static Tables tables;

  @BeforeAll
  static void createTables(@TempDir Path folder) {
    tables = new Tables(folder);
  }

  @ParameterizedTest(name = "{1}")
  @CsvFileSource(resources = "/places.txt", delimiter = '|')
  void withAndWithoutAdaptiveExecution(long scoredRows, String query) {
    tables.spark.conf().set("spark.sql.adaptive.enabled", true);
    if (tables.run(query, scoredRows).plan() instanceof AdaptiveSparkPlanExec) {
      tables.spark.conf().set("spark.sql.adaptive.enabled", false);
      tables.run(query, scoredRows);
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT id, transform(x, e -> F(array(e, id))) FROM t",
        "SELECT id, transform(x, e -> IF(e < 10, F(x), 0)) FROM dirty",
        "SELECT t.id, dim.id FROM t LEFT JOIN dim ON t.k = dim.k AND F(array(t.id, dim.id)) > 5"
      })
  void lambdasAndTwoSidedOuterConditionsRunRowByRow(String query) {
    assertThat(tables.run(query).models()).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          array(s.a, k)                     | s.a + k
          struct(s.a, k)                    | s.a + k
          named_struct('b', k, 'a', id / 2) | k + id / 2
          array(id / 4, 0.25)               | id / 4 + 0.25
          array(9223372036854775807, 0D)    | 9223372036854775807
          """)
  void aGroupingKeyGivesWhatItsPartsDo(String key, String sum) {
    String query = "SELECT F(%s), float(first(%s)) FROM t GROUP BY %s".formatted(key, sum, key);

    assertThat(tables.sql(query).collectAsList())
        .isNotEmpty()
        .allSatisfy(row -> assertThat(row.get(0)).isEqualTo(row.get(1)));
  }

  @Test
  void aRandomGuardIsDrawnOnce() {
    Executed executed =
        Executed.of(tables.sql("SELECT IF(rand(7) < 0.5, F(array(id, 1)), -1F) FROM range(200)"));

    assertThat(executed.rows()).noneMatch(Row::anyNull);
    assertThat(executed.scoredRows())
        .isBetween(50L, 150L)
        .isEqualTo(executed.rows().stream().filter(row -> row.getFloat(0) > 0).count());
  }

  @Test
  void aRandomArgumentIsDrawnForEachRow() {
    Executed executed = Executed.of(tables.sql("SELECT F(array(rand(7), 0)) FROM range(50)"));

    assertThat(executed.rows()).hasSize(50).doesNotHaveDuplicates();
  }

  @Test
  void aBadRowThatNothingExcludesFailsTheQuery() {
    assertThatThrownBy(() -> tables.sql("SELECT F(x) FROM dirty").collect())
        .hasMessageContainingAll("expected 2", "found 1");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT id FROM ROWS WHERE F(x) > 2",
        "SELECT id FROM ROWS WHERE F(x) > 2 AND G(x).out0 > 0",
        "SELECT id, G(x) FROM ROWS WHERE F(G(x).out1) < -2"
      })
  void aBadRowFailsOnlyALimitThatReachesIt(String template) {
    String rows = "(SELECT id, IF(id = 10, array(id), array(id, 1)) AS x FROM range(0, 99, 1, 1))";
    String query = template.replace("ROWS", rows);

    assertThat(tables.run(query + " LIMIT 8").rows()).hasSize(8);
    assertThatThrownBy(() -> tables.sql(query + " LIMIT 9").collect())
        .hasMessageContainingAll("expected 2", "found 1");
  }

  @Test
  void aViewAndASqlFunctionRunInBatches() {
    tables.sql("CREATE TEMPORARY VIEW scored AS SELECT id, F(x) AS p FROM t");
    tables.sql("CREATE TEMPORARY FUNCTION score(v ARRAY<FLOAT>) RETURNS FLOAT RETURN F(v)");

    for (String query :
        List.of("SELECT id, p FROM scored", "SELECT id, score(x) FROM dirty WHERE ok")) {
      Executed executed = Executed.of(tables.sql(query));
      assertThat(executed.rows())
          .hasSize(10)
          .allMatch(row -> row.getFloat(1) == row.getLong(0) + 1);
      assertThat(executed.scoredRows()).isEqualTo(10);
    }
  }
}
