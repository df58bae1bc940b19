package io.sparkxla.stablehlo.rows;

import io.sparkxla.stablehlo.Model;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ShapeException;
import io.sparkxla.stablehlo.Signature;
import io.sparkxla.stablehlo.TensorSpec;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/**
 * A model seen as a function of one DataFrame row. Thread-safe.
 *
 * <p>"Row shapes" have one entry per input: the shape of one row for a batched input, and the whole
 * shape for a constant. Lists of them serve as keys, so callers must not change them.
 */
public final class RowModel {
  private record Run(int batch, List<Shape> rowShapes, String platform) {}

  private final Model model;
  private final Signature signature;
  private final BatchAxis axis;
  private final SizeRules rules;
  private final BatchSizes sizes;
  private final List<RowOutput> outputs;
  private final Memo<List<Shape>, List<Shape>> outputShapes = new Memo<>(this::findOutputShapes);
  private final Memo<List<Shape>, List<Shape>> buckets;
  private final Memo<String, RowVerdict> typicalVerdicts;
  private final Memo<Run, RowVerdict> verdicts;

  private RowModel(Model model, boolean wholeTensorRows) {
    this.model = model;
    signature = model.signature();
    axis = BatchAxis.of(signature, wholeTensorRows);
    rules = new SizeRules(model);
    sizes = new BatchSizes(axis, rules);
    buckets = new Memo<>(new Buckets(signature, axis, sizes)::of);
    typicalVerdicts = new Memo<>(platform -> check(sizes.exampleRows(), platform).atTypicalSizes());
    verdicts = new Memo<>(run -> check(run.rowShapes(), run.platform()).at(run.batch()));
    outputs = describeOutputs();
  }

  /**
   * Finds the batch axis. This does not check that rows are independent: see {@link #verdict()}.
   *
   * @param wholeTensorRows whether to run one row per call, the row being the whole tensor
   * @throws ModelException if the inputs or outputs cannot be split into rows
   */
  public static RowModel of(Model model, boolean wholeTensorRows) {
    return new RowModel(model, wholeTensorRows);
  }

  public Model model() {
    return model;
  }

  /** One per input of the signature. */
  public List<RowInput> inputs() {
    return axis.inputs();
  }

  public List<RowOutput> outputs() {
    return outputs;
  }

  /** Whether the signature leaves any size open besides the batch size. */
  public boolean hasVariableAxes() {
    return inputs().stream().anyMatch(input -> !input.rowShape().isStatic());
  }

  /** Some row shapes that the export allows. */
  public List<Shape> exampleRowShapes() {
    return sizes.exampleRows();
  }

  /** The input shapes of one batch, for {@link Model#specialize}. */
  public List<Shape> tensorShapes(int batch, List<Shape> rowShapes) {
    return axis.tensorShapes(batch, rowShapes);
  }

  /** The shapes of one row's results, or a {@link ShapeException} if the export forbids the row. */
  public List<Shape> outputRowShapes(List<Shape> rowShapes) {
    return outputShapes.get(List.copyOf(rowShapes));
  }

  /** The smallest allowed batch size that holds this many rows. */
  public OptionalInt batchSizeAtLeast(int rows, List<Shape> rowShapes) {
    return sizes.atLeast(rows, rowShapes);
  }

  /** The largest allowed batch size that this many rows fill. */
  public OptionalInt batchSizeAtMost(int rows, List<Shape> rowShapes) {
    return sizes.atMost(rows, rowShapes);
  }

  /** The allowed row shapes to which a row is padded, for one that is allowed itself. */
  public List<Shape> bucket(List<Shape> rowShapes) {
    return buckets.get(List.copyOf(rowShapes));
  }

  /** The verdict for typical sizes, known before any data is. */
  public RowVerdict verdict() {
    return typicalVerdicts.get(rules.anyPlatform());
  }

  /**
   * The verdict for one shape that is about to run. A program can do anything at sizes that {@link
   * #verdict()} did not try, so only this one is a proof.
   */
  public RowVerdict verdict(int batch, List<Shape> rowShapes, String platform) {
    return verdicts.get(new Run(batch, List.copyOf(rowShapes), platform));
  }

  private RowCheck check(List<Shape> rowShapes, String platform) {
    return new RowCheck(model, axis, sizes, rowShapes, platform);
  }

  private List<RowOutput> describeOutputs() {
    // A bare module's signature only guesses that outputs have the batch axis, so ask the program.
    List<Shape> example = outputShapes(sizes.exampleRows(), this::computedOutputs);
    return IntStream.range(0, example.size())
        .mapToObj(
            i -> {
              TensorSpec spec = signature.outputs().get(i);
              Shape shape = hasVariableAxes() ? axis.rowShape(spec, spec.shape()) : example.get(i);
              return new RowOutput(spec.name(), spec.element(), shape);
            })
        .toList();
  }

  private List<Shape> findOutputShapes(List<Shape> rowShapes) {
    if (!hasVariableAxes() && rowShapes.equals(sizes.exampleRows())) {
      return outputs().stream().map(RowOutput::rowShape).toList();
    }
    // A bare module's signature guesses axis 0 of its outputs. Only a batch axis is ever confirmed.
    boolean stated =
        axis.exists()
            && signature.outputs().stream()
                .flatMap(output -> output.dims().stream())
                .allMatch(dim -> signature.symbols().containsAll(dim.symbols()));
    return outputShapes(rowShapes, stated ? this::statedOutputs : this::computedOutputs);
  }

  /** Splits outputs into rows, given a way from whole input shapes to whole output shapes. */
  private List<Shape> outputShapes(List<Shape> rowShapes, UnaryOperator<List<Shape>> outputsFor) {
    int smallest = sizes.smallest();
    rules.require(tensorShapes(smallest, rowShapes));
    List<Shape> shapes = outputsFor.apply(tensorShapes(smallest, rowShapes));
    if (!axis.exists()) {
      return shapes;
    }
    int larger = sizes.atLeast(smallest + 1, rowShapes).orElse(smallest);
    List<Shape> largerShapes = outputsFor.apply(tensorShapes(larger, rowShapes));
    for (int i = 0; i < shapes.size(); i++) {
      TensorSpec spec = signature.outputs().get(i);
      if (!axis.leads(spec)
          || axis.rowDependsOnBatch(spec)
          || shapes.get(i).size(0) != smallest
          || !shapes.get(i).with(0, larger).equals(largerShapes.get(i))) {
        throw notPerRow(spec, rowShapes);
      }
    }
    return shapes.stream().map(Shape::tail).toList();
  }

  private List<Shape> statedOutputs(List<Shape> inputShapes) {
    Map<String, Long> symbols = signature.solve(inputShapes);
    return signature.outputs().stream().map(output -> output.shape(symbols)).toList();
  }

  private List<Shape> computedOutputs(List<Shape> inputShapes) {
    return model.specialize(inputShapes, rules.anyPlatform()).outputs().stream()
        .map(TensorType::shape)
        .toList();
  }

  private ModelException notPerRow(TensorSpec output, List<Shape> rowShapes) {
    RowVerdict verdict = check(rowShapes, rules.anyPlatform()).atTypicalSizes();
    return new ModelException(
        "Rows are not independent: output (%s) does not hold one result per row%s. %s"
            .formatted(
                output,
                verdict.independent() ? "" : ", as " + verdict.reason(),
                BatchAxis.WHOLE_TENSOR_ADVICE));
  }
}
