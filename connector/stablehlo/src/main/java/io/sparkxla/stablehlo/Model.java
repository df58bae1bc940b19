package io.sparkxla.stablehlo;

import io.sparkxla.stablehlo.bytecode.BytecodeReader;
import io.sparkxla.stablehlo.container.JaxExport;
import io.sparkxla.stablehlo.container.WrongFiles;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.Program;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.rewrite.Refusals;
import io.sparkxla.stablehlo.specialize.Specializer;
import io.sparkxla.stablehlo.text.TextParser;
import io.sparkxla.stablehlo.weights.Safetensors;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** An exported model, read and checked, that can be made static for any legal sizes. Immutable. */
public final class Model {
  private final Program program;
  private final CallingConvention convention;
  private final Signature signature;
  private final List<Argument> arguments;

  /**
   * @param stored the tensors of a weights file, by the index of the parameter that they fill
   */
  private Model(
      Program program, CallingConvention convention, Map<Integer, Safetensors.Tensor> stored) {
    this.program = program;
    this.convention = convention;
    Map<String, Long> symbols = WeightMatching.symbolsFixedBy(stored, convention.parameters());
    List<TensorSpec> inputs = new ArrayList<>();
    List<Argument> sources = new ArrayList<>();
    for (Parameter parameter : convention.parameters()) {
      Safetensors.Tensor tensor = stored.get(sources.size());
      if (tensor == null) {
        sources.add(new Argument.Input(inputs.size()));
        inputs.add(parameter.spec().given(symbols));
      } else {
        sources.add(new Argument.Stored(tensor));
      }
    }
    List<TensorSpec> outputs =
        convention.outputs().stream().map(output -> output.given(symbols)).toList();
    this.signature = new Signature(inputs, outputs);
    this.arguments = convention.kept().stream().map(sources::get).toList();
  }

  /**
   * Reads a model by mapping its file, which must be a private copy: a change to the file would
   * change the model's weights.
   *
   * @param platforms what a bare module was exported for; empty unless the user gave it
   */
  public static Model read(Path file, List<String> platforms) {
    return read(map(file), platforms);
  }

  /** Maps a model's file, for a caller who also wants the buffer that the model is read from. */
  public static MappedByteBuffer map(Path file) {
    if (Files.isDirectory(file)) {
      throw WrongFiles.folder(file.toString());
    }
    try (FileChannel channel = FileChannel.open(file)) {
      long size = channel.size();
      MappedByteBuffer bytes =
          channel.map(FileChannel.MapMode.READ_ONLY, 0, Math.min(size, Integer.MAX_VALUE));
      if (size > bytes.remaining()) {
        WrongFiles.check(bytes);
        throw new ModelException(
            "The model file is over 2 GiB. Export the weights as arguments, save them as"
                + " safetensors, and name that file in the option 'weights'.");
      }
      return bytes;
    } catch (IOException e) {
      throw new ModelException("Cannot read the model file: " + e, e);
    }
  }

  /** Reads a model whose constants stay in the buffer, which must never change. */
  public static Model read(ByteBuffer file, List<String> platforms) {
    Program module;
    if (BytecodeReader.looksLikeBytecode(file)) {
      module = BytecodeReader.read(file);
    } else if (JaxExport.looksLikeExport(file)) {
      JaxExport export = JaxExport.read(file);
      Program program = prepare(BytecodeReader.read(export.module()));
      return new Model(program, ExportConvention.of(export, program, platforms), Map.of());
    } else if (TextParser.looksLikeText(file)) {
      module = TextParser.parse(file);
    } else {
      WrongFiles.check(file);
      throw WrongFiles.unrecognized();
    }
    Program program = prepare(module);
    return new Model(program, BareConvention.of(program, List.copyOf(platforms)), Map.of());
  }

  private static Program prepare(Program module) {
    for (String count : List.of("mhlo.num_partitions", "mhlo.num_replicas")) {
      if (module.attributes().get(count) instanceof Attribute.Int devices) {
        Limits.checkDevices(devices.value());
      }
    }
    return Refusals.runnablePart(EntryPoint.normalize(module));
  }

  /** This model with each input that the file has a tensor for taken from there. */
  public Model withWeights(Safetensors weights) {
    return new Model(program, convention, WeightMatching.match(weights, convention.parameters()));
  }

  public Program program() {
    return program;
  }

  /** What the model was exported for; empty when a bare module does not say. */
  public List<String> platforms() {
    return convention.platforms();
  }

  public Signature signature() {
    return signature;
  }

  /** Where each argument of the static {@code main} comes from. */
  public List<Argument> arguments() {
    return arguments;
  }

  /** The size of the constants in the module and of the tensors that it takes from weights. */
  public long weightBytes() {
    long bytes = 0;
    for (Argument argument : arguments) {
      bytes += argument instanceof Argument.Stored stored ? stored.tensor().type().bytes() : 0;
    }
    return bytes
        + program.functions().values().stream().mapToLong(each -> constantBytes(each.body())).sum();
  }

  private static long constantBytes(Region region) {
    return region.ops().stream()
        .mapToLong(
            op ->
                op.attributes().get("value") instanceof Dense constant
                    ? constant.data().remaining()
                    : op.regions().stream().mapToLong(Model::constantBytes).sum())
        .sum();
  }

  /** The shape of each of {@link #arguments}, or a {@link ShapeException}. */
  public List<Shape> argumentShapes(List<Shape> inputShapes) {
    signature.solve(inputShapes);
    return arguments.stream()
        .map(
            argument ->
                argument instanceof Argument.Input input
                    ? inputShapes.get(input.index())
                    : ((Argument.Stored) argument).tensor().type().shape())
        .toList();
  }

  /**
   * Which platform's code to run, when the module has several. A platform that it was not exported
   * for gets the CPU's code, or else the first.
   */
  public OptionalInt platformIndex(String platform) {
    if (!convention.takesPlatformIndex()) {
      return OptionalInt.empty();
    }
    int own = platforms().indexOf(platform);
    return OptionalInt.of(own >= 0 ? own : Math.max(0, platforms().indexOf("cpu")));
  }

  /**
   * The model for these shapes of the signature's inputs, on a platform such as {@code cuda}.
   *
   * @throws ShapeException if the signature or the model's assertions forbid the shapes
   */
  public StaticModule specialize(List<Shape> inputShapes, String platform) {
    Program specialized =
        Specializer.specialize(program, argumentShapes(inputShapes), platformIndex(platform));
    return new StaticModule(specialized.main().body(), specialized, arguments);
  }
}
