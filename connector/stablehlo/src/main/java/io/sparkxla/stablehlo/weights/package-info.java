/**
 * Reads the headers of safetensors files.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.stablehlo.weights;
