package io.sparkxla.runtime.pjrt;

import com.sun.jna.Function;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Pointer;
import io.sparkxla.runtime.Internal;
import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.memory.HostMemory;
import io.sparkxla.stablehlo.ir.TensorType;
import java.util.Arrays;
import java.util.Optional;
import java.util.OptionalLong;

/** One device of a client, which owns it. Thread-safe. */
public final class Device {
  /** XLA's kernels need this of their arguments on a GPU (gpu_constants.h). */
  @Internal public static final int GPU_ALIGNMENT = 16;

  // PJRT_HostBufferSemantics. The mutable kind would let XLA overwrite the source.
  static final int ONLY_DURING_CALL = 0;
  static final int UNTIL_TRANSFER_COMPLETES = 1;
  static final int ZERO_COPY = 2;

  /**
   * The header calls a view's callback optional, but the CPU plugin calls a null one and ends the
   * process. This C function ignores its arguments, and spares an upcall.
   */
  private static final Function DO_NOTHING = NativeLibrary.getProcess().getFunction("getpid");

  /** The allocator's figures. A limit of 0 means that the plugin states none. */
  @Internal
  public record MemoryStats(long bytesInUse, long peakBytesInUse, long bytesLimit) {}

  private final Client client;
  private final long pointer;
  private final int id;
  private final String kind;
  private long stream;

  Device(Client client, long pointer) {
    this.client = client;
    this.pointer = pointer;
    Api api = client.api();
    this.id = (int) api.get(Struct.DEVICE_HARDWARE_ID, pointer);
    this.kind = api.getString(Struct.DEVICE_KIND, api.get(Struct.DEVICE_DESCRIPTION, pointer));
  }

  public Client client() {
    return client;
  }

  /** The number on this host. For a GPU it is the CUDA ordinal, and so DLPack's device id. */
  public int id() {
    return id;
  }

  /** The make, such as {@code cpu} or {@code NVIDIA H100 80GB HBM3}. */
  public String kind() {
    return kind;
  }

  public boolean isCpu() {
    return client.platform().equals("cpu");
  }

  /** Empty where the plugin keeps no figures, as on the CPU. */
  @Internal
  public Optional<MemoryStats> memoryStats() {
    try (Handle unused = client.hold();
        Args args = api().args(Struct.DEVICE_MEMORY_STATS)) {
      args.set("device", pointer).call();
      return Optional.of(
          new MemoryStats(
              args.get("bytes_in_use"),
              args.get("peak_bytes_in_use_is_set") != 0 ? args.get("peak_bytes_in_use") : 0,
              args.get("bytes_limit_is_set") != 0 ? args.get("bytes_limit") : 0));
    } catch (PjrtException e) {
      if (e.code() == PjrtException.Code.UNIMPLEMENTED) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** The most bytes that the allocator will hand out, where the plugin states it. */
  @Internal
  public OptionalLong memoryLimit() {
    long limit = memoryStats().map(MemoryStats::bytesLimit).orElse(0L);
    return limit > 0 ? OptionalLong.of(limit) : OptionalLong.empty();
  }

  /** The CUDA stream whose work every {@link #view} waits for; 0 on the CPU. */
  public synchronized long stream() {
    try (Handle unused = client.hold()) {
      if (stream == 0 && !isCpu()) {
        stream = api().externalStream(pointer); // each call may name another one
      }
      return stream;
    }
  }

  /**
   * Makes a buffer from dense host memory, without waiting. The CPU shares memory that is aligned
   * to {@link HostMemory#ALIGNMENT}; otherwise a copy starts.
   *
   * @param source keeps the memory alive and unchanged. It is closed once XLA has no more use for
   *     the memory, and also if this call fails
   */
  @Internal
  public DeviceBuffer fromHost(TensorType type, long address, AutoCloseable source) {
    return Cleanup.closeOnFailure(source, () -> bufferFromHost(type, address, source));
  }

  /**
   * Makes a buffer that is this dense range of GPU memory. It is ready after the work now queued on
   * {@link #stream}. Runs take it only if it is aligned to {@link #GPU_ALIGNMENT}.
   *
   * @param source as for {@link #fromHost}
   */
  @Internal
  public DeviceBuffer view(TensorType type, long address, AutoCloseable source) {
    return Cleanup.closeOnFailure(source, () -> createView(type, address, source));
  }

  @Override
  public String toString() {
    return client.platform() + ":" + id;
  }

  Api api() {
    return client.api();
  }

  long pointer() {
    return pointer;
  }

  private DeviceBuffer bufferFromHost(TensorType type, long address, AutoCloseable source) {
    validate(type, address);
    boolean empty = type.bytes() == 0;
    boolean mayAlias = isCpu() && !empty && address % HostMemory.ALIGNMENT == 0;
    int semantics = empty ? ONLY_DURING_CALL : mayAlias ? ZERO_COPY : UNTIL_TRANSFER_COMPLETES;
    try (Handle held = client.hold();
        Args args = api().args(Struct.BUFFER_FROM_HOST)) {
      args.set("client", held.pointer())
          .set("data", empty ? args.address() : address)
          .set("type", BufferTypes.toPjrt(type.element()))
          .set("dims", type.shape().sizes())
          .set("host_buffer_semantics", semantics)
          .set("device", pointer)
          .call();
      long buffer = args.get("buffer");
      Event done = new Event(api(), args.get("done_with_host_buffer"));
      // The plugin falls back to a copy without a word, so only the address tells.
      boolean aliased = mayAlias && api().get(Struct.BUFFER_ADDRESS, buffer) == address;
      Loan loan = new Loan(aliased ? Loan.Kind.ALIAS : Loan.Kind.COPY, source);
      if (aliased) {
        loan.keepUntil(done);
      } else {
        done.discard(); // unlike this one, the ready event also fires when the transfer fails
        loan.keepUntil(new Event(api(), api().get(Struct.READY_EVENT, buffer)));
      }
      return DeviceBuffer.adopt(held, this, type, buffer, loan);
    }
  }

  private DeviceBuffer createView(TensorType type, long address, AutoCloseable source) {
    validate(type, address);
    try (Handle held = client.hold();
        Args args = api().args(Struct.CREATE_VIEW)) {
      args.set("client", held.pointer())
          .set("device_buffer_ptr", address)
          .set("dims", type.shape().sizes())
          .set("element_type", BufferTypes.toPjrt(type.element()))
          .set("device", pointer)
          .set("memory", api().get(Struct.DEVICE_DEFAULT_MEMORY, pointer))
          .set("on_delete_callback", Pointer.nativeValue(DO_NOTHING))
          .set("stream", stream())
          .call();
      return DeviceBuffer.adopt(
          held, this, type, args.get("buffer"), new Loan(Loan.Kind.VIEW, source));
    }
  }

  private static void validate(TensorType type, long address) {
    if (Arrays.stream(type.shape().sizes()).anyMatch(size -> size < 0)) {
      throw new IllegalArgumentException(
          "Cannot make a buffer of %s: a size is unknown or negative".formatted(type));
    }
    if (type.bytes() > 0 && address == 0) {
      throw new IllegalArgumentException(
          "Cannot make a buffer of %s from a null address".formatted(type));
    }
  }
}
