package io.sparkxla.spark.plan;

import static io.sparkxla.spark.plan.Trees.up;
import static io.sparkxla.spark.plan.Trees.withChild;

import io.sparkxla.spark.parquet.DirectScans;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.optimizer.CollapseProject;
import org.apache.spark.sql.catalyst.optimizer.ColumnPruning;
import org.apache.spark.sql.catalyst.optimizer.RemoveNoopOperators;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.rules.Rule;
import org.apache.spark.sql.catalyst.trees.TreePattern;

/** The last optimizer rule: turns the calls of an optimized plan into {@link PredictNode}s. */
final class ExtractCalls extends Rule<LogicalPlan> {
  private static final int MAX_PRUNING_PASSES = 100;

  /**
   * Spark also optimizes each subquery by itself, and may then make it a join or copy it to prune
   * partitions. So subqueries wait until their outermost query is done.
   */
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    boolean mayHaveWork = Predict.mayBeIn(plan) || plan.containsPattern(TreePattern.GENERATE());
    boolean prunesPartitions = plan.containsPattern(TreePattern.DYNAMIC_PRUNING_SUBQUERY());
    return plan instanceof Subquery || !mayHaveWork ? plan : withSubqueries(plan, prunesPartitions);
  }

  private static LogicalPlan withSubqueries(LogicalPlan plan, boolean prunesPartitions) {
    return extract(
        up(
            plan,
            operator ->
                Trees.mapSubqueries(
                    operator, subquery -> withSubqueries(subquery.plan(), prunesPartitions))),
        prunesPartitions);
  }

  private static LogicalPlan extract(LogicalPlan plan, boolean prunesPartitions) {
    // This pruning does what the fences kept Spark from doing.
    LogicalPlan result = plan.exists(Fences::isFence) ? prune(Fences.remove(plan)) : plan;
    result = up(result, JoinCalls::absorbIntoCrossProduct);
    result = up(result, CallSites::simplify);
    result = up(result, new Lifter()::lift);
    if (result.fastEquals(plan)) {
      return plan;
    }
    result = up(result, FileColumns::computeBelowModels);
    return DirectScans.swap(prune(up(result, ExtractCalls::limitInput)), !prunesPartitions);
  }

  private static LogicalPlan prune(LogicalPlan plan) {
    LogicalPlan current = plan;
    for (int pass = 0; pass < MAX_PRUNING_PASSES; pass++) {
      LogicalPlan next =
          RemoveNoopOperators.apply(CollapseProject.apply(ColumnPruning.apply(current)));
      if (next.fastEquals(current)) {
        break;
      }
      current = next;
    }
    return current;
  }

  /**
   * Repeats a limit under the models below it, so that they score only the rows that are wanted.
   */
  private static LogicalPlan limitInput(LogicalPlan operator) {
    return operator instanceof LocalLimit limit && isRowForRowWithModel(limit.child())
        ? withChild(limit, limited(limit.child(), limit.limitExpr()))
        : operator;
  }

  private static LogicalPlan limited(LogicalPlan plan, Expression rows) {
    if (isRowForRowWithModel(plan)) {
      return withChild(plan, limited(Trees.onlyChild(plan), rows));
    }
    LogicalPlan local = new LocalLimit(rows, plan);
    LogicalPlan input = plan instanceof Project ? Trees.onlyChild(plan) : plan;
    // A whole limit over a sort is planned as a top-k.
    return input instanceof Sort sort && sort.global() ? new GlobalLimit(rows, local) : local;
  }

  private static boolean isRowForRowWithModel(LogicalPlan plan) {
    return plan instanceof PredictNode
        || (plan instanceof Project project && isRowForRowWithModel(project.child()));
  }
}
