/**
 * The clients, models, weights and executables that tasks share, and their memory limits.
 *
 * <p>{@link Backends}, {@link Backend} and {@link Placement} are API. The rest is internal, and
 * changes without notice.
 */
package io.sparkxla.runtime.engine;
