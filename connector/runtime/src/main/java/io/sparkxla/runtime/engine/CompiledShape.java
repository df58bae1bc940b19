package io.sparkxla.runtime.engine;

import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.pjrt.Device;
import io.sparkxla.runtime.pjrt.DeviceBuffer;
import io.sparkxla.runtime.pjrt.Executable;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.lower.Lowered;
import io.sparkxla.stablehlo.lower.Source;
import java.util.ArrayList;
import java.util.List;

/** A model compiled for one set of input shapes, bound to its weights. Thread-safe. */
public final class CompiledShape implements SharedCache.Resource {
  private final Executables executables;
  private final List<Weight> weights;
  private final long runBytes;
  private final List<Integer> inputs;

  CompiledShape(Lowered lowered, Compiler compiler, Weights store) {
    weights = store.load(lowered);
    executables = new Executables(compiler, lowered);
    inputs =
        lowered.arguments().stream()
            .filter(Source.Input.class::isInstance)
            .map(source -> ((Source.Input) source).index())
            .toList();
    long weightBytes = weights.stream().mapToLong(Weight::bytes).sum();
    Executable.MemoryStats needs = Cleanup.closeOnFailure(executables, executables::memoryStats);
    runBytes = needs.arguments() + needs.outputs() + needs.temporaries() - weightBytes;
  }

  /** The device memory that one run needs besides the weights, by the compiler's figures. */
  public long runBytes() {
    return runBytes;
  }

  /** The indices of the signature's inputs that a run takes: all but the dropped ones. */
  public List<Integer> inputs() {
    return inputs;
  }

  /** Whether the memory that weights leave could hold a run. Ask before anything is allocated. */
  public boolean fits(Backend backend) {
    return backend.budget().makeRoomForRun(runBytes);
  }

  public ModelException doesNotFit(Backend backend, String what) {
    return backend.budget().runRefusal(what, runBytes);
  }

  /** Starts a run. The caller keeps the inputs and owns the results, which are not ready yet. */
  List<DeviceBuffer> start(Device device, List<DeviceBuffer> buffers) {
    List<DeviceBuffer> arguments = new ArrayList<>(buffers);
    for (Weight weight : weights) {
      arguments.add(weight.on(device));
    }
    return executables.on(device).execute(device, arguments);
  }

  /** Whether it can run on a lane, from now on. */
  boolean loadOn(Device lane) {
    return executables.loadOn(lane);
  }

  @Override
  public long bytes() {
    return executables.bytes();
  }

  @Override
  public void close() {
    executables.close();
  }
}
