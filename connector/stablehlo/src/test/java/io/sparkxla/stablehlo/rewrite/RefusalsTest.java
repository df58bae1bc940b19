package io.sparkxla.stablehlo.rewrite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ir.Program;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.specialize.Specializer;
import io.sparkxla.stablehlo.text.TextParser;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RefusalsTest {
  private static final String TWO_PLATFORMS =
      """
      func.func @main(%platform: tensor<i32>, %x: tensor<2xf32>) -> tensor<2xf32> {
        %y = "stablehlo.case"(%platform) ({
          %a = stablehlo.custom_call @FIRST(%x) : (tensor<2xf32>) -> tensor<2xf32>
          stablehlo.return %a : tensor<2xf32>
        }, {
          %b = func.call @other(%x) : (tensor<2xf32>) -> tensor<2xf32>
          stablehlo.return %b : tensor<2xf32>
        }) : (tensor<i32>) -> tensor<2xf32>
        return %y : tensor<2xf32>
      }
      func.func private @other(%x: tensor<2xf32>) -> tensor<2xf32> {
        %y = stablehlo.custom_call @cusolver_syevd_ffi(%x) : (tensor<2xf32>) -> tensor<2xf32>
        return %y : tensor<2xf32>
      }
      """;

  private static Program prepare(String text) {
    return Refusals.runnablePart(TextParser.parse(ByteBuffer.wrap(text.getBytes(UTF_8))));
  }

  private static String main(String op) {
    return "func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {\n%y = "
        + op
        + " : (tensor<2xf32>) -> tensor<2xf32>\nreturn %y : tensor<2xf32> }\n";
  }

  @ParameterizedTest
  @CsvSource({
    "lapack_sgetrf_ffi, Use cholesky and solve_triangular",
    "lapack_ssyevd_ffi, compute other decompositions before exporting",
    "xla_ffi_python_cpu_callback, without callbacks",
    "cu_threefry2x32_ffi, platforms=",
    "tpu_custom_call, a kernel for one platform",
    "my_own_kernel, with ordinary ops"
  })
  void customCallIsRefusedByNameWithAWayRound(String target, String advice) {
    assertThatThrownBy(() -> prepare(main("stablehlo.custom_call @" + target + "(%x)")))
        .isInstanceOf(ModelException.class)
        .hasMessageContaining("'@" + target + "'")
        .hasMessageContaining(advice);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "iota dim = 0 : tensor<2xf6E2M3FN>",
        "remainder %z, %z : tensor<complex<f32>>",
        "bitcast_convert %b : (tensor<ui8>) -> tensor<8xi1>",
        "rng %b, %b, %n, distribution = UNIFORM : (tensor<ui8>, tensor<ui8>, tensor<1xi64>) -> tensor<2xui8>"
      })
  void opThatWouldEndTheProcessIsRefused(String op) {
    String text =
        "func.func @main(%z: tensor<complex<f32>>, %b: tensor<ui8>, %n: tensor<1xi64>) {\n"
            + ("%y = stablehlo." + op + "\nreturn }");

    assertThatThrownBy(() -> prepare(text))
        .hasMessageContaining("'" + op.substring(0, op.indexOf(' ')) + "' has element types");
  }

  @Test
  void collectiveIsRefused() {
    String permute =
        "\"stablehlo.collective_permute\"(%x) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}";

    assertThatThrownBy(() -> prepare(main(permute)))
        .hasMessageContaining("'collective_permute' exchanges data between devices");
  }

  @Test
  void callForAnotherPlatformMattersOnlyOnThatPlatform() {
    Program program = prepare(TWO_PLATFORMS.replace("FIRST", "Sharding"));
    List<Shape> shapes = List.of(Shape.of(2));

    Region first = Specializer.specialize(program, shapes, OptionalInt.of(0)).main().body();

    assertThat(first.returned()).isEqualTo(first.arguments());
    assertThatThrownBy(() -> Specializer.specialize(program, shapes, OptionalInt.of(1)))
        .hasMessageContaining("'@cusolver_syevd_ffi'");
  }

  @Test
  void modelThatRunsOnNoPlatformIsRefusedAtLoad() {
    assertThatThrownBy(() -> prepare(TWO_PLATFORMS.replace("FIRST", "lapack_ssyevd_ffi")))
        .hasMessageContaining("'@lapack_ssyevd_ffi'");
  }

  @Test
  void functionThatIsNeverCalledIsDropped() {
    String unused = main("stablehlo.custom_call @my_own_kernel(%x)").replace("@main", "@unused");

    assertThat(prepare(main("stablehlo.abs %x") + unused).functions()).containsOnlyKeys("main");
  }

  @Test
  void recursionIsRefused() {
    assertThatThrownBy(() -> prepare(main("call @main(%x)")))
        .hasMessage("Function 'main' calls itself, which XLA forbids");
  }
}
