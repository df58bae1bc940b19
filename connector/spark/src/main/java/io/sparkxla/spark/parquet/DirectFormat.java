package io.sparkxla.spark.parquet;

import java.util.HashMap;
import java.util.List;
import java.util.function.BiFunction;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.execution.datasources.parquet.ParquetOptions;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.sources.Filter;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;
import scala.Function1;
import scala.Option;
import scala.collection.Iterator;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Spark's Parquet format with another reader of batches. Listing, splitting and pushdown stay
 * Spark's, and so do the columns and files that the allow-list does not cover.
 */
public final class DirectFormat extends ParquetFileFormat {
  private static final long serialVersionUID = 1L;

  private final boolean alwaysGivesBatches;

  public DirectFormat() {
    this(false);
  }

  /** See {@link WideScans}. */
  DirectFormat(boolean alwaysGivesBatches) {
    this.alwaysGivesBatches = alwaysGivesBatches;
  }

  boolean alwaysGivesBatches() {
    return alwaysGivesBatches;
  }

  @Override
  public Function1<PartitionedFile, Iterator<InternalRow>> buildReaderWithPartitionValues(
      SparkSession session,
      StructType dataSchema,
      StructType partitionSchema,
      StructType requiredSchema,
      Seq<Filter> filters,
      Map<String, String> scanOptions,
      Configuration hadoopConf) {
    Map<String, String> options = alwaysGivesBatches ? askingForBatches(scanOptions) : scanOptions;
    // Each reader writes its schema into the configuration that it is given.
    BiFunction<StructType, List<Filter>, Function1<PartitionedFile, Iterator<InternalRow>>> spark =
        (columns, pushed) ->
            super.buildReaderWithPartitionValues(
                session,
                dataSchema,
                partitionSchema,
                columns,
                CollectionConverters.asScala(pushed).toList(),
                options,
                new LeanConfiguration(hadoopConf));
    SQLConf conf = session.sessionState().conf();
    List<Filter> pushed = CollectionConverters.asJava(filters);
    ColumnSplit columns = ColumnSplit.of(requiredSchema, pushed);
    var whole = spark.apply(requiredSchema, pushed);
    if (columns.direct().isEmpty()
        || !options.get(FileFormat.OPTION_RETURNING_BATCH()).contains("true")
        || conf.parquetFieldIdReadEnabled()
        || new ParquetOptions(options, conf).ignoreCorruptFiles()) {
      return whole;
    }
    return new SplitReader(
        columns,
        partitionSchema,
        whole,
        columns.guided().isEmpty()
            ? null
            : spark.apply(columns.guided(), columns.guidedFilters(pushed)),
        JavaSparkContext.fromSparkContext(session.sparkContext())
            .broadcast(new SerializableConfiguration(new LeanConfiguration(hadoopConf))),
        conf);
  }

  private static Map<String, String> askingForBatches(Map<String, String> options) {
    HashMap<String, String> changed = new HashMap<>(CollectionConverters.asJava(options));
    changed.put(FileFormat.OPTION_RETURNING_BATCH(), "true");
    return Map.from(CollectionConverters.asScala(changed));
  }

  /** The class of a column's vector depends on the file. */
  @Override
  public Option<Seq<String>> vectorTypes(
      StructType requiredSchema, StructType partitionSchema, SQLConf conf) {
    return Option.empty();
  }

  @Override
  public String toString() {
    return "Parquet (direct)";
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof DirectFormat that && alwaysGivesBatches == that.alwaysGivesBatches;
  }

  @Override
  public int hashCode() {
    return Boolean.hashCode(alwaysGivesBatches);
  }
}
