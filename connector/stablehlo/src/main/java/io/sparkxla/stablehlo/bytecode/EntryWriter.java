package io.sparkxla.stablehlo.bytecode;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.PackedBooleans;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Type;
import io.sparkxla.stablehlo.ops.EnumKind;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;

/** Numbers and encodes the strings, attributes and types of a file that is being written. */
final class EntryWriter {
  static final List<String> DIALECTS = List.of("builtin", "vhlo");
  static final int BUILTIN = 0;
  static final int VHLO = 1;

  private record Entry(int dialect, Output data) {}

  private final Map<String, Integer> strings = new LinkedHashMap<>();
  private final List<Entry> attributes = new ArrayList<>();
  private final List<Entry> types = new ArrayList<>();
  private final Map<Object, Integer> vhloIndices = new HashMap<>();
  private final Map<Object, Integer> builtinIndices = new HashMap<>();

  /** By identity, since hashing a tensor would read all of it. */
  private final IdentityHashMap<Object, Integer> tensorIndices = new IdentityHashMap<>();

  int string(String value) {
    return strings.computeIfAbsent(value, key -> strings.size());
  }

  int unknownLocation() {
    int code = Codes.BUILTIN_UNKNOWN_LOCATION;
    return builtin(code, () -> start(code));
  }

  /** The builtin dictionary that holds those attributes of an op that are not its properties. */
  int opDictionary(Map<String, Attribute> entries) {
    return builtin(entries, () -> dictionary(Codes.BUILTIN_DICTIONARY, entries, this::opKey));
  }

  int attribute(Attribute value) {
    Map<Object, Integer> indices = value instanceof Dense ? tensorIndices : vhloIndices;
    return intern(indices, value, attributes, () -> new Entry(VHLO, encode(value)));
  }

  int type(Type type) {
    return intern(vhloIndices, type, types, () -> new Entry(VHLO, encode(type)));
  }

  /** Adds the sections that hold all that was numbered. */
  void writeTo(Output file) {
    Output sizes = new Output().varint(attributes.size()).varint(types.size());
    Output data = new Output();
    for (List<Entry> entries : List.of(attributes, types)) {
      for (Entry entry : entries) {
        sizes.varint(entry.dialect()).varint(1).flagged(entry.data().size(), true);
        data.add(entry.data());
      }
    }
    List<Integer> lengths = new ArrayList<>();
    strings.keySet().forEach(string -> lengths.add(string.length() + 1));
    Collections.reverse(lengths);
    ByteBuffer text = ISO_8859_1.encode(String.join("\0", strings.keySet()) + "\0");
    file.section(Codes.ENTRY_SIZES, sizes)
        .section(Codes.ENTRY_DATA, data)
        .section(Codes.STRINGS, new Output().indices(lengths).add(text));
  }

  private int opKey(String key) {
    return builtin(key, () -> start(Codes.BUILTIN_STRING).varint(string(key)));
  }

  private int builtin(Object key, Supplier<Output> encoder) {
    return intern(builtinIndices, key, attributes, () -> new Entry(BUILTIN, encoder.get()));
  }

  private static int intern(
      Map<Object, Integer> indices, Object key, List<Entry> table, Supplier<Entry> encoder) {
    Integer index = indices.get(key);
    if (index == null) {
      table.add(encoder.get());
      index = table.size() - 1;
      indices.put(key, index);
    }
    return index;
  }

  private static Output start(int code) {
    return new Output().varint(code);
  }

