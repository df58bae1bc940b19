package io.sparkxla.stablehlo.specialize;

import static io.sparkxla.stablehlo.specialize.ShapeRules.require;

import io.sparkxla.stablehlo.ir.Axes;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;

/** Shape rules of products and Fourier transforms. */
final class ProductShapes {
  private ProductShapes() {}

  static Shape dot(Op op) {
    Shape left = op.operand(0).shape();
    Shape right = op.operand(1).shape();
    require(op, left.size(left.rank() - 1) == right.size(0));
    return Axes.join(Axes.without(left, new long[] {left.rank() - 1}), right.tail());
  }

  static Shape dotGeneral(Op op) {
    Shape left = op.operand(0).shape();
    Shape right = op.operand(1).shape();
    long[] leftBatch = op.longs("lhs_batching_dimensions");
    long[] rightBatch = op.longs("rhs_batching_dimensions");
    long[] leftSummed = op.longs("lhs_contracting_dimensions");
    long[] rightSummed = op.longs("rhs_contracting_dimensions");
    require(op, Axes.pick(left, leftBatch).equals(Axes.pick(right, rightBatch)));
    require(op, Axes.pick(left, leftSummed).equals(Axes.pick(right, rightSummed)));
    return Axes.join(
        Axes.pick(left, leftBatch),
        Axes.without(left, leftBatch, leftSummed),
        Axes.without(right, rightBatch, rightSummed));
  }

  /** XLA does not check the letters against the operands, and ends the process if they differ. */
  static Shape einsum(Op op) {
    String[] terms = op.text("einsum_config").split(",|->", -1);
    require(op, terms.length == 3);
    for (int i = 0; i < 2; i++) {
      int unnamed = op.operand(i).shape().rank() - terms[i].replace("...", "").length();
      require(op, terms[i].contains("...") ? unnamed >= 0 : unnamed == 0);
    }
    String letters = terms[0] + terms[1];
    if (letters.contains("...")) {
      return op.result().shape();
    }
    Shape sizes = Axes.join(op.operand(0).shape(), op.operand(1).shape());
    return Axes.pick(sizes, terms[2].chars().mapToLong(letters::indexOf).toArray());
  }

  static Shape fft(Op op) {
    Shape operand = op.operand(0).shape();
    long[] lengths = op.longs("fft_length");
    long length = lengths[lengths.length - 1];
    int last = operand.rank() - 1;
    return switch (op.choice("fft_type")) {
      case "RFFT" -> operand.with(last, length == 0 ? 0 : length / 2 + 1);
      case "IRFFT" -> operand.with(last, length);
      default -> operand;
    };
  }
}
