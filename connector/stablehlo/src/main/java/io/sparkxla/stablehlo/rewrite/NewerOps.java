package io.sparkxla.stablehlo.rewrite;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Value;
import java.util.List;
import java.util.Map;

/**
 * Ops that are newer than the plugins. Floats are widened to f64 on the way, so that powers of two
 * stay exact and a fused multiply-add is not rounded in the middle.
 */
final class NewerOps {
  private static final double LN_2 = Math.log(2);

  private interface Formula {
    Value apply(OpBuilder out, List<Value> operands);
  }

  private NewerOps() {}

  static void register(Map<String, Rewrite> table) {
    table.put("exp2", widened(NewerOps::exp2));
    table.put("log2", widened(NewerOps::log2));
    table.put("fma", widened(NewerOps::fma));
  }

  private static Rewrite widened(Formula formula) {
    return (op, out) -> {
      ElementType element = op.operand(0).tensor().element();
      ElementType wide = element.isFloat() ? ElementType.F64 : element;
      List<Value> operands = op.operands().stream().map(each -> out.convert(each, wide)).toList();
      return List.of(out.convert(formula.apply(out, operands), element));
    };
  }

  private static Value exp2(OpBuilder out, List<Value> operands) {
    Value x = operands.get(0);
    return out.elementwise("power", out.filled(x.tensor(), 2), x);
  }

  private static Value log2(OpBuilder out, List<Value> operands) {
    Value x = operands.get(0);
    return out.elementwise("divide", out.elementwise("log", x), out.filled(x.tensor(), LN_2));
  }

  private static Value fma(OpBuilder out, List<Value> operands) {
    Value product = out.elementwise("multiply", operands.get(0), operands.get(1));
    return out.elementwise("add", product, operands.get(2));
  }
}
