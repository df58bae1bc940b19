package io.sparkxla.stablehlo.specialize;

import io.sparkxla.stablehlo.Limits;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ShapeException;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Type;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Compares the types that were worked out with those that the program declares. */
final class StaticTypes {
  private StaticTypes() {}

  static boolean fit(List<Type> actual, List<Type> declared) {
    return actual.size() == declared.size()
        && IntStream.range(0, actual.size()).allMatch(i -> fits(actual.get(i), declared.get(i)));
  }

  static boolean fits(Type actual, Type declared) {
    if (actual instanceof Type.Tuple tuple && declared instanceof Type.Tuple expected) {
      return fit(tuple.elements(), expected.elements());
    }
    if (actual instanceof TensorType tensor && declared instanceof TensorType expected) {
      return tensor.element() == expected.element()
          && tensor.rank() == expected.rank()
          && IntStream.range(0, tensor.rank())
              .allMatch(axis -> allows(expected, axis, tensor.shape().size(axis)));
    }
    return actual.equals(declared);
  }

  private static boolean allows(TensorType declared, int axis, long size) {
    if (declared.shape().size(axis) != Shape.DYNAMIC) {
      return size == declared.shape().size(axis);
    }
    Shape bounds = declared.bounds();
    return bounds == null || bounds.size(axis) == Shape.DYNAMIC || size <= bounds.size(axis);
  }

  /** Refuses sizes at which XLA would end the process. */
  static TensorType checked(TensorType type) {
    if (!type.shape().isStatic()) {
      throw new ModelException("The inputs' shapes do not decide the shape of " + type);
    }
    if (Arrays.stream(type.shape().sizes()).anyMatch(size -> size < 0) || Limits.isTooLarge(type)) {
      throw new ShapeException("The model would need a tensor of shape " + type.shape());
    }
    return type;
  }
}
