/**
 * Converts between Arrow vectors and DLPack tensors.
 *
 * <p>This package is API.
 */
package io.sparkxla.runtime.arrow;
