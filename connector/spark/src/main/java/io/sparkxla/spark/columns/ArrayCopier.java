package io.sparkxla.spark.columns;

import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * Turns a batch's array of numbers into an unsafe array, which the next call may reuse. An array
 * that one memory copy cannot take comes back as it is.
 */
public final class ArrayCopier implements UnaryOperator<ArrayData> {
  /** Each copy has a fixed cost, so short arrays are left to Spark's loop. */
  private static final int MIN_LENGTH = 16;

  private final NumberType type;
  private @Nullable UnsafeArrayData copy;

  public ArrayCopier(DataType arrayType) {
    this.type = NumberType.within(arrayType);
  }

  public static boolean takes(DataType type) {
    return type instanceof ArrayType array && NumberType.of(array.elementType()).element != null;
  }

  @Override
  public ArrayData apply(ArrayData array) {
    if (!(array instanceof ColumnarArray view) || view.numElements() < MIN_LENGTH) {
      return array;
    }
    ColumnVector items = VectorInternals.items(view);
    if (!knowsItsNulls(items) || items.hasNull()) {
      return array;
    }
    long start = (long) VectorInternals.start(view) * type.width;
    long address = VectorInternals.address(items, type);
    if (address != 0) {
      return copy(null, address + start, view.numElements());
    }
    Object heapArray = VectorInternals.heapArray(items, type);
    return heapArray == null
        ? array
        : copy(heapArray, type.arrayOffset + start, view.numElements());
  }

  /** Other vectors, such as Arrow's, count them anew each time that they are asked. */
  private static boolean knowsItsNulls(ColumnVector vector) {
    return vector instanceof DenseValues || vector instanceof WritableColumnVector;
  }

  /** Another length takes a fresh array, whose padding is zero: rows are compared by bytes. */
  private UnsafeArrayData copy(@Nullable Object from, long source, int length) {
    if (copy == null || copy.numElements() != length) {
      copy = UnsafeArrayData.createFreshArray(length, type.width);
    }
    long target = copy.getBaseOffset() + UnsafeArrayData.calculateHeaderPortionInBytes(length);
    Platform.copyMemory(from, source, copy.getBaseObject(), target, (long) length * type.width);
    return copy;
  }
}
