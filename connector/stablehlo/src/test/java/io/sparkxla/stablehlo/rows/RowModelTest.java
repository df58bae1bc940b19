package io.sparkxla.stablehlo.rows;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparkxla.stablehlo.Fixtures;
import io.sparkxla.stablehlo.Model;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ShapeException;
import io.sparkxla.stablehlo.ir.Shape;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class RowModelTest {
  private static final List<Shape> FIVE = List.of(Shape.of(5));

  private static RowModel identity(String type, boolean wholeTensorRows) {
    Model model = Modules.of("(%%x: %s) -> %1$s".formatted(type), "return %x : " + type);
    return RowModel.of(model, wholeTensorRows);
  }

  @Test
  void symbolicBatchTakesAnySize() {
    RowModel rows = identity("tensor<?x5xf32>", false);

    assertThat(rows.hasVariableAxes()).isFalse();
    assertThat(rows.outputs().get(0).rowShape()).isEqualTo(Shape.of(5));
    assertThat(rows.tensorShapes(3, FIVE)).containsExactly(Shape.of(3, 5));
    assertThat(rows.batchSizeAtLeast(1000, FIVE)).hasValue(1000);
    assertThat(rows.batchSizeAtMost(1000, FIVE)).hasValue(1000);
  }

  @Test
  void staticBatchHasOneSize() {
    RowModel rows = identity("tensor<6x5xf32>", false);

    assertThat(rows.batchSizeAtLeast(1, FIVE)).hasValue(6);
    assertThat(rows.batchSizeAtLeast(7, FIVE)).isEmpty();
    assertThat(rows.batchSizeAtMost(5, FIVE)).isEmpty();
    assertThat(rows.batchSizeAtMost(1000, FIVE)).hasValue(6);
  }

  @Test
  void boundedBatchStaysWithinItsBound() {
    RowModel rows = identity("tensor<?x5xf32, #stablehlo.bounds<4, ?>>", false);

    assertThat(rows.batchSizeAtMost(Integer.MAX_VALUE, FIVE)).hasValue(4);
    assertThat(rows.batchSizeAtLeast(3, FIVE)).hasValue(3);
    assertThat(rows.batchSizeAtLeast(5, FIVE)).isEmpty();
    assertThat(rows.verdict().independent()).isTrue();
  }

  @Test
  void constraintsSteerBatchSizes() {
    RowModel rows = Modules.constrained("b MOD 8", "b GE 20", "b LE 100");

    assertThat(rows.batchSizeAtLeast(1, FIVE)).hasValue(24);
    assertThat(rows.batchSizeAtLeast(25, FIVE)).hasValue(32);
    assertThat(rows.batchSizeAtLeast(97, FIVE)).isEmpty();
    assertThat(rows.batchSizeAtMost(23, FIVE)).isEmpty();
    assertThat(rows.batchSizeAtMost(47, FIVE)).hasValue(40);
    assertThat(rows.batchSizeAtMost(65536, FIVE)).hasValue(96);
  }

  @Test
  void findsSizesUnderNarrowConstraints() {
    RowModel rows = Modules.constrained("b LE 3", "s MOD 37", "s GE 300", "s LE 340");

    assertThat(rows.exampleRowShapes()).containsExactly(Shape.of(333));
    assertThat(rows.verdict().independent()).isTrue();
  }

  @Test
  void impossibleConstraintsAreQuoted() {
    assertThatThrownBy(() -> Modules.constrained("s LT 0"))
        .hasMessageContainingAll("no input sizes", "needs s LT 0");
  }

  @Test
  void wholeTensorsAndScalarsRunOnePerCall() {
    for (RowModel rows :
        List.of(identity("tensor<6x5xf32>", true), identity("tensor<f32>", false))) {
      List<Shape> whole = List.of(rows.model().signature().inputs().get(0).shape());

      assertThat(rows.inputs().get(0).isBatched()).isTrue();
      assertThat(rows.tensorShapes(1, whole)).isEqualTo(whole);
      assertThat(rows.outputRowShapes(whole)).isEqualTo(whole);
      assertThat(rows.batchSizeAtMost(100, whole)).hasValue(1);
      assertThat(rows.batchSizeAtLeast(2, whole)).isEmpty();
    }
  }

  @Test
  void inputsWithoutTheBatchAxisAreConstants() {
    Model model =
        Modules.of(
            "(%t: tensor<5xf32>, %x: tensor<?x5xf32>, %k: tensor<f32>) -> tensor<?x5xf32>",
            "return %x : tensor<?x5xf32>");
    RowModel rows = RowModel.of(model, false);

    assertThat(rows.inputs()).extracting(RowInput::isBatched).containsExactly(false, true, false);
    assertThat(rows.tensorShapes(2, rows.exampleRowShapes()))
        .containsExactly(Shape.of(5), Shape.of(2, 5), Shape.SCALAR);
  }

  @Test
  void modelWithoutBatchAxisIsRefused() {
    Model model =
        Modules.of(
            "(%x: tensor<2x3xf32>) -> tensor<6xf32>",
            """
            %y = stablehlo.reshape %x : (tensor<2x3xf32>) -> tensor<6xf32>
            return %y : tensor<6xf32>""");

    assertThatThrownBy(() -> RowModel.of(model, false))
        .isInstanceOf(ModelException.class)
        .hasMessageContainingAll("no batch axis", "batchAxis");
  }

  @Test
  void outputThatOnlyLooksBatchedIsRefused() {
    Model model =
        Modules.of(
            "(%x: tensor<?xf32>) -> tensor<?xf32>",
            """
            %y = stablehlo.concatenate %x, %x, dim = 0 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
            return %y : tensor<?xf32>""");

    assertThatThrownBy(() -> RowModel.of(model, false))
        .hasMessageContainingAll("one result per row", "'concatenate'");
  }

  @Test
  void outputShapesFollowTheRow() {
    RowModel rows = Modules.constrained("s LE 10");

    assertThat(rows.hasVariableAxes()).isTrue();
    assertThat(rows.outputs().get(0).rowShape()).isEqualTo(Shape.of(Shape.DYNAMIC));
    assertThat(rows.outputRowShapes(FIVE)).isEqualTo(FIVE);
    assertThatThrownBy(() -> rows.outputRowShapes(List.of(Shape.of(11))))
        .isInstanceOf(ShapeException.class)
        .hasMessageContaining("needs s LE 10");
  }

  @Test
  void outputOfAWholeTensorNeedNotShareItsFirstAxis() {
    Model columnSums =
        Modules.of(
            "(%x: tensor<?x?xf32>) -> tensor<?xf32>",
            """
            %zero = stablehlo.constant dense<0.0> : tensor<f32>
            %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0]
              : (tensor<?x?xf32>, tensor<f32>) -> tensor<?xf32>
            return %y : tensor<?xf32>""");

    assertThat(RowModel.of(columnSums, true).outputRowShapes(List.of(Shape.of(3, 5))))
        .containsExactly(Shape.of(5));
  }

  @Test
  void flatRowsLeaveOneAxisToInfer() {
    RowInput tokens = identity("tensor<?x?x4xf32>", false).inputs().get(0);
    RowInput image = identity("tensor<?x?x?xf32>", false).inputs().get(0);
    RowInput fixed = identity("tensor<?x2x3xf32>", false).inputs().get(0);

    assertThat(tokens.inferShape(12)).isEqualTo(Shape.of(3, 4));
    assertThat(fixed.inferShape(6)).isEqualTo(Shape.of(2, 3));
    assertThatThrownBy(() -> tokens.inferShape(13)).hasMessageContaining("a multiple of 4");
    assertThatThrownBy(() -> image.inferShape(12)).hasMessageContaining("nested arrays");
    assertThatThrownBy(() -> fixed.inferShape(12)).hasMessage("expected 6 values, found 12");
  }

  @Test
  void bucketsAreFewAndWasteLittle() {
    RowModel rows = Modules.constrained("s LE 512");
    long[] padded = LongStream.rangeClosed(1, 512).map(length -> bucket(rows, length)).toArray();

    assertThat(LongStream.of(padded).distinct().count()).isLessThanOrEqualTo(12);
    assertThat(LongStream.rangeClosed(1, 512)).allMatch(length -> bucket(rows, length) >= length);
    assertThat(LongStream.of(padded).sum() * 0.8).isLessThan(512 * 513 / 2.0);
  }

  @Test
  void bucketsObeyConstraints() {
    assertThat(bucket(Modules.constrained("s LE 300"), 257)).isEqualTo(300);
    assertThat(bucket(Modules.constrained("s MOD 14"), 70)).isEqualTo(84);
  }

  @Test
  void inputsThatShareAnAxisShareItsBucket() {
    RowModel rows = RowModel.of(Fixtures.model("masked_mean.jaxexport"), false);

    assertThat(rows.bucket(List.of(Shape.of(9), Shape.of(9))))
        .containsExactly(Shape.of(16), Shape.of(16));
  }

  private static long bucket(RowModel rows, long length) {
    return rows.bucket(List.of(Shape.of(length))).get(0).size(0);
  }
}
