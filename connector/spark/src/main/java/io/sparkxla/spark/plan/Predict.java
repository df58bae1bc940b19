package io.sparkxla.spark.plan;

import static io.sparkxla.spark.plan.Trees.list;
import static io.sparkxla.spark.plan.Trees.plus;
import static io.sparkxla.spark.plan.Trees.seq;

import io.sparkxla.spark.exec.RowEvaluator;
import java.io.Serializable;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Unevaluable;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenContext;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback;
import org.apache.spark.sql.catalyst.expressions.codegen.ExprCode;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.trees.TreePattern;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import scala.Enumeration;
import scala.Option;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * A model call as an expression. {@link ExtractCalls} replaces it with an operator wherever it can;
 * what remains is evaluated a row at a time.
 *
 * <p>It claims to be {@link Unevaluable} so that the optimizer never runs it on the driver.
 */
public final class Predict extends Expression
    implements Unevaluable, CodegenFallback, Serializable, TreeFields {
  private static final long serialVersionUID = 1L;
  private static final Logger LOG = LoggerFactory.getLogger(Predict.class);
  private static final AtomicBoolean WARNED = new AtomicBoolean();

  private final ModelCall call;
  private final Seq<Expression> arguments;
  private final ArgumentParts parts;
  private final Option<Expression> fence;
  private transient @Nullable RowByRow rowByRow;

  private record RowByRow(RowEvaluator evaluator, List<Expression> inputs) {}

  /**
   * @param arguments as the query has them, without the path and the options
   * @param fence the column that keeps the call above its fence; see {@link Fences}
   */
  public Predict(
      ModelCall call, Seq<Expression> arguments, ArgumentParts parts, Option<Expression> fence) {
    this.call = call;
    this.arguments = arguments;
    this.parts = parts;
    this.fence = fence;
  }

  /** A quick test, which looks into subqueries too. */
  static boolean mayBeIn(LogicalPlan plan) {
    return plan.containsPattern(TreePattern.SCALA_UDF());
  }

  static boolean isIn(Expression expression) {
    return expression.containsPattern(TreePattern.SCALA_UDF())
        && expression.exists(part -> part instanceof Predict);
  }

  ModelCall call() {
    return call;
  }

  /** The expressions whose values the call's binding takes. */
  List<Expression> inputs() {
    return parts.in(list(arguments));
  }

  boolean isFenced() {
    return fence.isDefined();
  }

  Predict withFence(@Nullable Attribute column) {
    return new Predict(call, arguments, parts, Option.apply(column));
  }

  @Override
  public DataType dataType() {
    return call.binding().resultType();
  }

  @Override
  public boolean nullable() {
    return true;
  }

  @Override
  public boolean foldable() {
    return false;
  }

  @Override
  public boolean throwable() {
    return true;
  }

  /** Overrides a method of Spark 4.2 and later, which then copies the call less. */
  public boolean expensive() {
    return true;
  }

  /** Spark builds no runtime filter from an expression that reports this pattern. */
  @Override
  public Seq<Enumeration.Value> nodePatterns() {
    return seq(List.of(TreePattern.SCALA_UDF()));
  }

  @Override
  public @Nullable Object eval(InternalRow row) {
    if (rowByRow == null) {
      rowByRow = new RowByRow(new RowEvaluator(call), inputs());
      if (!WARNED.getAndSet(true)) {
        LOG.warn(
            "{} runs one row at a time here: in a lambda, in MERGE, or on both sides of an outer"
                + " join's condition. Compute it as a column of its own to run it in batches.",
            call);
      }
    }
    return rowByRow.evaluator.evaluate(
        rowByRow.inputs.stream().map(input -> input.eval(row)).toArray());
  }

  /** The evaluator belongs to one thread, so each user of a shared plan needs its own copy. */
  @Override
  public boolean stateful() {
    return true;
  }

  @Override
  public ExprCode doGenCode(CodegenContext context, ExprCode code) {
    return CodegenFallback.super.doGenCode(context, code);
  }

  @Override
  public Seq<Expression> children() {
    return fence.isEmpty() ? arguments : seq(plus(list(arguments), fence.get()));
  }

  @Override
  public Expression withNewChildrenInternal(IndexedSeq<Expression> children) {
    return new Predict(
        call,
        seq(list(children).subList(0, arguments.size())),
        parts,
        fence.isEmpty() ? fence : Option.apply(children.last()));
  }

  @Override
  public String prettyName() {
    return call.functionName();
  }

  @Override
  public String sql() {
    return describe(
        Literal.create(call.model().name(), DataTypes.StringType).sql(), Expression::sql);
  }

  @Override
  public String toString() {
    return describe(call.model().toString(), Expression::toString);
  }

  private String describe(String model, Function<Expression, String> text) {
    return Stream.concat(Stream.of(model), list(arguments).stream().map(text))
        .collect(Collectors.joining(", ", prettyName() + "(", ")"));
  }

  @Override
  public List<Object> fields() {
    return List.of(call, arguments, parts, fence);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Predict that && fields().equals(that.fields());
  }

  @Override
  public int hashCode() {
    return fields().hashCode();
  }
}
