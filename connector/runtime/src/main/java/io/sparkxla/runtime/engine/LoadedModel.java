package io.sparkxla.runtime.engine;

import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.memory.Libc;
import io.sparkxla.stablehlo.Model;
import io.sparkxla.stablehlo.ir.Shape;
import io.sparkxla.stablehlo.lower.Lowered;
import io.sparkxla.stablehlo.lower.Lowering;
import io.sparkxla.stablehlo.lower.Precision;
import io.sparkxla.stablehlo.lower.Target;
import java.util.List;
import java.util.function.Supplier;

/** A model on one backend, with the weights and executables that all tasks share. Thread-safe. */
public final class LoadedModel implements SharedCache.Resource {

  private static final SharedCache<ModelKey, LoadedModel> MODELS =
      new SharedCache<>(32, 512L << 20);

  // An executable takes some hundreds of the 65,530 memory mappings that a process may have.
  private static final SharedCache<ShapeKey, CompiledShape> SHAPES =
      new SharedCache<>(96, 1L << 30);

  private record ModelKey(Backend backend, String hash, List<String> platforms) {}

  private record ShapeKey(LoadedModel model, Precision precision, List<Shape> shapes) {}

  private final Backend backend;
  private final MappedModel file;
  private final long bytes;
  private final Weights weights;
  private final Memos memos = new Memos();

  private LoadedModel(Backend backend, ModelFiles files, List<String> platforms) {
    this.backend = backend;
    this.file = new MappedModel(files, platforms);
    this.bytes = file.model().weightBytes();
    this.weights = new Weights(backend, files.weights());
  }

  public static Lease<LoadedModel> lease(
      ModelFiles files, List<String> platforms, Backend backend) {
    return MODELS.lease(
        new ModelKey(backend, files.hash(), platforms),
        () -> new LoadedModel(backend, files, platforms));
  }

  /** Frees every model that no task is using. */
  public static void unloadIdle() {
    MODELS.evictIdle(key -> true);
  }

  /** Its constants lie in a mapped file: use it only while holding the lease. */
  public Model model() {
    return file.model();
  }

  public Backend backend() {
    return backend;
  }

  /**
   * The executable for these input shapes. Close the lease before this model's.
   *
   * @param beforeCompile runs if this caller is the one to compile
   */
  public Lease<CompiledShape> compiled(
      List<Shape> shapes, Precision precision, Runnable beforeCompile) {
    return SHAPES.lease(
        new ShapeKey(this, precision, shapes),
        () -> {
          beforeCompile.run();
          String platform = backend.platform();
          Lowered lowered =
              Lowering.lower(model().specialize(shapes, platform), new Target(platform, precision));
          try (Lease<?> unused = ExitGate.enter()) {
            return new CompiledShape(lowered, backend.compiler(), weights);
          } finally {
            file.dropPages(); // the weights have been copied out of it
          }
        });
  }

  /** Remembers something that tasks work out about this model, among the most recently used. */
  public <T> T memo(Class<T> type, Object key, Supplier<T> maker) {
    return memos.get(type, key, maker);
  }

  @Override
  public long bytes() {
    return Math.max(bytes, weights.bytes());
  }

  @Override
  public void close() {
    Cleanup.closeAll(() -> SHAPES.evictIdle(key -> key.model() == this), weights, file);
    Libc.trimHeap();
  }
}
