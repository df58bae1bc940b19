/**
 * Reads {@code jax.export} files, and recognizes the files that are mistaken for a model.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.stablehlo.container;
