/**
 * Prepares a static module for one kind of device: precision, shared weights and compiler options.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.stablehlo.lower;
