package io.sparkxla.stablehlo.builder;

import static java.util.Map.entry;

import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntPredicate;
import java.util.function.LongBinaryOperator;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** Evaluates the integer and boolean ops with which exports compute their shapes. */
final class IntegerFolding {
  private static final int MAX_ELEMENTS = 64;

  /** Gives one element of the result. Throws {@link ArithmeticException} to leave it unknown. */
  private interface Rule {
    long element(Op op, List<Dense> operands, int index);
  }

  private static final Map<String, LongBinaryOperator> BINARY =
      Map.of(
          "add", (a, b) -> a + b,
          "subtract", (a, b) -> a - b,
          "multiply", (a, b) -> a * b,
          "divide", (a, b) -> a / b,
          "remainder", (a, b) -> a % b,
          "maximum", Math::max,
          "minimum", Math::min,
          "and", (a, b) -> a & b,
          "or", (a, b) -> a | b,
          "xor", (a, b) -> a ^ b);

  private static final Map<String, IntPredicate> DIRECTIONS =
      Map.of(
          "EQ", order -> order == 0,
          "NE", order -> order != 0,
          "LT", order -> order < 0,
          "LE", order -> order <= 0,
          "GT", order -> order > 0,
          "GE", order -> order >= 0);

  private static final Map<String, Rule> RULES =
      Map.ofEntries(
          entry("constant", (op, in, i) -> op.attribute("value", Dense.class).longAt(i)),
          entry("iota", (op, in, i) -> position(op, i)[op.axis("iota_dimension")]),
          entry("convert", unary(a -> a)),
          entry("reshape", unary(a -> a)),
          entry("negate", unary(a -> -a)),
          entry("abs", unary(Math::abs)),
          entry("sign", unary(Long::signum)),
          entry("not", (op, in, i) -> in.get(0).longAt(i) ^ (isBool(op) ? 1 : -1)),
          entry("select", (op, in, i) -> in.get(in.get(0).longAt(i) != 0 ? 1 : 2).longAt(i)),
          entry("clamp", IntegerFolding::clamp),
          entry("compare", IntegerFolding::compare),
          entry("broadcast_in_dim", IntegerFolding::broadcast),
          entry("concatenate", IntegerFolding::concatenate),
          entry("slice", IntegerFolding::slice),
          entry("transpose", IntegerFolding::transpose),
          entry("gather", IntegerFolding::lookUp),
          entry("dynamic_slice", IntegerFolding::lookUp),
          entry("reduce", IntegerFolding::reduce));

  private IntegerFolding() {}

  /** The op's result, or null if it is not a small integer tensor that a rule can compute. */
  static @Nullable Dense fold(Op op, List<Dense> operands) {
    if (op.results().size() != 1
        || !(op.result().type() instanceof TensorType type)
        || !type.element().isWhole()
        || type.shape().elements() > MAX_ELEMENTS) {
      return null;
    }
    Rule rule = BINARY.containsKey(op.name()) ? IntegerFolding::binary : RULES.get(op.name());
    if (rule == null) {
      return null;
    }
    long[] values = new long[(int) type.shape().elements()];
    try {
      Arrays.setAll(values, i -> normalize(rule.element(op, operands, i), type.element()));
    } catch (ArithmeticException unknown) {
      return null;
    }
    return Dense.ofLongs(type, values);
  }

  private static long normalize(long value, ElementType element) {
    // The rules are signed, which is right for every unsigned value but the top half of u64.
    require(element != ElementType.U64 || value >= 0);
    return element == ElementType.BOOL && value != 0 ? 1 : value;
  }

  private static void require(boolean foldable) {
    if (!foldable) {
      throw new ArithmeticException();
    }
  }

  private static boolean isBool(Op op) {
    return op.result().tensor().element() == ElementType.BOOL;
  }

  private static Rule unary(LongUnaryOperator function) {
    return (op, in, i) -> function.applyAsLong(in.get(0).longAt(i));
  }

  private static long binary(Op op, List<Dense> in, int i) {
    return apply(op.name(), in.get(0).longAt(i), in.get(1).longAt(i));
  }

  private static long apply(String name, long left, long right) {
    return Optional.ofNullable(BINARY.get(name))
        .orElseThrow(ArithmeticException::new)
        .applyAsLong(left, right);
  }

  private static long clamp(Op op, List<Dense> in, int i) {
    return Math.min(Math.max(in.get(0).longAt(i), in.get(1).longAt(i)), in.get(2).longAt(i));
  }

  private static long compare(Op op, List<Dense> in, int i) {
    String direction = op.choice("comparison_direction");
    int order = Long.compare(in.get(0).longAt(i), in.get(1).longAt(i));
    return DIRECTIONS.getOrDefault(direction, any -> false).test(order) ? 1 : 0;
  }

  private static long broadcast(Op op, List<Dense> in, int i) {
    long[] target = position(op, i);
    long[] source = op.longs("broadcast_dimensions");
    Shape shape = in.get(0).type().shape();
    Arrays.setAll(source, axis -> shape.size(axis) == 1 ? 0 : target[(int) source[axis]]);
    return at(in.get(0), source);
  }

  private static long concatenate(Op op, List<Dense> in, int i) {
    int axis = op.axis("dimension");
    long[] position = position(op, i);
    int part = 0;
    while (position[axis] >= in.get(part).type().shape().size(axis)) {
      position[axis] -= in.get(part++).type().shape().size(axis);
    }
    return at(in.get(part), position);
  }

  private static long slice(Op op, List<Dense> in, int i) {
    long[] starts = op.longs("start_indices");
    long[] strides = op.longs("strides");
    long[] position = position(op, i);
    Arrays.setAll(position, axis -> starts[axis] + position[axis] * strides[axis]);
    return at(in.get(0), position);
  }

  private static long transpose(Op op, List<Dense> in, int i) {
    long[] permutation = op.longs("permutation");
    long[] target = position(op, i);
    long[] source = new long[target.length];
    for (int axis = 0; axis < target.length; axis++) {
      source[(int) permutation[axis]] = target[axis];
    }
    return at(in.get(0), source);
  }

  /** Single elements of a list, at indices that are clamped as XLA clamps them. */
  private static long lookUp(Op op, List<Dense> in, int i) {
    Shape list = in.get(0).type().shape();
    require(Arrays.equals(op.longs("slice_sizes"), new long[] {1}));
    require(op.longs("operand_batching_dims").length == 0);
    require(in.get(1).type().shape().elements() == op.result().shape().elements());
    return in.get(0).longAt((int) Math.max(0, Math.min(in.get(1).longAt(i), list.size(0) - 1)));
  }

  private static long reduce(Op op, List<Dense> in, int i) {
    require(op.result().shape().rank() == 0);
    String combiner = OpBuilder.combinerName(op.regions().get(0));
    return Arrays.stream(in.get(0).longs())
        .reduce(in.get(1).longAt(0), (left, right) -> apply(combiner, left, right));
  }

  /** The coordinates of the result's element at a row-major index. */
  private static long[] position(Op op, int index) {
    long[] position = op.result().shape().sizes();
    long rest = index;
    for (int axis = position.length - 1; axis >= 0; axis--) {
      long size = position[axis];
      position[axis] = rest % size;
      rest /= size;
    }
    return position;
  }

  private static long at(Dense tensor, long[] position) {
    long index = 0;
    for (int axis = 0; axis < position.length; axis++) {
      index = index * tensor.type().shape().size(axis) + position[axis];
    }
    return tensor.longAt((int) index);
  }
}
