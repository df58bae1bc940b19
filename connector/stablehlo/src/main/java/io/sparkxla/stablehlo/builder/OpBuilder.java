package io.sparkxla.stablehlo.builder;

import io.sparkxla.stablehlo.ir.Attribute;
import io.sparkxla.stablehlo.ir.Axes;
import io.sparkxla.stablehlo.ir.Dense;
import io.sparkxla.stablehlo.ir.ElementType;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Region;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.ir.Value;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Collects the ops of one region. Every type given to it is static. */
public final class OpBuilder {
  private final List<Op> ops = new ArrayList<>();
  private final KnownValues known;

  /** Each op that is added is shown to {@code known}. */
  public OpBuilder(KnownValues known) {
    this.known = known;
  }

  public OpBuilder() {
    this(new KnownValues());
  }

  public KnownValues known() {
    return known;
  }

  public List<Value> add(Op op) {
    ops.add(op);
    known.observe(op);
    return op.results();
  }

  public Value add(
      String name, TensorType result, Map<String, Attribute> attributes, Value... operands) {
    return add(Op.of(name, List.of(operands), result, attributes)).get(0);
  }

  public Region finish(List<Value> arguments, List<Value> returned) {
    ops.add(Op.returning(returned));
    return new Region(arguments, List.copyOf(ops));
  }

  public Value constant(Dense value) {
    return add("constant", value.type(), Map.of("value", value));
  }

  /** A tensor of any element type, filled with one number. */
  public Value filled(TensorType type, double number) {
    ByteBuffer bits = ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN).putDouble(0, number);
    Value scalar = constant(new Dense(TensorType.of(ElementType.F64), bits));
    return broadcast(convert(scalar, type.element()), type.shape());
  }

  /** An op whose result has the type of its first operand. */
  public Value elementwise(String name, Value... operands) {
    return add(name, operands[0].tensor(), Map.of(), operands);
  }

  public Value compare(String direction, Value left, Value right) {
    return add(
        "compare",
        left.tensor().withElement(ElementType.BOOL),
        Map.of("comparison_direction", new Attribute.Choice("ComparisonDirection", direction)),
        left,
        right);
  }

  public Value select(Value condition, Value onTrue, Value onFalse) {
    return add("select", onTrue.tensor(), Map.of(), condition, onTrue, onFalse);
  }

  public Value convert(Value value, ElementType element) {
    return value.tensor().element() == element
        ? value
        : add("convert", value.tensor().withElement(element), Map.of(), value);
  }

  public Value reshape(Value value, Shape shape) {
    return add("reshape", value.tensor().withShape(shape), Map.of(), value);
  }

  public Value transpose(Value value, long... permutation) {
    if (Arrays.equals(permutation, Axes.others(permutation.length))) {
      return value;
    }
    TensorType type = value.tensor().withShape(Axes.pick(value.shape(), permutation));
    return add("transpose", type, Map.of("permutation", Dense.ofLongs(permutation)), value);
  }

  /** Axis i of the value becomes {@code axes[i]} of the result. */
  public Value broadcast(Value value, Shape shape, long... axes) {
    if (shape.rank() == 0) {
      return value;
    }
    Map<String, Attribute> attributes =
        axes.length == 0 ? Map.of() : Map.of("broadcast_dimensions", Dense.ofLongs(axes));
    return add("broadcast_in_dim", value.tensor().withShape(shape), attributes, value);
  }

  public Value iota(Shape shape, int axis) {
    TensorType type = new TensorType(ElementType.I32, shape);
    return add("iota", type, Map.of("iota_dimension", Attribute.Int.of(axis)));
  }

  /** Positions {@code start} up to {@code limit} of one axis, and all of the others. */
  public Value slice(Value value, int axis, long start, long limit, long stride) {
    Shape shape = value.shape();
    long[] starts = new long[shape.rank()];
    starts[axis] = start;
    long[] strides = new long[shape.rank()];
    Arrays.fill(strides, 1);
    strides[axis] = stride;
    return add(
        "slice",
        value.tensor().withShape(shape.with(axis, (limit - start + stride - 1) / stride)),
        Map.of(
            "start_indices", Dense.ofLongs(starts),
            "limit_indices", Dense.ofLongs(shape.with(axis, limit).sizes()),
            "strides", Dense.ofLongs(strides)),
        value);
  }

  /** Multiplies the left value's last axis by a matrix, for each place on the shared first axes. */
  public Value product(Value left, Value matrices, ElementType sums, int sharedAxes) {
    int last = left.shape().rank() - 1;
    Shape shape = left.shape().with(last, matrices.shape().size(sharedAxes + 1));
    Dense shared = Dense.ofLongs(Axes.others(sharedAxes));
    Map<String, Attribute> attributes =
        Map.of(
            "lhs_batching_dimensions",
            shared,
            "rhs_batching_dimensions",
            shared,
            "lhs_contracting_dimensions",
            Dense.ofLongs(last),
            "rhs_contracting_dimensions",
            Dense.ofLongs(sharedAxes));
    return add("dot_general", new TensorType(sums, shape), attributes, left, matrices);
  }

  /** The sum over some axes. */
  public Value sum(Value value, long... axes) {
    return reduce("add", 0, value, axes);
  }

  /** Whether booleans are all true along some axes. */
  public Value all(Value value, long... axes) {
    return reduce("and", 1, value, axes);
  }

  private Value reduce(String combiner, double start, Value value, long... axes) {
    TensorType type = value.tensor();
    Value first = filled(TensorType.of(type.element()), start);
    Value result = new Value(type.withShape(Axes.without(type.shape(), axes)));
    add(
        new Op(
            "reduce",
            List.of(value, first),
            List.of(result),
            Map.of("dimensions", Dense.ofLongs(axes)),
            List.of(combiner(combiner, type.element()))));
    return result;
  }

  /** The body of a reduction that applies one binary op. */
  public static Region combiner(String name, ElementType element) {
    Value left = new Value(TensorType.of(element));
    Value right = new Value(left.type());
    OpBuilder body = new OpBuilder();
    return body.finish(List.of(left, right), List.of(body.elementwise(name, left, right)));
  }

  /** The name of the one binary op that a reduction's body applies; empty for any other body. */
  public static String combinerName(Region body) {
    Op first = body.ops().get(0);
    boolean plain =
        body.ops().size() == 2
            && first.operands().size() == 2
            && Set.copyOf(first.operands()).equals(Set.copyOf(body.arguments()))
            && body.returned().equals(first.results());
    return plain ? first.name() : "";
  }
}
