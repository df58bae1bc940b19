package io.sparkxla.runtime.dlpack;

import io.sparkxla.runtime.pjrt.Device;
import java.util.Locale;

/** Where a tensor's memory is: DLPack's {@code DLDevice}. */
public record DlDevice(Type type, int id) {
  public static final DlDevice CPU = new DlDevice(Type.CPU, 0);

  /** Host memory that CUDA has pinned. */
  public static final DlDevice CUDA_HOST = new DlDevice(Type.CUDA_HOST, 0);

  /** The supported values of {@code DLDeviceType}. */
  public enum Type {
    CPU(1),
    CUDA(2),
    CUDA_HOST(3);

    private final int code;

    Type(int code) {
      this.code = code;
    }

    public int code() {
      return code;
    }

    static Type of(int code) {
      for (Type type : values()) {
        if (type.code == code) {
          return type;
        }
      }
      throw new IllegalArgumentException(
          "DLPack device type %d is not supported: expected CPU (1), CUDA (2) or CUDA host (3)"
              .formatted(code));
    }
  }

  public static DlDevice cuda(int ordinal) {
    return new DlDevice(Type.CUDA, ordinal);
  }

  public static DlDevice of(Device device) {
    return switch (device.client().platform()) {
      case "cpu" -> CPU;
      case "cuda" -> cuda(device.id());
      default ->
          throw new IllegalArgumentException(
              "DLPack is supported on cpu and cuda, not on " + device);
    };
  }

  /** Whether the CPU can read the memory. */
  boolean isHost() {
    return type != Type.CUDA;
  }

  @Override
  public String toString() {
    return type.name().toLowerCase(Locale.ROOT) + ":" + id;
  }
}
