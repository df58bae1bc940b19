package io.sparkxla.stablehlo;

import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.weights.Safetensors;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Pairs the tensors of a weights file with the parameters that they fill. */
final class WeightMatching {
  private WeightMatching() {}

  /** The tensors by the index of their parameter. Refuses a file that fills none. */
  static Map<Integer, Safetensors.Tensor> match(Safetensors weights, List<Parameter> parameters) {
    Map<Integer, Safetensors.Tensor> stored = new HashMap<>();
    for (int i = 0; i < parameters.size(); i++) {
      int index = i;
      parameters.get(i).findIn(weights).ifPresent(tensor -> stored.put(index, tensor));
    }
    if (stored.isEmpty()) {
      throw new ModelException(
          "No tensor of the weights file is named as an input. The file has %s; the inputs are %s."
              .formatted(
                  firstFew(List.copyOf(weights.tensors().keySet())),
                  firstFew(parameters.stream().map(each -> each.weightNames().get(0)).toList())));
    }
    return stored;
  }

  private static String firstFew(List<String> names) {
    int shown = 5;
    return names.size() <= shown
        ? names.toString()
        : "%s and %d more".formatted(names.subList(0, shown), names.size() - shown);
  }

  /** The symbols that the matched tensors decide. Refuses a tensor that does not fit. */
  static Map<String, Long> symbolsFixedBy(
      Map<Integer, Safetensors.Tensor> stored, List<Parameter> parameters) {
    List<TensorSpec> specs = new ArrayList<>();
    List<Shape> shapes = new ArrayList<>();
    stored.forEach(
        (index, tensor) -> {
          TensorSpec spec = parameters.get(index).spec();
          if (spec.element() != tensor.type().element()) {
            throw new ModelException(
                "The weights file does not fit the model. Input '%s': expected type %s, found %s"
                    .formatted(spec.name(), spec.element(), tensor.type().element()));
          }
          specs.add(spec);
          shapes.add(tensor.type().shape());
        });
    try {
      return new Signature(specs, List.of()).solve(shapes);
    } catch (ShapeException e) {
      throw new ModelException("The weights file does not fit the model. " + e.getMessage(), e);
    }
  }
}
