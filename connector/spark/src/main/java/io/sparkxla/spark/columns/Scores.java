package io.sparkxla.spark.columns;

import io.sparkxla.stablehlo.ir.Shape;

/** A model's outputs for some rows, each row's being dense in native memory. */
public interface Scores {
  long address(int row, int output);

  Shape shape(int row, int output);

  /** Whether every row that a task scores has the same shapes, and rows lie end to end. */
  default boolean hasOneShape() {
    return false;
  }
}
