/**
 * The table of StableHLO ops, with their attributes and versions.
 *
 * <p>A new op or op version is a row in {@code ops.txt}, which is all that reading and writing it
 * take. To run it, do one of these:
 *
 * <ul>
 *   <li>List it in {@code OpTable.ELEMENTWISE}.
 *   <li>Give it a rule in {@code specialize.ShapeRules} and one in {@code independence.OpRules}.
 *   <li>Write it with other ops in {@code rewrite.NewerOps}, if plugins lack it.
 * </ul>
 *
 * <p>Keywords of its pretty syntax go in {@code text.Clauses}. An op that can never run goes in
 * {@code rewrite.Refusals}.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.stablehlo.ops;
