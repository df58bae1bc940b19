package io.sparkxla.spark.parquet;

import io.sparkxla.spark.exec.Placements;
import io.sparkxla.spark.plan.PredictNode;
import org.apache.spark.sql.catalyst.plans.logical.DeserializeToObject;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.MapPartitionsInRWithArrow;
import org.apache.spark.sql.catalyst.plans.logical.ScriptTransformation;
import org.apache.spark.sql.catalyst.plans.logical.UnaryNode;
import org.apache.spark.sql.catalyst.plans.logical.Union;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.internal.SQLConf;

/** Gives {@link DirectFormat} to the Parquet scans that feed a model. */
public final class DirectScans {
  private DirectScans() {}

  /**
   * @param underJoins false if the query prunes partitions by a join, for which the scans under
   *     that must equal their copies
   */
  public static LogicalPlan swap(LogicalPlan plan, boolean underJoins) {
    return Placements.settings(SQLConf.get()).parquetEnabled()
        ? swap(plan, underJoins, false)
        : plan;
  }

  /**
   * Spark's format equals all its subclasses, so {@code transform} would see no change and drop it.
   */
  private static LogicalPlan swap(LogicalPlan plan, boolean underJoins, boolean feedsModel) {
    if (plan instanceof LogicalRelation scan) {
      return feedsModel ? readDirectly(scan) : scan;
    }
    boolean readsRows =
        plan instanceof UnaryNode || plan instanceof Union || (underJoins && plan instanceof Join);
    boolean passesOn = feedsModel && readsRows && !mayOutliveTask(plan);
    return plan.mapChildren(
        child -> swap(child, underJoins, passesOn || plan instanceof PredictNode));
  }

  /** These may read their input on another thread, after the task's end has freed its memory. */
  private static boolean mayOutliveTask(LogicalPlan plan) {
    return plan instanceof ScriptTransformation
        || plan instanceof DeserializeToObject
        || plan instanceof MapPartitionsInRWithArrow;
  }

  /** A subclass of Spark's format, such as Delta's, reads in its own way. */
  private static LogicalPlan readDirectly(LogicalRelation scan) {
    if (!(scan.relation() instanceof HadoopFsRelation files)
        || files.fileFormat().getClass() != ParquetFileFormat.class) {
      return scan;
    }
    LogicalRelation swapped =
        scan.copy(
            withFormat(files, new DirectFormat()),
            scan.output(),
            scan.catalogTable(),
            scan.isStreaming(),
            scan.stream());
    swapped.copyTagsFrom(scan);
    return swapped;
  }

  static HadoopFsRelation withFormat(HadoopFsRelation files, DirectFormat format) {
    return files.copy(
        files.location(),
        files.partitionSchema(),
        files.dataSchema(),
        files.bucketSpec(),
        format,
        files.options(),
        files.sparkSession());
  }
}
