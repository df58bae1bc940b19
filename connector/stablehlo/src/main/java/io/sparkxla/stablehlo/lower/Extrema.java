package io.sparkxla.stablehlo.lower;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.FloatFormat;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Value;
import java.util.List;
import java.util.Map;

/**
 * Takes the maximum or minimum of floats as that of integers which are ordered alike.
 *
 * <p>On a CPU, XLA's float reductions either drop NaN or, when told to keep it, run one element at
 * a time. Integer ones are vectorized, and exact: NaN wins, and -0 is below +0. A NaN keeps its
 * sign, which decides its rank in a later top-k.
 */
final class Extrema {
  private static final Map<ElementType, ElementType> KEYS =
      Map.of(
          ElementType.BF16, ElementType.I16,
          ElementType.F16, ElementType.I16,
          ElementType.F32, ElementType.I32,
          ElementType.F64, ElementType.I64);

  private final OpBuilder out;
  private final ElementType key;
  private final long largest;

  private Extrema(OpBuilder out, ElementType key) {
    this.out = out;
    this.key = key;
    this.largest = Long.MAX_VALUE >> (Long.SIZE - key.bits());
  }

  static void lower(Op op, OpBuilder out) {
    boolean reduces = op.name().equals("reduce") || op.name().equals("reduce_window");
    String combiner = reduces ? OpBuilder.combinerName(op.regions().get(0)) : "";
    if (combiner.equals("maximum") || combiner.equals("minimum")) {
      ElementType element = op.result().tensor().element();
      ElementType key = KEYS.get(element);
      if (key != null && op.operands().stream().allMatch(v -> v.tensor().element() == element)) {
        new Extrema(out, key).reduce(op, combiner);
        return;
      }
    }
    out.add(op);
  }

  private void reduce(Op op, String combiner) {
    // NaNs lie at both ends of the integers. Turning the range takes them all to the winning end.
    ElementType element = op.result().tensor().element();
    long nansOfOneSign = largest - FloatFormat.bits(element, Double.POSITIVE_INFINITY);
    long turn = combiner.equals("maximum") ? -nansOfOneSign : nansOfOneSign;
    Value extreme = new Value(op.result().tensor().withElement(key));
    out.add(
        new Op(
            op.name(),
            op.operands().stream().map(operand -> toKeys(operand, turn)).toList(),
            List.of(extreme),
            op.attributes(),
            List.of(OpBuilder.combiner(combiner, key))));
    Value bits = flipNegatives(out.elementwise("subtract", extreme, like(extreme, turn)));
    out.add(new Op("bitcast_convert", List.of(bits), op.results(), Map.of(), List.of()));
  }

  private Value toKeys(Value floats, long turn) {
    Value bits = out.add("bitcast_convert", floats.tensor().withElement(key), Map.of(), floats);
    return out.elementwise("add", flipNegatives(bits), like(bits, turn));
  }

  /** Between sign and magnitude, as floats have it, and two's complement. Its own inverse. */
  private Value flipNegatives(Value bits) {
    Value sign = out.elementwise("shift_right_arithmetic", bits, like(bits, key.bits() - 1));
    return out.elementwise("xor", bits, out.elementwise("and", sign, like(bits, largest)));
  }

  private Value like(Value value, long number) {
    return out.broadcast(out.constant(Dense.ofLongs(TensorType.of(key), number)), value.shape());
  }
}
