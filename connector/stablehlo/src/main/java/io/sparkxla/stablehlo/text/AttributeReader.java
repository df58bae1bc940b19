package io.sparkxla.stablehlo.text;

import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.FloatFormat;
import io.sparkxla.stablehlo.ir.TensorType;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;

/** Reads MLIR's builtin attributes, and passes those of dialects to {@link DialectAttributes}. */
final class AttributeReader {
  private final Cursor in;
  private final Aliases aliases;
  private final TypeReader types;
  private final DenseReader tensors;
  private final DialectAttributes dialects;

  AttributeReader(Cursor in, Aliases aliases, TypeReader types) {
    this.in = in;
    this.aliases = aliases;
    this.types = types;
    this.tensors = new DenseReader(in, types);
    this.dialects = new DialectAttributes(in, this);
  }

  Attribute attribute() {
    int next = in.peek();
    return switch (next) {
      case '"' -> new Attribute.Text(in.string());
      case '@' -> new Attribute.Text(in.name("@"));
      case '[' -> new Attribute.Array(in.list("[", "]", this::attribute));
      case '{' -> new Attribute.Dictionary(dictionary());
      case '#' -> aliasOrDialect();
      default -> next == '-' || Cursor.isDigit(next) ? number() : keyword();
    };
  }

  /** Reads a dictionary, if one is next. */
  Map<String, Attribute> dictionary() {
    return in.peek() == '{' ? entries("{", "}", this::attribute) : new TreeMap<>();
  }

  /** Reads {@code name = value} pairs. A name alone is a flag. Sharding hints are dropped. */
  private Map<String, Attribute> entries(String open, String close, Supplier<Attribute> value) {
    Map<String, Attribute> entries = new TreeMap<>();
    in.each(
        open,
        close,
        () -> {
          int start = in.position();
          String key = in.peek() == '#' ? vhloKey() : in.key();
          if (entries.put(key, in.take("=") ? value.get() : new Attribute.Bool(true)) != null) {
            throw in.errorAt(start, "'" + key + "' is given twice");
          }
        });
    entries.keySet().removeIf(key -> key.startsWith("sdy."));
    return entries;
  }

  /** Reads {@code [1, 2]}. */
  Dense integers() {
    return Dense.ofLongs(
        in.list("[", "]", in::integer).stream().mapToLong(Long::longValue).toArray());
  }

  /** Reads {@code <name = value, ...>}, where a list holds integers. */
  Map<String, Attribute> struct() {
    return entries("<", ">", () -> in.peek() == '[' ? integers() : attribute());
  }

  private String vhloKey() {
    in.expect("#vhlo.string_v1", "<");
    String key = in.string();
    in.expect(">");
    return key;
  }

  private Attribute aliasOrDialect() {
    int start = in.position();
    String name = in.name("#");
    if (in.peek() != '<') {
      return aliases.expand("#" + name, start, this::attribute);
    }
    in.enter();
    Attribute attribute = dialects.read(name, start);
    in.leave();
    return attribute;
  }

  private Attribute keyword() {
    if (in.take("dense")) {
      return tensors.dense();
    } else if (in.take("dense_resource")) {
      return tensors.resource();
    } else if (in.take("array")) {
      return tensors.array();
    } else if (in.take("true") || in.take("unit")) {
      return new Attribute.Bool(true);
    } else if (in.take("false")) {
      return new Attribute.Bool(false);
    }
    return new Attribute.OfType(types.type());
  }

  private Attribute number() {
    int start = in.position();
    String literal = Numbers.literal(in);
    boolean fraction = !literal.contains("x") && literal.matches(".*[.eE].*");
    ElementType type =
        in.take(":") ? types.element() : fraction ? ElementType.F64 : ElementType.I64;
    if (type.isComplex()) {
      throw in.expectedAt(start, "an integer or a float");
    }
    long bits = Numbers.bits(in, start, literal, type);
    if (type.isFloat()) {
      return new Attribute.Real(type, in.checkAt(start, () -> FloatFormat.value(type, bits)));
    }
    return type == ElementType.BOOL
        ? new Attribute.Bool(bits != 0)
        : new Attribute.Int(type, Dense.ofLongs(TensorType.of(type), bits).longAt(0));
  }
}
