package io.sparkxla.spark.plan;

import io.sparkxla.runtime.engine.CallOptions;
import io.sparkxla.spark.columns.Binding;
import io.sparkxla.spark.models.ModelHandle;
import java.io.Serializable;

/**
 * All that analysis settled about one call, apart from the expressions that it takes.
 *
 * @param tolerant whether a bad row gives null rather than an error
 */
public record ModelCall(ModelHandle model, CallOptions options, Binding binding, boolean tolerant)
    implements Serializable {

  static String functionName(boolean tolerant) {
    return tolerant ? "try_xla_predict" : "xla_predict";
  }

  String functionName() {
    return functionName(tolerant);
  }

  @Override
  public String toString() {
    return functionName() + " " + model;
  }
}
