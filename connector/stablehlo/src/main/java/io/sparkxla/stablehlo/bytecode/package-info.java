/**
 * Reads and writes StableHLO portable artifacts: MLIR bytecode in the VHLO dialect.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.stablehlo.bytecode;
