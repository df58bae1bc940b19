package io.sparkxla.spark.parquet;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.IntLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.ListLogicalTypeAnnotation;
import org.apache.parquet.schema.LogicalTypeAnnotation.StringLogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Type.Repetition;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.UserDefinedType$;

/** The allow-list of types: which of Spark's are read directly, and from which of Parquet's. */
final class ColumnTypes {
  private static final Map<DataType, PrimitiveTypeName> STORED_AS =
      Map.of(
          DataTypes.ByteType, PrimitiveTypeName.INT32,
          DataTypes.ShortType, PrimitiveTypeName.INT32,
          DataTypes.IntegerType, PrimitiveTypeName.INT32,
          DataTypes.LongType, PrimitiveTypeName.INT64,
          DataTypes.FloatType, PrimitiveTypeName.FLOAT,
          DataTypes.DoubleType, PrimitiveTypeName.DOUBLE,
          DataTypes.StringType, PrimitiveTypeName.BINARY,
          DataTypes.BinaryType, PrimitiveTypeName.BINARY);

  private ColumnTypes() {}

  /** Numbers, strings and binaries, arrays of them at any depth, and structs of all these. */
  static boolean isDirect(DataType type) {
    return UserDefinedType$.MODULE$.sqlType(type) instanceof StructType struct
        ? !struct.isEmpty()
            && Arrays.stream(struct.fields()).allMatch(field -> isDirect(field.dataType()))
        : isTensor(type);
  }

  private static boolean isTensor(DataType type) {
    return type instanceof ArrayType array
        ? isTensor(array.elementType())
        : STORED_AS.containsKey(type);
  }

  /** Whether Spark would take the stored bits as they are. */
  static boolean isVerbatim(DataType type, PrimitiveType stored) {
    LogicalTypeAnnotation meaning = stored.getLogicalTypeAnnotation();
    return STORED_AS.get(type) == stored.getPrimitiveTypeName()
        && (meaning == null
            || meaning instanceof StringLogicalTypeAnnotation
            || (meaning instanceof IntLogicalTypeAnnotation integer
                && (integer.isSigned() || integer.getBitWidth() < Integer.SIZE)));
  }

  /**
   * The way from a list to its element, or nothing if it has an old form whose meaning is in doubt.
   */
  static List<Type> wayToElement(Type list) {
    if (list.isPrimitive()
        || !(list.getLogicalTypeAnnotation() instanceof ListLogicalTypeAnnotation)
        || list.asGroupType().getFieldCount() != 1) {
      return List.of();
    }
    Type repeated = list.asGroupType().getType(0);
    if (!repeated.isRepetition(Repetition.REPEATED)) {
      return List.of();
    }
    if (repeated.isPrimitive()) {
      return List.of(repeated);
    }
    List<Type> inside = repeated.asGroupType().getFields();
    boolean isWrapper =
        inside.size() == 1
            && repeated.getLogicalTypeAnnotation() == null
            && !inside.get(0).isRepetition(Repetition.REPEATED)
            && !repeated.getName().equals("array")
            && !repeated.getName().endsWith("_tuple");
    return isWrapper ? List.of(repeated, inside.get(0)) : List.of();
  }
}
