package io.sparkxla.spark.exec;

import static io.sparkxla.spark.plan.Trees.list;

import io.sparkxla.runtime.engine.Settings;
import io.sparkxla.spark.parquet.WideScans;
import io.sparkxla.spark.plan.BulkArray;
import io.sparkxla.spark.plan.ModelCall;
import io.sparkxla.spark.plan.TreeFields;
import java.io.Serializable;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SortOrder;
import org.apache.spark.sql.catalyst.plans.physical.Partitioning;
import org.apache.spark.sql.catalyst.plans.physical.PartitioningCollection;
import org.apache.spark.sql.catalyst.plans.physical.UnknownPartitioning;
import org.apache.spark.sql.execution.ColumnarToRowExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.UnaryExecNode;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;
import scala.collection.Iterator;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Map;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;
import scala.reflect.ClassTag;

/**
 * Scores its child's rows. The output is the kept columns, then the result.
 *
 * <p>It reads batches where the child has them, and always gives rows: Spark would turn a column of
 * arrays into rows an element at a time, where this takes one memory copy for each.
 */
public final class PredictExec extends SparkPlan implements UnaryExecNode, TreeFields {
  private static final long serialVersionUID = 1L;

  private final ModelCall call;
  private final Seq<Attribute> inputs;
  private final Attribute result;
  private final Seq<Attribute> kept;
  private final SparkPlan child;
  private @Nullable Metrics metrics;

  /**
   * @param inputs the child's columns that hold the arguments of the call's binding
   * @param kept the child's columns that are still needed above
   */
  public PredictExec(
      ModelCall call,
      Seq<Attribute> inputs,
      Attribute result,
      Seq<Attribute> kept,
      SparkPlan child) {
    this.call = call;
    this.inputs = inputs;
    this.result = result;
    this.kept = kept;
    // Spark puts a transition under every operator that gives rows. This one needs none.
    this.child = child instanceof ColumnarToRowExec transition ? transition.child() : child;
  }

  public ModelCall call() {
    return call;
  }

  public Seq<Attribute> inputs() {
    return inputs;
  }

  public Attribute result() {
    return result;
  }

  public Seq<Attribute> kept() {
    return kept;
  }

  @Override
  public SparkPlan child() {
    return child;
  }

  @Override
  public Seq<SparkPlan> children() {
    return CollectionConverters.asScala(List.of(child)).toIndexedSeq();
  }

  @Override
  public RDD<InternalRow> doExecute() {

    Partitions partitions =
        new Partitions(
            call,
            Placements.settings(conf()),
            bind(inputs).stream().mapToInt(BoundReference::ordinal).toArray(),
            bind(kept).stream().map(BulkArray::of).toList(),
            ownMetrics());
    if (WideScans.givesBatches(child)) {
      return partitions.map(WideScans.execute(child), Chunks::ofBatches);
    }
    // An operator that can give either has had its own children prepared for rows.
    if (child.supportsColumnar() && (!child.supportsRowBased() || child.children().isEmpty())) {
      return partitions.map(child.executeColumnar(), Chunks::ofBatches);
    }
    DataType[] types =
        list(child.output()).stream().map(Attribute::dataType).toArray(DataType[]::new);
    return partitions.map(child.execute(), rows -> Chunks.ofRows(rows, types));
  }

  private List<BoundReference> bind(Seq<Attribute> attributes) {
    List<Attribute> columns = list(child.output());
    List<ExprId> ids = columns.stream().map(Attribute::exprId).toList();
    return list(attributes).stream()
        .map(attribute -> ids.indexOf(attribute.exprId()))
        .map(at -> new BoundReference(at, columns.get(at).dataType(), columns.get(at).nullable()))
        .toList();
  }

  private interface Source<T> extends Function<Iterator<T>, Chunks>, Serializable {}

  /** All that a task needs, so that the plan stays on the driver. */
  private record Partitions(
      ModelCall call, Settings settings, int[] arguments, List<Expression> kept, Metrics metrics)
      implements Serializable {

    <T> RDD<InternalRow> map(RDD<T> input, Source<T> source) {
      return input.mapPartitionsInternal(
          (scala.Function1<Iterator<T>, Iterator<InternalRow>> & Serializable)
              partition -> score(source.apply(partition)),
          false,
          ClassTag.apply(InternalRow.class));
    }

    private Iterator<InternalRow> score(Chunks input) {
      Placements.current(settings).prepareJna(); // the scan below may be the first to need it
      return new Predictions(new TaskModel(call, settings), input, arguments, kept, metrics);
    }
  }

  private synchronized Metrics ownMetrics() {
    if (metrics == null) {
      metrics = Metrics.create(sparkContext());
    }
    return metrics;
  }

  @Override
  public Map<String, SQLMetric> metrics() {
    return Map.from(CollectionConverters.asScala(ownMetrics().byKey()));
  }

  @Override
  @SuppressWarnings("unchecked")
  public Seq<Attribute> output() {
    return (Seq<Attribute>) kept.appended(result);
  }

  @Override
  public AttributeSet producedAttributes() {
    return AttributeSet.apply(result);
  }

  @Override
  public Partitioning outputPartitioning() {
    Partitioning below = child.outputPartitioning();
    List<Partitioning> choices =
        below instanceof PartitioningCollection all ? list(all.partitionings()) : List.of(below);
    List<Partitioning> left =
        choices.stream().filter(each -> !(each instanceof Expression by) || isKept(by)).toList();
    if (left.size() == choices.size()) {
      return below;
    }
    return left.isEmpty() ? new UnknownPartitioning(below.numPartitions()) : left.get(0);
  }

  @Override
  public Seq<SortOrder> outputOrdering() {
    List<SortOrder> orders = list(child.outputOrdering());
    return CollectionConverters.asScala(
            orders.stream().takeWhile(order -> isKept(order.child())).toList())
        .toList();
  }

  private boolean isKept(Expression expression) {
    return expression.references().subsetOf(outputSet());
  }

  @Override
  public String nodeName() {
    return "XlaPredict";
  }

  @Override
  public Iterator<Object> stringArgs() {
    List<Object> shown =
        List.of(call, "device=" + Placements.plannedDevice(conf()), inputs, result);
    return CollectionConverters.asScala(shown.iterator());
  }

  @Override
  public SparkPlan withNewChildInternal(SparkPlan newChild) {
    return new PredictExec(call, inputs, result, kept, newChild);
  }

  @Override
  public SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children) {
    return withNewChildInternal(children.apply(0));
  }

  @Override
  public List<Object> fields() {
    return List.of(call, inputs, result, kept, child);
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof PredictExec that && fields().equals(that.fields());
  }

  @Override
  public int hashCode() {
    return Objects.hash(fields());
  }
}
