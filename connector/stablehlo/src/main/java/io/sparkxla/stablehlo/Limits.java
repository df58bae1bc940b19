package io.sparkxla.stablehlo;

import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;

/** Bounds on what a file may declare. Each is far above what real models need. */
public final class Limits {
  /** How deep regions, attributes, types and argument trees may nest. */
  public static final int NESTING = 100;

  /** The axes of one tensor. */
  public static final int RANK = 64;

  /** The size of one tensor: 1 TiB. */
  private static final long TENSOR_BYTES = 1L << 40;

  /** The length of an input's or output's name, and of a symbolic size. */
  private static final int NAME_LENGTH = 1000;

  private Limits() {}

  public static void checkNesting(int depth) {
    if (depth > NESTING) {
      throw new ModelException("The model nests more than %d levels deep".formatted(NESTING));
    }
  }

  public static void checkDevices(long count) {
    if (count > 1) {
      throw new ModelException(
          "The model was exported for %d devices. Export it for one, without shardings."
              .formatted(count));
    }
  }

  public static void checkLength(String what, String name) {
    if (name.length() > NAME_LENGTH) {
      throw new ModelException("%s is over %d characters long".formatted(what, NAME_LENGTH));
    }
  }

  /** Returns the type, unless it has a negative size, too many axes or too many bytes. */
  public static TensorType check(TensorType type) {
    if (type.rank() > RANK) {
      throw new ModelException(
          "A tensor has %d axes; the limit is %d".formatted(type.rank(), RANK));
    }
    for (long size : type.shape().sizes()) {
      if (size < 0 && size != Shape.DYNAMIC) {
        throw new ModelException("The tensor type %s has a negative size".formatted(type));
      }
    }
    if (isTooLarge(type)) {
      throw new ModelException("The tensor type %s is over the limit of 1 TiB".formatted(type));
    }
    return type;
  }

  /** Whether the type is over 1 TiB. Empty and dynamic axes count as 1. */
  public static boolean isTooLarge(TensorType type) {
    double bytes = type.element().bytes();
    for (long size : type.shape().sizes()) {
      bytes *= (double) Math.max(size, 1);
    }
    return bytes > TENSOR_BYTES;
  }
}
