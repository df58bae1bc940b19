/**
 * Runs models on a PJRT device without Spark. Members of API types that are marked {@link Internal}
 * are not API.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.runtime;
