package io.sparkxla.stablehlo.lower;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparkxla.stablehlo.Argument;
import io.sparkxla.stablehlo.StaticModule;
import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Program;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Value;
import io.sparkxla.stablehlo.specialize.Specializer;
import io.sparkxla.stablehlo.text.TextParser;
import io.sparkxla.stablehlo.weights.Safetensors;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoweringTest {
  private static final Target CPU = new Target("cpu", Precision.EXPORTED);
  private static final Target CUDA = new Target("cuda", Precision.EXPORTED);

  private static final String TRANSPOSED =
      """
      %t = stablehlo.transpose %w, dims = [1, 0] : (WEIGHTS) -> WEIGHTS
      %y = stablehlo.dot_general %x, %t, contracting_dims = [1] x [0] : (ROWS, WEIGHTS) -> ROWS
      """;

  /** Lowers ops from rows %x of n floats, and stored weights %w of n by n, to rows %y. */
  private static Lowered lower(String ops, long batch, long n, Target target) {
    String text =
        ("func.func @main(%x: ROWS {tf.aliasing_output = 0 : i32}, %w: WEIGHTS) -> ROWS {\n"
                + ops
                + "return %y : ROWS }")
            .replace("ROWS", "tensor<?xNxf32>")
            .replace("WEIGHTS", "tensor<NxNxf32>")
            .replace("N", "" + n);
    return lower(text, Shape.of(batch, n), stored(n), target);
  }

  private static Lowered lower(String text, Shape rows, Safetensors.Tensor weights, Target target) {
    Program program =
        Specializer.specialize(
            TextParser.parse(ByteBuffer.wrap(text.getBytes(UTF_8))),
            List.of(rows, weights.type().shape()),
            OptionalInt.empty());
    List<Argument> arguments = List.of(new Argument.Input(0), new Argument.Stored(weights));
    return Lowering.lower(new StaticModule(program.main().body(), program, arguments), target);
  }

  private static Safetensors.Tensor stored(long n) {
    return new Safetensors.Tensor("w", TensorType.of(ElementType.F32, n, n), 64);
  }

  /** Rows times a constant of n by n. */
  private static Lowered lowerConstant(int n, int seed, Target target) {
    byte[] bytes = new byte[4 * n * n];
    new Random(seed).nextBytes(bytes);
    OpBuilder out = new OpBuilder();
    Value x = new Value(TensorType.of(ElementType.F32, 2, n));
    Value w = out.constant(new Dense(stored(n).type(), ByteBuffer.wrap(bytes)));
    Region body = out.finish(List.of(x), List.of(out.add("dot", x.tensor(), Map.of(), x, w)));
    return Lowering.lower(
        new StaticModule(body, Regions.program(body), List.of(new Argument.Input(0))), target);
  }

  private static List<String> names(Program program) {
    return Regions.flatten(program.main().body()).stream().map(Op::name).toList();
  }

  private static Object weightKey(Lowered lowered) {
    return lowered.arguments().get(1).key();
  }

  @Test
  void constantsAreHoistedFromLargeModelsOnCpuAndFromSmallOnesOnCuda() {
    assertThat(names(lowerConstant(128, 0, CPU).program())).contains("constant");
    assertThat(names(lowerConstant(1100, 0, CPU).program())).containsExactly("dot", "return");
    assertThat(names(lowerConstant(128, 0, CUDA).program())).containsExactly("dot", "return");
  }

  @Test
  void constantsShareAKeyOnlyIfTheirContentsAreEqual() {
    assertThat(weightKey(lowerConstant(128, 0, CUDA)))
        .isEqualTo(weightKey(lowerConstant(128, 0, CUDA)))
        .hasSameHashCodeAs(weightKey(lowerConstant(128, 0, CUDA)))
        .isNotEqualTo(weightKey(lowerConstant(128, 1, CUDA)));
  }

  @Test
  void transposeOfWeightsRunsOnceForAllShapes() {
    Lowered lowered = lower(TRANSPOSED, 8, 256, CPU);

    assertThat(names(lowered.program())).containsExactly("dot_general", "return");
    assertThat(lowered.arguments()).hasSize(2);
    Source.Derived derived = (Source.Derived) lowered.arguments().get(1);
    assertThat(names(derived.program())).containsExactly("transpose", "return");
    assertThat(derived.arguments()).containsExactly(new Source.Stored(stored(256)));
    assertThat(derived.key())
        .isEqualTo(weightKey(lower(TRANSPOSED, 512, 256, CPU)))
        .isNotEqualTo(weightKey(lower(TRANSPOSED, 8, 256, new Target("cpu", Precision.BFLOAT16))));
  }

  @Test
  void productOverTheLastAxisOfWeightsGetsThemTransposedOnce() {
    String ops =
        "%y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [1] : (ROWS, WEIGHTS) -> ROWS\n";

    assertThat(weightKey(lower(ops, 8, 256, CPU)))
        .isEqualTo(weightKey(lower(TRANSPOSED, 8, 256, CPU)));
  }

  /** Each row is an image of 12 by 12 pixels with 64 features. */
  private static Lowered lowerConvolution(long batch, Target target) {
    String text =
        """
        func.func @main(%x: IMAGES, %w: KERNEL) -> IMAGES {
          %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
            window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
            : (IMAGES, KERNEL) -> IMAGES
          return %y : IMAGES
        }
        """
            .replace("IMAGES", "tensor<?x12x12x64xf32>")
            .replace("KERNEL", "tensor<3x3x64x64xf32>");
    TensorType kernel = TensorType.of(ElementType.F32, 3, 3, 64, 64);
    return lower(
        text, Shape.of(batch, 12, 12, 64), new Safetensors.Tensor("w", kernel, 64), target);
  }

  private static List<Object> derivedKeys(Lowered lowered) {
    return lowered.arguments().stream()
        .filter(Source.Derived.class::isInstance)
        .map(Source::key)
        .toList();
  }

  @Test
  void convolutionIsTiledOnCpuWithAKernelThatIsPreparedOnceForAllShapes() {
    Lowered lowered = lowerConvolution(2, CPU);

    assertThat(names(lowered.program())).containsOnlyOnce("dot_general", "if");
    assertThat(derivedKeys(lowered)).hasSize(1).isEqualTo(derivedKeys(lowerConvolution(8, CPU)));
  }

  @Test
  void convolutionStaysPlainAtHighestPrecisionAndOnCuda() {
    for (Target target : List.of(new Target("cpu", Precision.HIGHEST), CUDA)) {
      assertThat(names(lowerConvolution(2, target).program()))
          .containsExactly("convolution", "return");
    }
  }

  @Test
  void weightsAreNotCopiedWhereThatGainsNothingOrTheyAreHuge() {
    assertThat(weightKey(lower(TRANSPOSED, 8, 256, CUDA)))
        .isEqualTo(new Source.Stored(stored(256)));
    assertThat(weightKey(lower(TRANSPOSED, 8, 24_000, CPU)))
        .isEqualTo(new Source.Stored(stored(24_000)));
  }

  @Test
  void workOnAWholeTableRunsOnceButNotWorkOnAPartThatFollowsTheShape() {
    String ops =
        """
        %whole = stablehlo.sine %w : WEIGHTS
        %part = stablehlo.slice %whole [0:8, 0:256] : (WEIGHTS) -> ROWS
        %more = stablehlo.cosine %part : ROWS
        %y = stablehlo.add %x, %more : ROWS
        """;

    Lowered lowered = lower(ops, 8, 256, CPU);

    assertThat(names(lowered.program())).containsExactly("slice", "cosine", "add", "return");
    assertThat(names(((Source.Derived) lowered.arguments().get(1)).program()))
        .containsExactly("sine", "return");
  }

  @Test
  void unusedWeightsAndDonationAreDropped() {
    Lowered lowered = lower("%y = stablehlo.abs %x : ROWS\n", 8, 256, CPU);

    assertThat(lowered.arguments()).containsExactly(new Source.Input(0));
    assertThat(lowered.program().main().argumentAttributes()).containsExactly(Map.of());
  }

  @Test
  void highestIsWrittenIntoProducts() {
    Lowered lowered = lower(TRANSPOSED, 8, 4, new Target("cuda", Precision.HIGHEST));

    Op product = lowered.program().main().body().ops().get(1);
    assertThat(product.attribute("precision_config", Attribute.Array.class).elements())
        .hasSize(2)
        .containsOnly(new Attribute.Choice("Precision", "HIGHEST"));
    assertThat(lowered.compilerOptions()).isEqualTo(Map.of("xla_gpu_enable_triton_gemm", false));
  }

  @Test
  void bfloat16NarrowsOperandsAndSumsInFloat32() {
    Lowered lowered = lower(TRANSPOSED, 8, 256, new Target("cuda", Precision.BFLOAT16));

    Op product = lowered.program().main().body().ops().get(1);
    assertThat(product.operands()).allMatch(value -> value.tensor().element() == ElementType.BF16);
    assertThat(product.result().tensor().element()).isEqualTo(ElementType.F32);
    assertThat(((Source.Derived) lowered.arguments().get(1)).type().element())
        .isEqualTo(ElementType.BF16);
  }

  @ParameterizedTest
  @CsvSource({"64, cpu, 1", "1, cpu, 0", "64, cuda, 0"})
  void aCpuStoresLargeResidualSums(int batch, String platform, int stored) {
    String layers =
        """
        %a = stablehlo.dot %x, %w : (ROWS, WEIGHTS) -> ROWS
        %b = stablehlo.dot %a, %w : (ROWS, WEIGHTS) -> ROWS
        %sum = stablehlo.add %a, %b : ROWS
        %c = stablehlo.dot %sum, %w : (ROWS, WEIGHTS) -> ROWS
        %y = stablehlo.add %sum, %c : ROWS
        """;

    Lowered lowered = lower(layers, batch, 256, new Target(platform, Precision.EXPORTED));

    assertThat(names(lowered.program())).filteredOn(Barriers.NAME::equals).hasSize(stored);
    assertThat(lowered.compilerOptions().containsValue("cse_barrier_expander"))
        .isEqualTo(stored > 0);
  }

  @ParameterizedTest
  @CsvSource({"768, true", "5000, false"})
  void onlyShortSumsLeaveXlasTree(int terms, boolean plain) {
    OpBuilder out = new OpBuilder();
    Value x = new Value(TensorType.of(ElementType.F32, 8, terms));
    Region body = out.finish(List.of(x), List.of(out.sum(x, 1)));

    assertThat(CompilerOptions.choose(body, CPU).containsKey("xla_disable_hlo_passes"))
        .isEqualTo(plain);
  }
}
