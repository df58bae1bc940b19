package io.sparkxla.spark.parquet;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.parquet.schema.Type;
import org.apache.parquet.schema.Type.Repetition;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.UserDefinedType$;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.jspecify.annotations.Nullable;

/** Finds Spark's columns in one file's schema, and makes the readers and vectors for them. */
final class ColumnMatcher {
  /** Far beyond real data, and small enough for a {@link Layer} to keep gaps as bytes. */
  private static final int MAX_DEPTH = 64;

  private final ParquetFile file;
  private final boolean caseSensitive;
  private final List<LeafReader> leaves = new ArrayList<>();

  /** The fields from the root to the one in hand. */
  private final List<Type> way = new ArrayList<>();

  private final IdentityHashMap<GroupType, Map<String, List<Type>>> namesakes =
      new IdentityHashMap<>();

  ColumnMatcher(ParquetFile file, boolean caseSensitive) {
    this.file = file;
    this.caseSensitive = caseSensitive;
  }

  /** The readers behind the vectors. They hold no memory until they read. */
  List<LeafReader> leaves() {
    return leaves;
  }

  /** A vector for each column, or null if any is missing or not on the allow-list. */
  ColumnVector @Nullable [] match(StructType columns) {
    return fields(columns, file.schema());
  }

  private ColumnVector @Nullable [] fields(StructType struct, GroupType group) {
    ColumnVector[] vectors = new ColumnVector[struct.size()];
    for (int i = 0; i < vectors.length; i++) {
      StructField field = struct.fields()[i];
      ColumnVector vector = descend(field.dataType(), wayTo(field.name(), group));
      if (vector == null) {
        return null;
      }
      vectors[i] = vector;
    }
    return vectors;
  }

  private List<Type> wayTo(String name, GroupType group) {
    List<Type> found =
        namesakes
            .computeIfAbsent(
                group,
                unused ->
                    group.getFields().stream()
                        .collect(Collectors.groupingBy(field -> key(field.getName()))))
            .getOrDefault(key(name), List.of());
    return found.size() == 1 && !found.get(0).isRepetition(Repetition.REPEATED) ? found : List.of();
  }

  private String key(String name) {
    return caseSensitive ? name : name.toLowerCase(Locale.ROOT);
  }

  private @Nullable ColumnVector descend(DataType type, List<Type> steps) {
    if (steps.isEmpty() || way.size() > MAX_DEPTH) {
      return null;
    }
    way.addAll(steps);
    ColumnVector vector =
        vector(UserDefinedType$.MODULE$.sqlType(type), steps.get(steps.size() - 1));
    way.subList(way.size() - steps.size(), way.size()).clear();
    return vector;
  }

  private @Nullable ColumnVector vector(DataType type, Type stored) {
    int firstLeaf = leaves.size();
    if (type instanceof StructType struct) {
      boolean isStruct = !stored.isPrimitive() && stored.getLogicalTypeAnnotation() == null;
      ColumnVector[] fields = isStruct ? fields(struct, stored.asGroupType()) : null;
      return fields == null
          ? null
          : new Vectors.Structs(type, layer(firstLeaf), gapWithValue(firstLeaf), fields);
    }
    if (type instanceof ArrayType array) {
      ColumnVector items = descend(array.elementType(), ColumnTypes.wayToElement(stored));
      return items == null
          ? null
          : new Vectors.Lists(type, layer(firstLeaf), gapWithValue(firstLeaf), items);
    }
    if (!stored.isPrimitive() || !ColumnTypes.isVerbatim(type, stored.asPrimitiveType())) {
      return null;
    }
    Values values = addLeaf(type, stored.asPrimitiveType()).values();
    return type instanceof NumericType
        ? new Vectors.Numbers(type, layer(firstLeaf), 0, values.slots)
        : new Vectors.Binaries(type, layer(firstLeaf), values);
  }

  private LeafReader addLeaf(DataType type, PrimitiveType stored) {
    String[] path = way.stream().map(Type::getName).toArray(String[]::new);
    List<Integer> repeated = repeatedLevels();
    ColumnDescriptor column = new ColumnDescriptor(path, stored, repeated.size(), level(way));
    LeafReader leaf = new LeafReader(file, column, repeated, type);
    leaves.add(leaf);
    return leaf;
  }

  /** The layer of a leaf under the field in hand that has a place for each value of that field. */
  private Layer layer(int leaf) {
    return leaves.get(leaf).layer(repeatedLevels().size());
  }

  private int gapWithValue(int leaf) {
    return leaves.get(leaf).column().getMaxDefinitionLevel() - level(way);
  }

  private List<Integer> repeatedLevels() {
    return IntStream.range(0, way.size())
        .filter(i -> way.get(i).isRepetition(Repetition.REPEATED))
        .mapToObj(i -> level(way.subList(0, i + 1)))
        .toList();
  }

  /** The definition level at which the last of these fields is present. */
  private static int level(List<Type> fields) {
    return (int) fields.stream().filter(field -> !field.isRepetition(Repetition.REQUIRED)).count();
  }
}
