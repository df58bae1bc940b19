package io.sparkxla.benchmarks;

import io.sparkxla.XlaModel;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A query as a Java program writes it. */
public final class JavaApi {
  private JavaApi() {}

  public static Dataset<Row> score(Dataset<Row> input, String model) {
    return input.select(XlaModel.at(model).predict(input.col("x")).as("p"));
  }
}
