package io.sparkxla.runtime.dlpack;

import io.sparkxla.runtime.Internal;
import io.sparkxla.runtime.memory.AlignedMemory;
import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.memory.HostBuffer;
import io.sparkxla.runtime.memory.NativeBytes;
import io.sparkxla.runtime.memory.Raw;
import io.sparkxla.runtime.pjrt.Download;
import io.sparkxla.stablehlo.ir.TensorType;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/**
 * A DLPack tensor: a strided view of memory, and the duty to release that memory once.
 *
 * <p>Passing a tensor on <em>consumes</em> it, whether the call succeeds or fails. Closing a
 * consumed tensor does nothing, so try-with-resources is always right. Thread-safe.
 */
public final class DlTensor implements AutoCloseable {
  /** DLPack's flags. */
  enum Access {
    WRITABLE,
    READ_ONLY,
    /** Writable, and made for this consumer alone. */
    COPIED
  }

  private final Layout layout;
  private final DlDevice device;
  private final long address;
  private final Access access;
  private final @Nullable Download pending;
  private final AtomicReference<@Nullable AutoCloseable> owner;

  DlTensor(
      Layout layout,
      DlDevice device,
      long address,
      Access access,
      @Nullable Download pending,
      AutoCloseable owner) {
    boolean empty = layout.type().bytes() == 0;
    if (address == 0 && !empty) {
      throw new IllegalArgumentException(
          "A tensor of %s cannot have a null address".formatted(layout.type()));
    }
    this.layout = layout;
    this.device = device;
    this.address = empty ? 0 : address;
    this.access = access;
    this.pending = pending;
    this.owner = new AtomicReference<>(owner);
    NativeBytes.opened(0);
  }

  /** A dense, writable tensor that takes the buffer, also on failure. */
  public static DlTensor of(HostBuffer buffer, TensorType type) {
    return Cleanup.closeOnFailure(buffer, () -> over(buffer, type, Access.WRITABLE, null));
  }

  /** A dense, read-only tensor over host memory that the caller keeps alive. */
  public static DlTensor borrow(long address, TensorType type) {
    return wrap(address, type, null, DlDevice.CPU, () -> {});
  }

  /**
   * A read-only tensor over any memory.
   *
   * @param strides in elements; null for dense and row-major
   * @param owner closed when the memory is no longer used, also on failure
   */
  public static DlTensor wrap(
      long address,
      TensorType type,
      long @Nullable [] strides,
      DlDevice device,
      AutoCloseable owner) {
    return Cleanup.closeOnFailure(
        owner,
        () -> {
          Layout layout = strides == null ? Layout.dense(type) : new Layout(type, strides.clone());
          return new DlTensor(layout, device, address, Access.READ_ONLY, null, owner);
        });
  }

  /** Takes a {@code DLManagedTensorVersioned*}. Its deleter runs once, also on failure. */
  public static DlTensor importVersioned(long pointer) {
    return ManagedTensor.VERSIONED.read(pointer);
  }

  /** Takes a {@code DLManagedTensor*}. It carries no flags, so the tensor counts as read-only. */
  public static DlTensor importLegacy(long pointer) {
    return ManagedTensor.LEGACY.read(pointer);
  }

  /** Consumes this tensor, and returns a {@code DLManagedTensorVersioned*}. */
  public long exportVersioned() {
    return ManagedTensor.VERSIONED.write(take());
  }

  /**
   * Consumes this tensor, and returns a {@code DLManagedTensor*}. That struct cannot say read-only,
   * so such a tensor is refused; see {@link #assumeWritable}.
   */
  public long exportLegacy() {
    return ManagedTensor.LEGACY.write(take());
  }

  /** Consumes this tensor and drops its read-only flag, for a consumer known never to write. */
  public DlTensor assumeWritable() {
    return move(layout, isReadOnly() ? Access.WRITABLE : access);
  }

  /** Consumes this dense tensor, and gives its leading bytes another dense shape or type. */
  @Internal
  public DlTensor view(TensorType newType) {
    try (DlTensor source = take()) {
      Layout dense = Layout.dense(newType);
      if (!isDense() || newType.bytes() > type().bytes()) {
        throw new IllegalArgumentException(
            "Cannot view %s as %s: it is %s"
                .formatted(this, newType, isDense() ? "smaller" : "not dense"));
      }
      return source.move(dense, access);
    }
  }

