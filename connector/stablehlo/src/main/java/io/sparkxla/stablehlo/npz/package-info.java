/**
 * Reads and writes NumPy's {@code .npz} files, for the command line and for tests.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.stablehlo.npz;
