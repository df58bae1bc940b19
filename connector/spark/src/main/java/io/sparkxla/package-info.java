/**
 * Calls a model from Java: {@link io.sparkxla.XlaModel}.
 *
 * <p>This package is API.
 */
package io.sparkxla;
