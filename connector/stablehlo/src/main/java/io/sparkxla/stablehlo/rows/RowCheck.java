package io.sparkxla.stablehlo.rows;

import io.sparkxla.stablehlo.Argument;
import io.sparkxla.stablehlo.Model;
import io.sparkxla.stablehlo.ShapeException;
import io.sparkxla.stablehlo.TensorSpec;
import io.sparkxla.stablehlo.independence.RowProof;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.specialize.Specializer;
import io.sparkxla.stablehlo.specialize.Specializer.Trace;
import java.util.List;

/**
 * Chooses the batch sizes at which to prove, for one shape of row, that a batch gives each row what
 * the smallest allowed batch gives it, wherever it stands and whatever the other rows hold.
 */
final class RowCheck {
  /** Larger than the batches that run, so that it lies beyond any threshold that they pass. */
  private static final int LARGE_BATCH = 1 << 17;

  private final Model model;
  private final BatchAxis axis;
  private final BatchSizes sizes;
  private final List<Shape> rowShapes;
  private final String platform;
  private final Memo<Integer, Trace> traces = new Memo<>(this::specialize);

  RowCheck(Model model, BatchAxis axis, BatchSizes sizes, List<Shape> rowShapes, String platform) {
    this.model = model;
    this.axis = axis;
    this.sizes = sizes;
    this.rowShapes = rowShapes;
    this.platform = platform;
  }

  /** Checks a small batch and a large one. */
  RowVerdict atTypicalSizes() {
    int smallest = sizes.smallest();
    int small = sizes.atLeast(Math.max(3, smallest + 1), rowShapes).orElse(smallest);
    RowVerdict verdict = at(small);
    int large = sizes.atMost(largestPractical(smallest, small), rowShapes).orElse(small);
    try {
      return verdict.independent() && large > small ? at(large) : verdict;
    } catch (ShapeException tooLargeToRun) {
      return verdict;
    }
  }

  /** The batch size at which a tensor that grows with the batch would get too large to run. */
  private int largestPractical(int smallest, int small) {
    long perRow = 1;
    List<Op> before = traces.get(smallest).program().main().body().ops();
    List<Op> after = traces.get(small).program().main().body().ops();
    for (int i = 0; i < Math.min(before.size(), after.size()) - 1; i++) {
      long elements = after.get(i).result().shape().elements();
      if (elements != before.get(i).result().shape().elements()) {
        perRow = Math.max(perRow, elements / small);
      }
    }
    return (int) Math.min(LARGE_BATCH, Integer.MAX_VALUE / 2 / perRow);
  }

  RowVerdict at(int batch) {
    if (batch == 1) {
      return RowVerdict.INDEPENDENT;
    }
    int smallest = sizes.smallest();
    int larger = batch > smallest ? batch : sizes.atLeast(batch + 1, rowShapes).orElse(batch);
    return RowProof.fault(
            new RowProof.Batch(larger, traces.get(larger)),
            new RowProof.Batch(smallest, traces.get(smallest)),
            model.arguments().stream().map(this::isBatched).toList(),
            model.signature().outputs().stream().map(TensorSpec::name).toList())
        .map(RowVerdict::refused)
        .orElse(RowVerdict.INDEPENDENT);
  }

  private Trace specialize(int batch) {
    List<Shape> shapes = model.argumentShapes(axis.tensorShapes(batch, rowShapes));
    return Specializer.trace(model.program(), shapes, model.platformIndex(platform));
  }

  private boolean isBatched(Argument argument) {
    return argument instanceof Argument.Input input && axis.inputs().get(input.index()).isBatched();
  }
}
