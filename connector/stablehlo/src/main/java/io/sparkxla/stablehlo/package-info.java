/**
 * A model file, read and checked: its signature, its weights, and its static form for given shapes.
 * {@link io.sparkxla.stablehlo.Model} is the way in.
 *
 * <p>A new op is a row in the table of {@code ops}, which lists what else it needs.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.stablehlo;
