package io.sparkxla.runtime.engine;

import io.sparkxla.runtime.memory.Cleanup;
import io.sparkxla.runtime.pjrt.Device;
import io.sparkxla.runtime.pjrt.DeviceBuffer;
import io.sparkxla.runtime.pjrt.Executable;
import io.sparkxla.stablehlo.ModelException;
import io.sparkxla.stablehlo.lower.Lowered;
import io.sparkxla.stablehlo.lower.Source;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** A model compiled for one set of input shapes, bound to its weights. Thread-safe. */
public final class CompiledShape implements SharedCache.Resource {
  private final Executable executable;
  private final List<Weight> weights;
  private final long programBytes;
  private final long runBytes;
  private final List<Integer> inputs;

  CompiledShape(Lowered lowered, Compiler compiler, Weights store) {
    ByteBuffer bytecode = compiler.write(lowered.program());
    programBytes = bytecode.remaining();
    weights = store.load(lowered);
    executable = compiler.compile(bytecode, lowered.compilerOptions());
    inputs =
        lowered.arguments().stream()
            .filter(Source.Input.class::isInstance)
            .map(source -> ((Source.Input) source).index())
            .toList();
    long weightBytes = weights.stream().mapToLong(Weight::bytes).sum();
    Executable.MemoryStats needs = Cleanup.closeOnFailure(executable, executable::memoryStats);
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
    return executable.execute(device, arguments);
  }

  /** Constants that are embedded are held in the module and again in the machine code. */
  @Override
  public long bytes() {
    return 2 * programBytes;
  }

  @Override
  public void close() {
    executable.close();
  }
}
