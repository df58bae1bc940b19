/**
 * Reads Parquet pages straight into the memory that a model reads.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.spark.parquet;
