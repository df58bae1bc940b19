package io.sparkxla.spark.cli;

import io.sparkxla.runtime.engine.Tensor;
import io.sparkxla.runtime.engine.WholeModel;
import io.sparkxla.spark.models.CommandCopies;
import io.sparkxla.stablehlo.TensorSpec;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.npz.Npz;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

@Command(name = "run", description = "Runs a model once on whole tensors, without Spark.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
final class RunCommand implements Callable<Integer> {
  @Mixin private ModelArguments arguments;

  @Parameters(
      index = "1",
      paramLabel = "IN.npz",
      description = "Arrays named as the model's inputs, or in0, in1, ...")
  private Path in;

  @Parameters(index = "2", paramLabel = "OUT.npz", description = "Gets out0, out1, ...")
  private Path out;

  @Override
  public Integer call() throws IOException {
    Map<String, Dense> outputs = new LinkedHashMap<>();
    try (CommandCopies copies = arguments.newCopies();
        WholeModel model =
            WholeModel.open(
                arguments.copyInto(copies), arguments.callOptions(), arguments.placement())) {
      requireOutputIsNoInput();
      for (Tensor output : model.run(inputs(model.model().signature().inputs()))) {
        outputs.put(
            "out" + outputs.size(), new Dense(output.type(), ByteBuffer.wrap(output.data())));
      }
    }
    Npz.write(outputs, out);
    return 0;
  }

  private void requireOutputIsNoInput() throws IOException {
    List<Path> sources = new ArrayList<>(List.of(arguments.model, in));
    arguments.callOptions().weights().map(Path::of).ifPresent(sources::add);
    for (Path source : sources) {
      if (Files.exists(out) && Files.isSameFile(source, out)) {
        throw new IllegalArgumentException("The output would overwrite " + source);
      }
    }
  }

  private List<Tensor> inputs(List<TensorSpec> specs) throws IOException {
    Map<String, Dense> arrays = Npz.read(in);
    boolean named = specs.stream().allMatch(spec -> arrays.containsKey(spec.name()));
    List<Tensor> inputs = new ArrayList<>();
    for (TensorSpec spec : specs) {
      String numbered = "in" + inputs.size();
      Dense array = arrays.get(named ? spec.name() : numbered);
      if (array == null) {
        throw new IllegalArgumentException(
            "%s has the arrays %s. Expected the inputs %s, all by name or all as in0, in1, ..."
                .formatted(in, arrays.keySet(), specs));
      }
      inputs.add(new Tensor(array.type(), array.data().array()));
    }
    if (arrays.containsKey("in" + inputs.size())) {
      throw new IllegalArgumentException(
          "%s has an array in%d, but the model's inputs are only %s"
              .formatted(in, inputs.size(), specs));
    }
    return inputs;
  }
}
