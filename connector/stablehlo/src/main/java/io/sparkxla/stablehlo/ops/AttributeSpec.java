package io.sparkxla.stablehlo.ops;

import io.sparkxla.stablehlo.Limits;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.TensorType;
import java.util.Arrays;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One attribute of an op.
 *
 * @param enumKind which enum an {@link AttributeKind#ENUM} holds
 * @param fallback the value when none is given, unless that depends on rank or there is none
 */
public record AttributeSpec(
    String name, AttributeKind kind, @Nullable EnumKind enumKind, @Nullable Attribute fallback) {

  /** Parses the op table's {@code kind} or {@code kind=default}. */
  static AttributeSpec parse(String name, String description) {
    String[] parts = description.split("=", -1);
    if (Character.isUpperCase(description.charAt(0))) {
      Attribute fallback = parts.length > 1 ? new Attribute.Choice(parts[0], parts[1]) : null;
      return new AttributeSpec(name, AttributeKind.ENUM, EnumKind.named(parts[0]), fallback);
    }
    AttributeKind kind = AttributeKind.valueOf(parts[0].toUpperCase(Locale.ROOT));
    ElementType type = kind == AttributeKind.INT32 ? ElementType.I32 : ElementType.I64;
    Attribute fallback =
        parts.length > 1 ? new Attribute.Int(type, Long.parseLong(parts[1])) : kind.omitted();
    return new AttributeSpec(name, kind, null, fallback);
  }

  /** The op's value for this attribute, or else the default, in the one form that the IR uses. */
  public Attribute valueIn(Op op) {
    Attribute given = op.attributes().get(name);
    if (given == null) {
      return defaultIn(op);
    }
    if (enumKind != null && given instanceof Attribute.Int number) {
      return enumKind.choice(number.value());
    }
    if (!kind.holds(given)) {
      throw op.invalidAttribute(name);
    }
    return switch (kind) {
      case INT -> Attribute.Int.of(((Attribute.Int) given).value());
      case INT32 -> new Attribute.Int(ElementType.I32, ((Attribute.Int) given).value());
      case INTS, ONES, PADDING -> expand(op, (Dense) given, ElementType.I64);
      case REVERSAL -> expand(op, (Dense) given, ElementType.BOOL);
      case PRECISIONS -> ((Attribute.Array) given).elements().isEmpty() ? defaultIn(op) : given;
      case ENUM -> checkChoice(op, (Attribute.Choice) given);
      default -> given;
    };
  }

  /** Whether the IR leaves this value out. Numbers are always present. */
  boolean omits(Attribute value) {
    return !(fallback instanceof Attribute.Int) && value.equals(fallback);
  }

  private Attribute defaultIn(Op op) {
    if (fallback != null) {
      return fallback;
    }
    return switch (kind) {
      case ONES -> filled(TensorType.of(ElementType.I64, windowRank(op)), 1);
      case PADDING -> filled(TensorType.of(ElementType.I64, windowRank(op), 2), 0);
      case REVERSAL -> filled(TensorType.of(ElementType.BOOL, windowRank(op)), 0);
      default -> throw op.invalidAttribute(name);
    };
  }

  private static int windowRank(Op op) {
    int rank = op.operand(0).shape().rank();
    return op.regions().isEmpty() ? Math.max(0, rank - 2) : rank;
  }

  private static Dense filled(TensorType type, long value) {
    long[] values = new long[(int) type.shape().elements()];
    Arrays.fill(values, value);
    return Dense.ofLongs(type, values);
  }

  /** Spells a list out element by element, so that equal lists are equal attributes. */
  private Dense expand(Op op, Dense list, ElementType element) {
    TensorType type = list.type();
    if (!type.element().isWhole()
        || !type.shape().isStatic()
        || type.shape().elements() > 2L * Limits.RANK) {
      throw op.invalidAttribute(name);
    }
    return Dense.ofLongs(type.withElement(element), list.longs());
  }

  private Attribute checkChoice(Op op, Attribute.Choice choice) {
    if (enumKind == null
        || !enumKind.name().equals(choice.kind())
        || !enumKind.cases().contains(choice.value())) {
      throw op.invalidAttribute(name);
    }
    return choice;
  }
}
