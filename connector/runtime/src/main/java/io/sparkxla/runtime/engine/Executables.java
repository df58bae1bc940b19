package io.sparkxla.runtime.engine;

import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.pjrt.Client;
import io.sparkxla.runtime.pjrt.Device;
import io.sparkxla.runtime.pjrt.Executable;
import io.sparkxla.stablehlo.lower.Lowered;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** One program, compiled for a backend's client and loaded again for each lane that runs it. */
final class Executables implements AutoCloseable {
  /** Each kernel takes memory mappings, of which a process may have 65,530. */
  private static final long MAX_MAPPINGS_FOR_LANES = 24_000;

  private final Compiler compiler;
  private final ByteBuffer bytecode;
  private final Map<String, Object> options;
  private final String key;
  private final Map<Client, Executable> loaded = new ConcurrentHashMap<>();
  private volatile boolean outOfMappings;

  Executables(Compiler compiler, Lowered lowered) {
    this.compiler = compiler;
    this.bytecode = compiler.write(lowered.program());
    this.options = lowered.compilerOptions();
    this.key = compiler.store().key(bytecode, options);
    loaded.put(compiler.client(), compiler.compile(key, bytecode, options));
  }

  /** False if the process cannot afford another copy. */
  boolean loadOn(Device lane) {
    Client client = lane.client();
    if (!loaded.containsKey(client) && !outOfMappings) {
      outOfMappings = mappings() > MAX_MAPPINGS_FOR_LANES;
      if (!outOfMappings) {
        Executable copy = new Compiler(client, compiler.store()).compile(key, bytecode, options);
        Cleanup.closeAll(loaded.putIfAbsent(client, copy) == null ? null : copy);
      }
    }
    return loaded.containsKey(client);
  }

  Executable on(Device device) {
    return Objects.requireNonNull(loaded.get(device.client()));
  }

  Executable.MemoryStats memoryStats() {
    return on(compiler.client().devices().get(0)).memoryStats();
  }

  /** Embedded constants are held here, and by each copy in its module and its machine code. */
  long bytes() {
    return (1 + 2L * loaded.size()) * bytecode.remaining();
  }

  @Override
  public void close() {
    Cleanup.closeAll(List.copyOf(loaded.values()));
  }

  private static long mappings() {
    try (Stream<String> lines =
        Files.lines(Path.of("/proc/self/maps"), StandardCharsets.ISO_8859_1)) {
      return lines.count();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
