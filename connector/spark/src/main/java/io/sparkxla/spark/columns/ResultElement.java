package io.sparkxla.spark.columns;

import io.sparkxla.runtime.memory.HalfFloat;
import io.sparkxla.stablehlo.ir.ElementType;
import java.util.Arrays;
import java.util.Optional;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/** The tensor elements that Spark can hold, each with the narrowest type that holds it. */
enum ResultElement {
  BOOL(ElementType.BOOL, DataTypes.BooleanType),
  I8(ElementType.I8, DataTypes.ByteType),
  I16(ElementType.I16, DataTypes.ShortType),
  I32(ElementType.I32, DataTypes.IntegerType),
  I64(ElementType.I64, DataTypes.LongType),
  U8(ElementType.U8, DataTypes.ShortType),
  U16(ElementType.U16, DataTypes.IntegerType),
  U32(ElementType.U32, DataTypes.LongType),
  U64(ElementType.U64, DataTypes.createDecimalType(20, 0)),
  F16(ElementType.F16, DataTypes.FloatType),
  BF16(ElementType.BF16, DataTypes.FloatType),
  F32(ElementType.F32, DataTypes.FloatType),
  F64(ElementType.F64, DataTypes.DoubleType);

  @SuppressWarnings("ImmutableEnumChecker") // Spark's types are immutable, but do not say so
  final DataType type;

  final int tensorWidth;
  final int sparkWidth;
  private final ElementType element;

  ResultElement(ElementType element, DataType type) {
    this.element = element;
    this.type = type;
    this.tensorWidth = element.bytes();
    this.sparkWidth = NumberType.of(type).width;
  }

  static Optional<ResultElement> of(ElementType element) {
    return Arrays.stream(values()).filter(each -> each.element == element).findFirst();
  }

  /** The bits of the Spark value for the element at an address, extended with zeros. */
  long bits(long address) {
    long bits = Elements.load(tensorWidth, null, address);
    if (this == F16 || this == BF16) {
      HalfFloat format = this == F16 ? HalfFloat.F16 : HalfFloat.BF16;
      return Integer.toUnsignedLong(format.widen((int) bits));
    }
    return bits;
  }

  /** Writes elements as the slots of an unsafe array. Not for {@link #U64}, which overflows one. */
  void copy(long address, int count, byte[] buffer, long offset) {
    if (tensorWidth == sparkWidth) {
      Elements.copy(null, address, buffer, offset, (long) count * sparkWidth);
      return;
    }
    for (long i = 0; i < count; i++) {
      Elements.store(sparkWidth, buffer, offset + i * sparkWidth, bits(address + i * tensorWidth));
    }
  }
}
