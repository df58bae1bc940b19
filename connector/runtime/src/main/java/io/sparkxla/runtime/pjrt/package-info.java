/**
 * The one crossing into a PJRT plugin: clients, devices, buffers and executables.
 *
 * <p>This package is API, but for {@link Download}.
 */
package io.sparkxla.runtime.pjrt;
