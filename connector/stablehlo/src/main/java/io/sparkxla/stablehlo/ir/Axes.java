package io.sparkxla.stablehlo.ir;

import java.util.Arrays;
import java.util.stream.LongStream;

/** Shapes taken apart and put together by lists of axes. */
public final class Axes {
  private Axes() {}

  /** The sizes of the given axes, in the given order. */
  public static Shape pick(Shape shape, long... axes) {
    return Shape.of(Arrays.stream(axes).map(axis -> shape.size(Math.toIntExact(axis))).toArray());
  }

  public static Shape without(Shape shape, long[]... axisLists) {
    return pick(shape, others(shape.rank(), axisLists));
  }

  /** The axes below {@code rank} that are in none of the lists, in order. */
  public static long[] others(int rank, long[]... axisLists) {
    boolean[] listed = new boolean[rank];
    for (long[] axes : axisLists) {
      for (long axis : axes) {
        listed[Math.toIntExact(axis)] = true;
      }
    }
    return LongStream.range(0, rank).filter(axis -> !listed[(int) axis]).toArray();
  }

  public static Shape join(Shape... shapes) {
    return Shape.of(
        Arrays.stream(shapes).flatMapToLong(shape -> Arrays.stream(shape.sizes())).toArray());
  }

  /** The reverse of {@link #pick}: writes the sizes of a part to the given axes. */
  public static void place(long[] sizes, long[] axes, Shape part) {
    for (int i = 0; i < axes.length; i++) {
      sizes[Math.toIntExact(axes[i])] = part.size(i);
    }
  }
}
