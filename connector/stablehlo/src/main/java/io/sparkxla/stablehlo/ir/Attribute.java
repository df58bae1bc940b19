package io.sparkxla.stablehlo.ir;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.Map;

/** A compile-time constant attached to an op, in the form that VHLO gives it. */
public sealed interface Attribute
    permits Dense,
        Attribute.Bool,
        Attribute.Int,
        Attribute.Real,
        Attribute.Text,
        Attribute.Choice,
        Attribute.Array,
        Attribute.Dictionary,
        Attribute.OfType,
        Attribute.ResultAccuracy {

  record Bool(boolean value) implements Attribute {}

  record Int(ElementType type, long value) implements Attribute {
    public static Int of(long value) {
      return new Int(ElementType.I64, value);
    }
  }

  record Real(ElementType type, double value) implements Attribute {}

  /** A string or a function's name, as ISO-8859-1 chars: one per byte, since some hold binary. */
  record Text(String value) implements Attribute {
    /** The bytes read as UTF-8, for names and messages. */
    public String decoded() {
      return new String(value.getBytes(ISO_8859_1), UTF_8);
    }
  }

  /**
   * A case of one of VHLO's enums.
   *
   * @param kind the enum, such as {@code ComparisonDirection} or {@code Precision}
   * @param value the case as text spells it, such as {@code LT} or {@code HIGHEST}
   */
  record Choice(String kind, String value) implements Attribute {}

  record Array(List<Attribute> elements) implements Attribute {
    /** The entries of each element that is a dictionary. */
    public List<Map<String, Attribute>> dictionaries() {
      return elements.stream()
          .filter(Dictionary.class::isInstance)
          .map(element -> ((Dictionary) element).entries())
          .toList();
    }
  }

  record Dictionary(Map<String, Attribute> entries) implements Attribute {}

  record OfType(Type type) implements Attribute {}

  record ResultAccuracy(double atol, double rtol, long ulps, String mode) implements Attribute {}
}
