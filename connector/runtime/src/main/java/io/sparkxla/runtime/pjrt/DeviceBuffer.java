package io.sparkxla.runtime.pjrt;

import io.sparkxla.runtime.Internal;
import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.memory.NativeBytes;
import io.sparkxla.stablehlo.ir.TensorType;
import org.jspecify.annotations.Nullable;

/**
 * An immutable, dense, row-major tensor on a device. It may still be being computed. Thread-safe.
 *
 * <p>It may be closed at any time, also while runs read it. A buffer over borrowed memory then
 * waits for those runs before it gives the memory back.
 */
public final class DeviceBuffer implements AutoCloseable {
  private final Device device;
  private final TensorType type;
  private final Handle handle;
  private final @Nullable Loan loan;
  private final ExternalReference reference;
  private volatile boolean ready;

  private DeviceBuffer(
      Device device,
      TensorType type,
      Handle handle,
      @Nullable Loan loan,
      ExternalReference reference) {
    this.device = device;
    this.type = type;
    this.handle = handle;
    this.loan = loan;
    this.reference = reference;
  }

  /** Takes a new PJRT buffer and its loan. It shares {@code client}, which the caller keeps. */
  static DeviceBuffer adopt(
      Handle client, Device device, TensorType type, long pointer, @Nullable Loan loan) {
    Handle ownClient = client.share();
    long ownBytes = isShared(loan) ? 0 : type.bytes();
    NativeBytes.opened(ownBytes);
    Runnable destroy =
        () -> {
          NativeBytes.closed(ownBytes);
          // An alias's event fires only once the buffer is destroyed, so the order matters.
          Cleanup.closeAll(() -> device.api().run(Struct.BUFFER_DESTROY, pointer), loan, ownClient);
        };
    return new DeviceBuffer(
        device, type, new Handle("buffer", pointer, destroy), loan, new ExternalReference());
  }

  public Device device() {
    return device;
  }

  public TensorType type() {
    return type;
  }

  /** Whether the buffer is the very memory that it was made from. */
  public boolean isShared() {
    return isShared(loan);
  }

  /**
   * Waits until the contents exist. A buffer that was uploaded then releases its host source.
   *
   * @throws PjrtException if the run or transfer that fills it failed
   */
  public void await() {
    try (Handle held = hold()) {
      if (!ready) {
        readyEvent(held).finish();
        ready = true;
        if (loan != null && loan.kind() == Loan.Kind.COPY) {
          loan.close();
        }
      }
    }
  }

  /** Waits as {@link #await} does, and returns the address on the device. Valid until closed. */
  public long address() {
    await();
    try (Handle held = hold()) {
      return type.bytes() == 0 ? 0 : reference.address(device.api(), held.pointer());
    }
  }

  /** Another owner of the same memory, which is freed when the last owner closes. */
  @Internal
  public DeviceBuffer share() {
    return new DeviceBuffer(device, type, hold(), loan, reference);
  }

  /**
   * Starts a copy to {@code type().bytes()} of host memory, which runs once the buffer is ready.
   * Types narrower than a byte arrive one to a byte.
   */
  @Internal
  public Download copyTo(long hostAddress) {
    if (hostAddress == 0 && type.bytes() > 0) {
      throw new IllegalArgumentException("Cannot copy %s to a null address".formatted(type));
    }
    Handle held = hold();
    return Cleanup.closeOnFailure(held, () -> new Download(held, startCopy(held, hostAddress)));
  }

  /**
   * Starts a copy to a device of the same client. The header refuses the buffer's own device, but
   * the CUDA plugin copies there too.
   */
  @Internal
  public DeviceBuffer copyTo(Device target) {
    if (target.client() != device.client()) {
      throw new IllegalArgumentException(
          "Cannot copy from %s to %s, which belongs to another client".formatted(device, target));
    }
    try (Handle client = device.client().hold();
        Handle held = hold();
        Args args = device.api().args(Struct.COPY_TO_DEVICE)) {
      args.set("buffer", held.pointer()).set("dst_device", target.pointer()).call();
      DeviceBuffer copy = adopt(client, target, type, args.get("dst_buffer"), null);
      readUntilReady(copy);
      return copy;
    }
  }

  @Override
  public void close() {
    handle.close();
  }

  @Override
  public String toString() {
    return type + " on " + device;
  }

  Handle hold() {
    return handle.share();
  }

  /** Records that the work which fills {@code result} reads this buffer. */
  void readUntilReady(DeviceBuffer result) {
    if (loan != null && loan.kind() == Loan.Kind.VIEW) {
      loan.keepUntil(result.readyEvent(result.handle));
    }
  }

  private Event readyEvent(Handle held) {
    return new Event(device.api(), device.api().get(Struct.READY_EVENT, held.pointer()));
  }

  private Event startCopy(Handle held, long hostAddress) {
    if (type.bytes() == 0) {
      return readyEvent(held);
    }
    try (Args args = device.api().args(Struct.COPY_TO_HOST)) {
      args.set("src", held.pointer()).setRange("dst", hostAddress, type.bytes()).call();
      return new Event(device.api(), args.get("event"));
    }
  }

  private static boolean isShared(@Nullable Loan loan) {
    return loan != null && loan.kind() != Loan.Kind.COPY;
  }
}
