package io.sparkxla.spark.columns;

import io.sparkxla.runtime.engine.Tensor;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.unsafe.Platform;

/** Turns a constant argument into a tensor, by packing it as if it were one row. */
final class Constants {
  private Constants() {}

  /** The argument's value, or nothing if it is null. */
  static Optional<Tensor> evaluate(Argument argument) {
    InputBinding input = argument.binding();
    List<Expression> leaves = argument.leaves();
    if (!leaves.stream().allMatch(Expression::foldable)) {
      throw new IllegalArgumentException(
          "Cannot use %s: the input has no batch axis, so it takes a constant and not a column"
              .formatted(input.describe()));
    }
    InternalRow values =
        new GenericInternalRow(leaves.stream().map(leaf -> leaf.eval(null)).toArray());
    RowBuffer row = new RowBuffer(leaves.size());
    row.add(UnsafeProjection.create(input.leafTypes().toArray(DataType[]::new)).apply(values));

    Shape[] shapes =
        IntStream.rangeClosed(0, input.index()).mapToObj(i -> Shape.SCALAR).toArray(Shape[]::new);
    int[] ordinals = IntStream.range(0, leaves.size()).toArray();
    Packer packer =
        new Packer(List.of(input), shapes, ordinals, new RowStates("Cannot use ", false));
    packer.load(row);
    requireGood(packer);
    if (packer.remaining() == 0) {
      return Optional.empty();
    }
    TensorType type = new TensorType(input.element(), packer.frontShapes().get(input.index()));
    return Optional.of(new Tensor(type, pack(packer, Math.toIntExact(type.bytes()))));
  }

  private static void requireGood(Packer packer) {
    Packer.Failure failure = packer.failure();
    if (failure != null) {
      throw failure.error();
    }
  }

  private static byte[] pack(Packer packer, int size) {
    byte[] data = new byte[size];
    long address = Platform.allocateMemory(size);
    try {
      packer.write(1, input -> address);
      requireGood(packer);
      Platform.copyMemory(null, address, data, Platform.BYTE_ARRAY_OFFSET, size);
      return data;
    } finally {
      Platform.freeMemory(address);
    }
  }
}
