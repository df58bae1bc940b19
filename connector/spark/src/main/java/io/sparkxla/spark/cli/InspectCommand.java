package io.sparkxla.spark.cli;

import io.sparkxla.runtime.engine.CallOptions;
import io.sparkxla.runtime.engine.MappedModel;
import io.sparkxla.runtime.engine.ModelFiles;
import io.sparkxla.runtime.engine.WholeModel;
import io.sparkxla.spark.models.CommandCopies;
import io.sparkxla.stablehlo.Model;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.TensorSpec;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.rows.RowInput;
import io.sparkxla.stablehlo.rows.RowModel;
import io.sparkxla.stablehlo.rows.RowVerdict;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

@Command(
    name = "inspect",
    description =
        "Shows what a model takes and gives, checks it, and prints a query that calls it.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
final class InspectCommand implements Callable<Integer> {
  @Mixin private ModelArguments arguments;
  @Spec private CommandSpec command;

  @Override
  public Integer call() throws IOException {
    CallOptions options = arguments.callOptions();
    try (CommandCopies copies = arguments.newCopies()) {
      ModelFiles files = arguments.copyInto(copies);
      // Read apart from the plugin, so that a machine which cannot load one shows the signature.
      try (MappedModel mapped = new MappedModel(files, options.platforms())) {
        printSignature(mapped.model());
        RowModel rows = checkRows(mapped.model(), options);
        compile(files, rows, options);
        printUse(rows, options);
      }
    }
    return 0;
  }

  private void printSignature(Model model) {
    print("Model", arguments.model.toString());
    print(
        "Platforms",
        model.platforms().isEmpty() ? "not stated" : String.join(", ", model.platforms()));
    print("Weights", size(model.weightBytes()));
    model.signature().inputs().forEach(input -> print("Input", withBounds(input)));
    model.signature().outputs().forEach(output -> print("Output", withBounds(output)));
  }

  /** Prints the verdict. A model that cannot be batched can still take one whole tensor a row. */
  private RowModel checkRows(Model model, CallOptions options) {
    String refusal;
    try {
      RowModel rows = RowModel.of(model, options.wholeTensorRows());
      RowVerdict verdict = rows.verdict();
      if (verdict.independent() || options.assumeIndependentRows()) {
        print(
            "Rows",
            verdict.independent()
                ? "independent"
                : "assumed independent, though " + verdict.reason());
        return rows;
      }
      refusal = verdict.message();
    } catch (ModelException e) {
      refusal = String.valueOf(e.getMessage());
    }
    RowModel whole = RowModel.of(model, /* wholeTensorRows= */ true);
    print("Rows", "refused. " + refusal);
    arguments.options.keySet().removeIf("batchAxis"::equalsIgnoreCase);
    arguments.options.put("batchAxis", "none");
    return whole;
  }

  private void compile(ModelFiles files, RowModel rows, CallOptions options) {
    List<Shape> rowShapes = rows.exampleRowShapes();
    int batch = options.batchSize().orElseGet(() -> rows.batchSizeAtLeast(1, rowShapes).orElse(1));
    List<Shape> shapes = rows.tensorShapes(batch, rowShapes);
    try (WholeModel model = WholeModel.open(files, options, arguments.placement())) {
      long start = System.nanoTime();
      model.compile(shapes);
      double seconds = (System.nanoTime() - start) / 1e9;
      print(
          "Compiled",
          String.format(Locale.ROOT, "for %s on %s in %.2f s", shapes, model.device(), seconds));
    }
  }

  private void printUse(RowModel rows, CallOptions options) {
    command.commandLine().getOut().println();
    for (RowInput input : rows.inputs()) {
      String type = SqlText.type(input.element(), input.rowShape());
      String shape = input.rowShape().rank() == 0 ? "" : " of shape " + input.rowShape();
      print(input.isBatched() ? "Column" : "Constant", input.name() + ": " + type + shape);
    }
    print("Result", SqlText.resultType(rows.outputs()));
    if (rows.inputs().stream()
        .anyMatch(input -> !input.isBatched() && input.rowShape().rank() > 0)) {
      print("Hint", "The option 'weights' fills constants from a safetensors file.");
    }
    if (rows.hasVariableAxes()
        && options.pad().isEmpty()
        && !arguments.callOptions().wholeTensorRows()) {
      print(
          "Hint", "If padding cannot change a result, the option 'pad' lets sizes share a batch.");
    }
    Map<String, String> given = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    given.putAll(arguments.options);
    options.weights().ifPresent(weights -> given.put("weights", absolute(Path.of(weights))));
    command
        .commandLine()
        .getOut()
        .printf("%n%s%n", SqlText.query(absolute(arguments.model), rows, given));
  }

  private static String absolute(Path file) {
    return file.toAbsolutePath().toString();
  }

  private static String withBounds(TensorSpec tensor) {
    return tensor
        + tensor.dims().stream()
            .filter(dim -> dim.bound().isPresent())
            .map(dim -> ", %s <= %d".formatted(dim, dim.bound().getAsLong()))
            .collect(Collectors.joining());
  }

  private static String size(long bytes) {
    return bytes < 1 << 20
        ? bytes + " bytes"
        : String.format(Locale.ROOT, "%.1f MiB", bytes / (double) (1 << 20));
  }

  private void print(String label, String text) {
    command.commandLine().getOut().printf("%-11s%s%n", label, text);
  }
}
