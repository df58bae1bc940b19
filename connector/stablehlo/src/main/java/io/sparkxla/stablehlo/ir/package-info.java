/**
 * Programs in memory: ops, values, types and attributes, whichever form they were read from.
 *
 * <p>{@link TensorType}, {@link ElementType} and {@link Shape} are API. The rest is internal, and
 * changes without notice.
 */
package io.sparkxla.stablehlo.ir;
