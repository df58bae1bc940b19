package io.sparkxla.spark.columns;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.execution.vectorized.OffHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ArrayCopierTest {
  private final ArrayCopier copier =
      new ArrayCopier(DataTypes.createArrayType(DataTypes.IntegerType));

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void copiesWholeUnlessAnItemMayBeNull(boolean onHeap) {
    try (WritableColumnVector items =
        onHeap
            ? new OnHeapColumnVector(40, DataTypes.IntegerType)
            : new OffHeapColumnVector(40, DataTypes.IntegerType)) {
      items.putInts(0, 40, IntStream.range(0, 40).toArray(), 0);
      ColumnarArray array = new ColumnarArray(items, 3, 17);

      assertThat(copier.apply(array))
          .isEqualTo(UnsafeArrayData.fromPrimitiveArray(IntStream.range(3, 20).toArray()));

      items.putNull(5);
      assertThat(copier.apply(array)).isSameAs(array);
    }
  }
}
