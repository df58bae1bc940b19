package io.sparkxla.runtime.engine;

import io.sparkxla.stablehlo.Fixtures;
import io.sparkxla.stablehlo.ir.Dense;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;

/** Models for tests, on the device that the system property {@code spark.xla.device} names. */
public final class TestModels {
  private static final String DEVICE = System.getProperty("spark.xla.device", "cpu");

  private TestModels() {}

  public static Placement placement() {
    return Placement.standalone(Map.of("device", DEVICE));
  }

  /** The same client under another limit, with models and batch sizes of its own. */
  public static Backend limited(Backend backend, long total, long perRun) {
    MemoryLimit limit = new MemoryLimit(total, perRun, perRun, total / 2, "");
    return new Backend(backend.toString(), backend.compiler(), List.of(), backend.memory(), limit);
  }

  /** Names and values in turn. A GPU computes in full float32 unless told otherwise. */
  public static CallOptions options(String... pairs) {
    Map<String, String> options = new HashMap<>();
    if (DEVICE.equals("cuda")) {
      options.put("precision", "highest");
    }
    for (int i = 0; i < pairs.length; i += 2) {
      options.put(pairs[i], pairs[i + 1]);
    }
    return CallOptions.parse(options);
  }

  /** Each call gives a model that the process has not seen. */
  public static ModelFiles files(Path model) {
    return new ModelFiles(UUID.randomUUID().toString(), model, null);
  }

  public static ModelFiles fixture(String name) {
    return files(Fixtures.path(name));
  }

  public static ModelFiles text(String module) {
    try {
      Path file = Files.createTempFile("model", ".mlir");
      file.toFile().deleteOnExit();
      return files(Files.writeString(file, module));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static Tensor tensor(Dense dense) {
    ByteBuffer elements = ByteBuffer.allocate(Math.toIntExact(dense.type().bytes()));
    while (elements.hasRemaining()) {
      elements.put(dense.data());
    }
    return new Tensor(dense.type(), elements.array());
  }

  public static Dense dense(Tensor tensor) {
    return new Dense(tensor.type(), ByteBuffer.wrap(tensor.data()));
  }
}
