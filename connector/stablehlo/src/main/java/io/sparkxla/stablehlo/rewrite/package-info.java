/**
 * Replaces the ops and custom calls that a bare plugin lacks, and refuses those without a
 * replacement.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.stablehlo.rewrite;
