/**
 * The commands {@code inspect}, {@code run}, {@code devices} and {@code predict}.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.spark.cli;