  public TensorType type() {
    return layout.type();
  }

  /** In elements. */
  public long[] strides() {
    return layout.strides().clone();
  }

  public DlDevice device() {
    return device;
  }

  /** Whether the elements lie in row-major order without gaps. */
  public boolean isDense() {
    return layout.isDense();
  }

  public boolean isReadOnly() {
    return access == Access.READ_ONLY;
  }

  /** DLPack's is-copied flag: the producer made this memory for this tensor alone. */
  public boolean isCopied() {
    return access == Access.COPIED;
  }

  /** Waits for a {@link DlPack#download} to end, and throws its failure. Others never wait. */
  public void await() {
    if (owner.get() == null) {
      throw closed();
    }
    if (pending != null) {
      pending.await();
    }
  }

  /** Waits as {@link #await} does, and returns the first element's address; 0 if there is none. */
  public long address() {
    await();
    return address;
  }

  /** Copies the elements of a host tensor, in row-major order and native byte order. */
  public byte[] toBytes() {
    requireHost();
    try (HostBuffer dense = AlignedMemory.INSTANCE.allocate(type().bytes())) {
      layout.gather(address(), dense.address());
      return Raw.getBytes(dense.address(), Math.toIntExact(dense.bytes()));
    }
  }

  /**
   * Consumes this host tensor, and gives a dense one whose address is a multiple of {@code
   * alignment}, which is at most 64.
   */
  @Internal
  public Handover<DlTensor> toDense(int alignment, CopyMode mode) {
    try (DlTensor source = take()) {
      source.requireHost();
      CopyReason reason = mode.decide(source, source.obstacle(alignment));
      return Handover.of(reason == null ? source.take() : source.copy(), reason);
    }
  }

  @Override
  public void close() {
    AutoCloseable owned = owner.getAndSet(null);
    if (owned != null) {
      NativeBytes.closed(0);
      Cleanup.closeAll(pending, owned);
    }
  }

  @Override
  public String toString() {
    return type() + " on " + device;
  }

  /** A dense tensor that owns the buffer if this returns. */
  static DlTensor over(
      HostBuffer buffer, TensorType type, Access access, @Nullable Download pending) {
    Layout layout = Layout.dense(type);
    requireRoom(buffer, type);
    DlDevice device = buffer.isPinned() ? DlDevice.CUDA_HOST : DlDevice.CPU;
    return new DlTensor(layout, device, buffer.address(), access, pending, buffer);
  }

  static void requireRoom(HostBuffer buffer, TensorType type) {
    if (buffer.bytes() < type.bytes()) {
      throw new IllegalArgumentException(
          "%s needs %d bytes, but the host buffer has %d"
              .formatted(type, type.bytes(), buffer.bytes()));
    }
  }

  Layout layout() {
    return layout;
  }

  /** What keeps a consumer of dense, aligned memory from sharing this tensor, if anything. */
  @Nullable CopyReason obstacle(int alignment) {
    if (!isDense()) {
      return CopyReason.STRIDED;
    }
    return address % alignment == 0 ? null : CopyReason.MISALIGNED;
  }

  /** Moves ownership to a new object, and disarms this one. */
  DlTensor take() {
    return move(layout, access);
  }

  private DlTensor move(Layout newLayout, Access newAccess) {
    AutoCloseable owned = owner.getAndSet(null);
    if (owned == null) {
      throw closed();
    }
    NativeBytes.closed(0);
    return new DlTensor(newLayout, device, address, newAccess, pending, owned);
  }

  private DlTensor copy() {
    long from = address();
    HostBuffer target = AlignedMemory.INSTANCE.allocate(type().bytes());
    layout.gather(from, target.address());
    return over(target, type(), Access.COPIED, null);
  }

  private void requireHost() {
    if (!device.isHost()) {
      throw new IllegalArgumentException(
          "The CPU cannot read %s. Make a buffer of it on that GPU, and use DlPack.toHost"
              .formatted(this));
    }
  }

  private IllegalStateException closed() {
    return new IllegalStateException("The tensor %s is closed, or was passed on".formatted(this));
  }
}
