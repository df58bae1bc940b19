package io.sparkxla.runtime.passes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.sparkxla.runtime.engine.Tensor;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ResidualsTest {
  private static final int WIDTH = 8;

  private static final String LAYERS =
      """
      %a = stablehlo.dot %x, %w : (ROWS, WEIGHTS) -> ROWS
      %b = stablehlo.dot %a, %w : (ROWS, WEIGHTS) -> ROWS
      %sum = stablehlo.add %a, %b : ROWS
      %c = stablehlo.dot %sum, %w : (ROWS, WEIGHTS) -> ROWS
      %y = stablehlo.add %sum, %c : ROWS
      """;

  private static final String PLAIN =
      "func.func @main(%x: ROWS, %w: WEIGHTS) -> ROWS { LAYERS return %y : ROWS }";

  private static final String LOOP =
      """
      func.func @main(%first: ROWS, %w: WEIGHTS) -> ROWS {
        %yes = stablehlo.constant dense<true> : tensor<i1>
        %r:2 = stablehlo.while(%go = %yes, %x = %first) : tensor<i1>, ROWS cond {
          stablehlo.return %go : tensor<i1>
        } do {
          LAYERS
          %stop = stablehlo.not %go : tensor<i1>
          stablehlo.return %stop, %y : tensor<i1>, ROWS
        }
        return %r#1 : ROWS
      }
      """;

  private static final String OWN_BARRIER =
      """
      func.func @main(%first: ROWS, %given: WEIGHTS) -> ROWS {
        %x, %w = stablehlo.optimization_barrier %first, %given : ROWS, WEIGHTS
        LAYERS
        return %y : ROWS
      }
      """;

  @ParameterizedTest
  @CsvSource({"0, 1", "0, 1024", "1, 1", "1, 1024", "2, 1", "2, 1024"})
  void storingASumChangesNoResult(int frame, int rows) {
    float[] x = Floats.small(rows * WIDTH, 1);
    float[] w = Floats.small(WIDTH * WIDTH, 2);
    String module =
        List.of(PLAIN, LOOP, OWN_BARRIER)
            .get(frame)
            .replace("LAYERS", LAYERS)
            .replace("ROWS", "tensor<%dx8xf32>".formatted(rows))
            .replace("WEIGHTS", "tensor<8x8xf32>");
    List<Tensor> inputs = List.of(Floats.tensor(x, rows, WIDTH), Floats.tensor(w, WIDTH, WIDTH));
    float[] a = addProduct(new float[x.length], x, w);
    float[] sum = addProduct(a, a, w);

    assertThat(Floats.run(module, inputs)).containsExactly(addProduct(sum, sum, w), within(0f));
  }

  private static float[] addProduct(float[] base, float[] x, float[] w) {
    float[] result = base.clone();
    for (int i = 0; i < x.length; i++) {
      for (int k = 0; k < WIDTH; k++) {
        result[i] += x[i / WIDTH * WIDTH + k] * w[k * WIDTH + i % WIDTH];
      }
    }
    return result;
  }
}
