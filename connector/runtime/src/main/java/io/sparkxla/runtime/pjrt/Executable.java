package io.sparkxla.runtime.pjrt;

import io.sparkxla.runtime.Internal;
import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.memory.Raw;
import io.sparkxla.stablehlo.ir.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongFunction;
import java.util.stream.LongStream;

/** A program compiled for fixed shapes. It runs on any device of its client. Thread-safe. */
public final class Executable implements AutoCloseable {
  /** The compiler's figures for one run, in bytes. */
  @Internal
  public record MemoryStats(long code, long arguments, long outputs, long temporaries) {}

  private final Client client;
  private final Api api;
  private final Handle handle;
  private final ProgramShape shape;
  private final long[] parameterIndices;

  /** Takes a new loaded executable. It shares {@code heldClient}, which the caller keeps. */
  Executable(Client client, Handle heldClient, long pointer) {
    Api api = client.api();
    Handle ownClient = heldClient.share();
    this.client = client;
    this.api = api;
    this.handle =
        new Handle(
            "executable",
            pointer,
            () -> Cleanup.closeAll(() -> api.run(Struct.LOADED_DESTROY, pointer), ownClient));
    this.shape =
        Cleanup.closeOnFailure(handle, () -> inspect(plain -> ProgramShape.of(api, plain)));
    this.parameterIndices = LongStream.range(0, shape.parameters().size()).toArray();
  }

  public List<TensorType> parameters() {
    return shape.parameters();
  }

  public List<TensorType> results() {
    return shape.results();
  }

  /**
   * Starts a run and returns its results, which the caller closes. A failure of the run surfaces
   * when a result is awaited. The arguments stay the caller's and are never overwritten.
   */
  public List<DeviceBuffer> execute(Device device, List<DeviceBuffer> arguments) {
    validate(device, arguments);
    List<Handle> held = new ArrayList<>(arguments.size());
    try (Handle heldClient = client.hold();
        Handle executable = handle.share()) {
      long[] pointers = new long[arguments.size()];
      for (DeviceBuffer argument : arguments) {
        Handle share = argument.hold();
        pointers[held.size()] = share.pointer();
        held.add(share);
      }
      List<DeviceBuffer> results = new ArrayList<>(results().size());
      for (long output : launch(executable, device, pointers)) {
        results.add(
            DeviceBuffer.adopt(heldClient, device, results().get(results.size()), output, null));
      }
      if (!results.isEmpty()) { // all results of a run become ready together
        arguments.forEach(argument -> argument.readUntilReady(results.get(0)));
      }
      return results;
    } finally {
      Cleanup.closeAll(held);
    }
  }

  @Internal
  public MemoryStats memoryStats() {
    return inspect(
        plain -> {
          try (Args args = api.args(Struct.COMPILED_MEMORY_STATS)) {
            args.set("executable", plain).call();
            return new MemoryStats(
                args.get("generated_code_size_in_bytes"),
                args.get("argument_size_in_bytes"),
                args.get("output_size_in_bytes"),
                args.get("temp_size_in_bytes"));
          }
        });
  }

  /** Machine code for {@link Client#deserialize}, valid only for this plugin and this hardware. */
  @Internal
  public byte[] serialize() {
    return inspect(
        plain -> {
          try (Args args = api.args(Struct.SERIALIZE)) {
            args.set("executable", plain).call();
            try {
              int size = Math.toIntExact(args.get("serialized_bytes_size"));
              return Raw.getBytes(args.get("serialized_bytes"), size);
            } finally {
              api.delete(
                  args.get("serialized_executable_deleter"), args.get("serialized_executable"));
            }
          }
        });
  }

  /** Runs that have started are unaffected. */
  @Override
  public void close() {
    handle.close();
  }

  private void validate(Device device, List<DeviceBuffer> arguments) {
    if (device.client() != client) {
      throw new IllegalArgumentException(
          "Cannot run on %s, which belongs to another client".formatted(device));
    }
    List<TensorType> parameters = parameters();
    if (arguments.size() != parameters.size()) {
      throw new IllegalArgumentException(
          "Cannot run: expected %d arguments %s, found %d"
              .formatted(parameters.size(), parameters, arguments.size()));
    }
    for (int i = 0; i < parameters.size(); i++) {
      TensorType expected = parameters.get(i);
      DeviceBuffer found = arguments.get(i);
      if (found.device() != device
          || found.type().element() != expected.element()
          || !found.type().shape().equals(expected.shape())) {
        throw new IllegalArgumentException(
            "Cannot run with argument %d: expected %s on %s, found %s%s"
                .formatted(
                    i,
                    expected,
                    device,
                    found,
                    found.device().client() == client ? "" : " of another client"));
      }
    }
  }

  private long[] launch(Handle executable, Device device, long[] arguments) {
    try (Args options = api.args(Struct.EXECUTE_OPTIONS);
        Args args = api.args(Struct.EXECUTE)) {
      options.set("non_donatable_input_indices", parameterIndices);
      long outputs = args.allocate((long) Long.BYTES * results().size());
      args.set("executable", executable.pointer())
          .set("options", options.address())
          .set("argument_lists", args.copyOf(args.copyOf(arguments)))
          .set("num_devices", 1)
          .set("num_args", arguments.length)
          .set("output_lists", args.copyOf(outputs))
          .set("execute_device", device.pointer())
          .call();
      return Raw.getLongs(outputs, results().size());
    }
  }

  /** Lends the {@code PJRT_Executable} inside the loaded one. */
  private <T> T inspect(LongFunction<T> reader) {
    try (Handle held = handle.share()) {
      long plain = api.get(Struct.GET_EXECUTABLE, held.pointer());
      try {
        return reader.apply(plain);
      } finally {
        api.run(Struct.EXECUTABLE_DESTROY, plain);
      }
    }
  }
}
