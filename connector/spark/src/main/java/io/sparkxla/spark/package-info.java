/**
 * The entry point that Spark loads. Only the name of {@code XlaExtensions} is API.
 *
 * <p>Internal: its types are public only for the project's other packages, and change without
 * notice.
 */
package io.sparkxla.spark;
