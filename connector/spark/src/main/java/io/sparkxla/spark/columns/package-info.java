/**
 * Binds columns to a model's inputs, packs them into tensors, and writes results as rows.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.spark.columns;
