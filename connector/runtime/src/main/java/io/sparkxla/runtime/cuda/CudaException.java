package io.sparkxla.runtime.cuda;

/** A GPU, or a kind of pinned memory, that cannot be used. */
final class CudaException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  CudaException(String message) {
    super(message);
  }
}
