package io.sparkxla.runtime.engine;

import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.pjrt.Client;
import io.sparkxla.runtime.pjrt.Executable;
import io.sparkxla.runtime.pjrt.PjrtException;
import io.sparkxla.stablehlo.bytecode.BytecodeWriter;
import io.sparkxla.stablehlo.ir.Program;
import java.lang.System.Logger.Level;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;

/** Turns static programs into executables, reusing those that any process has stored. */
record Compiler(Client client, ExecutableStore store) {
  private static final System.Logger LOG = System.getLogger(Compiler.class.getName());

  ByteBuffer write(Program program) {
    return BytecodeWriter.write(program, client.plugin().stablehloVersion());
  }

  Executable compile(ByteBuffer bytecode, Map<String, Object> options) {
    return compile(store.key(bytecode, options), bytecode, options);
  }

  /** Takes the store's key for the other two. */
  Executable compile(String key, ByteBuffer bytecode, Map<String, Object> options) {
    return store
        .read(key)
        .flatMap(this::load)
        .orElseGet(
            () -> {
              Executable compiled = client.compile(bytecode.duplicate(), options);
              Cleanup.runOrClose(compiled, () -> save(key, compiled));
              return compiled;
            });
  }

  private Optional<Executable> load(ByteBuffer serialized) {
    try {
      return Optional.of(client.deserialize(serialized));
    } catch (PjrtException e) {
      LOG.log(
          Level.INFO,
          "Compiling again, since a stored executable did not load: {0}",
          e.getMessage());
      return Optional.empty();
    }
  }

  private void save(String key, Executable executable) {
    try {
      store.write(key, executable.serialize());
    } catch (PjrtException e) {
      LOG.log(Level.INFO, "Cannot store an executable: {0}", e.getMessage());
    }
  }
}
