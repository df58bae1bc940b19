package io.sparkxla.spark.plan;

import static io.sparkxla.spark.plan.Trees.alias;
import static io.sparkxla.spark.plan.Trees.list;
import static io.sparkxla.spark.plan.Trees.plus;
import static io.sparkxla.spark.plan.Trees.project;
import static io.sparkxla.spark.plan.Trees.seq;
import static io.sparkxla.spark.plan.Trees.up;
import static io.sparkxla.spark.plan.Trees.withChild;

import io.sparkxla.spark.plan.Guards.Use;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.BaseEvalPython;
import org.apache.spark.sql.catalyst.plans.logical.CollectMetrics;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RebalancePartitions;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Window;
import org.apache.spark.sql.catalyst.plans.logical.WindowGroupLimit;

/**
 * Replaces the calls in operators with columns from {@link PredictNode}s. For one plan, bottom up.
 */
final class Lifter {
  /** Operators whose expressions all read the rows of their one child. */
  private static final List<Class<?>> LIFTABLE =
      List.of(
          Project.class,
          Filter.class,
          Aggregate.class,
          Sort.class,
          Window.class,
          WindowGroupLimit.class,
          Generate.class,
          Expand.class,
          RepartitionByExpression.class,
          RebalancePartitions.class,
          CollectMetrics.class,
          BaseEvalPython.class);

  /** An expression that gives a use's value, over this plan. */
  private record Computed(Expression value, LogicalPlan plan) {}

  /** The result column of a node further down, and the rows that it was scored for. */
  private record Earlier(Attribute result, List<Expression> guard) {}

  private final Map<ExprId, Use> scored = new HashMap<>();

  static boolean readsOnlyChild(LogicalPlan operator) {
    return LIFTABLE.stream().anyMatch(kind -> kind.isInstance(operator));
  }

  LogicalPlan lift(LogicalPlan original) {
    if (!readsOnlyChild(original)) {
      return original;
    }
    LogicalPlan operator = original;
    for (List<Use> ready = Guards.ready(operator);
        !ready.isEmpty();
        ready = Guards.ready(operator)) {
      Use widest = Collections.min(ready, Comparator.comparingInt(use -> use.guard().size()));
      Computed computed = compute(widest, Trees.onlyChild(operator));
      operator =
          withChild(
              Guards.replaceReady(
                  operator, use -> widest.covers(use) ? computed.value() : use.value()),
              computed.plan());
    }
    return Trees.withOutputOf(original, operator);
  }

  private Computed compute(Use use, LogicalPlan child) {
    if (!(use.value() instanceof Predict call)) {
      Alias column = alias(Trees.onlyIf(use.guard(), use.value()), "guard");
      return new Computed(column.toAttribute(), Trees.append(child, List.of(column)));
    }
    // No row is scored twice: each node takes only the gaps that those below it left. So it is
    // all of them together that serve a use, even when one was made for the same guard.
    LogicalPlan plan = child;
    List<Expression> results = new ArrayList<>();
    List<Expression> guard = new ArrayList<>(use.guard());
    List<Earlier> below = findBelow(child, call);
    for (Earlier earlier : below) {
      plan = expose(plan, earlier.result());
      results.add(earlier.result());
      guard.add(new IsNull(earlier.result()));
    }
    if (below.stream().anyMatch(earlier -> new Use(call, earlier.guard()).covers(use))) {
      return new Computed(firstOf(results), plan);
    }
    PredictNode node = node(call, guard, plan);
    scored.put(node.result().exprId(), use);
    LogicalPlan ordered = project(plus(list(plan.output()), node.result()), node);
    return new Computed(firstOf(plus(results, node.result())), ordered);
  }

  private static Expression firstOf(List<Expression> results) {
    return results.size() == 1 ? results.get(0) : new Coalesce(seq(results));
  }

  /**
   * A null in one input keeps a row from the model. Computed inputs are all guarded, since they
   * could fail by themselves.
   */
  private static PredictNode node(Predict call, List<Expression> guard, LogicalPlan child) {
    List<Expression> values = call.inputs();
    boolean allColumns = values.stream().allMatch(Attribute.class::isInstance);
    List<Alias> computed = new ArrayList<>();
    List<Attribute> inputs = new ArrayList<>();
    for (Expression argument : values) {
      boolean carriesGuard = allColumns && inputs.isEmpty() && !guard.isEmpty();
      if (argument instanceof Attribute column && !carriesGuard) {
        inputs.add(column);
      } else {
        Alias column = alias(Trees.onlyIf(guard, argument), nameOf(argument));
        computed.add(column);
        inputs.add(column.toAttribute());
      }
    }
    Attribute result = Trees.attribute(call.prettyName(), call.dataType(), /* nullable= */ true);
    return new PredictNode(call.call(), seq(inputs), result, Trees.append(child, computed));
  }

  private static String nameOf(Expression argument) {
    return argument instanceof Attribute column ? column.name() : argument.prettyName();
  }

  /** The nodes under this plan that make the same call on the same rows, nearest first. */
  private List<Earlier> findBelow(LogicalPlan plan, Expression call) {
    List<Earlier> found = new ArrayList<>();
    if (plan instanceof PredictNode node) {
      Use use = scored.get(node.result().exprId());
      if (use != null && use.value().semanticEquals(call)) {
        found.add(new Earlier(node.result(), use.guard()));
      }
    }
    Expression below = plan instanceof Project project ? inlineAliases(call, project) : call;
    Passage.sources(plan).forEach(source -> found.addAll(findBelow(source, below)));
    return found;
  }

  private static Expression inlineAliases(Expression call, Project project) {
    Map<ExprId, Expression> aliases = new HashMap<>();
    for (NamedExpression column : list(project.projectList())) {
      if (column instanceof Alias named) {
        aliases.put(named.exprId(), named.child());
      }
    }
    return up(
        call,
        part ->
            part instanceof Attribute column ? aliases.getOrDefault(column.exprId(), part) : part);
  }

  private static LogicalPlan expose(LogicalPlan plan, Attribute result) {
    if (plan.outputSet().contains(result)) {
      return plan;
    }
    LogicalPlan source =
        Passage.sources(plan).stream()
            .filter(
                child -> child.exists(operator -> operator.producedAttributes().contains(result)))
            .findFirst()
            .orElseThrow();
    return Passage.carry(plan, source, expose(source, result), result);
  }
}
