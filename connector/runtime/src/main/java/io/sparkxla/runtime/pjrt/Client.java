package io.sparkxla.runtime.pjrt;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.sparkxla.runtime.Internal;
import io.sparkxla.runtime.memory.Raw;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/**
 * A plugin's devices, threads and compiler. Thread-safe. After {@link #close} it makes nothing new,
 * and is destroyed once its last buffer and executable are closed too.
 */
public final class Client implements AutoCloseable {
  private final PjrtPlugin plugin;
  private final Handle handle;
  private final String platform;
  private final List<Device> devices;

  Client(PjrtPlugin plugin, long pointer) {
    Api api = plugin.api();
    this.plugin = plugin;
    this.handle = new Handle("client", pointer, () -> api.run(Struct.CLIENT_DESTROY, pointer));
    this.platform = api.getString(Struct.PLATFORM_NAME, pointer);
    try (Args args = api.args(Struct.DEVICES)) {
      args.set("client", pointer).call();
      long[] found =
          Raw.getLongs(args.get("addressable_devices"), (int) args.get("num_addressable_devices"));
      this.devices = LongStream.of(found).mapToObj(device -> new Device(this, device)).toList();
    }
  }

  public PjrtPlugin plugin() {
    return plugin;
  }

  /** {@code cpu} or {@code cuda}. */
  public String platform() {
    return platform;
  }

  public List<Device> devices() {
    return devices;
  }

  /**
   * Compiles a module with static shapes.
   *
   * @param module StableHLO text, or bytecode no newer than {@link PjrtPlugin#stablehloVersion}
   * @param overrides XLA's debug options by name: strings, booleans and numbers
   */
  public Executable compile(ByteBuffer module, Map<String, Object> overrides) {
    try (Handle held = hold();
        Args program = api().args(Struct.PROGRAM);
        Args args = api().args(Struct.COMPILE)) {
      program.setRange("code", address(module, program), module.remaining());
      program.set("format", "mlir".getBytes(US_ASCII));
      args.set("client", held.pointer())
          .set("program", program.address())
          .set("compile_options", CompileOptions.encode(overrides));
      return new Executable(this, held, plugin.callShielded(args).get("executable"));
    } finally {
      Reference.reachabilityFence(module);
    }
  }

  /** Loads what {@link Executable#serialize} wrote. It is machine code, so it must be trusted. */
  @Internal
  public Executable deserialize(ByteBuffer serialized) {
    try (Handle held = hold();
        Args args = api().args(Struct.DESERIALIZE)) {
      args.set("client", held.pointer())
          .setRange("serialized_executable", address(serialized, args), serialized.remaining())
          .call();
      return new Executable(this, held, args.get("loaded_executable"));
    } finally {
      Reference.reachabilityFence(serialized);
    }
  }

  @Override
  public void close() {
    handle.close();
  }

  Api api() {
    return plugin.api();
  }

  Handle hold() {
    return handle.share();
  }

  private static long address(ByteBuffer bytes, Args owner) {
    if (bytes.isDirect()) {
      return Raw.address(bytes);
    }
    long copy = owner.allocate(bytes.remaining());
    Raw.wrap(copy, bytes.remaining()).put(bytes.duplicate());
    return copy;
  }
}
