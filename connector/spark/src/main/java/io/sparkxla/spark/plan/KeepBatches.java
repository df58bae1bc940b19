package io.sparkxla.spark.plan;

import static io.sparkxla.spark.plan.Trees.alias;
import static io.sparkxla.spark.plan.Trees.list;
import static io.sparkxla.spark.plan.Trees.seq;
import static io.sparkxla.spark.plan.Trees.up;

import io.sparkxla.spark.columns.ArrayCopier;
import io.sparkxla.spark.exec.PredictExec;
import io.sparkxla.spark.parquet.WideScans;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.execution.ColumnarRule;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.FilterExec;
import org.apache.spark.sql.execution.ProjectExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.joins.BroadcastHashJoinExec;

/**
 * Spark's projection makes rows even when it only renames columns or picks struct fields. Between a
 * columnar scan and a model, this puts {@link PickColumnsExec} in its place. Where rows must be
 * made, it has their arrays copied as {@link BulkArray}s.
 */
final class KeepBatches extends ColumnarRule {
  @Override
  public Rule<SparkPlan> preColumnarTransitions() {
    return new PickUnderModels();
  }

  private static final class PickUnderModels extends Rule<SparkPlan> {
    @Override
    public SparkPlan apply(SparkPlan plan) {
      return up(
          plan,
          operator ->
              operator instanceof PredictExec ? operator.mapChildren(KeepBatches::pick) : operator);
    }
  }

  private static SparkPlan pick(SparkPlan plan) {
    if (plan instanceof ProjectExec project
        && project.child().supportsColumnar()
        && project.projectList().forall(column -> isPick((Expression) column, project.child()))) {
      return new PickColumnsExec(project.projectList(), project.child());
    }
    return makesRowsOfBatches(plan) ? withBulkArrays(plan) : WideScans.keepBatches(plan);
  }

  /** These hand a batch's arrays on as they are, until the last of them writes a row. */
  private static boolean makesRowsOfBatches(SparkPlan plan) {
    return (plan instanceof FilterExec
            || plan instanceof ProjectExec
            || plan instanceof BroadcastHashJoinExec)
        && !plan.expressions().exists(KeepBatches::endsGeneratedCode)
        && plan.children().exists(child -> child.supportsColumnar() || makesRowsOfBatches(child));
  }

  private static boolean endsGeneratedCode(Expression expression) {
    return expression.exists(part -> part instanceof CodegenFallback);
  }

  private static SparkPlan withBulkArrays(SparkPlan plan) {
    List<NamedExpression> columns = list(plan.output()).stream().map(KeepBatches::inBulk).toList();
    return columns.equals(list(plan.output())) ? plan : new ProjectExec(seq(columns), plan);
  }

  /** The column keeps its identity, so that bindings and partitionings above still hold. */
  private static NamedExpression inBulk(Attribute column) {
    return ArrayCopier.takes(column.dataType())
        ? alias(new BulkArray(column), column.name(), column.exprId())
        : column;
  }

  /** Only Spark's file readers are known to mark the fields of a null struct as null. */
  private static boolean isPick(Expression column, SparkPlan source) {
    boolean picksField = column instanceof GetStructField && source instanceof FileSourceScanExec;
    return column instanceof Attribute
        || ((picksField || column instanceof Alias) && isPick(column.children().head(), source));
  }
}
