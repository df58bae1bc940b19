package io.sparkxla.benchmarks;

import java.util.Arrays;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.classic.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * ONNX Runtime's Java API in {@code mapPartitions}, written for speed: internal rows, bulk copies
 * into one direct buffer, results in another, and the model loaded once.
 */
public final class OnnxRuntimePeer {
  private OnnxRuntimePeer() {}

  /** A whole job. Takes the model, the batch size, and the folders of input and output. */
  public static void main(String[] args) {
    SparkSession spark = SparkSession.builder().getOrCreate();
    Dataset<Row> input = spark.read().parquet(args[2]).select("id", "x");
    score(input, 1, args[0], Integer.parseInt(args[1])).write().parquet(args[3]);
  }

  /** Passes the first {@code kept} columns through, and scores the rest into a column {@code p}. */
  public static Dataset<Row> score(Dataset<Row> input, int kept, String model, int batchSize) {
    StructType schema = input.schema();
    StructType output =
        new StructType(Arrays.copyOf(schema.fields(), kept))
            .add("p", DataTypes.createArrayType(DataTypes.FloatType, false));
    JavaRDD<InternalRow> scored =
        input
            .queryExecution()
            .toRdd()
            .toJavaRDD()
            .mapPartitions(rows -> new ScoredRows(rows, schema, kept, model, batchSize));
    return ((SparkSession) input.sparkSession())
        .internalCreateDataFrame(scored.rdd(), output, false);
  }
}
