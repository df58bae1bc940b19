package io.sparkxla.spark.plan;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeReference;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.trees.TreeNode;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Metadata;
import scala.Option;
import scala.PartialFunction;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** Catalyst's trees and Scala's lists, in Java's terms. */
public final class Trees {
  private Trees() {}

  public static <T> Seq<T> seq(List<? extends T> items) {
    return CollectionConverters.asScala(List.<T>copyOf(items)).toList();
  }

  public static <T> List<T> list(scala.collection.Seq<T> items) {
    return List.copyOf(CollectionConverters.asJava(items));
  }

  static <T> List<T> plus(List<? extends T> items, T last) {
    List<T> all = new ArrayList<>(items);
    all.add(last);
    return all;
  }

  /** Rewrites every node, children first. */
  static <T extends TreeNode<T>> T up(T tree, UnaryOperator<T> rewrite) {
    return tree.transformUp(PartialFunction.fromFunction(rewrite::apply));
  }

  /** Rewrites the plans of one operator's subqueries. */
  static LogicalPlan mapSubqueries(
      LogicalPlan operator, Function<SubqueryExpression, LogicalPlan> rewrite) {
    return operator.transformExpressionsUp(
        PartialFunction.fromFunction(
            expression ->
                expression instanceof SubqueryExpression subquery
                    ? subquery.withNewPlan(rewrite.apply(subquery))
                    : expression));
  }

  static LogicalPlan onlyChild(LogicalPlan operator) {
    return operator.children().head();
  }

  static LogicalPlan withChild(LogicalPlan operator, LogicalPlan child) {
    return operator.withNewChildren(seq(List.of(child)));
  }

  static Alias alias(Expression value, String name) {
    return alias(value, name, NamedExpression.newExprId());
  }

  static Alias alias(Expression value, String name, ExprId id) {
    return new Alias(value, name, id, seq(List.of()), Option.empty(), seq(List.of()));
  }

  static Attribute attribute(String name, DataType type, boolean nullable) {
    return new AttributeReference(
        name, type, nullable, Metadata.empty(), NamedExpression.newExprId(), seq(List.of()));
  }

  static Project project(List<? extends NamedExpression> columns, LogicalPlan child) {
    return new Project(seq(columns), child);
  }

  /** The child's columns, and these after them. */
  static LogicalPlan append(LogicalPlan child, List<? extends NamedExpression> columns) {
    List<NamedExpression> all = new ArrayList<>(list(child.output()));
    all.addAll(columns);
    return columns.isEmpty() ? child : project(all, child);
  }

  /** The rewritten plan, showing exactly the columns that the original did. */
  static LogicalPlan withOutputOf(LogicalPlan original, LogicalPlan rewritten) {
    return rewritten.output().equals(original.output())
        ? rewritten
        : project(list(original.output()), rewritten);
  }

  static List<Expression> conjuncts(Expression condition) {
    return condition instanceof And both
        ? Stream.concat(conjuncts(both.left()).stream(), conjuncts(both.right()).stream()).toList()
        : List.of(condition);
  }

  static Option<Expression> and(List<Expression> conditions) {
    return Option.apply(conditions.stream().reduce(And::new).orElse(null));
  }

  static LogicalPlan filter(List<Expression> conditions, LogicalPlan child) {
    return conditions.isEmpty() ? child : new Filter(and(conditions).get(), child);
  }

  /** The value where all the conditions hold, and null elsewhere without evaluating it. */
  static Expression onlyIf(List<Expression> conditions, Expression value) {
    return conditions.isEmpty()
        ? value
        : new If(and(conditions).get(), value, new Literal(null, value.dataType()));
  }
}
