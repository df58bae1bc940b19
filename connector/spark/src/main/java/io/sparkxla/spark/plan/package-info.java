/**
 * The SQL functions, and the rules that turn a call into an operator. Start at {@link
 * io.sparkxla.spark.plan.Planning}.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.spark.plan;
