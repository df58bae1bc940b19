package io.sparkxla.runtime.pjrt;

/** An error that a plugin reported. */
public final class PjrtException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** {@code PJRT_Error_Code}, in its order. */
  public enum Code {
    OK,
    CANCELLED,
    UNKNOWN,
    INVALID_ARGUMENT,
    DEADLINE_EXCEEDED,
    NOT_FOUND,
    ALREADY_EXISTS,
    PERMISSION_DENIED,
    RESOURCE_EXHAUSTED,
    FAILED_PRECONDITION,
    ABORTED,
    OUT_OF_RANGE,
    UNIMPLEMENTED,
    INTERNAL,
    UNAVAILABLE,
    DATA_LOSS,
    UNAUTHENTICATED;

    static Code of(long value) {
      Code[] codes = values();
      return value >= 0 && value < codes.length ? codes[(int) value] : UNKNOWN;
    }
  }

  private final String call;
  private final Code code;
  private final String reason;

  PjrtException(String call, Code code, String reason) {
    super("%s failed with %s: %s".formatted(call, code, reason));
    this.call = call;
    this.code = code;
    this.reason = reason;
  }

  /** The name of the C function. */
  public String call() {
    return call;
  }

  public Code code() {
    return code;
  }

  /** The plugin's own message. */
  public String reason() {
    return reason;
  }

  /** An allocation that fails inside a run can arrive wrapped in another code. */
  public boolean isOutOfMemory() {
    return code == Code.RESOURCE_EXHAUSTED || reason.contains("Out of memory");
  }
}
