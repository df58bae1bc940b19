package io.sparkxla.stablehlo.rewrite;

import io.sparkxla.stablehlo.builder.OpBuilder;
import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.Value;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Cholesky and triangular solve, whose handlers belong to jaxlib and are in no plugin. The FFI
 * calls give their flags as LAPACK's letters; the older ones pass them as scalar operands.
 */
final class Lapack {
  /** In the order of the older calls' numbers, and of the letters N, T and C. */
  private static final List<String> TRANSPOSES = List.of("NO_TRANSPOSE", "TRANSPOSE", "ADJOINT");

  private record Solve(boolean leftSide, boolean lower, int transpose, boolean unitDiagonal) {}

  private Lapack() {}

  static void register(Map<String, Rewrite> table) {
    for (String type : List.of("s", "d", "c", "z")) {
      table.put(
          "@lapack_" + type + "potrf_ffi",
          (op, out) -> cholesky(out, op.operand(0), CustomCalls.setting(op, "uplo") == 'L'));
      table.put(
          "@lapack_" + type + "potrf",
          (op, out) -> cholesky(out, op.operand(3), flag(op, out, 0) != 0));
      table.put("@lapack_" + type + "trsm_ffi", Lapack::ffiSolve);
      table.put("@blas_" + type + "trsm", Lapack::oldSolve);
    }
    for (String library : List.of("cu", "hip")) {
      table.put("@" + library + "solver_potrf_ffi", Lapack::gpuCholesky);
    }
  }

  private static int flag(Op op, OpBuilder out, int operand) {
    return (int) out.known().integers(op, operand)[0];
  }

  private static List<Value> gpuCholesky(Op op, OpBuilder out) {
    boolean upper = new Attribute.Bool(false).equals(CustomCalls.entry(op, "lower"));
    return cholesky(out, op.operand(0), !upper);
  }

  /** The factor, and LAPACK's {@code info}: not 0 for each matrix that is not positive definite. */
  private static List<Value> cholesky(OpBuilder out, Value matrix, boolean lower) {
    Value factor = out.add("cholesky", matrix.tensor(), flags(Map.of("lower", lower)), matrix);
    Shape shape = factor.shape();
    int last = shape.rank() - 1;
    Value real = realPart(out, factor);
    Value positive = out.compare("GT", real, out.filled(real.tensor(), 0));
    Value diagonal = out.compare("EQ", out.iota(shape, last - 1), out.iota(shape, last));
    Value failed = out.elementwise("and", diagonal, out.elementwise("not", positive));
    return List.of(factor, out.sum(out.convert(failed, ElementType.I32), last - 1, last));
  }

  private static Value realPart(OpBuilder out, Value value) {
    ElementType element = value.tensor().element();
    return element.isComplex()
        ? out.add("real", value.tensor().withElement(element.realPart()), Map.of(), value)
        : value;
  }

  /** Operands: a, b, and in some releases a factor for b. */
  private static List<Value> ffiSolve(Op op, OpBuilder out) {
    Solve solve =
        new Solve(
            CustomCalls.setting(op, "side") == 'L',
            CustomCalls.setting(op, "uplo") == 'L',
            "NTC".indexOf((char) CustomCalls.setting(op, "trans_x")),
            CustomCalls.setting(op, "diag") == 'U');
    Value b = op.operands().size() > 2 ? scale(out, op.operand(1), op.operand(2)) : op.operand(1);
    return solve(out, solve, op.operand(0), b);
  }

  /** Operands: four flags, three sizes, a factor for b, a, b. */
  private static List<Value> oldSolve(Op op, OpBuilder out) {
    Solve solve =
        new Solve(
            flag(op, out, 0) != 0, flag(op, out, 1) != 0, flag(op, out, 2), flag(op, out, 3) != 0);
    return solve(out, solve, op.operand(8), scale(out, op.operand(9), op.operand(7)));
  }

  private static Value scale(OpBuilder out, Value value, Value factor) {
    return out.elementwise("multiply", value, out.broadcast(factor, value.shape()));
  }

  private static List<Value> solve(OpBuilder out, Solve solve, Value a, Value b) {
    Map<String, Attribute> attributes =
        flags(
            Map.of(
                "left_side", solve.leftSide(),
                "lower", solve.lower(),
                "unit_diagonal", solve.unitDiagonal()));
    attributes.put(
        "transpose_a", new Attribute.Choice("Transpose", TRANSPOSES.get(solve.transpose())));
    return List.of(out.add("triangular_solve", b.tensor(), attributes, a, b));
  }

  private static Map<String, Attribute> flags(Map<String, Boolean> flags) {
    Map<String, Attribute> attributes = new TreeMap<>();
    flags.forEach((name, set) -> attributes.put(name, new Attribute.Bool(set)));
    attributes.values().removeIf(new Attribute.Bool(false)::equals);
    return attributes;
  }
}
