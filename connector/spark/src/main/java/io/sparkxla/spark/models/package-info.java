/**
 * Finds model files, fixes their content, and brings private copies to each process.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.spark.models;
