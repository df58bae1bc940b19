package io.sparkxla.stablehlo.bytecode;

import static io.sparkxla.stablehlo.bytecode.Input.require;

import io.sparkxla.stablehlo.Limits;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.PackedBooleans;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Type;
import io.sparkxla.stablehlo.ops.EnumKind;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Decodes attributes and types when ops ask for them. Tensor data stays in the file's buffer. */
final class EntryReader {
  private final Tables tables;
  private final Map<Long, Dense> tensors = new HashMap<>();
  private final Map<Long, TensorType> tensorTypes = new HashMap<>();

  /** Entries refer to each other, so a small file could describe an enormous attribute. */
  private long stepsLeft;

  private int depth;

  EntryReader(Tables tables) {
    this.tables = tables;
    long size =
        (long) tables.section(Codes.IR).remaining() + tables.section(Codes.STRINGS).remaining();
    stepsLeft = 1_000_000 + 32 * (size + tables.attributes.size());
  }

  /** The name in a location, or an empty string. */
  String locationName(long index) {
    Tables.Entry entry = Input.at(tables.attributes, index);
    Input in = entry.data().copy();
    if (!entry.dialect().equals("builtin") || in.varint() != Codes.BUILTIN_NAME_LOCATION) {
      return "";
    }
    return attribute(in, Attribute.Text.class).decoded();
  }

  /** Reads an index and gives the attribute there. */
  <T extends Attribute> T attribute(Input in, Class<T> kind) {
    Attribute attribute = attributeOrNull(in.varint());
    if (!kind.isInstance(attribute)) {
      throw Input.damaged("an attribute is of an unknown or unexpected kind");
    }
    return kind.cast(attribute);
  }

  /** Gives null for what has no bearing on results, such as a sharding for a single device. */
  private @Nullable Attribute attributeOrNull(long index) {
    Attribute attribute = tensors.get(index);
    if (attribute == null) {
      Tables.Entry entry = Input.at(tables.attributes, index);
      enter();
      attribute =
          switch (entry.dialect()) {
            case "vhlo" -> vhloAttribute(entry.data().copy());
            case "builtin" -> builtinAttribute(entry.data().copy());
            default -> null;
          };
      depth--;
      if (attribute instanceof Dense tensor) {
        tensors.put(index, tensor);
      }
    }
    return attribute;
  }

  Type type(long index) {
    Type type = tensorTypes.get(index);
    if (type == null) {
      Tables.Entry entry = Input.at(tables.types, index);
      require(entry.dialect().equals("vhlo"), "a type is not a VHLO type");
      enter();
      type = vhloType(entry.data().copy());
      depth--;
      if (type instanceof TensorType tensor) {
        tensorTypes.put(index, tensor);
      }
    }
    return type;
  }

  private void enter() {
    Limits.checkNesting(++depth);
    spend(1);
  }

  private void spend(int steps) {
    stepsLeft -= steps;
    require(stepsLeft > 0, "its attributes expand to far more than its size");
  }

  private @Nullable Attribute builtinAttribute(Input in) {
    return switch ((int) in.varint()) {
      case Codes.BUILTIN_DICTIONARY -> dictionary(in);
      case Codes.BUILTIN_STRING -> text(in);
      case Codes.BUILTIN_INTEGER -> builtinInteger(in);
      default -> null;
    };
  }

  private @Nullable Attribute builtinInteger(Input in) {
    Input type = Input.at(tables.types, in.varint()).data().copy();
    long bits = type.varint() == Codes.BUILTIN_INTEGER_TYPE ? type.varint() >>> 2 : 0;
    return switch ((int) bits) {
      case 1 -> new Attribute.Bool(in.nextByte() != 0);
      case 32 -> integer(in, ElementType.I32);
      case 64 -> integer(in, ElementType.I64);
      default -> null;
    };
  }

