package io.sparkxla.stablehlo.lower;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.Value;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Steps that rewrites of convolutions and of pooling share. */
final class Images {
  private Images() {}

  /** The entries of these axes, from a list with so many for each axis. */
  static long[] pick(long[] values, long[] axes, int perAxis) {
    return Arrays.stream(axes)
        .flatMap(axis -> Arrays.stream(values, (int) axis * perAxis, (int) (axis + 1) * perAxis))
        .toArray();
  }

  /** Takes the padding before and after each axis in turn. */
  static Value pad(OpBuilder out, Value image, long[] padding, Value filler) {
    long[] sizes = image.shape().sizes();
    long[] low = new long[sizes.length];
    long[] high = new long[sizes.length];
    Arrays.setAll(low, axis -> padding[2 * axis]);
    Arrays.setAll(high, axis -> padding[2 * axis + 1]);
    Arrays.setAll(sizes, axis -> low[axis] + sizes[axis] + high[axis]);
    return out.add(
        "pad",
        image.tensor().withShape(Shape.of(sizes)),
        Map.of(
            "edge_padding_low", Dense.ofLongs(low),
            "edge_padding_high", Dense.ofLongs(high),
            "interior_padding", Dense.ofLongs(new long[sizes.length])),
        image,
        filler);
  }

  /** Defines {@code result}, whose transpose by {@code axes} is {@code image}. */
  static void restore(OpBuilder out, Value image, long[] axes, Value result) {
    long[] back = new long[axes.length];
    for (int axis = 0; axis < back.length; axis++) {
      back[(int) axes[axis]] = axis;
    }
    out.add(
        new Op(
            "transpose",
            List.of(image),
            List.of(result),
            Map.of("permutation", Dense.ofLongs(back)),
            List.of()));
  }
}
