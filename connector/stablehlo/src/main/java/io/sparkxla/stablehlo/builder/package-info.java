/**
 * Builds static regions op by op, and folds the small integers that decide shapes on the way.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.stablehlo.builder;
