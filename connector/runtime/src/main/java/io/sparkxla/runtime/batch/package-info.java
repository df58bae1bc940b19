/**
 * Puts rows into batches: their sizes, their padding, and the grouping of variable shapes.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.runtime.batch;
