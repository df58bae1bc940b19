package io.sparkxla.stablehlo.rewrite;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Value;
import java.util.List;

/** Replaces one op by ops that every plugin runs. */
public interface Rewrite {
  /**
   * Adds the replacement and gives its results.
   *
   * @param op has static operands; its declared results may still have dynamic axes. The functions
   *     that a custom call names are its regions.
   */
  List<Value> apply(Op op, OpBuilder out);
}
