/**
 * Makes a program static for concrete input shapes. {@code ShapeRules} has the rule of each op.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.stablehlo.specialize;
