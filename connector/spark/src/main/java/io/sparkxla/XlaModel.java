package io.sparkxla;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Column$;
import org.apache.spark.sql.functions;
import scala.jdk.javaapi.CollectionConverters;

/**
 * An exported model and the options to call it with. Immutable.
 *
 * <pre>{@code
 * XlaModel model = XlaModel.at("churn.jaxexport").option("batchSize", 1024);
 * df.withColumn("p", model.predict(col("features")));
 * }</pre>
 *
 * <p>It only builds the SQL call. The file is read, and the options are checked, when Spark
 * analyzes a query that uses the column.
 */
public final class XlaModel implements Serializable {
  private static final long serialVersionUID = 1L;

  private final String path;
  private final TreeMap<String, String> options = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  private XlaModel(String path, Map<String, String> options) {
    this.path = Objects.requireNonNull(path, "path");
    this.options.putAll(options);
  }

  /**
   * @param path a Hadoop URI; without a scheme, the name of a file added to Spark, then a path on
   *     the default file system, then a path on the driver's disk
   */
  public static XlaModel at(String path) {
    return new XlaModel(path, Map.of());
  }

  /** A copy with this option set, such as {@code option("batchSize", 1024)}. */
  public XlaModel option(String name, Object value) {
    return options(Map.of(name, value.toString()));
  }

  /** A copy with these options set, and the others as they were. */
  public XlaModel options(Map<String, String> more) {
    XlaModel copy = new XlaModel(path, options);
    copy.options.putAll(more);
    return copy;
  }

  /** The model's result for each row. A bad row fails the query. */
  public Column predict(Column... arguments) {
    return call("xla_predict", arguments);
  }

  /** The model's result for each row, or null for a bad row. */
  public Column tryPredict(Column... arguments) {
    return call("try_xla_predict", arguments);
  }

  private Column call(String function, Column[] arguments) {
    List<Column> all = new ArrayList<>(List.of(functions.lit(path)));
    Collections.addAll(all, arguments);
    if (!options.isEmpty()) {
      all.add(
          functions.map(
              options.entrySet().stream()
                  .flatMap(option -> Stream.of(option.getKey(), option.getValue()))
                  .map(functions::lit)
                  .toArray(Column[]::new)));
    }
    // call_function would start Spark's SQL parser, to read the name.
    return Column$.MODULE$.fn(function, CollectionConverters.asScala(all).toList());
  }

  @Override
  public String toString() {
    return options.isEmpty() ? path : path + " " + options;
  }
}
