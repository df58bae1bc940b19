/**
 * Proves that a program keeps the rows of a batch apart. {@code OpRules} has the rule of each op,
 * and an op without one is refused.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.stablehlo.independence;