  private Output encode(Attribute value) {
    if (value instanceof Dense tensor) {
      boolean bool = tensor.type().element() == ElementType.BOOL;
      ByteBuffer data = bool ? PackedBooleans.pack(tensor) : tensor.data();
      return start(Codes.TENSOR).varint(type(tensor.type())).varint(data.remaining()).add(data);
    } else if (value instanceof Attribute.Bool bool) {
      return start(Codes.BOOLEAN).varint(bool.value() ? 1 : 0);
    } else if (value instanceof Attribute.Int number) {
      return scalar(Codes.INTEGER, number.type(), number.value());
    } else if (value instanceof Attribute.Real number) {
      // No op's own attribute is narrower than f32.
      return number.type() == ElementType.F64
          ? scalar(Codes.FLOAT, ElementType.F64, Double.doubleToRawLongBits(number.value()))
          : scalar(Codes.FLOAT, ElementType.F32, Float.floatToRawIntBits((float) number.value()));
    } else if (value instanceof Attribute.Text text) {
      return start(Codes.STRING).varint(string(text.value()));
    } else if (value instanceof Attribute.Choice choice) {
      EnumKind kind = EnumKind.named(choice.kind());
      return start(kind.code()).varint(kind.value(choice.value()));
    } else if (value instanceof Attribute.Array array) {
      return start(Codes.ARRAY).indices(array.elements().stream().map(this::attribute).toList());
    } else if (value instanceof Attribute.Dictionary dictionary) {
      return encode(dictionary.entries());
    } else if (value instanceof Attribute.OfType held) {
      return start(Codes.TYPE).varint(type(held.type()));
    }
    Attribute.ResultAccuracy accuracy = (Attribute.ResultAccuracy) value;
    return start(Codes.RESULT_ACCURACY)
        .signedVarint(Double.doubleToRawLongBits(accuracy.atol()))
        .signedVarint(Double.doubleToRawLongBits(accuracy.rtol()))
        .signedVarint(accuracy.ulps())
        .varint(attribute(new Attribute.Choice("ResultAccuracyMode", accuracy.mode())));
  }

  /** The IR holds a custom call's aliases as dictionaries. */
  private Output encode(Map<String, Attribute> entries) {
    if (entries.get("output_tuple_indices") instanceof Dense output
        && entries.get("operand_index") instanceof Attribute.Int index
        && entries.get("operand_tuple_indices") instanceof Dense operand) {
      return start(Codes.OPERAND_ALIAS)
          .signedVarints(output.longs())
          .signedVarint(index.value())
          .signedVarints(operand.longs());
    }
    return dictionary(Codes.DICTIONARY, entries, key -> attribute(new Attribute.Text(key)));
  }

  private Output encode(Type type) {
    if (type instanceof TensorType tensor) {
      return tensorStart(tensor)
          .signedVarints(tensor.shape().sizes())
          .varint(type(tensor.element()));
    } else if (type instanceof Type.Tuple tuple) {
      return start(Codes.TUPLE_TYPE).indices(types(tuple.elements()));
    } else if (type instanceof Type.Signature signature) {
      return start(Codes.FUNCTION_TYPE)
          .indices(types(signature.inputs()))
          .indices(types(signature.results()));
    } else if (type instanceof ElementType element && element.isComplex()) {
      return start(Codes.COMPLEX_TYPE).varint(type(element.realPart()));
    }
    return start(Objects.requireNonNull(Codes.PLAIN_TYPE_CODES.get(type)));
  }

  private Output tensorStart(TensorType tensor) {
    if (tensor.bounds() == null) {
      return start(Codes.TENSOR_TYPE);
    }
    attributes.add(new Entry(VHLO, start(Codes.BOUNDS).signedVarints(tensor.bounds().sizes())));
    return start(Codes.BOUNDED_TENSOR_TYPE).varint(attributes.size() - 1);
  }

  List<Integer> types(List<Type> list) {
    return list.stream().map(this::type).toList();
  }

  private Output scalar(int code, ElementType type, long value) {
    Output out = start(code).varint(type(type));
    long bits = value & (-1L >>> (Long.SIZE - type.bits()));
    return type.bits() <= 8 ? out.addByte((int) bits) : out.signedVarint(bits);
  }

  private Output dictionary(int code, Map<String, Attribute> entries, ToIntFunction<String> keys) {
    Output out = start(code).varint(entries.size());
    new TreeMap<>(entries)
        .forEach((key, value) -> out.varint(keys.applyAsInt(key)).varint(attribute(value)));
    return out;
  }
}
