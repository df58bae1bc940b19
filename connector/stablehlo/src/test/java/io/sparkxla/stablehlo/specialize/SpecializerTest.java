package io.sparkxla.stablehlo.specialize;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.sparkxla.stablehlo.Fixtures;
import io.sparkxla.stablehlo.Model;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ShapeException;
import io.sparkxla.stablehlo.StaticModule;
import io.sparkxla.stablehlo.builder.KnownValues;
import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Program;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ops.OpTable;
import io.sparkxla.stablehlo.rewrite.Refusals;
import io.sparkxla.stablehlo.text.TextParser;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpecializerTest {
  /** Defines %n, the size of axis 0 of %x, and %size, a list of that one number. */
  private static final String SIZE =
      """
      %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<?xf32>) -> tensor<i32>
      %size = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>
      %one = stablehlo.constant dense<1> : tensor<1xi32>
      """;

  private static Program parse(String text) {
    return Refusals.runnablePart(TextParser.parse(ByteBuffer.wrap(text.getBytes(UTF_8))));
  }

  private static Region specialize(String text, Shape... shapes) {
    return Specializer.specialize(parse(text), List.of(shapes), OptionalInt.empty()).main().body();
  }

  /** A module from a list %x, and an index %i from the data, to a list %y. */
  private static Region onList(long length, String ops) {
    String head = "func.func @main(%x: tensor<?xf32>, %i: tensor<1xi32>) -> tensor<?xf32> {\n";
    return specialize(
        head + SIZE + ops + "return %y : tensor<?xf32> }", Shape.of(length), Shape.of(1));
  }

  private static List<String> names(Region region) {
    return region.ops().stream().map(Op::name).toList();
  }

  @Test
  void exportBecomesOneStaticFunction() {
    StaticModule module =
        Fixtures.model("dense.jaxexport").specialize(List.of(Shape.of(7, 4)), "cpu");

    assertThat(module.program().functions()).containsOnlyKeys("main");
    assertThat(module.outputs()).containsExactly(TensorType.of(ElementType.F32, 7, 3));
    assertThat(names(module.body()))
        .contains("dot_general")
        .noneMatch(name -> name.matches("dynamic_.*|.*call|get_dimension_size"));
  }

  @Test
  void comparatorGetsItsOwnCopyOfAnOuterConstant() {
    Region body =
        onList(
            3,
            """
            %zero = stablehlo.constant dense<0.0> : tensor<f32>
            %y = "stablehlo.sort"(%x) ({
            ^bb0(%a: tensor<f32>, %b: tensor<f32>):
              %c = stablehlo.maximum %a, %zero : tensor<f32>
              %less = stablehlo.compare LT, %c, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
              stablehlo.return %less : tensor<i1>
            }) {dimension = 0 : i64} : (tensor<?xf32>) -> tensor<?xf32>
            """);

    assertThat(names(body)).containsExactly("sort", "return");
    assertThat(names(body.ops().get(0).regions().get(0))).startsWith("constant", "maximum");
  }

  @Test
  void sizesDoNotChangeTheListOfOps() {
    Model model = Fixtures.model("dense.jaxexport");

    assertThat(names(model.specialize(List.of(Shape.of(1, 4)), "cpu").body()))
        .isEqualTo(names(model.specialize(List.of(Shape.of(1000, 4)), "cpu").body()));
  }

  @Test
  void failedAssertionShowsItsValues() {
    String ops =
        """
        %least = stablehlo.constant dense<5> : tensor<i32>
        %ok = stablehlo.compare GE, %n, %least : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.custom_call @shape_assertion(%ok, %n, %least) {error_message = "{0} < {1}",
          has_side_effect = true} : (tensor<i1>, tensor<i32>, tensor<i32>) -> ()
        %y = stablehlo.negate %x : tensor<?xf32>
        """;

    assertThat(names(onList(5, ops))).containsExactly("negate", "return");
    assertThatThrownBy(() -> onList(4, ops)).isInstanceOf(ShapeException.class).hasMessage("4 < 5");
  }

  @Test
  void boundedAxisTakesSizesUpToItsBound() {
    String text =
        """
        func.func @main(%x: T) -> T {
          %y = stablehlo.negate %x : T
          return %y : T
        }
        """
            .replace("T", "tensor<?xf32, #stablehlo.bounds<4>>");

    assertThat(specialize(text, Shape.of(4)).returned().get(0).type())
        .isEqualTo(TensorType.of(ElementType.F32, 4));
    assertThatThrownBy(() -> specialize(text, Shape.of(5)))
        .isInstanceOf(ShapeException.class)
        .hasMessage("Argument 0 must have shape [?] of at most [4], found [5]");
  }

  @Test
  void operandsThatDisagreeAreAShapeError() {
    String text =
        """
        func.func @main(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
          %z = stablehlo.add %x, %y : tensor<?xf32>
          return %z : tensor<?xf32>
        }
        """;

    assertThatThrownBy(() -> specialize(text, Shape.of(3), Shape.of(4)))
        .isInstanceOf(ShapeException.class)
        .hasMessage("Op 'add' cannot take operands of shapes [[3], [4]]");
  }

  @ParameterizedTest
  @CsvSource({
    "add, 7, 2, 9",
    "subtract, 7, 2, 5",
    "multiply, 7, 2, 14",
    "divide, 7, 2, 3",
    "remainder, 7, -4, 3",
    "maximum, 7, 9, 9",
    "minimum, 7, 2, 2"
  })
  void arithmeticOnSizesGivesShapes(String name, long length, int number, long expected) {
    String ops =
        """
        %k = stablehlo.constant dense<NUMBER> : tensor<1xi32>
        %shape = stablehlo.NAME %size, %k : tensor<1xi32>
        %y = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>
        """;

    Region body = onList(length, ops.replace("NAME", name).replace("NUMBER", "" + number));

    assertThat(names(body)).containsExactly("iota", "return");
    assertThat(body.returned().get(0).shape()).isEqualTo(Shape.of(expected));
  }

  @Test
  void negativeAndDataDependentSizesAreRefused() {
    String iota = "%y = stablehlo.dynamic_iota %s, dim = 0 : (tensor<1xi32>) -> tensor<?xf32>\n";

    assertThatThrownBy(() -> onList(3, "%s = stablehlo.negate %size : tensor<1xi32>\n" + iota))
        .isInstanceOf(ShapeException.class)
        .hasMessage("The model would need a tensor of shape [-3]");
    assertThatThrownBy(() -> onList(3, "%s = stablehlo.negate %i : tensor<1xi32>\n" + iota))
        .isExactlyInstanceOf(ModelException.class)
        .hasMessageStartingWith("Op 'dynamic_iota' takes a size that depends on the data");
  }

  @Test
  void sliceFromARunTimeStartKeepsItsSize() {
    Region body =
        onList(
            6,
            """
            %start = stablehlo.abs %i : tensor<1xi32>
            %again = stablehlo.abs %i : tensor<1xi32>
            %length = stablehlo.subtract %size, %one : tensor<1xi32>
            %limit = stablehlo.add %again, %length : tensor<1xi32>
            %y = stablehlo.real_dynamic_slice %x, %start, %limit, %one
              : (tensor<?xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
            """);

    assertThat(names(body)).contains("dynamic_slice");
    assertThat(body.returned().get(0).shape()).isEqualTo(Shape.of(5));
  }

  @Test
  void loopWhoseStateGrowsIsRefused() {
    String ops =
        """
        %y = stablehlo.while(%state = %x) : tensor<?xf32> cond {
          %go = stablehlo.constant dense<true> : tensor<i1>
          stablehlo.return %go : tensor<i1>
        } do {
          %more = stablehlo.concatenate %state, %x, dim = 0
            : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
          stablehlo.return %more : tensor<?xf32>
        }
        """;

    assertThatThrownBy(() -> onList(2, ops))
        .hasMessageContaining("'while' needs one shape")
        .hasMessageContaining("[f32[2]] and [f32[4]]");
  }

  @Test
  void branchChosenByASizeIsInlinedAndReported() {
    Program program =
        parse(
            "func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {\n"
                + SIZE
                + """
                %y = "stablehlo.case"(%n) ({
                  stablehlo.return %x : tensor<?xf32>
                }, {
                  %z = stablehlo.sine %x : tensor<?xf32>
                  stablehlo.return %z : tensor<?xf32>
                }) : (tensor<i32>) -> tensor<?xf32>
                return %y : tensor<?xf32> }
                """);

    Specializer.Trace trace = Specializer.trace(program, List.of(Shape.of(9)), OptionalInt.empty());

    Region body = trace.program().main().body();
    assertThat(names(body)).containsExactly("sine", "return");
    assertThat(trace.branchSizes())
        .containsExactly(new KnownValues.Axis(body.arguments().get(0), 0));
  }

  @Test
  void attributeOutOfRangeIsAModelError() {
    String ops = "%y = stablehlo.transpose %x, dims = [3] : (tensor<?xf32>) -> tensor<?xf32>\n";

    assertThatThrownBy(() -> onList(2, ops))
        .isInstanceOf(ModelException.class)
        .hasMessage("Op 'transpose' has invalid operands or attributes");
  }

  @Test
  void everyOpOfTheTableIsHandledOrRefusedWithAdvice() {
    Set<String> structural =
        Set.of("func", "return", "call", "composite", "custom_call", "case", "if", "while");

    for (String name : OpTable.names()) {
      Op op = new Op(name, List.of(), List.of(), Map.of(), List.of());
      Throwable unknown = catchThrowable(() -> DynamicOps.emit(op, new OpBuilder()));
      if (!structural.contains(name) && String.valueOf(unknown).endsWith("is unknown")) {
        assertThatThrownBy(() -> Refusals.requireRunnable(op), name)
            .hasMessageContaining("Export the model");
      }
    }
  }
}
