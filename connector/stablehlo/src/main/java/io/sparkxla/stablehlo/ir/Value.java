package io.sparkxla.stablehlo.ir;

import io.sparkxla.stablehlo.ModelException;
import java.util.List;

/** An op's result or a region's argument. Values are equal only to themselves. */
public final class Value {
  private final Type type;

  public Value(Type type) {
    this.type = type;
  }

  public static List<Type> types(List<Value> values) {
    return values.stream().map(Value::type).toList();
  }

  /** A new value for each type. */
  public static List<Value> ofTypes(List<Type> types) {
    return types.stream().map(Value::new).toList();
  }

  public Type type() {
    return type;
  }

  public TensorType tensor() {
    if (type instanceof TensorType tensor) {
      return tensor;
    }
    throw new ModelException("Expected a tensor, found a value of type " + type);
  }

  public Shape shape() {
    return tensor().shape();
  }

  @Override
  public String toString() {
    return "value of " + type;
  }
}
