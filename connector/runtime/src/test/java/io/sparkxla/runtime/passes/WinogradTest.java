package io.sparkxla.runtime.passes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** 3x3 convolutions that are large enough to be tiled, against the sum that defines them. */
class WinogradTest {
  private static final int IMAGES = 3;
  private static final int INPUTS = 64;
  private static final int OUTPUTS = 72;
  private static final int HEIGHT = 9;
  private static final int WIDTH = 10;
  private static final int IMAGE_VALUES = IMAGES * INPUTS * HEIGHT * WIDTH;
  private static final int KERNEL_VALUES = OUTPUTS * INPUTS * 9;

  /** In PyTorch's order of axes. */
  private record Convolution(int top, int bottom, int left, int right) {
    int height() {
      return HEIGHT + top + bottom - 2;
    }

    int width() {
      return WIDTH + left + right - 2;
    }

    float[] run(float[] image, float[] kernel, String precision) {
      String module =
          """
          func.func @main(%x: IMAGE, %k: KERNEL) -> RESULT {
            %y = stablehlo.convolution(%x, %k) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1],
              window = {pad = PADDING} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
              : (IMAGE, KERNEL) -> RESULT
            return %y : RESULT
          }
          """
              .replace("IMAGE", type(IMAGES, INPUTS, HEIGHT, WIDTH))
              .replace("KERNEL", type(OUTPUTS, INPUTS, 3, 3))
              .replace("RESULT", type(IMAGES, OUTPUTS, height(), width()))
              .replace("PADDING", List.of(List.of(top, bottom), List.of(left, right)).toString());
      return Floats.run(
          module,
          List.of(
              Floats.tensor(image, IMAGES, INPUTS, HEIGHT, WIDTH),
              Floats.tensor(kernel, OUTPUTS, INPUTS, 3, 3)),
          "precision",
          precision);
    }

    float[] expected(float[] image, float[] kernel) {
      float[] result = new float[IMAGES * OUTPUTS * height() * width()];
      for (int at = 0; at < result.length; at++) {
        int plane = at / width() / height();
        double sum = 0;
        for (int tap = 0; tap < INPUTS * 9; tap++) {
          int y = at / width() % height() + tap / 3 % 3 - top;
          int x = at % width() + tap % 3 - left;
          if (y >= 0 && y < HEIGHT && x >= 0 && x < WIDTH) {
            double value = image[((plane / OUTPUTS * INPUTS + tap / 9) * HEIGHT + y) * WIDTH + x];
            sum += value * kernel[plane % OUTPUTS * INPUTS * 9 + tap];
          }
        }
        result[at] = (float) sum;
      }
      return result;
    }

    private static String type(int a, int b, int c, int d) {
      return "tensor<%dx%dx%dx%dxf32>".formatted(a, b, c, d);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "1, 1, 1, 1, exported",
    "0, 0, 0, 0, exported",
    "0, 1, 3, 0, exported",
    "2, -1, 1, 1, exported",
    "1, 1, 1, 2, bfloat16"
  })
  void wholeNumbersAreExact(int top, int bottom, int left, int right, String precision) {
    Convolution convolution = new Convolution(top, bottom, left, right);
    float[] image = Floats.small(IMAGE_VALUES, 1);
    float[] kernel = Floats.small(KERNEL_VALUES, 2);

    assertThat(convolution.run(image, kernel, precision))
        .containsExactly(convolution.expected(image, kernel), within(0f));
  }

  /** The results have a standard deviation of 24. */
  @Test
  void fractionsAreOffByRoundingOnly() {
    Convolution convolution = new Convolution(1, 1, 1, 1);
    float[] image = normal(IMAGE_VALUES, 1);
    float[] kernel = normal(KERNEL_VALUES, 2);

    assertThat(convolution.run(image, kernel, "exported"))
        .containsExactly(convolution.expected(image, kernel), within(1e-4f));
  }

  @ParameterizedTest
  @CsvSource({
    "0, 0, 0, Infinity",
    "0, 8, 9, -Infinity",
    "1, 4, 5, Infinity",
    "1, 8, 0, Infinity",
    "0, 3, 4, NaN"
  })
  void aValueThatIsNotFiniteReachesItsWindowsOnly(int padding, int y, int x, float value) {
    Convolution convolution = new Convolution(padding, padding, padding, padding);
    float[] image = Floats.small(IMAGE_VALUES, 1);
    float[] kernel = Floats.small(KERNEL_VALUES, 2);
    image[((INPUTS + 5) * HEIGHT + y) * WIDTH + x] = value;

    assertThat(convolution.run(image, kernel, "exported"))
        .isEqualTo(convolution.expected(image, kernel));
  }

  @Test
  void anImageThatIsNotFiniteLeavesTheBitsOfTheOthers() {
    Convolution convolution = new Convolution(1, 1, 1, 1);
    float[] image = normal(IMAGE_VALUES, 1);
    float[] kernel = normal(KERNEL_VALUES, 2);
    float[] clean = convolution.run(image, kernel, "exported");
    image[0] = Float.NaN;

    float[] found = convolution.run(image, kernel, "exported");

    int second = clean.length / IMAGES;
    assertThat(found[0]).isNaN();
    assertThat(Arrays.copyOfRange(found, second, found.length))
        .isEqualTo(Arrays.copyOfRange(clean, second, clean.length));
  }

  @Test
  void neighboursWhoseSumOverflowsGiveFiniteResults() {
    Convolution convolution = new Convolution(0, 0, 0, 0);
    float[] image = new float[IMAGE_VALUES];
    Arrays.fill(image, 0, HEIGHT * WIDTH, -0x1p127f);
    float[] kernel = new float[KERNEL_VALUES];
    Arrays.fill(kernel, 1f / 64);

    assertThat(convolution.run(image, kernel, "exported"))
        .isEqualTo(convolution.expected(image, kernel));
  }

  @Test
  void anInfiniteWeightGivesInfinities() {
    Convolution convolution = new Convolution(0, 0, 0, 0);
    float[] image = Floats.small(IMAGE_VALUES, 1);
    float[] kernel = Floats.small(KERNEL_VALUES, 2);
    kernel[KERNEL_VALUES / 2] = Float.POSITIVE_INFINITY;

    assertThat(convolution.run(image, kernel, "exported"))
        .isEqualTo(convolution.expected(image, kernel));
  }

  private static float[] normal(int count, long seed) {
    Random random = new Random(seed);
    float[] values = new float[count];
    for (int i = 0; i < count; i++) {
      values[i] = (float) random.nextGaussian();
    }
    return values;
  }
}
