/**
 * DLPack tensors, and their handover to and from PJRT buffers and C structs.
 *
 * <p>This package is API.
 */
package io.sparkxla.runtime.dlpack;
