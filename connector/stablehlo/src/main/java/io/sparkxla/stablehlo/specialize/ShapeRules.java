package io.sparkxla.stablehlo.specialize;

import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ShapeException;
import io.sparkxla.stablehlo.ir.Axes;
import io.sparkxla.stablehlo.ir.Op;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.ir.Type;
import io.sparkxla.stablehlo.ir.Value;
import io.sparkxla.stablehlo.ops.OpTable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/**
 * The result types of each static op, from its operands and attributes. Element types are taken as
 * declared. A rule also checks that the operands agree, which an export's types leave open.
 */
final class ShapeRules {
  private interface Rule {
    List<Type> resultTypes(Op op);
  }

  /** For ops whose results all have one shape. */
  private interface ShapeRule {
    Shape shape(Op op);
  }

  private static final Map<String, Rule> RULES = new HashMap<>();

  static {
    shape(String.join(" ", OpTable.ELEMENTWISE), op -> common(op, op.operands()));
    shape("sort reverse cholesky", op -> common(op, op.operands()));
    shape("select clamp", ShapeRules::withScalars);
    shape("constant iota rng replica_id partition_id", op -> op.result().shape());
    shape("batch_norm_inference select_and_scatter", op -> op.operand(0).shape());
    shape("triangular_solve", op -> op.operand(1).shape());
    shape("transpose", op -> Axes.pick(op.operand(0).shape(), perAxis(op, "permutation")));
    shape("reduce", op -> Axes.without(inputs(op), op.longs("dimensions")));
    shape("broadcast", op -> Axes.join(sizes(op, "broadcast_sizes"), op.operand(0).shape()));
    shape("broadcast_in_dim", LayoutShapes::broadcast);
    shape("reshape", LayoutShapes::reshape);
    shape("bitcast_convert", LayoutShapes::bitcast);
    shape("concatenate", LayoutShapes::concatenate);
    shape("pad", LayoutShapes::pad);
    shape("slice", IndexShapes::slice);
    shape("dynamic_slice", IndexShapes::sliceSizes);
    shape("dynamic_update_slice", IndexShapes::update);
    shape("gather", IndexShapes::gather);
    shape("scatter", IndexShapes::scatter);
    shape("torch_index_select", IndexShapes::indexSelect);
    shape("dot", ProductShapes::dot);
    shape("dot_general", ProductShapes::dotGeneral);
    shape("einsum", ProductShapes::einsum);
    shape("convolution", WindowShapes::convolution);
    shape("reduce_window", WindowShapes::reduceWindow);
    shape("fft", ProductShapes::fft);
    types("batch_norm_training batch_norm_grad", op -> typesOf(op, 0, 1, 1));
    types("rng_bit_generator", op -> List.of(op.operand(0).type(), declared(op, 1)));
    types("optimization_barrier", op -> Value.types(op.operands()));
    types("tuple", op -> List.of(new Type.Tuple(Value.types(op.operands()))));
    types("get_tuple_element", ShapeRules::tupleElement);
    types("create_token after_all", op -> List.of(Type.Marker.TOKEN));
  }

  private ShapeRules() {}

  static List<Type> resultTypes(Op op) {
    Rule rule = RULES.get(op.name());
    if (rule == null) {
      throw new ModelException("Cannot run this model: op '%s' is unknown".formatted(op.name()));
    }
    return rule.resultTypes(op);
  }

  private static void types(String names, Rule rule) {
    Pattern.compile("\\s+").splitAsStream(names).forEach(name -> RULES.put(name, rule));
  }

  private static void shape(String names, ShapeRule rule) {
    types(
        names,
        op -> {
          Shape shape = rule.shape(op);
          return op.results().stream()
              .<Type>map(result -> StaticTypes.checked(result.tensor().withShape(shape)))
              .toList();
        });
  }

  /** Throws unless the op's operands agree with each other and with its attributes. */
  static void require(Op op, boolean agree) {
    if (!agree) {
      throw new ShapeException(
          "Op '%s' cannot take operands of shapes %s"
              .formatted(op.name(), op.operands().stream().map(Value::shape).toList()));
    }
  }

  static Shape sizes(Op op, String attribute) {
    return Shape.of(op.longs(attribute));
  }

  /** A list with one entry for each axis of the first operand. */
  static long[] perAxis(Op op, String attribute) {
    long[] values = op.longs(attribute);
    require(op, values.length == op.operand(0).shape().rank());
    return values;
  }

  /** The shape of the inputs of an op that has one input for each result, and then others. */
  static Shape inputs(Op op) {
    return common(op, op.operands().subList(0, op.results().size()));
  }

  private static Shape common(Op op, List<Value> values) {
    Shape shape = values.get(0).shape();
    values.forEach(value -> require(op, value.shape().equals(shape)));
    return shape;
  }

  private static Shape withScalars(Op op) {
    Shape shape = op.operand(1).shape();
    for (Value operand : op.operands()) {
      require(op, operand.shape().rank() == 0 || operand.shape().equals(shape));
    }
    return shape;
  }

  private static Type declared(Op op, int result) {
    return StaticTypes.checked(op.results().get(result).tensor());
  }

  private static List<Type> typesOf(Op op, int... operands) {
    return Arrays.stream(operands).mapToObj(index -> op.operand(index).type()).toList();
  }

  private static List<Type> tupleElement(Op op) {
    if (op.operand(0).type() instanceof Type.Tuple tuple) {
      return List.of(tuple.elements().get(Math.toIntExact(op.integer("index"))));
    }
    throw new ModelException("Op 'get_tuple_element' needs a tuple, found a " + op.operand(0));
  }
}
