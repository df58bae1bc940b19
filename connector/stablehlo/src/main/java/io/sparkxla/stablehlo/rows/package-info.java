/**
 * A model as a function of one DataFrame row: its batch axis, its legal sizes and length buckets,
 * and the verdict on its rows.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.stablehlo.rows;
