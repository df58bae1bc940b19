package io.sparkxla.stablehlo.independence;

import io.sparkxla.stablehlo.ir.Op;
import java.util.List;

/** An op under the check, with the facts of its operands. */
record Step(Op op, List<Facts> operands, Twins twins) {

  Facts operand(int index) {
    return operands.get(index);
  }

  Layout layout(int index) {
    return operands.get(index).layout();
  }

  Step with(List<Facts> newOperands) {
    return new Step(op, newOperands, twins);
  }

  Layout join(Layout first, Layout second) {
    return twins.join(op, first, second);
  }
}
