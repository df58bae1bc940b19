/**
 * Native host memory: who owns it, and how it is read and written.
 *
 * <p>{@link HostMemory}, {@link AlignedMemory}, {@link HostBuffer} and {@link NativeBytes} are API.
 * The rest is internal, and changes without notice.
 */
package io.sparkxla.runtime.memory;