  private @Nullable Attribute vhloAttribute(Input in) {
    int code = (int) in.varint();
    return switch (code) {
      case Codes.ARRAY -> new Attribute.Array(in.list(() -> attribute(in, Attribute.class)));
      case Codes.BOOLEAN -> new Attribute.Bool(in.varint() != 0);
      case Codes.DICTIONARY -> dictionary(in);
      case Codes.FLOAT -> real(in, element(in));
      case Codes.INTEGER -> integer(in, element(in));
      case Codes.OPERAND_ALIAS ->
          new Attribute.Dictionary(
              Map.of(
                  "output_tuple_indices", Dense.ofLongs(in.signedVarints()),
                  "operand_index", Attribute.Int.of(in.signedVarint()),
                  "operand_tuple_indices", Dense.ofLongs(in.signedVarints())));
      case Codes.STRING -> text(in);
      case Codes.TENSOR -> tensor(in);
      case Codes.TYPE -> new Attribute.OfType(type(in.varint()));
      case Codes.BOUNDS -> Dense.ofLongs(in.signedVarints());
      case Codes.RESULT_ACCURACY ->
          new Attribute.ResultAccuracy(
              Double.longBitsToDouble(in.signedVarint()),
              Double.longBitsToDouble(in.signedVarint()),
              in.signedVarint(),
              attribute(in, Attribute.Choice.class).value());
      default -> EnumKind.withCode(code).map(kind -> kind.choice(in.varint())).orElse(null);
    };
  }

  private Attribute text(Input in) {
    String text = Input.at(tables.strings, in.varint());
    spend(text.length() / 8);
    return new Attribute.Text(text);
  }

  private Attribute dictionary(Input in) {
    Map<String, Attribute> entries = new TreeMap<>();
    for (int left = in.count(); left > 0; left--) {
      String key = attribute(in, Attribute.Text.class).value();
      Attribute value = attributeOrNull(in.varint());
      if (value != null) {
        entries.put(key, value);
      }
    }
    return new Attribute.Dictionary(entries);
  }

  private static long bits(Input in, ElementType type) {
    return type.bits() <= 8 ? in.nextByte() : in.signedVarint();
  }

  private static Attribute integer(Input in, ElementType type) {
    require(type.isInteger(), "an integer has a type of another kind");
    return new Attribute.Int(type, Dense.ofLongs(TensorType.of(type), bits(in, type)).longAt(0));
  }

  private static Attribute real(Input in, ElementType type) {
    require(type.isFloat(), "a float has a type of another kind");
    return new Attribute.Real(type, Dense.ofLongs(TensorType.of(type), bits(in, type)).doubleAt(0));
  }

  private Dense tensor(Input in) {
    if (!(type(in.varint()) instanceof TensorType type) || !type.shape().isStatic()) {
      throw Input.damaged("a constant has no static shape");
    }
    ByteBuffer data = in.take(in.varint()).rest();
    if (type.element() == ElementType.BOOL) {
      data = PackedBooleans.unpack(data, type.shape().elements());
    }
    require(
        data.remaining() == type.bytes() || data.remaining() == type.element().bytes(),
        "the data of a constant does not fit its type");
    return new Dense(type, type.bytes() == 0 ? ByteBuffer.allocate(0) : data);
  }

  private Type vhloType(Input in) {
    int code = (int) in.varint();
    return switch (code) {
      case Codes.COMPLEX_TYPE -> complex(element(in));
      case Codes.FUNCTION_TYPE ->
          new Type.Signature(in.list(() -> type(in.varint())), in.list(() -> type(in.varint())));
      case Codes.TENSOR_TYPE -> tensorType(in, null);
      case Codes.BOUNDED_TENSOR_TYPE -> tensorType(in, attribute(in, Dense.class));
      case Codes.TUPLE_TYPE -> new Type.Tuple(in.list(() -> type(in.varint())));
      default -> plainType(code);
    };
  }

  private static Type plainType(int code) {
    Type type = Codes.PLAIN_TYPES.get(code);
    if (type == null) {
      String unknown = "VHLO type %d, which spark-xla does not know".formatted(code);
      throw new ModelException(
          "The model uses " + Codes.UNSUPPORTED_TYPES.getOrDefault(code, unknown));
    }
    return type;
  }

  private static ElementType complex(ElementType part) {
    require(part == ElementType.F32 || part == ElementType.F64, "a complex type has odd parts");
    return part == ElementType.F32 ? ElementType.C64 : ElementType.C128;
  }

  private TensorType tensorType(Input in, @Nullable Dense bounds) {
    Shape shape = Shape.of(in.signedVarints());
    require(
        bounds == null || bounds.type().equals(TensorType.of(ElementType.I64, shape.rank())),
        "the bounds of a tensor do not fit its rank");
    return Limits.check(
        new TensorType(element(in), shape, bounds == null ? null : Shape.of(bounds.longs())));
  }

  private ElementType element(Input in) {
    if (type(in.varint()) instanceof ElementType element) {
      return element;
    }
    throw Input.damaged("an element type is not a number");
  }
}
