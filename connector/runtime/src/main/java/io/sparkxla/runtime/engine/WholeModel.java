package io.sparkxla.runtime.engine;

import io.sparkxla.runtime.dlpack.DlTensor;
import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.stablehlo.Model;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.TensorSpec;
import io.sparkxla.stablehlo.ir.Shape;
import java.util.List;
import java.util.stream.IntStream;

/** Runs a model on whole tensors, with no notion of rows. Needs neither Spark nor Arrow. */
public final class WholeModel implements AutoCloseable {
  private final Lease<LoadedModel> loaded;
  private final Lease<Seat> seat;
  private final CallOptions options;
  private final Settings settings;

  private WholeModel(Lease<LoadedModel> loaded, CallOptions options, Settings settings) {
    this.loaded = loaded;
    this.seat = loaded.get().backend().takeSeat();
    this.options = options;
    this.settings = settings;
  }

  public static WholeModel open(ModelFiles files, CallOptions options, Placement placement) {
    return new WholeModel(
        LoadedModel.lease(files, options.platforms(), Backends.of(placement)),
        options,
        placement.settings());
  }

  /** Valid until this is closed. */
  public Model model() {
    return loaded.get().model();
  }

  public String device() {
    return loaded.get().backend().toString();
  }

  /** Compiles for these input shapes without running. */
  public void compile(List<Shape> shapes) {
    compiled(shapes).close();
  }

  /** Takes one tensor per input of the signature, and returns one per output. */
  public List<Tensor> run(List<Tensor> inputs) {
    Backend backend = loaded.get().backend();
    List<Shape> shapes = inputs.stream().map(input -> input.type().shape()).toList();
    try (Lease<CompiledShape> program = compiled(shapes);
        Run run = new Run(backend, seat.get(), program.get(), settings.copy())) {
      requireElementTypes(inputs);
      if (!program.get().fits(backend)) {
        throw program.get().doesNotFit(backend, "Inputs of " + inputs);
      }
      for (int input : program.get().inputs()) {
        run.add(inputs.get(input));
      }
      run.start();
      return IntStream.range(0, run.outputCount()).mapToObj(i -> toHeap(run.take(i))).toList();
    }
  }

  @Override
  public void close() {
    Cleanup.closeAll(seat, loaded);
  }

  private Lease<CompiledShape> compiled(List<Shape> shapes) {
    return loaded.get().compiled(shapes, options.precision(), () -> {});
  }

  private void requireElementTypes(List<Tensor> inputs) {
    for (int i = 0; i < inputs.size(); i++) {
      TensorSpec spec = model().signature().inputs().get(i);
      if (spec.element() != inputs.get(i).type().element()) {
        throw new ModelException(
            "Input %d ('%s') takes %s elements, but was given %s"
                .formatted(i, spec.name(), spec.element(), inputs.get(i).type().element()));
      }
    }
  }

  private static Tensor toHeap(DlTensor result) {
    try (result) {
      return new Tensor(result.type(), result.toBytes());
    }
  }
}
