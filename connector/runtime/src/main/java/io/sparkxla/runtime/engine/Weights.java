package io.sparkxla.runtime.engine;

import io.sparkxla.runtime.dlpack.CopyMode;
import io.sparkxla.runtime.dlpack.DlPack;
import io.sparkxla.runtime.dlpack.DlTensor;
import io.sparkxla.runtime.memory.AlignedMemory;
import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.memory.HostBuffer;
import io.sparkxla.runtime.memory.Raw;
import io.sparkxla.runtime.pjrt.Device;
import io.sparkxla.runtime.pjrt.DeviceBuffer;
import io.sparkxla.runtime.pjrt.Executable;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.ir.TensorType;
import io.sparkxla.stablehlo.lower.Lowered;
import io.sparkxla.stablehlo.lower.Source;
import io.sparkxla.stablehlo.weights.Safetensors;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The weights that a model's executables take as arguments, each loaded once for all of them. */
final class Weights implements AutoCloseable {
  private static final int READ_BYTES = 64 << 20;

  private final Backend backend;
  private final Device device;
  private final @Nullable Path file;
  private final Map<Object, Weight> loaded = new HashMap<>();
  private volatile long reservedBytes;

  Weights(Backend backend, @Nullable Path file) {
    this.backend = backend;
    this.device = backend.client().devices().get(0);
    this.file = file;
  }

  /** The arguments that follow the inputs. They stay valid until this store is closed. */
  synchronized List<Weight> load(Lowered lowered) {
    List<Object> keys = new ArrayList<>();
    Map<Object, Source> missing = new LinkedHashMap<>();
    for (Source source : lowered.arguments()) {
      if (!(source instanceof Source.Input)) {
        Object key = source.key();
        keys.add(key);
        if (!loaded.containsKey(key)) {
          missing.put(key, source);
        }
      }
    }
    reserve(missing.values().stream().mapToLong(source -> type(source).bytes()).sum());
    Map<ByteBuffer, Executable> derivations = new HashMap<>();
    try {
      missing.forEach((key, source) -> loaded.put(key, make(source, lowered, derivations)));
      return keys.stream().map(loaded::get).toList();
    } finally {
      releaseUnused();
      Cleanup.closeAll(derivations.values());
    }
  }

  /** What the weights take as loaded, with those derived from them. It never waits for a load. */
  long bytes() {
    return reservedBytes;
  }

  @Override
  public synchronized void close() {
    List<Weight> owned = List.copyOf(loaded.values());
    loaded.clear();
    releaseUnused();
    Cleanup.closeAll(owned);
  }

  /** Refuses weights that cannot fit before the first of them is read. */
  private void reserve(long bytes) {
    MemoryBudget budget = backend.budget();
    long total = reservedBytes + bytes;
    if (!budget.holds((double) total)) {
      throw budget.refusal("The model", (double) total);
    }
    budget.reserveWeights(bytes);
    reservedBytes = total;
  }

  private void releaseUnused() {
    long held = loaded.values().stream().mapToLong(Weight::bytes).sum();
    backend.budget().releaseWeights(reservedBytes - held);
    reservedBytes = held;
  }

  private static TensorType type(Source weight) {
    if (weight instanceof Source.Derived derived) {
      return derived.type();
    }
    return weight instanceof Source.Constant constant
        ? constant.value().type()
        : ((Source.Stored) weight).tensor().type();
  }

  private Weight make(Source source, Lowered lowered, Map<ByteBuffer, Executable> derivations) {
    if (!(source instanceof Source.Derived derived)) {
      return new Weight(upload(source));
    }
    Compiler compiler = backend.compiler();
    Executable executable =
        derivations.computeIfAbsent(
            compiler.write(derived.program()),
            bytecode -> compiler.compile(bytecode, lowered.compilerOptions()));
    List<DeviceBuffer> arguments = new ArrayList<>();
    try {
      derived.arguments().forEach(argument -> arguments.add(upload(argument)));
      return new Weight(executable.execute(device, arguments).get(0));
    } finally {
      Cleanup.closeAll(arguments);
    }
  }

  private DeviceBuffer upload(Source source) {
    if (source instanceof Source.Constant constant) {
      ByteBuffer data = constant.value().data();
      return upload(constant.value().type(), to -> Raw.wrap(to, data.remaining()).put(data));
    }
    Safetensors.Tensor tensor = ((Source.Stored) source).tensor();
    return upload(tensor.type(), to -> read(tensor, to));
  }

  private DeviceBuffer upload(TensorType type, LongConsumer fill) {
    if (!backend.budget().holds((double) type.bytes())) {
      throw backend.budget().refusal("A weight of " + type, (double) type.bytes());
    }
    HostBuffer host = AlignedMemory.INSTANCE.allocate(type.bytes());
    Cleanup.runOrClose(host, () -> fill.accept(host.address()));
    return DlPack.toBuffer(DlTensor.of(host, type), device, CopyMode.IF_NEEDED).value();
  }

  private void read(Safetensors.Tensor tensor, long to) {
    try (FileChannel channel = FileChannel.open(Objects.requireNonNull(file))) {
      long bytes = tensor.type().bytes();
      for (long done = 0; done < bytes; ) {
        ByteBuffer part = Raw.wrap(to + done, (int) Math.min(READ_BYTES, bytes - done));
        int count = channel.read(part, tensor.offset() + done);
        if (count < 0) {
          throw new EOFException("the file ends early");
        }
        done += count;
      }
    } catch (IOException e) {
      throw new ModelException("Cannot read the weight '%s': %s".formatted(tensor.name(), e), e);
    }
  }
}
