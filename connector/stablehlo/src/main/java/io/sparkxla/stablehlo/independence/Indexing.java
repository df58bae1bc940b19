package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.independence.Facts.RowIndex;
import io.sparkxla.stablehlo.independence.Layout.Mixed;
import io.sparkxla.stablehlo.independence.Layout.Rows;
import io.sparkxla.stablehlo.independence.Layout.Shared;
import io.sparkxla.stablehlo.ir.Axes;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.Value;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Gather and scatter. Both pair an indexed tensor with a tensor of slices (gather's result,
 * scatter's updates), through index vectors that have one component per indexed axis.
 */
final class Indexing {
  private final Step step;
  private final Twins twins;
  private final int indices;
  private final int vectorAxis;
  private final long[] indexedAxes;
  private final long[] batchingAxes;
  private final long[] indexBatchingAxes;
  private final long[] windowAxes;
  private final long[] sliceWindowAxes;
  private final Shape indexed;
  private final Value slices;

  /** The attribute names of one of the two ops. */
  private record Names(
      String indexed, String batching, String indexBatching, String collapsed, String window) {}

  private static final Names GATHER =
      new Names(
          "start_index_map",
          "operand_batching_dims",
          "start_indices_batching_dims",
          "collapsed_slice_dims",
          "offset_dims");
  private static final Names SCATTER =
      new Names(
          "scatter_dims_to_operand_dims",
          "input_batching_dims",
          "scatter_indices_batching_dims",
          "inserted_window_dims",
          "update_window_dims");

  private Indexing(Step step, Names names, int indices, Value slices) {
    Op op = step.op();
    this.step = step;
    this.indices = indices;
    this.slices = slices;
    twins = step.twins();
    indexed = op.operand(0).shape();
    vectorAxis = op.axis("index_vector_dim");
    indexedAxes = op.longs(names.indexed());
    batchingAxes = op.longs(names.batching());
    indexBatchingAxes = op.longs(names.indexBatching());
    windowAxes = Axes.others(indexed.rank(), batchingAxes, op.longs(names.collapsed()));
    sliceWindowAxes = op.longs(names.window());
  }

  static Facts gather(Step step) {
    return new Facts(new Indexing(step, GATHER, 1, step.op().result()).gather());
  }

  static Facts scatter(Step step) {
    int inputs = step.op().results().size();
    return new Facts(new Indexing(step, SCATTER, inputs, step.op().operand(inputs + 1)).scatter());
  }

  private Layout gather() {
    Lanes lanes = gatherLanes();
    Layout source = null;
    Layout chosen = Shared.filled(slices.shape());
    for (int component = 0; component < indexedAxes.length; component++) {
      int axis = (int) indexedAxes[component];
      Facts index = component(component);
      if (isPoint(axis) && isConstantAlong(axis)) {
        lanes.ignore(0, axis);
      } else if (source == null && index.hint() instanceof RowIndex own && findsOwnRow(own, axis)) {
        source = lanes.carry(step, indices, own.along());
      } else {
        chosen = step.join(chosen, lanes.carry(step, indices, index.layout()));
      }
    }
    return step.join(source != null ? source : lanes.carry(step, 0, step.layout(0)), chosen);
  }

  private Lanes gatherLanes() {
    Lanes lanes = new Lanes(step.op(), "indexes along the batch axis, so a row can read another");
    for (long axis : positionAxes()) {
      lanes.link(indices, axis, sliceAxis(axis));
    }
    for (int i = 0; i < batchingAxes.length; i++) {
      lanes.link(0, batchingAxes[i], sliceAxis(indexBatchingAxes[i]));
    }
    // Starts are clamped, so a window that fills its axis ignores its index.
    fullWindows().forEach(i -> lanes.link(0, windowAxes[i], sliceWindowAxes[i]));
    return lanes;
  }

  private Layout scatter() {
    for (int component = 0; component < indexedAxes.length; component++) {
      int axis = (int) indexedAxes[component];
      if (component(component).hint() instanceof RowIndex own
          && findsOwnRow(own, axis)
          && updatesFollow(own.along(), component)) {
        return new Rows(axis, own.perRow());
      }
    }
    return scatterLanes().apply(step);
  }

  /** Whether the updates and the other index components of a row are all that row's own. */
  private boolean updatesFollow(Rows along, int rowComponent) {
    Rows updates = new Rows(sliceAxis(along.axis()), along.inner());
    return updateOperands().allMatch(i -> holds(i, step.layout(i), updates))
        && IntStream.range(0, indexedAxes.length)
            .allMatch(i -> i == rowComponent || holds(indices, component(i).layout(), along));
  }

  private Lanes scatterLanes() {
    Lanes lanes = new Lanes(step.op(), "writes along the batch axis, so a row can change another");
    for (int i = 0; i < batchingAxes.length; i++) {
      lanes.link(indices, indexBatchingAxes[i], batchingAxes[i]);
      linkUpdates(lanes, sliceAxis(indexBatchingAxes[i]), batchingAxes[i]);
    }
    fullWindows()
        .filter(i -> startsAtZero(windowAxes[i]))
        .forEach(i -> linkUpdates(lanes, sliceWindowAxes[i], windowAxes[i]));
    return lanes;
  }

  private void linkUpdates(Lanes lanes, long updateAxis, long axis) {
    IntStream.range(0, indices).forEach(input -> lanes.link(input, axis, axis));
    updateOperands().forEach(update -> lanes.link(update, updateAxis, axis));
  }

  private IntStream updateOperands() {
    return IntStream.range(indices + 1, step.operands().size());
  }

  private boolean startsAtZero(long axis) {
    return IntStream.range(0, indexedAxes.length)
        .allMatch(i -> indexedAxes[i] != axis || component(i).isAlways(0));
  }

  /** Whether a row index leads each row to its own part of the indexed tensors. */
  private boolean findsOwnRow(RowIndex index, int axis) {
    Rows rows = new Rows(axis, index.perRow());
    return isPoint(axis)
        && Arrays.stream(indexBatchingAxes).noneMatch(paired -> paired == index.along().axis())
        && indexed.size(axis) == twins.batch() * index.perRow()
        && IntStream.range(0, indices).allMatch(i -> holds(i, step.layout(i), rows));
  }

  private boolean holds(int operand, Layout layout, Rows rows) {
    return twins.holds(step.op().operand(operand), layout, rows);
  }

  private Facts component(int component) {
    Facts all = step.operand(indices);
    if (all.layout() instanceof Rows rows && rows.axis() == vectorAxis) {
      return new Facts(Mixed.by(step.op(), "builds one index out of several rows"));
    }
    return Elementwise.part(all, vectorAxis, component);
  }

  private boolean isConstantAlong(int axis) {
    return indexed.size(axis) > 1
        && step.layout(0) instanceof Shared shared
        && shared.isConstantAlong(Span.whole(axis, indexed.size(axis)));
  }

  /** Whether each slice is one element wide along an axis of the indexed tensor. */
  private boolean isPoint(int axis) {
    int window = Arrays.binarySearch(windowAxes, axis);
    if (window < 0) {
      return true;
    }
    int sliceAxis = (int) sliceWindowAxes[window];
    return slices.shape().size(sliceAxis) == 1 && !twins.varies(slices, sliceAxis);
  }

  private IntStream fullWindows() {
    return IntStream.range(0, windowAxes.length)
        .filter(
            i ->
                slices.shape().size((int) sliceWindowAxes[i]) == indexed.size((int) windowAxes[i]));
  }

  /** The axes of the indices that list slices. */
  private long[] positionAxes() {
    int rank = step.op().operand(indices).shape().rank();
    return Axes.others(rank, new long[] {vectorAxis});
  }

  /** The axis of the slices that matches an axis of the indices. */
  private int sliceAxis(long indexAxis) {
    long[] listing = Axes.others(slices.shape().rank(), sliceWindowAxes);
    return (int) listing[(int) (indexAxis < vectorAxis ? indexAxis : indexAxis - 1)];
  }
}
