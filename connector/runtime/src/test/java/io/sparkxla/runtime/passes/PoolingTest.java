package io.sparkxla.runtime.passes;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Math.max is the IEEE operation that StableHLO specifies. */
class PoolingTest {
  private static final int SIDE = 21;

  @ParameterizedTest
  @CsvSource({
    "true, 16, 3, 2, 1, -Infinity",
    "false, 16, 3, 2, 1, -Infinity",
    "true, 1, 2, 2, 0, -Infinity",
    "false, 16, 2, 3, -1, -Infinity",
    "true, 16, 3, 1, 2, 1"
  })
  void maximumOfEachWindow(
      boolean featuresLast, int features, int window, int stride, int padding, float start) {
    int side = (SIDE + padding - window) / stride + 1;
    int outer = featuresLast ? 2 : 2 * features;
    int inner = featuresLast ? features : 1;
    float[] image = image(outer * SIDE * SIDE * inner);
    float[] expected = new float[outer * side * side * inner];
    Arrays.fill(expected, start);
    for (int i = 0; i < expected.length * window * window; i++) {
      int at = i % expected.length;
      int x = at / inner % side * stride + i / expected.length % window - padding;
      int y = at / inner / side % side * stride + i / expected.length / window - padding;
      if (x >= 0 && y >= 0) {
        int plane = at / inner / side / side;
        float value = image[((plane * SIDE + y) * SIDE + x) * inner + at % inner];
        expected[at] = Math.max(expected[at], value);
      }
    }
    String module =
        """
        func.func @main(%x: tensor<INxf32>, %start: tensor<f32>) -> tensor<OUTxf32> {
          %r = "stablehlo.reduce_window"(%x, %start) ({
          ^bb0(%a: tensor<f32>, %b: tensor<f32>):
            %c = stablehlo.maximum %a, %b : tensor<f32>
            stablehlo.return %c : tensor<f32>
          }) {window_dimensions = array<i64: WINDOW>, window_strides = array<i64: STRIDES>,
              padding = dense<[PADDING]> : tensor<4x2xi64>}
            : (tensor<INxf32>, tensor<f32>) -> tensor<OUTxf32>
          return %r : tensor<OUTxf32>
        }
        """
            .replace("WINDOW", axes(featuresLast, ", ", 1, window, 1))
            .replace("STRIDES", axes(featuresLast, ", ", 1, stride, 1))
            .replace("PADDING", axes(featuresLast, ", ", "[0, 0]", List.of(padding, 0), "[0, 0]"))
            .replace("IN", axes(featuresLast, "x", 2, SIDE, features))
            .replace("OUT", axes(featuresLast, "x", 2, side, features));
    long[] sizes =
        featuresLast ? new long[] {2, SIDE, SIDE, features} : new long[] {2, features, SIDE, SIDE};

    float[] found =
        Floats.run(
            module, List.of(Floats.tensor(image, sizes), Floats.tensor(new float[] {start})));

    assertThat(found).isEqualTo(expected);
  }

  /** Mostly negative, so that both zeros and the padding's value get to win. */
  private static float[] image(int count) {
    float[] special = {Float.NaN, Float.POSITIVE_INFINITY, Float.NEGATIVE_INFINITY, -0f, 0f, 2f};
    float[] values = Floats.small(count, 1);
    for (int i = 0; i < count; i++) {
      values[i] = i % 17 == 0 ? special[i % special.length] : -Math.abs(values[i]);
    }
    return values;
  }

  private static String axes(
      boolean featuresLast, String separator, Object batch, Object side, Object features) {
    List<Object> all =
        featuresLast ? List.of(batch, side, side, features) : List.of(batch, features, side, side);
    return String.join(separator, all.stream().map(Object::toString).toList());
  }
}
