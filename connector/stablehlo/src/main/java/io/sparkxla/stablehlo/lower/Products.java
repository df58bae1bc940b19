package io.sparkxla.stablehlo.lower;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Value;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/** Applies a {@link Precision} to products and convolutions. */
final class Products {
  private static final Set<String> NAMES = Set.of("dot", "dot_general", "convolution");

  /** Together these name a GPU's algorithm for a product, in place of a precision. */
  private static final Set<String> ALGORITHM =
      Set.of(
          "lhs_precision_type",
          "rhs_precision_type",
          "accumulation_type",
          "lhs_component_count",
          "rhs_component_count",
          "num_primitive_operations",
          "allow_imprecise_accumulation");

  private static final Attribute DEFAULT = new Attribute.Choice("Precision", "DEFAULT");
  private static final Attribute HIGHEST =
      new Attribute.Array(Collections.nCopies(2, new Attribute.Choice("Precision", "HIGHEST")));

  private Products() {}

  static boolean isProduct(Op op) {
    return NAMES.contains(op.name());
  }

  /** Whether the op asks for more than the default precision. */
  static boolean asksForPrecision(Op op) {
    return op.attributes().get("precision_config") instanceof Attribute.Array precisions
        && !precisions.elements().stream().allMatch(DEFAULT::equals);
  }

  static void lower(Op op, OpBuilder out, Target target) {
    if (!isProduct(op)) {
      out.add(op);
      return;
    }
    Map<String, Attribute> attributes = new TreeMap<>(op.attributes());
    if (target.isCpu() || target.precision() != Precision.EXPORTED) {
      attributes.keySet().removeAll(ALGORITHM);
    }
    if (target.precision() == Precision.HIGHEST) {
      attributes.put("precision_config", HIGHEST);
    }
    if (target.precision() == Precision.BFLOAT16 && hasWideFloats(op)) {
      attributes.remove("precision_config");
      narrow(op, attributes, out);
    } else {
      out.add(new Op(op.name(), op.operands(), op.results(), attributes, List.of()));
    }
  }

  private static boolean hasWideFloats(Op op) {
    List<ElementType> elements = op.operands().stream().map(v -> v.tensor().element()).toList();
    return op.result().tensor().element().isFloat()
        && elements.stream().allMatch(ElementType::isFloat)
        && elements.stream().anyMatch(element -> element.bits() > 16);
  }

  private static void narrow(Op op, Map<String, Attribute> attributes, OpBuilder out) {
    Value left = out.convert(op.operand(0), ElementType.BF16);
    Value right = out.convert(op.operand(1), ElementType.BF16);
    TensorType sums = op.result().tensor().withElement(ElementType.F32);
    Value product = out.add(op.name(), sums, attributes, left, right);
    out.add(new Op("convert", List.of(product), op.results(), Map.of(), List.of()));
  }
}
